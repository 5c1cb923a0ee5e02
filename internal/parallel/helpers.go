package parallel

import (
	"runtime"
	"sync/atomic"
)

// Waking a thread takes longer than many a layer of a small network. So a goroutine that has
// helped with a task stays for a fraction of a millisecond, watching for the next. A task then costs
// little more than the cache lines that pass between cores, so each helper has just one.

// A desk is where a helper works. It holds nil if there is no goroutine, or else one of these:
//
//	watching     the helper waits for work
//	&q.offered   a caller has offered it q, and may take that back
//	&q.begun     it is at work on q
type desk struct {
	state atomic.Pointer[*Queue]
	_     [120]byte // a core may fetch two lines at once
}

var (
	desks    [1023]desk
	watching = new(*Queue)
)

// watch polls until done reports true, or for a fraction of a millisecond. It goes by
// counting, as a test's fake clock would stand still, and lets other goroutines run.
func watch(done func() bool) bool {
	const rounds, polls = 4, 1 << 15
	for range rounds {
		for range polls {
			if done() {
				return true
			}
		}
		runtime.Gosched()
	}
	return false
}

// awake counts the helpers that are watching, up to a limit.
func awake(most int) (n int) {
	for i := range min(most, len(desks)) {
		if desks[i].state.Load() == watching {
			n++
		}
	}
	return n
}

// recruit offers queues to the first free desks, so that a core tends to get the same seat each time.
// All callers share a desk for each other core. The jobs of a queue that finds none go to the other workers.
func recruit(queues []Queue) {
	started := false
	for i := range min(max(runtime.GOMAXPROCS(0)-1, len(queues)), len(desks)) {
		d, q := &desks[i], &queues[0]
		q.offered, q.begun, q.desk = q, q, d
		q.working.Lock()
		if !d.state.CompareAndSwap(watching, &q.offered) {
			if !d.state.CompareAndSwap(nil, &q.offered) {
				q.desk = nil
				q.working.Unlock()
				continue
			}
			started = true
			go d.help()
		}
		if queues = queues[1:]; len(queues) == 0 {
			break
		}
	}
	if started {
		// The scheduler keeps the newest goroutine for this thread, and others
		// take it only after a sleep. Let that one be empty.
		go func() {}()
	}
}

// dismiss waits for the helpers that are at work, and shuts out those that come late.
func dismiss(queues []Queue) {
	for i := range queues {
		q := &queues[i]
		if q.desk == nil || q.desk.state.Load() == &q.offered && q.desk.state.CompareAndSwap(&q.offered, watching) {
			continue
		}
		if !watch(func() bool { return q.desk.state.Load() != &q.begun }) {
			q.working.Lock()
		}
	}
}

func (d *desk) help() {
	for {
		if !watch(func() bool { return d.state.Load() != watching }) && d.state.CompareAndSwap(watching, nil) {
			return
		}
		if offer := d.state.Load(); offer != watching && d.state.CompareAndSwap(offer, &(*offer).begun) {
			q := *offer
			setLabels(q.labels)
			q.worker(q)
			d.state.Store(watching)
			q.working.Unlock()
		}
	}
}
