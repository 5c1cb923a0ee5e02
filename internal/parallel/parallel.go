// Package parallel spreads independent jobs over the cores.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// worthAThread is the work, in interpolated values or steps of a like cost,
// that repays waking another thread.
const worthAThread = 1 << 15

// Workers returns how many goroutines should share that much work.
func Workers(work float64) int {
	return int(max(1, min(float64(runtime.GOMAXPROCS(0)), work/worthAThread)))
}

// A Queue hands out each job number once.
type Queue struct {
	next        atomic.Int64
	jobs, chunk int64
}

// Jobs yields the numbers that fall to one worker. Neighbours come together,
// since they tend to share cache lines.
func (q *Queue) Jobs(yield func(job int) bool) {
	for {
		end := q.next.Add(q.chunk)
		if end-q.chunk >= q.jobs {
			return
		}
		for job := end - q.chunk; job < min(end, q.jobs); job++ {
			if !yield(int(job)) {
				return
			}
		}
	}
}

// Run calls worker on up to the given number of goroutines, the caller's among
// them, and waits for all. Each ranges over q.Jobs, which count from 0 to jobs.
func Run(workers, jobs int, worker func(q *Queue)) {
	const chunksPerWorker = 16 // enough to even out jobs of unlike cost
	q := &Queue{jobs: int64(jobs), chunk: int64(max(1, jobs/(workers*chunksPerWorker)))}
	var others sync.WaitGroup
	for range min(workers, jobs) - 1 {
		others.Go(func() { worker(q) })
	}
	worker(q)
	others.Wait()
}
