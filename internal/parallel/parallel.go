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

// A Queue hands out each job number once.
type Queue struct {
	next          atomic.Int64
	jobs, workers int64
}

// Jobs yields the numbers that fall to one worker. They come in runs: long ones
// first, since neighbours share cache lines, and short ones last, so that all
// workers finish together.
func (q *Queue) Jobs(yield func(job int) bool) {
	for job := q.next.Load(); job < q.jobs; job = q.next.Load() {
		end := job + max(1, (q.jobs-job)/(2*q.workers))
		if !q.next.CompareAndSwap(job, end) {
			continue
		}
		for ; job < end; job++ {
			if !yield(int(job)) {
				return
			}
		}
	}
}

// Run calls worker on up to the given number of goroutines, the caller's among
// them, and waits for all that began. Each ranges over q.Jobs, which count from 0 to jobs.
func Run(workers, jobs int, worker func(q *Queue)) {
	t := &task{Queue: Queue{jobs: int64(jobs), workers: int64(workers)}, worker: worker}
	if helpers := min(workers, jobs) - 1; helpers > 0 {
		t.recruit(helpers)
		defer t.finish()
	}
	worker(&t.Queue)
}
