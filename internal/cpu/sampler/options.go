package sampler

import (
	"fmt"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/cpu/coord"
	"github.com/gorgonia-spatial/spatial/internal/cpu/loop"
)

type (
	// Float is a type to compute in.
	Float = loop.Float
	// Element is a type that pixels are stored in.
	Element = loop.Element
)

// A Mode is a kernels.Mode, and has its value.
type Mode int

// The modes.
const (
	Bilinear Mode = iota
	Nearest
	Bicubic
	NearestHalfUp
)

// taps returns the number of taps along an axis.
func (m Mode) taps() int {
	switch m {
	case Nearest, NearestHalfUp:
		return 1
	case Bilinear:
		return 2
	case Bicubic:
		return 4
	}
	panic(unknown(m))
}

// picks reports whether a position reads one pixel as it is.
func (m Mode) picks() bool { return m.taps() == 1 }

// reach returns how far from its position a tap can lie.
func (m Mode) reach() int { return (m.taps() + 1) / 2 }

func unknown(option any) string { return fmt.Sprintf("sampler: no code for %T %v", option, option) }

// Options are the fields of kernels.Sampling.
type Options struct {
	coord.Units
	Mode      Mode
	Padding   coord.Padding
	Fill      float64
	Fills     []float64 // nil, or in the place of Fill, one for each channel
	Antialias bool
	Threads   int
}

// A View is a kernels.View that has been checked.
type View[T any] struct {
	Data           []T
	Shape, Strides []int
}

func (v View[T]) array() check.Array { return check.Of("", v.Data, v.Shape, v.Strides) }

func (v View[T]) absent() bool { return v.array().Absent() }

// axis returns one of n pixels.
func (s *Options) axis(n int) coord.Axis { return coord.NewAxis(n, s.Padding, s.Units) }

// padsPositions reports whether a position is padded before its taps are found.
func (s *Options) padsPositions() bool { return !s.Padding.Rule().Fills && s.Mode != Bicubic }

// padsTaps reports whether each tap is padded by itself.
func (s *Options) padsTaps() bool {
	rule := s.Padding.Rule()
	return !rule.Fills && s.Mode == Bicubic || rule.Wraps && s.Mode == Bilinear
}

// framesOf returns the frames of the axes of a size.
func framesOf(size [3]int, frame func(n int) coord.Frame) [3]coord.Frame {
	return [3]coord.Frame{frame(size[0]), frame(size[1]), frame(size[2])}
}

// pixelFrames leave coordinates as they are.
var pixelFrames = framesOf([3]int{}, coord.Units{Pixels: true}.Frame)
