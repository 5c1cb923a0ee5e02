package parallel

import (
	"context"
	"runtime/pprof"
	"strconv"
	"sync"
	"sync/atomic"
	"unsafe"
)

// A team is the goroutines that work for one call of [Bounded]. They are known by their profiler's
// labels, the only thing that Go keeps for each goroutine, so that no kernel has to pass a bound on.
type team struct {
	labels unsafe.Pointer
	spare  atomic.Int64 // how many more may join
}

var (
	teams     sync.Map // by their labels
	teamCount atomic.Int32
)

//go:linkname labels runtime/pprof.runtime_getProfLabel
func labels() unsafe.Pointer

//go:linkname setLabels runtime/pprof.runtime_setProfLabel
func setLabels(unsafe.Pointer)

// Bounded calls f, within which [Run] keeps at most so many goroutines at work. 0 is no bound.
func Bounded(ctx context.Context, threads int, f func() error) error {
	if threads <= 0 {
		return f()
	}
	defer setLabels(labels())
	pprof.SetGoroutineLabels(pprof.WithLabels(ctx, pprof.Labels("threads", strconv.Itoa(threads))))
	t := &team{labels: labels()}
	t.spare.Store(int64(threads - 1))
	teams.Store(t.labels, t)
	teamCount.Add(1)
	defer teamCount.Add(-1)
	defer teams.Delete(t.labels)
	return f()
}

// ownTeam returns the calling goroutine's, or nil.
func ownTeam() *team {
	if teamCount.Load() == 0 {
		return nil
	}
	found, _ := teams.Load(labels())
	t, _ := found.(*team)
	return t
}

// hire takes up to n of the spare places.
func (t *team) hire(n int64) int64 {
	for {
		spare := t.spare.Load()
		if n = min(n, spare); t.spare.CompareAndSwap(spare, spare-n) {
			return n
		}
	}
}
