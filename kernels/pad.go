package kernels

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

// padPositions is pad for positions rather than taps.
func (l *locator[T]) padPositions(x, slope []T, n int) (sloped bool) {
	if l.Mode == Nearest && l.Padding == Wrap {
		// Round first, since wrapping could turn an even pixel odd.
		l.WeighNearest(x, l.spare[0:], l.spare[1:], l.spare[2:])
		copy(x, l.spare[0][:])
	}
	return l.pad(x, slope, n)
}

// period returns the distance after which a padded axis of n pixels repeats,
// under Wrap or Reflection.
func (s Sampling) period(n int) float64 {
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
func (s Sampling) padsPositions() bool { return s.Padding != Zeros && s.Mode != Bicubic }

// padsTaps reports whether each tap is padded by itself.
func (s Sampling) padsTaps() bool {
	return s.Padding != Zeros && s.Mode == Bicubic || s.Padding == Wrap && s.Mode == Bilinear
}

// far is the distance up to which the loops pad exactly.
func far[T Float]() T {
	if isSingle[T]() {
		return 1 << 20
	}
	return 1 << 40
}

// tame replaces each far position on an axis of n pixels by a near one that
// reads the same, and records those that are no position as lost.
func (l *locator[T]) tame(x []T, n int) {
	limit, repeats := far[T](), l.Padding == Wrap || l.Padding == Reflection
	for i, v := range x {
		if -limit <= v && v <= limit {
			continue
		}
		near := min(max(float64(v), -4), float64(n)+4)
		if repeats {
			near = math.Mod(float64(v), max(2*l.period(n), 1)) // two periods, so that even stays even
		}
		if math.IsNaN(near) {
			near, l.lost = 0, append(l.lost, i)
		}
		x[i] = T(near)
	}
}

// markLost sets a row to value at the lost positions.
func (l *locator[T]) markLost(row []T, value float64) {
	for _, i := range l.lost {
		row[i] = T(value)
	}
}
