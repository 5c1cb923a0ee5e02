package layer

import (
	"fmt"

	"github.com/gorgonia-spatial/spatial/internal/cpu/window"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
)

// This file differentiates the layers' gradients, each of which is linear in its last input, the
// result's gradient.

func isIncoming(t *op.Term, i int) bool { return i == len(t.In)-1 }

// deriveLayer is the rule of a convolution or its transpose, given the other of the two, and what
// stands at the input and at the output of their geometry.
func deriveLayer(t *op.Term, i int, d *op.Term, adjoint op.Kernel, g window.Geometry, input, output *op.Term) *op.Term {
	name := fmt.Sprintf("%sGrad[%d]", t.Name, i)
	switch i {
	case 0:
		return op.Call(name, adjoint, t.In[i].Form, d, t.In[1])
	case 1:
		return op.Call(name, convWeightGrad{g}, t.In[i].Form, input, output)
	}
	return op.Call(name, biasGrad{}, t.In[i].Form, d)
}

func (k convWeightGrad) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	if isIncoming(t, i) {
		return op.Call("Conv", Conv{Geometry: k.Geometry, Slope: Identity}, t.In[i].Form, t.In[0], d)
	}
	return op.Call("ConvTranspose", Transposed{k.Geometry, Identity}, t.In[i].Form, t.In[1], d)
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

func (k avgPoolGrad) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	return op.Call("AvgPool", AvgPool(k), t.In[i].Form, d)
}

func (k upsampleGrad) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	return op.Call("Upsample", Upsample(k), t.In[i].Form, d)
}
