// Package sampler is the engine of the samplers in package kernels.
package sampler

import (
	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/kernels/internal/loop"
)

// These types mirror their namesakes in package kernels, which documents them.
type (
	// Float is a type to compute in.
	Float = loop.Float
	// Element is a type that pixels are stored in.
	Element = loop.Element
	// Mode is the way to interpolate.
	Mode int
	// Padding is what lies outside the source.
	Padding int
)

// The modes.
const (
	Bilinear Mode = iota
	Nearest
	Bicubic
	NearestHalfUp
)

// The paddings.
const (
	Zeros Padding = iota
	Border
	Reflection
	Wrap
)

// Options are the fields of kernels.Sampling.
type Options struct {
	Mode                            Mode
	Padding                         Padding
	Fill                            float64
	AlignCorners, Pixels, Antialias bool
	Threads                         int
}

// A View is a kernels.View that has been checked.
type View[T any] struct {
	Data           []T
	Shape, Strides []int
}

func (v View[T]) array(name string) check.Array { return check.Of(name, v.Data, v.Shape, v.Strides) }

func (v View[T]) absent() bool { return v.array("").Absent() }
