package layer

import (
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// Linear takes x, the weight and perhaps a bias. Slope is that of an activation of the result.
type Linear struct {
	Slope float64

	packed *array.Product // that holds the weight, in a step of a plan
}

func linearProduct(x, w op.Form) array.Product {
	return array.Product{Batch: 1, Rows: x.Size() / w.Shape[1], Inner: w.Shape[1], Columns: w.Shape[0], TransposeB: true}
}

// Run implements [op.Kernel].
func (k Linear) Run(c op.Args) error { return k.RunThen(c, nil) }

// RunThen is like [Conv.RunThen].
func (k Linear) RunThen(c op.Args, finish func(at, n int)) error {
	if len(c.In) > 2 || k.Slope != Identity {
		finish = op.ByType(c.Out[0], thenActivate[float32], thenActivate[float64])(k, c, finish)
	}
	if k.packed != nil {
		return k.packed.RunThen(c, finish)
	}
	return linearProduct(c.In[0].Form, c.In[1].Form).RunThen(c, finish)
}

// thenActivate puts the bias and the activation before finish.
func thenActivate[T kernels.Float](k Linear, c op.Args, finish func(at, n int)) func(at, n int) {
	y, e := op.Flat[T](c.Out[0]), epilogue[T](c.Optional(2), k.Slope)
	e.Finish = finish
	return func(at, n int) { e.AlongRows(y, at, n) }
}

// Needs implements [op.Demander].
func (k Linear) Needs(in []op.Form) op.Needs {
	needs := linearProduct(in[0], in[1]).Needs(in)
	if pack := needs.Pack; pack != nil {
		needs.Pack = func(w op.Tensor) op.Kernel { return Linear{k.Slope, new(pack(w).(array.Product))} }
	}
	return needs
}

// Launch implements [op.DeviceKernel].
func (k Linear) Launch(c op.Args) error { return k.LaunchThen(c, device.Ending{}) }

// LaunchThen implements [array.DeviceProducer].
func (k Linear) LaunchThen(c op.Args, e device.Ending) error {
	p := linearProduct(c.In[0].Form, c.In[1].Form).OnDevice(c)
	p.Bias, p.BiasByColumn, p.Slope, p.Ending = c.Optional(2).Ptr, true, k.Slope, e
	return c.Queue.Multiply(p, c.Scratch.Ptr)
}

// Derive implements [op.Kernel].
func (Linear) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	if i == 2 {
		return op.Call(t.Name+"Grad[2]", biasGrad{channelsLast: true}, t.In[i].Form, d)
	}
	return linearProduct(t.In[0].Form, t.In[1].Form).Derive(t, i, d)
}
