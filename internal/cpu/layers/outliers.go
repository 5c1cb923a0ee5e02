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
// for one that is merely huge, as a mark for missing data is, and the block is then done directly.

// isModerate reports whether all of x, which is whole vectors, is small enough for Winograd's
// method: rounding it loses less than 1.
func isModerate[T float](x []T) bool {
	limit := T(0x1p53)
	if _, isSingle := any(limit).(float32); isSingle {
		limit = 0x1p24
	}
	low, high := loop.Best[T]().Bounds(x)
	return -limit < low && high < limit
}

func isNaN[T float](v T) bool { return math.IsNaN(float64(v)) }

// mend sums each NaN among some channels of a block again. A tap that reads padding anywhere in
// the block does so at its first or its last pixel, so it looks no further where those are sound.
func (c *convolver[T]) mend(sums []T, row int, b block, first, channels int) {
	whole, last := c.source.extent, c.source.pixels(b)-1
	for r := range channels {
		if !isNaN(sums[r*row]) && !isNaN(sums[r*row+last]) {
			continue
		}
		for i := range b.extent.count() {
			p := position(i, [3]int(b.extent[1:]))
			if sum := sums[r*row+(p[0]*whole[2]+p[1])*whole[3]+p[2]:]; isNaN(sum[0]) {
				sum[0] = c.outputSum(b.start[0], first+r, [3]int{b.start[1] + p[0], b.start[2] + p[1], b.start[3] + p[2]})
				activateRows(sum, sum, 1, 1, 0, 0, c.e.bias(first+r), c.e.Slope)
			}
		}
	}
}

// mendWeights sums each NaN of their gradient again.
func (k *conv[T]) mendWeights() {
	area := window.Count(k.Size)
	inPieces(len(k.w), perElement, func(from, to int) {
		if !isNaN(loopsOf[T]().Total(k.w[from:to])) {
			return
		}
		for i := from; i < to; i++ {
			if isNaN(k.w[i]) {
				k.w[i] = k.weightGradSum(i/k.Taps(), i%k.Taps()/area, position(i%area, k.Size))
			}
		}
	})
}

// The plain sums stop at a NaN, so that a network which has diverged is soon done with.

// firstInput returns the first input channel of an output channel's group.
func (k *conv[T]) firstInput(output int) int {
	return output / (k.Outputs / k.Groups) * (k.Inputs / k.Groups)
}

// outputSum is an element of a convolution.
func (k *conv[T]) outputSum(item, output int, at [3]int) (sum T) {
	area, plane := window.Count(k.Size), window.Count(k.In)
	for tap := 0; tap < area && !isNaN(sum); tap++ {
		if pixel, ok := k.Reads(at, position(tap, k.Size)); ok {
			sum += dot(k.w[output*k.Taps()+tap:], k.x[(item*k.Inputs+k.firstInput(output))*plane+pixel:], k.Inputs/k.Groups, area, plane)
		}
	}
	return sum
}

// weightGradSum is an element of the gradient of its weights, where y is that of its result. input counts within the group.
func (k *conv[T]) weightGradSum(output, input int, tap [3]int) T {
	in, out, sum := window.Count(k.In), window.Count(k.Out), 0.0
	for at := 0; at < out && !math.IsNaN(sum); at++ {
		if pixel, ok := k.Reads(position(at, k.Out), tap); ok {
			sum += float64(dot(k.x[(k.firstInput(output)+input)*in+pixel:], k.y[output*out+at:], k.Items, k.Inputs*in, k.Outputs*out))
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
