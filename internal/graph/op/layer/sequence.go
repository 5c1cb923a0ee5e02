package layer

import (
	"fmt"

	"github.com/gorgonia-spatial/spatial/internal/cpu/sequence"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
)

// Sparsemax takes x.
type Sparsemax struct{ Axis int }

// Run implements [op.Kernel].
func (k Sparsemax) Run(c op.Args) error {
	x, shape := c.In[0].Floats(), c.In[0].Shape
	row, step := make([]float64, shape[k.Axis]), op.RowMajor(shape)[k.Axis]
	for r := range len(x) / len(row) {
		x := x[r/step*step*len(row)+r%step:]
		for i := range row {
			row[i] = x[i*step]
		}
		sequence.Sparsemax(row)
		for i, v := range row {
			x[i*step] = v
		}
	}
	c.Out[0].SetFloats(x)
	return nil
}

// Derive implements [op.Kernel].
func (k Sparsemax) Derive(t *op.Term, _ int, d *op.Term) *op.Term {
	kept := array.Sign.Of(t)
	mean := array.Div.Of(array.Sum.Of(array.Mul.Of(kept, d), k.Axis), array.Sum.Of(kept, k.Axis))
	return array.Mul.Of(kept, array.Sub.Of(d, array.Spread(mean, t.Shape)))
}

// CTC takes log-probabilities (T,N,C), the targets, and the lengths of both. It gives the loss.
type CTC struct {
	Mean     bool
	gradient bool // it gives the loss's gradient instead
}

// Run implements [op.Kernel].
func (k CTC) Run(c op.Args) error {
	x, targets := c.In[0], c.In[1]
	batch := sequence.CTC{
		LogProbabilities: x.Floats(), Steps: x.Shape[0], Classes: x.Shape[2], Mean: k.Mean,
		Targets: op.Integers(targets), Lengths: op.Integers(c.In[2]), TargetLengths: op.Integers(c.In[3]),
	}
	if len(targets.Shape) == 2 {
		batch.Pitch = targets.Shape[1]
	}
	var out []float64
	if k.gradient {
		out = make([]float64, x.Size())
	}
	loss, err := batch.Loss(out)
	if err != nil {
		return fmt.Errorf("CTCLoss: %w: %w", op.ErrOption, err)
	}
	c.Out[0].SetFloats(append(out, loss))
	return nil
}

// Derive implements [op.Kernel].
func (k CTC) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	if k.gradient {
		return t.LacksDerivative(i)
	}
	k.gradient = true
	return array.Mul.Of(op.Call("CTCLossGrad", k, t.In[0].Form, t.In...), d)
}
