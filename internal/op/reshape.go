package op

import G "gorgonia.org/gorgonia"

// Reshape is G.Reshape by a copy. G.Reshape shares memory that later ops overwrite,
// rearranges a transposed input, and misreads a column-major one. On the device it
// also changes its input's shape, and frees the memory when either is done with.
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
