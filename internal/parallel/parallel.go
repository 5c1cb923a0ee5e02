// Package parallel spreads independent jobs over the cores.
package parallel

import (
	"runtime"
	"sync/atomic"
)

// worthAThread is the work, in interpolated values or steps of a like cost,
// that repays waking another thread.
const worthAThread = 1 << 15

// Workers returns how many goroutines should share that much work.
func Workers(work float64) int {
	return int(max(1, min(float64(runtime.GOMAXPROCS(0)), work/worthAThread)))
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
	task *task
	seat int
	next atomic.Int64
	end  int64
	_    [32]byte // fills a cache line
}

// Jobs yields the numbers that fall to one worker: its own stretch, and then what is left of
// the others'. They come in runs: long ones first, since neighbours share cache lines, and
// short ones last, so that all workers finish together.
func (q *Queue) Jobs(yield func(job int) bool) {
	all := q.task.queues
	for i := range all {
		from := &all[(q.seat+i)%len(all)]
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
	t := &task{queues: make([]Queue, n), worker: worker, labels: labels()}
	for seat := range n {
		q := &t.queues[seat]
		q.task, q.seat, q.end = t, int(seat), int64(jobs)*(seat+1)/n
		q.next.Store(int64(jobs) * seat / n)
	}
	if n > 1 {
		recruit(t.queues[1:])
		defer t.finish()
	}
	worker(&t.queues[0])
}
