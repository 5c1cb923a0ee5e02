package layers

import (
	"math"

	"github.com/gorgonia-spatial/spatial/internal/cpu/loop"
	"github.com/gorgonia-spatial/spatial/internal/cpu/window"
)

// A value that is not finite must reach only the sums that it is a term of. The fast paths
// break that in two ways, and each looks out for it where that costs next to nothing.
//
// They multiply by the zeros of the padding and of unused lanes, which turns an infinity or
// a NaN into a NaN that is no term. So after such a value, each NaN is summed again, plainly.
//
// Winograd's method adds a pixel to all of its square and takes it off again. That fails too
// for one that is merely huge, as a mark for missing data is, and the call is then done directly.

// isModerate reports whether all of x, which is whole vectors, is small enough for Winograd's
// method: rounding it loses less than 1.
func isModerate[T float](x []T) bool {
	limit := T(1 << 53)
	if _, isSingle := any(limit).(float32); isSingle {
		limit = 1 << 24
	}
	low, high := loop.Best[T]().Bounds(x)
	return -limit < low && high < limit
}

func isNaN[T float](v T) bool { return math.IsNaN(float64(v)) }

// isFinite reports whether so many elements of x, a step apart, all are.
func isFinite[T float](x []T, n, step int) bool {
	var zero T
	for i := range n {
		zero += 0 * x[i*step]
	}
	return zero == 0
}

// mendSums sums each NaN of the slab of some output channels again. A weight that is not
// finite spoils all of its channel, so it looks no further where the first sum is sound.
func mendSums[T float](g *window.Geometry, sums *slab[T], x, w []T, first, channels int) {
	for c := range channels {
		if !isNaN(0 * sums.data[c*sums.pitch]) {
			continue
		}
		for _, p := range sums.patches {
			for i := range p.rows * p.width {
				row, column := i/p.width, i%p.width
				if sum := &sums.data[c*sums.pitch+p.inSlab+row*sums.step[2]+column]; isNaN(*sum) {
					at := p.inArray + row*sums.rowStep() + column
					*sum = outputSum(g, x, w, at/sums.itemSize, first+c, position(at%sums.itemSize, g.Out))
				}
			}
		}
	}
}

// mend replaces each NaN of an array, whose planes have those lengths, by its plain sum.
func mend[T float](g *window.Geometry, array []T, lengths [3]int, sum func(plane int, at [3]int) T) {
	size := window.Count(lengths)
	inPieces(len(array), max(1, products(*g)/float64(len(array))), func(from, to int) {
		for i := from; i < to; i++ {
			if isNaN(array[i]) {
				array[i] = sum(i/size, position(i%size, lengths))
			}
		}
	})
}

// The plain sums stop at a NaN, so that a network which has diverged is soon done with.

// outputSum is an element of a convolution.
func outputSum[T float](g *window.Geometry, x, w []T, item, output int, at [3]int) (sum T) {
	area, plane := window.Count(g.Size), window.Count(g.In)
	for tap := 0; tap < area && !isNaN(sum); tap++ {
		if pixel, ok := g.Reads(at, position(tap, g.Size)); ok {
			sum += dot(w[output*g.Taps()+tap:], x[item*g.Inputs*plane+pixel:], g.Inputs, area, plane)
		}
	}
	return sum
}

// inputGradSum is an element of the gradient of its input.
func inputGradSum[T float](g *window.Geometry, w, dY []T, item, input int, at [3]int) (sum T) {
	area, plane := window.Count(g.Size), window.Count(g.Out)
	for tap := 0; tap < area && !isNaN(sum); tap++ {
		if pixel, ok := g.ReadBy(at, position(tap, g.Size)); ok {
			sum += dot(w[input*area+tap:], dY[item*g.Outputs*plane+pixel:], g.Outputs, g.Taps(), plane)
		}
	}
	return sum
}

// weightGradSum is an element of the gradient of its weights.
func weightGradSum[T float](g *window.Geometry, x, dY []T, output, input int, tap [3]int) T {
	in, out, sum := window.Count(g.In), window.Count(g.Out), 0.0
	for at := 0; at < out && !math.IsNaN(sum); at++ {
		if pixel, ok := g.Reads(position(at, g.Out), tap); ok {
			sum += float64(dot(x[input*in+pixel:], dY[output*out+at:], g.Items, g.Inputs*in, g.Outputs*out))
		}
	}
	return T(sum)
}

// dot adds n products of elements that lie some steps apart.
func dot[T float](a, b []T, n, aStep, bStep int) (sum T) {
	for i := 0; i < n && !isNaN(sum); i++ {
		sum += a[i*aStep] * b[i*bStep]
	}
	return sum
}
