package layer

import (
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
)

// Linear takes x, the weight and perhaps a bias. Slope is that of an activation of the result.
type Linear struct{ Slope float64 }

func linearProduct(x, w op.Form) array.Product {
	return array.Product{Batch: 1, Rows: x.Size() / w.Shape[1], Inner: w.Shape[1], Columns: w.Shape[0], TransposeB: true}
}

// Run implements [op.Kernel].
func (k Linear) Run(c op.Args) error {
	if err := linearProduct(c.In[0].Form, c.In[1].Form).Run(c); err != nil || len(c.In) == 2 && k.Slope == Identity {
		return err
	}
	op.ByType(c.Out[0], activate[float32], activate[float64])(k.Slope, c.Out[0], c.Out[0], c.Optional(2), 1)
	return nil
}

// Launch implements [op.DeviceKernel].
func (k Linear) Launch(c op.Args) error {
	p := linearProduct(c.In[0].Form, c.In[1].Form).OnDevice(c)
	p.Bias, p.BiasByColumn, p.Slope = c.Optional(2).Ptr, true, k.Slope
	return c.Queue.Multiply(p)
}

// Derive implements [op.Kernel].
func (Linear) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	if i == 2 {
		return op.Call(t.Name+"Grad[2]", biasGrad{channelsLast: true}, t.In[i].Form, d)
	}
	return linearProduct(t.In[0].Form, t.In[1].Form).Derive(t, i, d)
}
