package kernels

import (
	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/cpu/sampler"
	"github.com/gorgonia-spatial/spatial/internal/element"
)

// Float is the type of a coordinate, a gradient or a score.
type Float interface{ float32 | float64 }

// Element is the type of a pixel: uint8, uint16, int16, [Float16], float32 or float64. Values are
// never rescaled between types. Integer results round to nearest and saturate, and NaN becomes 0.
type Element interface{ element.Type }

// Float16 is an IEEE 754 half: the type of github.com/x448/float16. It holds the bits, so a Go
// conversion does not give its value. Use [Float16Of] and its method Float32.
type Float16 = element.Float16

// Float16Of returns the half that is nearest to v. From 65,520 on that is infinite.
func Float16Of(v float32) Float16 { return element.Narrow[Float16](v) }

// A View lays an array over a slice: element (i, j, ...) is
// Data[i*Strides[0] + j*Strides[1] + ...].
//
// Nil Strides mean row-major. A stride of 0 repeats an axis, in inputs only,
// and none is negative. Interleaved pixels keep the shape (N,C,H,W) and have
// the strides (H*W*C, 1, W*C, C).
type View[T any] struct {
	Data           []T
	Shape, Strides []int
}

// ViewOf returns a row-major view of data, without copying it.
func ViewOf[T any](data []T, shape ...int) View[T] {
	return View[T]{Data: data, Shape: shape}
}

func (v View[T]) array(name string) check.Array {
	return check.Of(name, v.Data, v.Shape, v.Strides)
}

func (v View[T]) inner() sampler.View[T] { return sampler.View[T](v) }
