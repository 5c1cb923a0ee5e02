// Package layers is the layers' arithmetic on row-major slices, on all cores. The order
// of every sum depends on the shapes alone: threads change no bit.
//
//	loops.go      the inner loops, which have twins in assembly
//	slab.go       a block of an array, laid out so that each of a window's taps is one run
//	conv.go       the direct convolution; convgrad.go has its gradients
//	depthwise.go  the convolution that has a filter for each channel
//	winograd.go   the convolution of 3×3 filters with many channels; termloops.go has its loops
//	outliers.go   keeps NaN, infinities and huge values within a filter's reach
//	pool.go       max pools and upsampling; average.go has the average pool
//	activate.go   biases and activations
//
// Its callers have checked their users' input. Nothing here checks a length.
package layers

import (
	"github.com/gorgonia-spatial/spatial/internal/ints"
	"github.com/gorgonia-spatial/spatial/internal/parallel"
)

type float interface{ float32 | float64 }

// What steps cost, in the units of parallel.Workers.
const (
	perProduct = 1.0 / 64 // a multiply-add in a tile
	perElement = 1.5      // of an array that a loop passes over; dear, since another core may hold it
)

// inPieces is parallel.InPieces for pieces of one cost.
func inPieces(n int, cost float64, visit func(from, to int)) {
	parallel.InPieces(n, max(1, int(1<<14/cost)), cost, visit)
}

// evenly returns the length, a multiple of unit, of the fewest like pieces of at most about most that cover n.
func evenly(n, most, unit int) int { return ints.RoundUp(ints.CeilDiv(n, ints.CeilDiv(n, most)), unit) }

// one turns a condition into a number.
func one(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
