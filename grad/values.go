package grad

import (
	"fmt"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
)

// read returns the elements of a value that has the form of n.
func read(v G.Value, n *G.Node) ([]float64, error) {
	t, err := op.TensorOf(v, formOf(n))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", n.Name(), err)
	}
	return t.Floats(), nil
}

// write sets the elements of a value that has the form of n.
func write(v G.Value, n *G.Node, values []float64) error {
	t, err := op.TensorOf(v, formOf(n))
	if err != nil {
		return fmt.Errorf("%s: %w", n.Name(), err)
	}
	t.SetFloats(values)
	return nil
}

func formOf(n *G.Node) op.Form { return op.Form{Dtype: n.Dtype(), Shape: n.Shape()} }

// weightedSum is an op of its own so that a check leans on none of Gorgonia's.
func weightedSum(x *G.Node, weights []float64) (*G.Node, error) {
	return gorgonia.Apply("WeightedSum", summer{&weights}, op.Form{Dtype: x.Dtype()}, x)
}

// summer holds a pointer, which is quick to hash.
type summer struct{ weights *[]float64 }

func (k summer) Run(c op.Args) error {
	var sum float64
	for i, v := range c.In[0].Floats() {
		sum += v * (*k.weights)[i]
	}
	c.Out[0].SetFloats([]float64{sum})
	return nil
}

func (k summer) Derive(t *op.Term, _ int, d *op.Term) *op.Term {
	return array.Mul.Of(op.Numbers(*k.weights, t), d)
}
