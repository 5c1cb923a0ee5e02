package sampling

import (
	"fmt"

	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/internal/cpu/scratch"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// integers are the ways to read one type of source whose result is of T.
type integers[T kernels.Float] struct {
	sample func(k Sample, out op.Tensor, in []op.Tensor) error
	widen  func(dst []T, src op.Tensor)
}

// integersOf knows the types that a source may have besides its guide's.
func integersOf[T kernels.Float](t tensor.Dtype) (_ integers[T], ok bool) {
	switch t {
	case tensor.Uint8:
		return integers[T]{sample[uint8, T], widen[uint8, T]}, true
	case tensor.Uint16:
		return integers[T]{sample[uint16, T], widen[uint16, T]}, true
	case tensor.Int16:
		return integers[T]{sample[int16, T], widen[int16, T]}, true
	}
	return integers[T]{}, false
}

// CheckSource refuses a type of x that cannot be sampled by a guide of some name.
func CheckSource(x, guide tensor.Dtype, name string) error {
	if _, ok := integersOf[float32](x); !ok && x != guide {
		return fmt.Errorf("%w: x is %v, want uint8, uint16, int16, or %v like %s", kernels.ErrType, x, guide, name)
	}
	return nil
}

func widen[S kernels.Element, T kernels.Float](dst []T, src op.Tensor) {
	data := op.View[S](src).Data
	for i, at := range src.Offsets() {
		dst[i] = T(data[at])
	}
}

// floatView converts a source of integers, since the backward kernels take floats alone.
func floatView[T kernels.Float](src op.Tensor) (view kernels.View[T], giveBack func()) {
	integers, ok := integersOf[T](src.Dtype)
	if !ok {
		return op.View[T](src), func() {}
	}
	data, giveBack := scratch.Borrow[T](src.Size())
	integers.widen(data, src)
	return kernels.ViewOf(data, src.Shape...), giveBack
}
