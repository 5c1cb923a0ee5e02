//go:build cuda

package op

import (
	"reflect"
	"unsafe"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// isPacked reports whether t's memory holds its elements in order, and no others.
func (t Tensor) isPacked() bool { return t.IsRowMajor() && len(t.Raw) == t.Bytes() }

// alias returns a value that shares the memory of a packed tensor.
func alias(t Tensor) G.Value {
	data := reflect.SliceAt(t.Dtype.Type, unsafe.Pointer(&t.Raw[0]), t.Size())
	return tensor.New(tensor.WithShape(t.Shape...), tensor.WithBacking(data.Interface()))
}

// pack copies its last input into row-major order, on the host. It is its own gradient.
type pack struct {
	// share spares the copy of a value that is already packed. That is safe if
	// nothing overwrites it, and only our device ops read the result.
	share bool

	checker IndexUser // if any, and the forms of its inputs
	forms   []Form
}

func (k pack) Run(out Tensor, in []Tensor) error {
	from := in[len(in)-1]
	if k.checker != nil {
		if err := k.checker.CheckIndices(from, k.forms); err != nil {
			return err
		}
	}
	from.PackInto(out.Raw)
	return nil
}

func (pack) Backward(int) Kernel { return pack{} }

func (pack) onlyCopies() {}
