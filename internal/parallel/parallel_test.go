package parallel_test

import (
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/internal/parallel"
)

func TestEachJobRunsOnce(t *testing.T) {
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
