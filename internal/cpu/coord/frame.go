package coord

import (
	"math"

	"github.com/gorgonia-spatial/spatial/internal/cpu/loop"
)

// Units say what a coordinate means, as in kernels.Sampling.
type Units struct{ Pixels, AlignCorners bool }

// A Frame relates the caller's coordinates on an axis to its pixels:
// position = Centre + Half*coordinate. So Half is the position's slope.
type Frame struct{ Centre, Half float64 }

// Frame returns that of a source's axis of n pixels.
func (u Units) Frame(n int) Frame {
	centre := float64(n-1) / 2
	switch {
	case u.Pixels:
		return Frame{0, 1}
	case u.AlignCorners:
		return Frame{centre, centre}
	}
	return Frame{centre, float64(n) / 2}
}

// OutputFrame is a Frame in which a lone pixel spans [-1, 1] rather than nothing.
func (u Units) OutputFrame(n int) Frame {
	f := u.Frame(n)
	return Frame{f.Centre, max(f.Half, 0.5)}
}

// ToPixels converts a coordinate. What is infinite stays so even if Half is 0,
// and what is finite stays so too.
func (f Frame) ToPixels(x float64) float64 {
	y := float64(f.Half * x)
	switch {
	case math.Abs(y) <= math.MaxFloat64:
		return y + f.Centre
	case math.IsInf(x, 0) || math.IsNaN(x):
		return x
	}
	return math.Copysign(math.MaxFloat64, y)
}

// FromPixels undoes ToPixels.
func (f Frame) FromPixels(x float64) float64 { return (x - f.Centre) / f.Half }

// Steps returns what to add to a normalised coordinate, multiply it by and add again, to get
// pixels. That is PyTorch's order of operations, so that Nearest breaks ties as it does.
func Steps[T loop.Float](f Frame) [3]T { return [3]T{1, T(f.Half), T(f.Centre - f.Half)} }
