//go:build cuda

package cuda

import (
	"reflect"

	"gorgonia.org/cu"

	"github.com/gorgonia-spatial/spatial/internal/device"
)

// A View is a [kernels.View] of device memory: Len elements from Ptr on take the
// place of its slice. A zero View skips a result.
type View[T any] struct {
	Ptr            cu.DevicePtr
	Len            int
	Shape, Strides []int
}

// ViewOf returns a row-major view of memory that holds the whole shape.
func ViewOf[T any](ptr cu.DevicePtr, shape ...int) View[T] {
	v := View[T]{Ptr: ptr, Len: 1, Shape: shape}
	for _, n := range shape {
		v.Len *= n
	}
	return v
}

func (v View[T]) arg() device.Arg {
	return device.ArgOf(reflect.TypeFor[T](), device.Ptr(v.Ptr), v.Len, v.Shape, v.Strides)
}
