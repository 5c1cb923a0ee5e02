package grad

import (
	"fmt"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
)

// read returns the elements of a value that has the form of n.
func read(v G.Value, n *G.Node) ([]float64, error) {
	t, err := op.TensorOf(v, formOf(n))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", n.Name(), err)
	}
	return op.ByType(t, load[float32], load[float64])(t), nil
}

// write sets the elements of a value that has the form of n.
func write(v G.Value, n *G.Node, values []float64) error {
	t, err := op.TensorOf(v, formOf(n))
	if err != nil {
		return fmt.Errorf("%s: %w", n.Name(), err)
	}
	op.ByType(t, store[float32], store[float64])(t, values, 1)
	return nil
}

func formOf(n *G.Node) op.Form { return op.Form{Dtype: n.Dtype(), Shape: n.Shape()} }

func load[T float32 | float64](t op.Tensor) []float64 {
	values := make([]float64, t.Size())
	for i, v := range op.Flat[T](t) {
		values[i] = float64(v)
	}
	return values
}

func store[T float32 | float64](t op.Tensor, values []float64, factor float64) {
	data := op.Data[T](t)
	for i, at := range t.Offsets() {
		data[at] = T(factor * values[i])
	}
}

// weightedSum is an op of its own so that a check leans on none of Gorgonia's.
func weightedSum(x *G.Node, weights []float64) (*G.Node, error) {
	return op.Apply("WeightedSum", summer{&weights}, op.Form{Dtype: x.Dtype()}, x)
}

// summer holds a pointer, which is quick to hash.
type summer struct{ weights *[]float64 }

func (k summer) Run(out op.Tensor, in []op.Tensor) error {
	var sum float64
	for i, v := range op.ByType(out, load[float32], load[float64])(in[0]) {
		sum += v * (*k.weights)[i]
	}
	op.ByType(out, store[float32], store[float64])(out, []float64{sum}, 1)
	return nil
}

func (k summer) Backward(int) op.Kernel { return summerGrad(k) }

type summerGrad summer

func (k summerGrad) Run(out op.Tensor, in []op.Tensor) error {
	dSum := op.ByType(out, load[float32], load[float64])(in[1])[0]
	op.ByType(out, store[float32], store[float64])(out, *k.weights, dSum)
	return nil
}

// Derive has nothing to add: the gradient does not depend on x, and a check starts from the sum.
func (summerGrad) Derive(*op.Term, int, *op.Term) *op.Term { return nil }
