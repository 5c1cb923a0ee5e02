// Package layers is the layers' arithmetic on row-major slices, on all cores. How work is cut
// up, and so the order of every sum, depends on the shapes alone: threads change no bit.
//
//	loops.go      the inner loops, which have twins in assembly
//	slab.go       a block of an array, laid out so that a window's taps are whole vectors
//	conv.go       the direct convolution; convgrad.go has its gradients
//	winograd.go   the convolution of 3×3 filters with many channels; termloops.go has its loops
//	outliers.go   keeps NaN, infinities and huge values within a filter's reach
//	pool.go       pools and upsampling
//	activate.go   biases and activations
//
// Its callers have checked their users' input. Nothing here checks a length.
package layers

import (
	"github.com/gorgonia-spatial/spatial/internal/parallel"
)

type float interface{ float32 | float64 }

// A set is one implementation of the loops.
type set[T float] struct {
	Tile         func(c, w, b []T, rowAt, cAt, bAt, taps []int, wRow, wStep int, add bool)
	Dots         func(sums, a, b []T, taps, bAt []int, rows, sumsRow, aRow int)
	Maxima       func(c, b []T, bAt, taps []int)
	CopyRows     func(dst, src []T, rows, width, dstRow, srcRow int)
	CopyEvens    func(dst, src []T, rows, width, dstRow, srcRow int)
	AddRows      func(dst, src []T, rows, width, dstRow, srcRow int)
	ActivateRows func(dst, src []T, rows, width, dstRow, srcRow int, bias, slope T)
	Gate         func(dX, x, dY []T, slope T)
	Total        func(x []T) T
	Halve        func(dst, src []T, rows, width, dstRow, srcRow int)
	HalveGrad    func(dX, x, dY []T, rows, width, xRow int, slope T)

	Transpose   func(dst, src []T, rows, width, dstRow, srcRow int)
	Multiply    func(c, a, b []T, rows, aRow int)
	InputTerms  func(dst, src []T, panels, dstPanel, srcPanel, dstStep, srcStep int)
	FilterTerms func(dst, src []T, panels, dstPanel, srcPanel, dstStep, srcStep int)
	FromTerms   func(dst, src []T, panels, dstPanel, srcPanel, dstStep, srcStep int)
	Spin        func(steps int, factor T) T
}

func portable[T float]() *set[T] {
	return &set[T]{
		tile[T], dots[T], maxima[T], copyRows[T], copyEvens[T], addRows[T], activateRows[T], gate[T], total[T],
		halve[T], halveGrad[T], transpose[T], multiply[T], inputTerms[T], filterTerms[T], fromTerms[T], spin[T],
	}
}

// The loops in use. A generated table replaces those that have a twin for this CPU.
var single, double = portable[float32](), portable[float64]()

// loopsOf returns the fastest loops that this CPU runs.
func loopsOf[T float]() *set[T] {
	if s, ok := any(single).(*set[T]); ok {
		return s
	}
	return any(double).(*set[T])
}

// What steps cost, in the units of parallel.Workers.
const (
	perProduct = 1.0 / 64 // a multiply-add in a tile
	perElement = 1.5      // of an array that a loop passes over; dear, since another core may hold it
)

// inPieces cuts the range from 0 to n into pieces, and spreads them over the cores.
func inPieces(n int, cost float64, visit func(from, to int)) {
	const work = 1 << 14 // of a piece
	piece := max(1, int(work/cost))
	parallel.Run(parallel.Workers(float64(n)*cost), pieces(n, piece), func(q *parallel.Queue) {
		for job := range q.Jobs {
			visit(job*piece, min(n, (job+1)*piece))
		}
	})
}

// pieces returns how many pieces of a size cover n.
func pieces(n, size int) int { return (n + size - 1) / size }

func roundUp(n, size int) int { return pieces(n, size) * size }

// evenly returns the length, a multiple of unit, of the fewest like pieces of at most about most that cover n.
func evenly(n, most, unit int) int { return roundUp(pieces(n, pieces(n, most)), unit) }

// multiples returns the first n multiples of step.
func multiples(n, step int) []int {
	list := make([]int, n)
	for i := range list {
		list[i] = i * step
	}
	return list
}
