package sampler

import (
	"math"
	"sync"
	"unsafe"

	"github.com/gorgonia-spatial/spatial/internal/cpu/loop"
	"github.com/gorgonia-spatial/spatial/internal/parallel"
)

// A worker is one goroutine's scratch memory, of a fixed size but for its resizer. Rows
// come first, so that they begin on cache lines.
type worker[T Float] struct {
	values        [loop.Group]loop.Row[T]    // results, or their gradients
	partial       [loop.Group]loop.Row[T]    // terms on their way into a sum
	d             [4]loop.Row[T]             // gradient of the positions and of a divisor
	term          [loop.Group]loop.Row[T]    // one cell's or one tap's part in a result
	channelSlopes [3][loop.Group]loop.Row[T] // along each axis
	locator[T]

	lattice lattice // that is being worked on
	itemMap itemMap
	ramps   *ramper[T]
	wide    *wideRows
	blocks  *[2]blockRows[T] // nil until the fused path needs them
	resizer *resizer[T]      // nil until the separable path needs it
	bundles *bundleRows[T]   // likewise

	strayPlaces []int // in the destination
}

var singleWorkers, doubleWorkers sync.Pool

func isSingle[T Element]() bool { return unsafe.Sizeof(T(0)) == 4 }

// work runs jobs on the given number of goroutines, each with a worker.
func work[T Float](threads, jobs int, do func(w *worker[T], job int)) {
	share(threads, jobs, func(w *worker[T], q *parallel.Queue) {
		for job := range q.Jobs {
			do(w, job)
		}
	})
}

// share is work for a goroutine that ranges over its jobs itself.
func share[T Float](threads, jobs int, do func(w *worker[T], q *parallel.Queue)) {
	pool := &doubleWorkers
	if isSingle[T]() {
		pool = &singleWorkers
	}
	parallel.Run(threads, jobs, func(q *parallel.Queue) {
		w, ok := pool.Get().(*worker[T])
		if !ok {
			w = &worker[T]{ramps: new(ramper[T]), wide: new(wideRows)}
		}
		defer pool.Put(w)
		w.Set, w.itemMap.item = loop.Best[T](), -1
		do(w, q)
		w.Fence()
	})
}

func (w *worker[T]) clearRows(rows []loop.Row[T]) {
	for r := range rows {
		clear(rows[r][:w.n])
	}
}

func (w *worker[T]) addRows(dst, rows []loop.Row[T]) {
	for r := range dst {
		w.Add(dst[r][:w.n], rows[r][:])
	}
}

func (w *worker[T]) finite(rows []loop.Row[T]) bool {
	for r := range rows {
		if !w.isFinite(rows[r][:w.n]) {
			return false
		}
	}
	return true
}

func (w *worker[T]) isFinite(x []T) bool {
	low, high := w.Bounds(x)
	return float64(high)-float64(low) <= math.MaxFloat64
}
