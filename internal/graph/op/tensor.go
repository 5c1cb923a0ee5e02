package op

import (
	"fmt"
	"iter"
	"math/bits"
	"reflect"
	"slices"
	"unsafe"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	cpu "github.com/gorgonia-spatial/spatial/internal/cpu/array"
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// A Tensor is the memory of a value, laid out in the shape of its term.
type Tensor struct {
	Form
	Strides []int  // in elements, one for each axis
	Raw     []byte // from the first element on; a slice of a tensor holds others too

	Ptr device.Ptr // takes the place of Raw on a device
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
	case G.Scalar: // a pointer to its number
		raw = unsafe.Slice((*byte)(reflect.ValueOf(v).UnsafePointer()), v.Dtype().Size())
	default:
		return Tensor{}, fmt.Errorf("%w: the value is %T, want *tensor.Dense", ErrType, v)
	}
	if v.Dtype() != f.Dtype {
		return Tensor{}, fmt.Errorf("%w: the value is %v, want %v", ErrType, v.Dtype(), f.Dtype)
	}
	t := Tensor{Form: f, Strides: restride(shape, strides, f.Shape), Raw: raw}
	if t.Strides == nil {
		return Tensor{}, fmt.Errorf("%w: the value is %v, want %v", ErrShape, shape, f.Shape)
	}
	return t, nil
}

// restride returns the strides of a value when it is given the shape want, or nil if
// the shapes differ by more than axes of length 1, which Gorgonia drops at will.
func restride(shape, strides, want []int) []int {
	result := RowMajor(want)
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

// RowMajor returns the strides of a shape whose elements lie in order without gaps.
func RowMajor(shape []int) []int {
	strides := make([]int, len(shape))
	step := 1
	for i, n := range slices.Backward(shape) {
		strides[i] = step
		step *= n
	}
	return strides
}

// IsRowMajor reports whether the elements lie in order without gaps.
func (t Tensor) IsRowMajor() bool {
	step := 1
	for i, n := range slices.Backward(t.Shape) {
		if n > 1 && t.Strides[i] != step {
			return false
		}
		step *= n
	}
	return true
}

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

// PackInto copies the bytes of t's elements to dst, which just holds them, in
// row-major order.
func (t Tensor) PackInto(dst []byte) {
	if t.IsRowMajor() {
		copy(dst, t.Raw)
		return
	}
	size := int(t.Dtype.Size())
	for i, at := range t.Offsets() {
		copy(dst[i*size:][:size], t.Raw[at*size:])
	}
}

// Packed returns t if it is row-major, and otherwise a copy that is.
func (t Tensor) Packed() Tensor {
	if t.IsRowMajor() {
		return t
	}
	packed := t.Allocate()
	t.PackInto(packed.Raw)
	return packed
}

// UnpackFrom is the reverse of [Tensor.PackInto].
func (t Tensor) UnpackFrom(src []byte) {
	if t.IsRowMajor() {
		copy(t.Raw, src[:t.Bytes()])
		return
	}
	size := int(t.Dtype.Size())
	for i, at := range t.Offsets() {
		copy(t.Raw[at*size:][:size], src[i*size:])
	}
}

// Arg returns a tensor in device memory as the launch plans take it.
func (t Tensor) Arg() device.Arg {
	if t.Absent() {
		return device.Arg{}
	}
	return device.ArgOf(t.Dtype.Type, t.Ptr, t.Size(), t.Shape, nil)
}

// Rows returns a tensor in device memory as a matrix with rows of the given length.
func (t Tensor) Rows(length int) device.Array {
	return device.Array{Ptr: t.Ptr, Elem: t.Elem(), Step: [3]int{1, length}}
}

// Data returns t's memory as elements, to be indexed by its strides. T must be
// t's element type.
func Data[T any](t Tensor) []T {
	if want := reflect.TypeFor[T](); t.Dtype.Type != want {
		panic(fmt.Sprintf("op: %v tensor read as %v", t.Dtype, want))
	}
	return Bits[T](t)
}

// Bits is [Data] for any T of the elements' size.
func Bits[T any](t Tensor) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(t.Raw))), len(t.Raw)/int(unsafe.Sizeof(*new(T))))
}

// View returns t as a view of the same memory, and an absent one as a zero view.
func View[T any](t Tensor) kernels.View[T] {
	if t.Absent() {
		return kernels.View[T]{}
	}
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
	t.PackInto(bytesOf(flat))
	return flat
}

// FlatOrNil is [Flat] of a tensor that may be absent.
func FlatOrNil[T any](t Tensor) []T {
	if t.Absent() {
		return nil
	}
	return Flat[T](t)
}

// ByType picks the instance of a generic function that suits a floating-point tensor.
func ByType[F any](t Tensor, for32, for64 F) F {
	if t.Dtype == G.Float32 {
		return for32
	}
	return for64
}

// Integers returns a tensor of int or int64 in row-major order, and nil for an absent one.
func Integers(t Tensor) []int {
	if t.Absent() {
		return nil
	}
	if t.Dtype == tensor.Int {
		return Flat[int](t)
	}
	if bits.UintSize == 64 && t.IsRowMajor() {
		return Bits[int](t)[:t.Size()]
	}
	values := make([]int, t.Size())
	for i, v := range Flat[int64](t) {
		values[i] = int(v)
	}
	return values
}

// Floats returns a copy of a floating-point tensor's elements, in row-major order.
func (t Tensor) Floats() []float64 {
	values := make([]float64, t.Size())
	ByType(t, widen[float32], widen[float64])(values, t)
	return values
}

func widen[T kernels.Float](values []float64, t Tensor) { cpu.Convert(values, Flat[T](t)) }

// SetFloats is the reverse of [Tensor.Floats].
func (t Tensor) SetFloats(values []float64) { ByType(t, narrow[float32], narrow[float64])(t, values) }

func narrow[T kernels.Float](t Tensor, values []float64) {
	data := Data[T](t)
	for i, at := range t.Offsets() {
		data[at] = T(values[i])
	}
}
