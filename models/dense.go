package models

import (
	"fmt"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/ops"
	"github.com/gorgonia-spatial/spatial/ops/nn"
)

// A dense layer computes x·weight + bias, with weight (inputs, outputs).
type dense struct {
	design  design
	name    string
	outputs int
	rectify bool

	// The initial values, by their place in row-major order.
	weight, bias func(i int) float64
}

func zero(int) float64 { return 0 }

// apply adds the layer to x, which is (N, inputs), and returns its output and weights.
func (d dense) apply(x *G.Node) (*G.Node, G.Nodes, error) {
	weight, err := d.design.weight(x, d.name+".weight", []int{x.Shape()[1], d.outputs}, d.weight)
	if err != nil {
		return nil, nil, err
	}
	bias, err := d.design.weight(x, d.name+".bias", []int{d.outputs}, d.bias)
	if err != nil {
		return nil, nil, err
	}
	product, err := G.Mul(x, weight)
	if err != nil {
		return nil, nil, err
	}
	y, err := nn.AddBias(product, bias)
	if err == nil && d.rectify {
		y, err = nn.ReLU(y)
	}
	return y, G.Nodes{weight, bias}, err
}

// weight returns the input node of that name in x's graph, making it if need be.
func (d design) weight(x *G.Node, name string, shape []int, initial func(i int) float64) (*G.Node, error) {
	form := op.Form{Dtype: x.Dtype(), Shape: shape}
	if err := form.Check(name); err != nil {
		return nil, err
	}
	if named := x.Graph().ByName(name); len(named) > 0 {
		if err := d.checkShares(named[0]); err != nil {
			return nil, err
		}
		if held, err := op.FormOf(name, named[0]); err != nil || held.String() != form.String() {
			return nil, fmt.Errorf("%w: the graph has a node %q of %v, want %v or another Name", ops.ErrOption, name, held, form)
		}
		return named[0], nil
	}
	value, t := form.Reuse(nil)
	op.ByType(t, fill[float32], fill[float64])(t, initial)
	return G.NodeFromAny(x.Graph(), value, G.WithName(name)), nil
}

func fill[T kernels.Float](t op.Tensor, value func(i int) float64) {
	data := op.Flat[T](t)
	for i := range data {
		data[i] = T(value(i))
	}
}

// flatten checks that a node is a batch of floats and returns it as (N, features).
func flatten(name string, x *G.Node) (*G.Node, error) {
	f, err := op.FloatFormOf(name, x)
	switch {
	case err != nil:
		return nil, err
	case len(f.Shape) < 2:
		return nil, fmt.Errorf("%w: %s is %v, want (N, features...)", ops.ErrShape, name, f.Shape)
	case x.Graph() == nil:
		return nil, fmt.Errorf("%w: %s is a constant, want a node in a graph", ops.ErrOption, name)
	case len(f.Shape) == 2 && !x.IsVar(): // G.Mul ignores strides, which a bound tensor may have
		return x, nil
	}
	return gorgonia.Reshape(x, f.Shape[0], f.Size()/f.Shape[0])
}

func checkName(name string) error {
	if name == "" {
		return fmt.Errorf("%w: Name is empty, want a prefix for the weights' names", ops.ErrOption)
	}
	return nil
}
