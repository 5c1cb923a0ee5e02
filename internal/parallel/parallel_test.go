package parallel_test

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/internal/parallel"
)

func TestRunDoesEachJobOnce(t *testing.T) {
	for _, workers := range []int{1, 2, 9} {
		for _, jobs := range []int{0, 1, 5, 1000} {
			runs := make([]atomic.Int32, jobs)
			parallel.Run(workers, jobs, func(q *parallel.Queue) {
				for job := range q.Jobs {
					runs[job].Add(1)
				}
			})
			for job := range runs {
				require.EqualValues(t, 1, runs[job].Load(), "job %d of %d on %d workers", job, jobs, workers)
			}
		}
	}
}

func TestWorkersKeepToTheBound(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	for threads, want := range map[int]int{0: 8, 1: 1, 3: 3, 100: 8} {
		require.Equal(t, want, parallel.WorkersUpTo(threads, 1e12), "a bound of %d", threads)
		require.Equal(t, 1, parallel.WorkersUpTo(threads, 10), "little work")
	}
}

func TestRunsMayNestAndOverlapAndLeaveNoGoroutine(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	synctest.Test(t, func(t *testing.T) { // which waits for every goroutine that is started in it
		var callers sync.WaitGroup
		for range 3 {
			callers.Go(func() {
				for range 20 {
					var counts [5][7]int // not atomic, so that the race detector sees a late helper
					parallel.Run(3, len(counts), func(q *parallel.Queue) {
						for i := range q.Jobs {
							parallel.Run(2, len(counts[i]), func(q *parallel.Queue) {
								for j := range q.Jobs {
									counts[i][j]++
								}
							})
						}
					})
					for _, row := range counts {
						assert.Equal(t, [7]int{1, 1, 1, 1, 1, 1, 1}, row)
					}
				}
			})
		}
		callers.Wait()
	})
}
