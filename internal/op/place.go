//go:build !cuda

package op

import G "gorgonia.org/gorgonia"

// place chooses where an op runs. Without the cuda tag there is only the CPU.
func (o *operator) place(inputs []*G.Node) (*G.Node, error) { return o.add(o, inputs) }

// FromHost prepares n for one of Gorgonia's own ops, which matters only under the
// cuda tag.
func FromHost(n *G.Node) (*G.Node, error) { return n, nil }

// Reshape is G.Reshape by a copy. G.Reshape shares memory that later ops overwrite,
// rearranges a transposed input, and misreads a column-major one.
func Reshape(n *G.Node, shape ...int) (*G.Node, error) {
	return Apply("Reshape", reshape{}, Form{Dtype: n.Dtype(), Shape: shape}, n)
}

// reshape copies its last input, and so is its own gradient.
type reshape struct{}

func (reshape) Run(out Tensor, in []Tensor) error {
	in[len(in)-1].packInto(out.Raw)
	return nil
}

func (reshape) Backward(int) Kernel { return reshape{} }

// Read is G.Read, which can panic under the cuda tag.
func Read(n *G.Node, into *G.Value) error {
	G.Read(n, into)
	return nil
}
