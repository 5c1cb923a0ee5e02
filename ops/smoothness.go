package ops

import (
	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// SmoothnessPenalty returns a scalar that grows as a field, such as the flow of [Displace],
// gets rough. For each axis it takes the mean squared step between neighbouring pixels, over
// all items and channels, and it adds those means. An axis of length 1 adds nothing.
//
// field is (N,C,H,W) or (N,C,D,H,W), float32 or float64. The penalty and its gradient each
// read it once, and have the same bits on every run.
func SmoothnessPenalty(field *G.Node) (*G.Node, error) {
	const name = "SmoothnessPenalty"
	f, err := op.FloatFormOf("field", field)
	if err != nil {
		return nil, check.Named(name, err)
	}
	sizes, err := check.SmoothnessPenalty(check.Array{}, check.Shape("field", f.Shape...))
	if err != nil {
		return nil, check.Named(name, err)
	}
	return op.Apply(name, smoothness{sizes}, op.Form{Dtype: f.Dtype}, field)
}

// smoothness takes the field.
type smoothness struct{ sizes check.Field }

func (k smoothness) Run(out op.Tensor, in []op.Tensor) error {
	return op.ByType(out, runSmoothness[float32], runSmoothness[float64])(out, in[0])
}

func runSmoothness[T kernels.Float](out, field op.Tensor) (err error) {
	op.Data[T](out)[0], err = kernels.SmoothnessPenalty(op.View[T](field))
	return err
}

func (smoothness) ScratchBytes([]op.Form) (int, error) { return device.SmoothnessScratchBytes(), nil }

func (k smoothness) Launch(q device.Queue, out op.Tensor, in []op.Tensor) error {
	return q.SmoothnessPenalty(out.Rows(1), in[0].Ptr, k.sizes, in[1].Ptr)
}

func (k smoothness) Backward(int) op.Kernel { return smoothnessGrad(k) }

// smoothnessGrad takes the field and the penalty's gradient.
type smoothnessGrad struct{ sizes check.Field }

func (k smoothnessGrad) Run(out op.Tensor, in []op.Tensor) error {
	return op.ByType(out, runSmoothnessGrad[float32], runSmoothnessGrad[float64])(out, in[0], in[1])
}

func runSmoothnessGrad[T kernels.Float](dField, field, dPenalty op.Tensor) error {
	return kernels.SmoothnessPenaltyGrad(op.View[T](dField), op.Data[T](dPenalty)[0], op.View[T](field))
}

func (k smoothnessGrad) Launch(q device.Queue, out op.Tensor, in []op.Tensor) error {
	return q.SmoothnessPenaltyGrad(out.Rows(1), in[1].Ptr, in[0].Ptr, k.sizes)
}

// Derive implements [op.Deriver]. The penalty is quadratic, so its gradient is a symmetric map of the field.
func (k smoothnessGrad) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	if i == 0 {
		return op.Call(t.Name, k, t.Form, d, t.In[1])
	}
	return array.Sum.Of(array.Mul.Of(d, op.Call(t.Name, k, t.Form, t.In[0], op.Number(1, d))))
}
