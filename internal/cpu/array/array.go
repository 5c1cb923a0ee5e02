// Package array is plain array arithmetic on the CPU: chains of functions of each element,
// reductions and copies. Arrays are row-major. Results have the same bits for any number of threads.
package array

import "github.com/gorgonia-spatial/spatial/internal/parallel"

// Float is the types of arithmetic.
type Float interface{ float32 | float64 }

// An Axis is a length and a stride, in elements.
type Axis = struct{ Length, Stride int }

// Count returns the number of elements that the axes span.
func Count(axes []Axis) int {
	count := 1
	for _, a := range axes {
		count *= a.Length
	}
	return count
}

// offset returns the place of element i of the axes, of which the first is the fastest.
func offset(axes []Axis, i int) (at int) {
	for _, a := range axes {
		at, i = at+i%a.Length*a.Stride, i/a.Length
	}
	return at
}

// fastest splits the first axis off a list, which may be empty.
func fastest(axes []Axis) (first Axis, rest []Axis) {
	if len(axes) == 0 {
		return Axis{Length: 1, Stride: 1}, nil
	}
	return axes[0], axes[1:]
}

// The cost of one element, in the units of parallel.Workers.
const cheap, curved, costly = 0.125, 0.375, 8

// inPieces is parallel.InPieces, but a lone goroutine takes the whole range at once.
func inPieces(n int, cost float64, visit func(from, to int)) {
	const work = 1 << 11 // of a piece
	if parallel.Workers(float64(n)*cost) == 1 {
		visit(0, n)
		return
	}
	parallel.InPieces(n, max(1, int(work/cost)), cost, visit)
}

// one is 1 or 0. Indexing by it avoids a branch that cannot be predicted.
func one(b bool) int {
	if b {
		return 1
	}
	return 0
}
