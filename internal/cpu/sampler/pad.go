package sampler

// A Padding is a kernels.Padding, and has its value.
type Padding int

// The paddings.
const (
	Zeros Padding = iota
	Border
	Reflection
	Wrap
)

// paddingTraits say what the engine needs to know of a padding besides pad and turn.
type paddingTraits struct {
	fills bool // the outside is Fill, and nothing is moved
	seams bool // neighbouring taps may be padded to pixels that are no neighbours
}

func (p Padding) traits() paddingTraits {
	switch p {
	case Zeros:
		return paddingTraits{fills: true}
	case Border, Reflection:
		return paddingTraits{}
	case Wrap:
		return paddingTraits{seams: true}
	}
	panic(unknown(p))
}

// turn returns an even distance after which an axis of n pixels repeats, so that
// even pixels stay even. It is 0 if the padding is the same however far out.
func (s *Options) turn(n int) float64 {
	switch s.Padding {
	case Zeros, Border:
		return 0
	case Reflection:
		if s.AlignCorners {
			return 2 * float64(max(n-1, 1))
		}
		return 2 * float64(n)
	case Wrap:
		return 2 * float64(n)
	}
	panic(unknown(s.Padding))
}

// mirror returns the first position about which Reflection mirrors.
func (s *Options) mirror() float64 {
	if s.AlignCorners {
		return 0
	}
	return -0.5
}

// isFlat reports whether the padding is the same however far out.
func (p Padding) isFlat() bool { return (&Options{Padding: p}).turn(1) == 0 }

// pad moves x into an axis of n pixels, and reports whether it wrote a slope.
func (l *locator[T]) pad(x, slope []T, n int) (hasSlope bool) {
	switch l.Padding {
	case Zeros:
		return false
	case Border:
		l.Clamp(x, slope, T(n-1))
		return true
	case Reflection:
		l.Reflect(x, slope, T(n-1), T(l.mirror()), T(l.turn(n)))
		return true
	case Wrap:
		l.Wrap(x, T(n))
		return false
	}
	panic(unknown(l.Padding))
}

// padAxis is pad for positions rather than taps.
func (l *locator[T]) padAxis(x, slope []T, n int) (hasSlope bool) {
	if l.Mode == Nearest && l.Padding.traits().seams {
		// Round first, since crossing a seam could turn an even pixel odd.
		l.WeighNearest(x, l.spare[0:], l.spare[1:], l.spare[2:])
		copy(x, l.spare[0][:])
	}
	return l.pad(x, slope, n)
}

// padsPositions reports whether a position is padded before its taps are found.
func (s *Options) padsPositions() bool { return !s.Padding.traits().fills && s.Mode != Bicubic }

// padsTaps reports whether each tap is padded by itself.
func (s *Options) padsTaps() bool {
	traits := s.Padding.traits()
	return !traits.fills && s.Mode == Bicubic || traits.seams && s.Mode == Bilinear
}
