package boxes

import (
	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// RoIAlign takes x, the boxes and perhaps their items.
type RoIAlign struct{ Options kernels.Pooling }

// Run implements [op.Kernel].
func (k RoIAlign) Run(c op.Args) error {
	return op.ByType(c.Out[0], pool[float32], pool[float64])(k, c)
}

func pool[T kernels.Float](k RoIAlign, c op.Args) error {
	return kernels.RoIAlign(op.View[T](c.Out[0]), op.View[T](c.In[0]), op.View[T](c.In[1]), op.Integers(c.Optional(2)), k.Options)
}

// Launch implements [op.DeviceKernel].
func (k RoIAlign) Launch(c op.Args) error {
	return c.Queue.RoIAlign(c.Out[0].Arg(), c.In[0].Arg(), c.In[1].Arg(), c.Optional(2).Arg(), k.Options)
}

// Needs implements [op.Demander].
func (RoIAlign) Needs(in []op.Form) op.Needs {
	if len(in) == 2 {
		return op.Needs{Reads: op.Strided}
	}
	return op.Needs{Reads: op.Strided, Checked: []int{2}, Check: func(items []op.Tensor) error {
		return check.Named("RoIAlign", check.ItemsWithin(op.Integers(items[0]), in[0].Shape[0]))
	}}
}

// Derive implements [op.Kernel].
func (k RoIAlign) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	return t.JointBackward(i, roiAlignGrad(k), d)
}

// roiAlignGrad takes RoIAlign's inputs and the result's gradient, and gives those of x and the boxes.
type roiAlignGrad RoIAlign

func itemsOf(c op.Args) op.Tensor { return c.With(op.Tensor{}, c.In[:len(c.In)-1]...).Optional(2) }

func (k roiAlignGrad) Run(c op.Args) error {
	return op.ByType(c.In[0], poolGrad[float32], poolGrad[float64])(k, c)
}

func poolGrad[T kernels.Float](k roiAlignGrad, c op.Args) error {
	return kernels.RoIAlignGrad(op.View[T](c.Out[0]), op.View[T](c.Out[1]), op.View[T](c.Last()), op.View[T](c.In[0]), op.View[T](c.In[1]), op.Integers(itemsOf(c)), k.Options)
}

func (k roiAlignGrad) Launch(c op.Args) error {
	return c.Queue.RoIAlignGrad(c.Out[0].Arg(), c.Out[1].Arg(), c.Last().Arg(), c.In[0].Arg(), c.In[1].Arg(), itemsOf(c).Arg(), k.Options)
}

func (k roiAlignGrad) Needs(in []op.Form) op.Needs { return RoIAlign(k).Needs(in[:len(in)-1]) }

// Derive is for the gradient of x, in which the op is linear.
func (k roiAlignGrad) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	last := len(t.In) - 1
	y := op.Call("RoIAlign", RoIAlign(k), t.In[last].Form, append([]*op.Term{d}, t.In[1:last]...)...)
	switch {
	case t.Output > 0:
		return t.LacksDerivative(i)
	case i == 0:
		return nil
	case i == last:
		return y
	}
	return y.Gradient(i, t.In[last])
}
