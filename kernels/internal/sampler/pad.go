package sampler

import "math"

// pad moves x into an axis of n pixels, and reports whether it wrote a slope.
func (l *locator[T]) pad(x, slope []T, n int) (sloped bool) {
	switch period := l.period(n); {
	case l.Padding == Zeros:
		return false
	case l.Padding == Wrap:
		l.Wrap(x, T(period))
		return false
	case l.Padding == Border || period == 0:
		l.Clamp(x, slope, T(n-1))
	case l.AlignCorners:
		l.Reflect(x, slope, T(n-1), 0, T(period))
	default:
		l.Reflect(x, slope, T(n-1), -0.5, T(period))
	}
	return true
}

// padAxis is pad for positions rather than taps.
func (l *locator[T]) padAxis(x, slope []T, n int) (sloped bool) {
	if l.Mode == Nearest && l.Padding == Wrap {
		// Round first, since wrapping could turn an even pixel odd.
		l.WeighNearest(x, l.spare[0:], l.spare[1:], l.spare[2:])
		copy(x, l.spare[0][:])
	}
	return l.pad(x, slope, n)
}

// repeats reports whether the padded source is periodic.
func (s Options) repeats() bool { return s.Padding == Wrap || s.Padding == Reflection }

// period returns the distance after which an axis of n pixels repeats.
func (s Options) period(n int) float64 {
	switch {
	case s.Padding == Wrap:
		return float64(n)
	case s.AlignCorners:
		return 2 * float64(n-1)
	default:
		return 2 * float64(n)
	}
}

// padsPositions reports whether a position is padded before its taps are found.
func (s Options) padsPositions() bool { return s.Padding != Zeros && s.Mode != Bicubic }

// padsTaps reports whether each tap is padded by itself.
func (s Options) padsTaps() bool {
	return s.Padding != Zeros && s.Mode == Bicubic || s.Padding == Wrap && s.Mode == Bilinear
}

// isNear reports whether the loops pad everything from low to high exactly.
func isNear[T Float](low, high T) bool {
	limit := T(1 << 40)
	if isSingle[T]() {
		limit = 1 << 20
	}
	return -limit <= low && high <= limit
}

// nearby returns a position that reads the same as x on an axis of n pixels, and
// is small enough for float32. It returns NaN if x is no position.
func (s Options) nearby(x float64, n int) float64 {
	if s.repeats() {
		return math.Mod(x, max(2*s.period(n), 1)) // two periods, so that even stays even
	}
	return min(max(x, -4), float64(n)+4)
}

// bringNear brings far positions nearby, and records those that count as NaN.
func (l *locator[T]) bringNear(x []T, n int) {
	for i, v := range x {
		if isNear(v, v) {
			continue
		}
		near := l.nearby(float64(v), n)
		if math.IsNaN(near) {
			near, l.nanPositions = 0, append(l.nanPositions, i)
		}
		x[i] = T(near)
	}
}

// setAtNaNPositions sets a row to value where the position counts as NaN.
func (l *locator[T]) setAtNaNPositions(row []T, value float64) {
	for _, i := range l.nanPositions {
		row[i] = T(value)
	}
}
