package layers

import (
	"github.com/gorgonia-spatial/spatial/internal/cpu/scratch"
	"github.com/gorgonia-spatial/spatial/internal/cpu/window"
)

// An Average is a pool that divides each window's sum by its number of taps in the input, or
// in so much padding before and after it. The sums are a depthwise convolution with ones.
type Average struct {
	window.Geometry
	Before, After [3]int
}

// AvgPool sets y to the mean of each window of x.
func AvgPool[T float](a Average, y, x []T) {
	g, weights, giveBack := asConv[T](a)
	defer giveBack()
	Conv(g, y, x, weights, Epilogue[T]{Slope: 1})
	divideByTaps(a, y, y)
}

// AvgPoolGrad shares each element of dY out among its window.
func AvgPoolGrad[T float](a Average, dX, dY []T) {
	g, weights, giveBack := asConv[T](a)
	defer giveBack()
	shares, giveBackShares := scratch.Borrow[T](len(dY))
	defer giveBackShares()
	divideByTaps(a, shares, dY)
	ConvTranspose(g, dX, weights, shares, Epilogue[T]{Slope: 1})
}

func asConv[T float](a Average) (g window.Geometry, weights []T, giveBack func()) {
	if g, g.Groups = a.Geometry, a.Inputs; a.Items*a.Inputs*g.Taps() <= secondCache {
		g = asPlanes(g)
	}
	weights, giveBack = scratch.Borrow[T](g.Outputs * g.Taps())
	fill(weights, 1)
	return g, weights, giveBack
}

func divideByTaps[T float](a Average, means, sums []T) {
	padded, plane := a.Geometry, window.Count(a.Out)
	for axis, before := range a.Before {
		padded.In[axis] += before + a.After[axis]
		padded.Pad[axis] -= before
	}
	counts, giveBack := scratch.Borrow[T](plane)
	defer giveBack()
	for row := range plane / a.Out[2] {
		_, depth := padded.Reach(0, row/a.Out[1])
		_, height := padded.Reach(1, row%a.Out[1])
		for i := range a.Out[2] {
			_, width := padded.Reach(2, i)
			counts[row*a.Out[2]+i] = T(depth * height * width)
		}
	}
	inPieces(len(sums)/plane, float64(plane)*perElement, func(from, to int) {
		for at := from * plane; at < to*plane; at += plane {
			loopsOf[T]().Divide(means[at:], sums[at:], counts)
		}
	})
}

//simd:translate
func divide[T float](quotients, x, divisors []T) {
	for i, d := range divisors {
		quotients[i] = x[i] / d
	}
}
