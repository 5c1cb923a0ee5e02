package ref

import (
	"fmt"
	"math"
	"slices"

	"github.com/gorgonia-spatial/spatial/kernels"
)

// outside is the index of a tap that reads Fill.
const outside = -1

// An axisTap is one pixel's share in a position along one axis.
type axisTap struct {
	index         int
	weight, slope float64 // slope is d weight / d position
	curvature     float64 // d slope / d position
}

// axisTaps returns the taps of position x, in pixels, on an axis of n pixels.
// It returns none if x is no position.
func axisTaps(x float64, n int, s kernels.Sampling) []axisTap {
	x = nearby(x, n, s)
	if math.IsNaN(x) {
		return nil
	}
	if s.Mode == kernels.NearestHalfUp {
		x = roundHalfUp(x)
	}
	slope := 1.0
	if s.Mode != kernels.Bicubic && s.Padding != kernels.Wrap {
		x, slope = pad(x, n, s)
	}
	at := func(pixel float64) int {
		pixel, _ = pad(pixel, n, s)
		if pixel < 0 || pixel >= float64(n) {
			return outside
		}
		return int(pixel)
	}

	left := math.Floor(x)
	switch s.Mode {
	case kernels.Nearest, kernels.NearestHalfUp:
		return []axisTap{{at(math.RoundToEven(x)), 1, 0, 0}}
	case kernels.Bilinear:
		return []axisTap{{at(left), left + 1 - x, -slope, 0}, {at(left + 1), x - left, slope, 0}}
	case kernels.Bicubic:
		taps := make([]axisTap, 4)
		if period(n, s) == 0 && (x < -1 || x >= float64(n)) && at(left) != outside {
			slope = 0 // exactly, as all taps are one pixel
		}
		for k := range taps {
			pixel := left + float64(k-1)
			weight, kernelSlope := cubic(x - pixel)
			taps[k] = axisTap{at(pixel), weight, slope * kernelSlope, slope * cubicCurvature(x-pixel, k == 1 || k == 2)}
		}
		return taps
	}
	panic(unknown(s.Mode))
}

// unknown is the panic for a constant that was added without its code.
func unknown(option any) string { return fmt.Sprintf("ref: no code for %T %v", option, option) }

// roundHalfUp avoids x + 0.5, which carries what lies just below a half over it.
func roundHalfUp(x float64) float64 {
	if x >= math.Floor(x)+0.5 {
		return math.Ceil(x)
	}
	return math.Floor(x)
}

// margin is a distance from the source beyond which no tap lies in it.
const margin = 4

// period returns a distance after which an axis of n pixels repeats, or 0 if the
// padding is the same however far out.
func period(n int, s kernels.Sampling) float64 {
	switch s.Padding {
	case kernels.Zeros, kernels.Border:
		return 0
	case kernels.Reflection:
		low, high := mirrors(n, s)
		return max(2*(high-low), 1)
	case kernels.Wrap:
		return 2 * float64(n) // two turns, so that even stays even
	}
	panic(unknown(s.Padding))
}

// nearby returns a position that reads the same as x and is small enough for
// its neighbours to differ from it.
func nearby(x float64, n int, s kernels.Sampling) float64 {
	if p := period(n, s); p > 0 {
		return math.Mod(x, p)
	}
	return min(max(x, -margin), float64(n)+margin)
}

// pad moves x into the source as the padding says, and returns dy/dx too.
func pad(x float64, n int, s kernels.Sampling) (y, slope float64) {
	switch s.Padding {
	case kernels.Border:
		return clamp(x, float64(n-1))
	case kernels.Reflection:
		low, high := mirrors(n, s)
		x, direction := reflect(x, low, high)
		y, slope = clamp(x, float64(n-1))
		return y, direction * slope
	case kernels.Wrap:
		return x - float64(n)*math.Floor(x/float64(n)), 1
	case kernels.Zeros:
		return x, 1
	}
	panic(unknown(s.Padding))
}

func clamp(x, last float64) (y, slope float64) {
	if x <= 0 || x >= last {
		return min(max(x, 0), last), 0
	}
	return x, 1
}

func mirrors(n int, s kernels.Sampling) (low, high float64) {
	if s.AlignCorners {
		return 0, float64(n - 1)
	}
	return -0.5, float64(n) - 0.5
}

func reflect(x, low, high float64) (y, slope float64) {
	if low == high {
		return low, 0
	}
	for slope = 1; x < low || x > high; slope = -slope {
		if x < low {
			x = 2*low - x
		} else {
			x = 2*high - x
		}
	}
	return x, slope
}

// cubic returns Keys' kernel and its derivative at a distance of at most 2.
func cubic(distance float64) (weight, slope float64) {
	const a = -0.75
	d, sign := math.Abs(distance), math.Copysign(1, distance)
	if d <= 1 {
		return (a+2)*d*d*d - (a+3)*d*d + 1, sign * (3*(a+2)*d*d - 2*(a+3)*d)
	}
	return a * (d*d*d - 5*d*d + 8*d - 4), sign * a * (3*d*d - 10*d + 8)
}

// cubicCurvature returns the kernel's second derivative. That jumps at a distance of 1, so the caller says which piece.
func cubicCurvature(distance float64, inner bool) float64 {
	const a = -0.75
	if inner {
		return 6*(a+2)*math.Abs(distance) - 2*(a+3)
	}
	return a * (6*math.Abs(distance) - 10)
}

// A tap is one pixel's share in a position.
type tap struct {
	pixel  index
	inside bool
	weight float64
	slope  point // d weight / d position
}

// locate returns the taps of a position in pixels, or none if it is no position.
// Those outside the source become one, so that an infinite Fill does not meet
// itself with both signs.
func locate(position point, rank int, size index, s kernels.Sampling) []tap {
	whole := tap{inside: true, weight: 1, slope: point{1, 1, 1}}
	taps := []tap{whole}
	for axis := range rank {
		along := axisTaps(position[axis], size[axis], s)
		if len(along) == 0 {
			return nil
		}
		product, inside := make([]tap, 0, len(taps)*len(along)+1), axisTap{}
		for _, a := range along {
			if a.index == outside {
				continue
			}
			inside.weight, inside.slope = inside.weight+a.weight, inside.slope+a.slope
			for _, t := range taps {
				product = append(product, t.times(a, axis))
			}
		}
		if !slices.ContainsFunc(along, func(a axisTap) bool { return a.index == outside }) {
			inside = axisTap{weight: 1} // without the sum's rounding
		}
		taps, whole = product, whole.times(inside, axis)
	}
	return append(taps, tap{weight: 1 - whole.weight, slope: point{-whole.slope[0], -whole.slope[1], -whole.slope[2]}})
}

// times extends a tap by one more axis.
func (t tap) times(a axisTap, axis int) tap {
	t.pixel[axis] = a.index
	t.weight *= a.weight
	for k := range t.slope {
		if k == axis {
			t.slope[k] *= a.slope
		} else {
			t.slope[k] *= a.weight
		}
	}
	return t
}

// times multiplies, except that a weight of 0 hides even NaN and infinity.
func times(weight, value float64) float64 {
	if weight == 0 {
		return 0
	}
	return weight * value
}
