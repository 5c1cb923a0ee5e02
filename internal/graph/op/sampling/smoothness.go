package sampling

import (
	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// Smoothness takes the field.
type Smoothness struct{ Sizes check.Field }

// Run implements [op.Kernel].
func (k Smoothness) Run(c op.Args) error {
	return op.ByType(c.Out[0], runSmoothness[float32], runSmoothness[float64])(c.Out[0], c.In[0])
}

func runSmoothness[T kernels.Float](out, field op.Tensor) (err error) {
	op.Data[T](out)[0], err = kernels.SmoothnessPenalty(op.View[T](field))
	return err
}

// Needs implements [op.Demander].
func (Smoothness) Needs([]op.Form) op.Needs {
	return op.Needs{Scratch: device.SmoothnessScratchBytes()}
}

// Launch implements [op.DeviceKernel].
func (k Smoothness) Launch(c op.Args) error {
	return c.Queue.SmoothnessPenalty(c.Out[0].Rows(1), c.In[0].Ptr, k.Sizes, c.Scratch.Ptr)
}

// Derive implements [op.Kernel].
func (k Smoothness) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	return t.Backward(i, smoothnessGrad(k), d)
}

// smoothnessGrad takes the field and the penalty's gradient.
type smoothnessGrad struct{ Sizes check.Field }

func (k smoothnessGrad) Run(c op.Args) error {
	return op.ByType(c.Out[0], runSmoothnessGrad[float32], runSmoothnessGrad[float64])(c.Out[0], c.In[0], c.In[1])
}

func runSmoothnessGrad[T kernels.Float](dField, field, dPenalty op.Tensor) error {
	return kernels.SmoothnessPenaltyGrad(op.View[T](dField), op.Data[T](dPenalty)[0], op.View[T](field))
}

func (k smoothnessGrad) Launch(c op.Args) error {
	return c.Queue.SmoothnessPenaltyGrad(c.Out[0].Rows(1), c.In[1].Ptr, c.In[0].Ptr, k.Sizes)
}

// The penalty is quadratic, so its gradient is a symmetric map of the field.
func (k smoothnessGrad) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	if i == 0 {
		return op.Call(t.Name, k, t.Form, d, t.In[1])
	}
	return array.Sum.Of(array.Mul.Of(d, op.Call(t.Name, k, t.Form, t.In[0], op.Number(1, d))))
}
