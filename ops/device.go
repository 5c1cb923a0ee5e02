package ops

import (
	"fmt"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
)

// FromHost returns a node with the value of the input x, for Gorgonia's own ops to
// use. Without the build tag cuda it is x itself.
//
// Under that tag, Gorgonia ignores a bound tensor's strides, and loses a gradient
// that is made on the device before a solver sees it. Passing each weight through
// FromHost mends both. The ops of this library need no such help.
func FromHost(x *G.Node) (*G.Node, error) {
	if _, err := op.FormOf("x", x); err != nil {
		return nil, fmt.Errorf("FromHost: %w", err)
	}
	return op.FromHost(x)
}

// Reshape returns a copy of x in another shape with as many elements, in row-major
// order. Unlike G.Reshape it takes a tensor of any strides, and x is safe from the
// ops that follow, with the build tag cuda too.
func Reshape(x *G.Node, shape ...int) (*G.Node, error) {
	from, err := op.FormOf("x", x)
	if err == nil {
		err = op.Form{Shape: shape}.Check("shape")
	}
	if err == nil && (len(shape) == 0 || tensor.Shape(shape).TotalSize() != from.Size()) {
		err = fmt.Errorf("%w: shape is %v, want axes that hold the %d elements of x", ErrShape, shape, from.Size())
	}
	if err != nil {
		return nil, fmt.Errorf("Reshape: %w", err)
	}
	return op.Reshape(x, shape...)
}
