package op

import (
	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/device"
)

// Reshape is G.Reshape by a copy. G.Reshape shares memory that later ops overwrite,
// rearranges a transposed input, and misreads a column-major one. On the device it
// also changes its input's shape, and frees the memory when either is done with.
func Reshape(n *G.Node, shape ...int) (*G.Node, error) {
	return Apply("Reshape", Copy{}, Form{Dtype: n.Dtype(), Shape: shape}, n)
}

// Copy is the kernel that copies its last input in row-major order, and so is its own gradient.
type Copy struct{}

// Run copies.
func (Copy) Run(out Tensor, in []Tensor) error {
	in[len(in)-1].PackInto(out.Raw)
	return nil
}

// Launch copies.
func (Copy) Launch(q device.Queue, out Tensor, in []Tensor) error {
	elem, all := out.Elem(), []device.Axis{{Length: out.Size(), Stride: 1}}
	if elem == 0 {
		elem, all[0].Length = device.Uint8, out.Bytes()
	}
	return q.Copy(elem, out.Ptr, all, in[len(in)-1].Ptr, all)
}

// Backward returns Copy.
func (Copy) Backward(int) Kernel { return Copy{} }
