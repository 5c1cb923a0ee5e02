package sampler

import (
	"fmt"

	"github.com/gorgonia-spatial/spatial/internal/check"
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
	Mode                            Mode
	Padding                         Padding
	Fill                            float64
	Fills                           []float64 // nil, or in the place of Fill, one for each channel
	AlignCorners, Pixels, Antialias bool
	Threads                         int
}

// A View is a kernels.View that has been checked.
type View[T any] struct {
	Data           []T
	Shape, Strides []int
}

func (v View[T]) array() check.Array { return check.Of("", v.Data, v.Shape, v.Strides) }

func (v View[T]) absent() bool { return v.array().Absent() }
