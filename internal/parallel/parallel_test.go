package parallel_test

import (
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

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

func TestBoundedHoldsNestedRunsToItsThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	for _, bound := range []int{1, 3} {
		var busy, tooMany atomic.Int32
		inner := func(q *parallel.Queue) {
			for range q.Jobs {
				if int(busy.Add(1)) > bound {
					tooMany.Add(1)
				}
				time.Sleep(time.Millisecond) // for others to join
				busy.Add(-1)
			}
		}
		require.NoError(t, parallel.Bounded(t.Context(), bound, func() error {
			parallel.Run(2, 4, func(q *parallel.Queue) {
				for range q.Jobs {
					parallel.Run(4, 8, inner)
				}
			})
			return nil
		}))
		assert.Zero(t, tooMany.Load(), "a bound of %d", bound)
	}
}

// BenchmarkHandOut times two jobs of some length, alone and shared, from which the cost of sharing follows.
func BenchmarkHandOut(b *testing.B) {
	for _, length := range []time.Duration{0, time.Microsecond, 10 * time.Microsecond} {
		for workers := 1; workers <= 2; workers++ {
			b.Run(fmt.Sprint(length, "/", workers), func(b *testing.B) {
				for b.Loop() {
					parallel.Run(workers, 2, func(q *parallel.Queue) {
						for range q.Jobs {
							for start := time.Now(); time.Since(start) < length; { //nolint:revive // it stands for work
							}
						}
					})
				}
			})
		}
	}
}
