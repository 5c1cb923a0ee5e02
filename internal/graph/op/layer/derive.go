package layer

import (
	"fmt"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
)

// This file differentiates the layers' gradients, each of which is linear in its last input, the
// result's gradient.

func isIncoming(t *op.Term, i int) bool { return i == len(t.In)-1 }

// deriveLayer is the rule of a layer that takes x, a weight and perhaps a bias, given their gradients' kernels.
func deriveLayer(t *op.Term, i int, d *op.Term, gradients ...op.Kernel) *op.Term {
	in := []*op.Term{d}
	if i < 2 {
		in = []*op.Term{t.In[1-i], d}
	}
	return op.Call(fmt.Sprintf("%sGrad[%d]", t.Name, i), gradients[i], t.In[i].Form, in...)
}

// deriveBilinear is the rule for the gradient of x or the weight, as of says, in a layer that
// is linear in each. d takes the place of that input.
func deriveBilinear(name string, forward op.Kernel, of int, t *op.Term, i int, d *op.Term) *op.Term {
	dY, factors := t.In[1], []*op.Term{t.In[0], t.In[0]}
	factors[of] = d
	y := op.Call(name, forward, dY.Form, factors...)
	if isIncoming(t, i) {
		return y
	}
	return y.Gradient(1-of, dY)
}

func (k convInputGrad) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	return deriveBilinear("Conv", Conv{Geometry: k.Geometry, Slope: Identity}, 0, t, i, d)
}

func (k convWeightGrad) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	return deriveBilinear("Conv", Conv{Geometry: k.Geometry, Slope: Identity}, 1, t, i, d)
}

func (k biasGrad) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	dY, channels := t.In[i], d.Size()
	items := dY.Shape[0]
	if k.channelsLast {
		items = dY.Size() / channels
	}
	return array.Spread(d.Shaped(1, channels, 1), []int{items, channels, dY.Size() / items / channels})
}

func (k activateGrad) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	if !isIncoming(t, i) {
		return nil
	}
	return op.Call(t.Name, k, t.Form, t.In[0], d)
}

func (k maxPoolGrad) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	if !isIncoming(t, i) {
		return nil
	}
	return op.Call("MaxPoolGradGrad", atWinners{k.Geometry}, t.In[i].Form, t.In[0], d)
}

func (k atWinners) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	if !isIncoming(t, i) {
		return nil
	}
	return op.Call("MaxPoolGrad", maxPoolGrad{Geometry: k.Geometry, Slope: Identity}, t.In[i].Form, t.In[0], d)
}

func (k upsampleGrad) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	return op.Call("Upsample", Upsample(k), t.In[i].Form, d)
}

// The gradient is (softmax(logits) - the labels' ones) times the loss's gradient, over the batch.
func (k crossEntropyGrad) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	logits, labels, dLoss := t.In[0], t.In[1], t.In[2]
	if isIncoming(t, i) {
		return array.Sum.Of(array.Mul.Of(d, op.Call(t.Name, k, t.Form, logits, labels, op.Number(1, logits))))
	}
	return array.Mul.Of(array.SoftmaxGrad(array.Softmax(logits, 1), d, 1), array.Div.With(dLoss, float64(labels.Size())))
}
