package sampler

import "math"

// A frame relates the caller's coordinates on an axis to its pixels:
// pixel = centre + half*coordinate.
type frame struct{ centre, half float64 }

// pixelFrames leave coordinates as they are.
var pixelFrames = [3]frame{{0, 1}, {0, 1}, {0, 1}}

func (s *Options) frames(size [3]int) [3]frame {
	frames := pixelFrames
	if s.Pixels {
		return frames
	}
	for axis, n := range size {
		frames[axis] = frame{float64(n-1) / 2, float64(n) / 2}
		if s.AlignCorners {
			frames[axis].half -= 0.5
		}
	}
	return frames
}

// outputFrames are frames in which a lone pixel spans [-1, 1] rather than nothing.
func (s *Options) outputFrames(size [3]int) [3]frame {
	frames := s.frames(size)
	for axis := range frames {
		frames[axis].half = max(frames[axis].half, 0.5)
	}
	return frames
}

// toPixels converts a coordinate. What is infinite stays so even if half is 0,
// and what is finite stays so too.
func (f frame) toPixels(x float64) float64 {
	y := float64(f.half * x)
	switch {
	case math.Abs(y) <= math.MaxFloat64:
		return y + f.centre
	case math.IsInf(x, 0) || math.IsNaN(x):
		return x
	}
	return math.Copysign(math.MaxFloat64, y)
}

func (f frame) fromPixels(x float64) float64 { return (x - f.centre) / f.half }
