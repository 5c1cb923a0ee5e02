//go:build cuda

package op

import (
	"reflect"
	"unsafe"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/cuda"
	"github.com/gorgonia-spatial/spatial/internal/launch"
)

func (f Form) bytes() int { return f.Size() * int(f.Dtype.Size()) }

// isPacked reports whether t's memory holds its elements in order, and no others.
func (t Tensor) isPacked() bool { return t.IsRowMajor() && len(t.Raw) == t.bytes() }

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

	checker IndexKernel // if any, and the forms of its inputs
	forms   []Form
}

func (k pack) Run(out Tensor, in []Tensor) error {
	from := in[len(in)-1]
	if k.checker != nil {
		if err := k.checker.CheckIndices(from, k.forms); err != nil {
			return err
		}
	}
	from.packInto(out.Raw)
	return nil
}

func (pack) Backward(int) Kernel { return pack{} }

func (reshape) Launch(q cuda.Queue, out Tensor, in []Tensor) error {
	size := out.Size()
	return launch.Queue(q).Copy(1, size, Rows(out, size), Rows(in[len(in)-1], size))
}
