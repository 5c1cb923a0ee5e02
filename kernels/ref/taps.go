package ref

import (
	"math"

	"github.com/gorgonia-spatial/spatial/kernels"
)

// outside is the index of a tap that reads Fill.
const outside = -1

// An axisTap is one pixel's share in a position along one axis.
type axisTap struct {
	index         int
	weight, slope float64 // slope is d weight / d position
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
		return []axisTap{{at(math.RoundToEven(x)), 1, 0}}
	case kernels.Bilinear:
		return []axisTap{{at(left), left + 1 - x, -slope}, {at(left + 1), x - left, slope}}
	default:
		taps := make([]axisTap, 4)
		for k := range taps {
			pixel := left + float64(k-1)
			weight, slope := cubic(x - pixel)
			taps[k] = axisTap{at(pixel), weight, slope}
		}
		return taps
	}
}

// roundHalfUp avoids x + 0.5, which carries what lies just below a half over it.
func roundHalfUp(x float64) float64 {
	if x >= math.Floor(x)+0.5 {
		return math.Ceil(x)
	}
	return math.Floor(x)
}

// nearby returns a position that reads the same as x and is small enough for
// its neighbours to differ from it.
func nearby(x float64, n int, s kernels.Sampling) float64 {
	switch s.Padding {
	case kernels.Reflection:
		low, high := mirrors(n, s)
		return math.Mod(x, max(2*(high-low), 1))
	case kernels.Wrap:
		return math.Mod(x, 2*float64(n)) // two periods, so that even stays even
	default:
		return min(max(x, -4), float64(n)+4)
	}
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
	default:
		return x, 1
	}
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

// A tap is one pixel's share in a position.
type tap struct {
	pixel  index
	inside bool
	weight float64
	slope  point // d weight / d position
}

// locate returns the taps of a position in pixels, or none if it is no position.
func locate(position point, rank int, size index, s kernels.Sampling) []tap {
	taps := []tap{{inside: true, weight: 1, slope: point{1, 1, 1}}}
	for axis := range rank {
		along := axisTaps(position[axis], size[axis], s)
		product := make([]tap, 0, len(taps)*len(along))
		for _, a := range along {
			for _, t := range taps {
				t.pixel[axis] = a.index
				t.inside = t.inside && a.index != outside
				t.weight *= a.weight
				for k := range rank {
					if k == axis {
						t.slope[k] *= a.slope
					} else {
						t.slope[k] *= a.weight
					}
				}
				product = append(product, t)
			}
		}
		taps = product
	}
	return taps
}

// times multiplies, except that a weight of 0 hides even NaN and infinity.
func times(weight, value float64) float64 {
	if weight == 0 {
		return 0
	}
	return weight * value
}
