package onnx

import (
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/models/onnx/internal/rules"
)

// A Tensor is an input or an output of a run. An empty Shape is a scalar, and an axis may be 0 long.
type Tensor struct {
	// Data is row-major: a []float32, []float64, []int64, []int32, []uint8 or []bool,
	// or else a []int8, []int16, []uint16 or []uint32.
	Data  any
	Shape []int
}

// view returns the same memory as the kernels take it.
func (t Tensor) view() (op.Tensor, error) {
	switch t.Data.(type) {
	case []float32, []float64, []bool, []int8, []int16, []int32, []int64, []uint8, []uint16, []uint32:
	default:
		return op.Tensor{}, fmt.Errorf("%w: Data is %T, want a slice such as []float32 or []int64", op.ErrType, t.Data)
	}
	data := reflect.ValueOf(t.Data)
	f := op.Form{Dtype: tensor.Dtype{Type: data.Type().Elem()}, Shape: slices.Clone(t.Shape)}
	if err := rules.CheckShape(f.Shape); err != nil {
		return op.Tensor{}, err
	}
	if data.Len() != f.Size() {
		return op.Tensor{}, fmt.Errorf("%w: Data has %d elements, want %d for the Shape %v", op.ErrShape, data.Len(), f.Size(), f.Shape)
	}
	return f.In(unsafe.Slice((*byte)(data.UnsafePointer()), f.Bytes())), nil
}

// tensorOf is the reverse of view.
func tensorOf(t op.Tensor) Tensor {
	data := reflect.MakeSlice(reflect.SliceOf(t.Dtype.Type), 0, 0)
	if t.Size() > 0 {
		data = reflect.SliceAt(t.Dtype.Type, unsafe.Pointer(&t.Raw[0]), t.Size())
	}
	return Tensor{Data: data.Interface(), Shape: append([]int{}, t.Shape...)}
}
