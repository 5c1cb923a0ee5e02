package ops

import (
	"fmt"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
)

// Detach returns the value of x, but passes no gradient on. It is how to say that a part of a loss is a constant.
func Detach(x *G.Node) (*G.Node, error) {
	f, err := op.FormOf("x", x)
	if err != nil {
		return nil, fmt.Errorf("Detach: %w", err)
	}
	return gorgonia.Apply("Detach", op.Detach{}, f, x)
}

// FromHost returns x. [NewTapeMachine] takes care of its place and its strides.
func FromHost(x *G.Node) (*G.Node, error) {
	if _, err := op.FormOf("x", x); err != nil {
		return nil, fmt.Errorf("FromHost: %w", err)
	}
	return x, nil
}

// Reshape returns a copy of x in another shape with as many elements, in row-major
// order. Unlike G.Reshape it takes a tensor of any strides, and x is safe from the
// ops that follow on Gorgonia's own machines.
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
	return gorgonia.Reshape(x, shape...)
}
