package op

import (
	"fmt"
	"iter"
	"reflect"
	"slices"
	"unsafe"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/kernels"
)

// A Tensor is the memory of a Gorgonia value, laid out in the shape of its node.
type Tensor struct {
	Form
	Strides []int  // in elements, one for each axis
	Raw     []byte // from the first element on; a slice of a tensor holds others too
}

// TensorOf adapts a value that should have the given form, without copying. It goes
// by the strides alone: Gorgonia's flags miss transposed and column-major tensors.
func TensorOf(v G.Value, f Form) (Tensor, error) {
	var (
		raw            []byte
		shape, strides []int
	)
	switch v := v.(type) {
	case *tensor.Dense:
		raw, shape, strides = v.Raw, v.Shape(), v.Strides()
	case *G.F32:
		raw = unsafe.Slice((*byte)(unsafe.Pointer(v)), unsafe.Sizeof(*v))
	case *G.F64:
		raw = unsafe.Slice((*byte)(unsafe.Pointer(v)), unsafe.Sizeof(*v))
	default:
		return Tensor{}, fmt.Errorf("%w: the value is %T, want *tensor.Dense", kernels.ErrType, v)
	}
	if v.Dtype() != f.Dtype {
		return Tensor{}, fmt.Errorf("%w: the value is %v, want %v", kernels.ErrType, v.Dtype(), f.Dtype)
	}
	t := Tensor{Form: f, Strides: restride(shape, strides, f.Shape), Raw: raw}
	if t.Strides == nil {
		return Tensor{}, fmt.Errorf("%w: the value is %v, want %v", kernels.ErrShape, shape, f.Shape)
	}
	return t, nil
}

// restride returns the strides of a value when it is given the shape want, or nil if
// the shapes differ by more than axes of length 1, which Gorgonia drops at will.
func restride(shape, strides, want []int) []int {
	result := rowMajor(want)
	axis := 0
	for i, n := range shape {
		if n == 1 {
			continue
		}
		for axis < len(want) && want[axis] == 1 {
			axis++
		}
		if axis == len(want) || want[axis] != n {
			return nil
		}
		// A column-major vector has one stride for two axes.
		result[axis] = strides[min(i, len(strides)-1)]
		axis++
	}
	if slices.ContainsFunc(want[axis:], func(n int) bool { return n != 1 }) {
		return nil
	}
	return result
}

func rowMajor(shape []int) []int {
	strides := make([]int, len(shape))
	step := 1
	for i, n := range slices.Backward(shape) {
		strides[i] = step
		step *= n
	}
	return strides
}

// IsRowMajor reports whether the elements lie in order without gaps.
func (t Tensor) IsRowMajor() bool { return slices.Equal(t.Strides, rowMajor(t.Shape)) }

// Offsets yields each element's place in row-major order and its offset in [Data].
func (t Tensor) Offsets() iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		index := make([]int, len(t.Shape))
		at := 0
		for i := range t.Size() {
			if !yield(i, at) {
				return
			}
			for axis := len(index) - 1; axis >= 0; axis-- {
				at += t.Strides[axis]
				if index[axis]++; index[axis] < t.Shape[axis] {
					break
				}
				at -= t.Strides[axis] * t.Shape[axis]
				index[axis] = 0
			}
		}
	}
}

// packInto copies the bytes of t's elements to dst, which just holds them, in
// row-major order.
func (t Tensor) packInto(dst []byte) {
	if t.IsRowMajor() {
		copy(dst, t.Raw)
		return
	}
	size := int(t.Dtype.Size())
	for i, at := range t.Offsets() {
		copy(dst[i*size:][:size], t.Raw[at*size:])
	}
}

// Data returns t's memory as elements, to be indexed by its strides. T must be
// t's element type.
func Data[T any](t Tensor) []T {
	if want := reflect.TypeFor[T](); t.Dtype.Type != want {
		panic(fmt.Sprintf("op: %v tensor read as %v", t.Dtype, want))
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(t.Raw))), len(t.Raw)/int(t.Dtype.Size()))
}

// View returns t as a view of the same memory.
func View[T any](t Tensor) kernels.View[T] {
	return kernels.View[T]{Data: Data[T](t), Shape: t.Shape, Strides: t.Strides}
}

// Flat returns t's elements in row-major order: its own memory if they lie so, as
// an op's output always does, and otherwise a copy.
func Flat[T any](t Tensor) []T {
	data := Data[T](t)
	if t.IsRowMajor() {
		return data[:t.Size()]
	}
	flat := make([]T, t.Size())
	t.packInto(unsafe.Slice((*byte)(unsafe.Pointer(&flat[0])), len(flat)*int(t.Dtype.Size())))
	return flat
}

// ByType picks the instance of a generic function that suits a floating-point tensor.
func ByType[F any](t Tensor, for32, for64 F) F {
	if t.Dtype == G.Float32 {
		return for32
	}
	return for64
}
