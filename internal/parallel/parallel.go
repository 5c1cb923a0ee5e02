// Package parallel spreads independent jobs over the cores.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/gorgonia-spatial/spatial/internal/ints"
)

// The work, in interpolated values or steps of a like cost, that repays waking
// another thread, and that repays handing it to one which is awake. See BenchmarkHandOut.
const worthAThread, worthAHelper = 1 << 15, 1 << 12

// Workers returns how many goroutines should share that much work.
func Workers(work float64) int {
	if work < 2*worthAHelper {
		return 1
	}
	cores := float64(runtime.GOMAXPROCS(0))
	woken, helped := int(min(cores, work/worthAThread)), int(min(cores, work/worthAHelper))
	if woken == helped {
		return woken
	}
	return max(woken, 1+awake(helped-1))
}

// WorkersUpTo is Workers under a caller's bound, of which 0 means none.
func WorkersUpTo(threads int, work float64) int {
	if threads > 0 {
		return min(threads, Workers(work))
	}
	return Workers(work)
}

// A Queue hands out each job number once. Each worker has a Queue of its own, and with it a
// stretch of the jobs. From task to task a worker so tends to get the same part of an array,
// which its core's cache still holds.
type Queue struct {
	next atomic.Int64
	end  int64
	all  []Queue
	seat int

	worker         func(q *Queue)
	labels         unsafe.Pointer // the caller's, which a helper takes on
	offered, begun *Queue         // see desk
	desk           *desk
	working        sync.Mutex // is held for the helper, for a caller to sleep on
	_              [32]byte   // fills two cache lines
}

// Jobs yields the numbers that fall to one worker: its own stretch, and then what is left of
// the others'. They come in runs: long ones first, since neighbours share cache lines, and
// short ones last, so that all workers finish together.
func (q *Queue) Jobs(yield func(job int) bool) {
	for i := range q.all {
		from := &q.all[(q.seat+i)%len(q.all)]
		for job := from.next.Load(); job < from.end; job = from.next.Load() {
			end := job + max(1, (from.end-job)/4)
			if !from.next.CompareAndSwap(job, end) {
				continue
			}
			for ; job < end; job++ {
				if !yield(int(job)) {
					return
				}
			}
		}
	}
}

// Run calls worker on up to the given number of goroutines, the caller's among
// them, and waits for all that began. Each ranges over q.Jobs, which count from 0 to jobs.
func Run(workers, jobs int, worker func(q *Queue)) {
	n := int64(max(1, min(workers, jobs)))
	if team := ownTeam(); team != nil {
		n = 1 + team.hire(n-1)
		defer team.spare.Add(n - 1)
	}
	all := make([]Queue, n)
	for seat := range n {
		q := &all[seat]
		q.all, q.seat, q.end, q.worker, q.labels = all, int(seat), int64(jobs)*(seat+1)/n, worker, labels()
		q.next.Store(int64(jobs) * seat / n)
	}
	if n > 1 {
		recruit(all[1:])
		defer dismiss(all[1:])
	}
	worker(&all[0])
}

// InPieces cuts the range from 0 to n into pieces of a length, and visits them on as many
// goroutines as the cost of each of the n repays.
func InPieces(n, length int, cost float64, visit func(from, to int)) {
	Run(Workers(float64(n)*cost), ints.CeilDiv(n, length), func(q *Queue) {
		for job := range q.Jobs {
			visit(job*length, min(n, (job+1)*length))
		}
	})
}
