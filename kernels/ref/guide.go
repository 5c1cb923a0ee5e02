package ref

import (
	"math"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// A point is a position, or a gradient with respect to one, along x, y and z.
type point = [3]float64

// A guide says where in the source each output pixel lies.
type guide interface {
	// coordinates maps p, in output pixels of item n, to the caller's units.
	coordinates(n int, p point) point
	// backward passes the gradient of those coordinates to the guide's own.
	backward(sum *array[float64], n int, p, gradient point)
	// samples says how each pixel of item n is sampled.
	samples(n int) samples
	// source returns the item of the source that item n reads, or -1 for zeros.
	source(n int) int
}

// ownItem makes each item read its own source, or the only one.
type ownItem struct{}

func (ownItem) source(n int) int { return n }

// positionOf maps p, in output pixels, to source pixels. slope is their derivative
// with respect to the guide's coordinates.
func positionOf(g guide, n int, p point, sizes check.Sizes, s kernels.Sampling) (position, slope point) {
	q := g.coordinates(n, p)
	for axis := range sizes.Rank {
		position[axis], slope[axis] = toPixels(q[axis], sizes.In[axis], s)
	}
	return position, slope
}

// toPixels converts a coordinate on a source axis of n pixels, with its slope.
func toPixels(x float64, n int, s kernels.Sampling) (y, slope float64) {
	switch {
	case s.Pixels:
		return x, 1
	case s.AlignCorners:
		slope = float64(n-1) / 2
	default:
		slope = float64(n) / 2
	}
	if math.IsInf(x, 0) {
		return x, slope
	}
	return min(max(float64(x*slope), -math.MaxFloat64), math.MaxFloat64) + float64(n-1)/2, slope
}

// fromPixels converts a position on an output axis of n pixels.
func fromPixels(x float64, n int, s kernels.Sampling) float64 {
	switch {
	case s.Pixels:
		return x
	case s.AlignCorners && n > 1:
		return (x - float64(n-1)/2) / (float64(n-1) / 2)
	default:
		return (x - float64(n-1)/2) / (float64(n) / 2)
	}
}

func centre(p index) point { return point{float64(p[0]), float64(p[1]), float64(p[2])} }

func pixelAt(p point) index { return index{int(p[0]), int(p[1]), int(p[2])} }
