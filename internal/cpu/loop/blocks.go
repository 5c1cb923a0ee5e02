package loop

import (
	"math"

	"github.com/gorgonia-spatial/spatial/internal/simd/lane"
)

// The first half of the fused path: loops that go from what a guide holds to
// blocks, in one pass. A block is the 1×1, 2×2 or 4×4 pixels that a position of an
// image reads, moved so that it lies wholly in the source. A pixel of it that is no
// tap has weight 0, and a tap outside the source is left out. weight has a row for
// each pixel of a block along x, and then along y. A block of one pixel has no
// weights, and its offset is [Outside] if its tap is.
//
// A stray is a position that a block cannot serve. It gets a block that is safe to
// read, and a 1 in stray, which must be all zeros before. The loops report whether
// there are strays, and whether any tap lies in the source. They take any width of
// at least Lanes.

// Outside is the offset of a position that reads Fill.
const Outside = math.MinInt32

// FarOut is the size of a position from which on it is a stray, if the source repeats.
const FarOut = 1048576

// A Source says how positions become blocks.
type Source[T Float] = struct {
	Taps   int  // along each axis: 1, 2 or 4
	HalfUp bool // a lone tap is found by rounding halves up, and not to even
	// The source repeats by wrapping or by reflecting, or else not at all.
	Wraps, Reflects bool
	Axes            [2]Axis[T]
}

// An Axis is one of a Source. Both of its ranges must hold every position whose
// taps all lie in the source.
type Axis[T Float] = struct {
	Stride         int32
	Last           T // pixel, at least Taps-1
	Mirror, Period T // as for reflect and wrap
	Least, Most    T // a position that repeating leaves beyond these is a stray
	Low, High      T // then it is clamped to these
}

// locateRamps finds the blocks of an affine map. Each ramp is an origin, a step to
// the right and a step down. inner promises that no block needs moving, which a twin
// then does not test.
func locateRamps[T Float](offset []int32, weight []Row[T], stray []uint8, s Source[T], ramp [2][3]T, height, width int, inner bool) (strays, reaches bool) {
	return locateBlocks(offset[:height*width], weight, stray, &s, func(i, axis int) T {
		return ramp[axis][0] + T(i/width)*ramp[axis][2] + T(i%width)*ramp[axis][1]
	})
}

// locateGrid finds the blocks of a grid of x and y, scaled as by scale.
func locateGrid[T Float](offset []int32, weight []Row[T], stray []uint8, s Source[T], grid []T, scale [2][3]T, height, width, down, ahead int) (strays, reaches bool) {
	return locateBlocks(offset[:height*width], weight, stray, &s, func(i, axis int) T {
		return (grid[i/width*down+i%width*2+axis]+scale[axis][0])*scale[axis][1] + scale[axis][2]
	})
}

// locateRows finds the blocks of positions in rows.
func locateRows[T Float](offset []int32, weight []Row[T], stray []uint8, s Source[T], position []Row[T], width int) (strays, reaches bool) {
	return locateBlocks(offset[:width], weight, stray, &s, func(i, axis int) T { return position[axis][i] })
}

func locateBlocks[T Float](offset []int32, weight []Row[T], stray []uint8, s *Source[T], position func(i, axis int) T) (strays, reaches bool) {
	for i := range offset {
		offset[i] = 0
		inside := true
		for axis := range s.Axes {
			a := &s.Axes[axis]
			x := repeat(position(i, axis), s, a)
			if !(a.Least <= x && x <= a.Most) {
				stray[i], strays = 1, true
			}
			if x = lane.Within(x, a.Low, a.High); lane.IsNaN(x) {
				x = a.Low
			}
			if s.Taps == 1 {
				inside = inside && 0 <= lane.Round(x) && lane.Round(x) <= a.Last
				offset[i] += int32(lane.Round(x)) * a.Stride
				continue
			}
			reach := T(s.Taps / 2)
			first := lane.Within(lane.Floor(x)-(reach-1), 0, a.Last-T(s.Taps-1))
			inside = inside && -reach < x && x < a.Last+reach
			offset[i] += int32(first) * a.Stride
			for k := range s.Taps {
				weight[axis*s.Taps+k][i] = kernel(x-first-T(k), s.Taps)
			}
		}
		if s.Taps == 1 && !inside {
			offset[i] = Outside
		}
		reaches = reaches || inside
	}
	return strays, reaches
}

// repeat moves x to the turn of the source that is stored, or to NaN if it is too far out.
func repeat[T Float](x T, s *Source[T], a *Axis[T]) T {
	if s.Taps == 1 && s.HalfUp {
		x = roundedHalfUp(x)
	}
	switch {
	case !s.Wraps && !s.Reflects:
		return x
	case !(max(x, -x) < FarOut):
		return notANumber[T]()
	case s.Wraps:
		if s.Taps == 1 { // crossing a seam could turn an even pixel odd
			x = lane.Round(x)
		}
		return wrapped(x, a.Period)
	}
	x = centred(x, a.Mirror, a.Period)
	return max(x, 2*a.Mirror-x)
}

// kernel returns the weight of a tap at a distance from its position.
func kernel[T Float](distance T, taps int) T {
	const a = -0.75
	switch d := min(max(distance, -distance), T(taps/2)); {
	case taps == 2:
		return 1 - d
	case d < 1:
		return ((a+2)*d-(a+3))*d*d + 1
	default:
		return a * (d - 1) * (d - 2) * (d - 2)
	}
}
