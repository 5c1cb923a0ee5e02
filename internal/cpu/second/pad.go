package second

import (
	"fmt"
	"math"

	"github.com/gorgonia-spatial/spatial/kernels"
)

// An axis is one of the source's, with its units and its padding. kernels/ref/taps.go has the rules.
type axis struct {
	length, stride int
	half, centre   float64 // position = centre + half*coordinate
	padding        kernels.Padding
	mirror         float64 // the first, under Reflection
	period         int     // 0 if the padding is the same however far out
}

func newAxis(length, stride int, s kernels.Sampling) axis {
	a := axis{length: length, stride: stride, half: float64(length) / 2, centre: float64(length-1) / 2, padding: s.Padding, mirror: -0.5}
	if s.AlignCorners {
		a.half, a.mirror = a.centre, 0
	}
	if s.Pixels {
		a.half, a.centre = 1, 0
	}
	switch s.Padding {
	case kernels.Zeros, kernels.Border:
	case kernels.Reflection:
		a.period = max(1, 2*(length-1)-int(4*a.mirror))
	case kernels.Wrap:
		a.period = length
	default:
		panic(fmt.Sprint("no second derivative under ", s.Padding))
	}
	return a
}

// toPixels converts a coordinate in float64. What is infinite stays so, and what is finite too.
func (a *axis) toPixels(x float64) float64 {
	if math.IsInf(x, 0) {
		return x
	}
	return min(max(float64(x*a.half), -math.MaxFloat64), math.MaxFloat64) + a.centre
}

// nearby returns a small position that reads the same as x, or NaN if x is none.
func (a *axis) nearby(x float64) float64 {
	const margin = 4 // beyond which no tap lies in the source
	switch period := float64(a.period); {
	case period == 0:
		return min(max(x, -margin), float64(a.length+margin))
	case math.Abs(x) < period:
		return x
	default:
		return math.Mod(x, period)
	}
}

// fold moves a bilinear position into the source under Border and Reflection, and gives its slope.
func (a *axis) fold(x float64) (y, slope float64) {
	if a.padding == kernels.Zeros || a.padding == kernels.Wrap {
		return x, 1
	}
	last, slope := float64(a.length-1), 1.0
	for low, high := a.mirror, last-a.mirror; a.period > 1 && (x < low || x > high); slope = -slope {
		if x < low {
			x = 2*low - x
		} else {
			x = 2*high - x
		}
	}
	if x <= 0 || x >= last {
		return min(max(x, 0), last), 0
	}
	return x, slope
}

// pixel returns the one that a tap reads, or -1 for Fill.
func (a *axis) pixel(i int) int {
	switch {
	case uint(i) < uint(a.length):
		return i
	case a.padding == kernels.Zeros:
		return -1
	case a.period == 0:
		return min(max(i, 0), a.length-1)
	}
	if i %= a.period; i < 0 {
		i += a.period
	}
	if i >= a.length {
		return a.period - i + int(2*a.mirror)
	}
	return i
}
