package op

import (
	"fmt"
	"math"
	"slices"

	"github.com/chewxy/hm"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// MaxElements is the most elements that a node may have: 64 GiB of float32. Go
// cannot recover from a failed allocation, so a mistyped size is refused instead.
const MaxElements = min(1<<34, math.MaxInt/8)

// A Form is the element type and shape of a node. An empty shape is a scalar.
type Form struct {
	Dtype tensor.Dtype
	Shape []int
}

// FormOf returns the form of n. An error calls the node by name.
func FormOf(name string, n *G.Node) (Form, error) {
	if n == nil || n.Type() == nil {
		return Form{}, fmt.Errorf("%w: %s is nil or has no value, want a tensor node", ErrShape, name)
	}
	f := Form{Dtype: n.Dtype(), Shape: n.Shape()}
	array, _ := n.Type().(G.TensorType)
	if _, nested := array.Of.(G.TensorType); !nested && !n.Type().Eq(f.NodeType()) { // G.DiagFlat's is "a matrix of vectors"
		return Form{}, fmt.Errorf("%w: %s has type %v and shape %v, want a length for each axis (G.WithShape)",
			ErrShape, name, n.Type(), f.Shape)
	}
	return f, f.Check(name)
}

// FloatFormOf is [FormOf] for a node that must be float32 or float64.
func FloatFormOf(name string, n *G.Node) (Form, error) {
	f, err := FormOf(name, n)
	if err == nil && !f.IsFloat() {
		err = fmt.Errorf("%w: %s is %v, want float32 or float64", ErrType, name, f.Dtype)
	}
	return f, err
}

// Check refuses shapes that Gorgonia's tensors cannot have.
func (f Form) Check(name string) error {
	size := 1
	for _, n := range f.Shape {
		if n < 1 {
			return fmt.Errorf("%w: %s is %v, want every axis at least 1 long", ErrShape, name, f.Shape)
		}
		if n > MaxElements/size {
			return fmt.Errorf("%w: %s is %v, want at most %d elements", kernels.ErrSize, name, f.Shape, MaxElements)
		}
		size *= n
	}
	return nil
}

// Equal reports whether the types and the shapes are.
func (f Form) Equal(other Form) bool {
	return f.Dtype == other.Dtype && slices.Equal(f.Shape, other.Shape)
}

// Size is the number of elements.
func (f Form) Size() int {
	size := 1
	for _, n := range f.Shape {
		size *= n
	}
	return size
}

// Bytes is the length of the elements in bytes.
func (f Form) Bytes() int { return f.Size() * int(f.Dtype.Size()) }

// Bytes returns the form of so many bytes.
func Bytes(n int) Form { return Form{Dtype: G.Byte, Shape: []int{n}} }

// Elem is the element type on a device, or 0 if devices do not know it.
func (f Form) Elem() device.Elem { return device.ElemOf(f.Dtype.Type) }

// In returns the row-major tensor that starts the given memory.
func (f Form) In(memory []byte) Tensor {
	return Tensor{Form: f, Strides: RowMajor(f.Shape), Raw: memory[:f.Bytes()]}
}

// Allocate returns a row-major tensor of zeros.
func (f Form) Allocate() Tensor { return f.In(Allocate(f.Bytes())) }

// Absent reports whether f is zero, as in an output that nobody reads.
func (f Form) Absent() bool { return f.Dtype.Type == nil }

// At returns the row-major tensor at an address in device memory.
func (f Form) At(ptr device.Ptr) Tensor { return Tensor{Form: f, Strides: RowMajor(f.Shape), Ptr: ptr} }

// IsFloat reports whether the elements are float32 or float64.
func (f Form) IsFloat() bool { return f.Dtype == G.Float32 || f.Dtype == G.Float64 }

// New returns a zeroed row-major value.
func (f Form) New() G.Value {
	if len(f.Shape) == 0 {
		for _, zero := range []G.Value{G.NewF32(0), G.NewF64(0), G.NewI(0), G.NewI64(0), G.NewI32(0), G.NewU8(0), G.NewB(false)} {
			if zero.Dtype() == f.Dtype {
				return zero
			}
		}
	}
	return tensor.New(tensor.Of(f.Dtype), tensor.WithShape(f.Shape...))
}

// Reuse returns v if it has this form, and else a new value, with its memory.
func (f Form) Reuse(v G.Value) (G.Value, Tensor) {
	t, err := TensorOf(v, f)
	if err != nil {
		v = f.New()
		t, _ = TensorOf(v, f) // it has that form
	}
	return v, t
}

func (f Form) String() string { return fmt.Sprint(f.Dtype, f.Shape) }

// NodeType is the type of a node of this form.
func (f Form) NodeType() hm.Type {
	if len(f.Shape) == 0 {
		return f.Dtype
	}
	return G.TensorType{Dims: len(f.Shape), Of: f.Dtype}
}
