package layer

import (
	"fmt"

	"github.com/gorgonia-spatial/spatial/internal/cpu/entropy"
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
	"github.com/gorgonia-spatial/spatial/internal/simd/lane"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// CrossEntropy returns the mean loss of (N,C,...) logits over those of the labels (N,...) that are not ignored.
// The loss and its gradient share one softmax.
func CrossEntropy(logits, labels *op.Term, ignored int) *op.Term {
	l := entropy.Layout{Classes: logits.Shape[1], Pixels: labels.Size() / logits.Shape[0], Ignored: ignored}
	each := op.Form{Dtype: logits.Dtype, Shape: labels.Shape}
	sum := array.Mean.Of(op.Call("CrossEntropy", losses(l), each, logits, array.Softmax(logits, 1), labels))
	return array.Div.Of(sum, array.Mean.Of(op.Call("Labelled", labelled(l), each, labels)))
}

type (
	// labelled takes the labels, and gives 0 for each that is ignored and else 1.
	labelled entropy.Layout
	// losses takes the logits, their softmax and the labels.
	losses entropy.Layout
	// lossesGrad takes the softmax, the labels and the losses' gradient.
	lossesGrad entropy.Layout
)

func (k labelled) Run(c op.Args) error {
	op.ByType(c.Out[0], markLabelled[float32], markLabelled[float64])(k, c)
	return nil
}

func markLabelled[T kernels.Float](k labelled, c op.Args) {
	marks := op.Flat[T](c.Out[0])
	for i, label := range op.Integers(c.In[0]) {
		marks[i] = lane.One[T](label != k.Ignored)
	}
}

func (k labelled) Launch(c op.Args) error {
	out := c.Out[0]
	return c.Queue.Each(out.Elem().Kernel("labelled"), out.Size(), out.Size(), k.Ignored, out.Ptr, c.In[0].Ptr)
}

func (labelled) Derive(*op.Term, int, *op.Term) *op.Term { return nil }

func (k losses) Run(c op.Args) error {
	op.ByType(c.Out[0], runLosses[float32], runLosses[float64])(k, c)
	return nil
}

func runLosses[T kernels.Float](k losses, c op.Args) {
	entropy.Losses(entropy.Layout(k), op.Flat[T](c.Out[0]), op.Flat[T](c.In[0]), op.Flat[T](c.In[1]), op.Integers(c.In[2]))
}

func (k losses) Launch(c op.Args) error { return k.launch("losses", c) }

func (k losses) launch(kernel string, c op.Args) error {
	out := c.Out[0]
	return c.Queue.Each(out.Elem().Kernel(kernel), out.Size(),
		out.Size(), device.Divisor(k.Classes), device.Divisor(k.Pixels), k.Ignored, out.Ptr, c.In[0].Ptr, c.In[1].Ptr, c.In[2].Ptr)
}

func (k losses) Needs([]op.Form) op.Needs { return op.Needs{Checked: []int{2}, Check: k.checkLabels} }

func (k losses) checkLabels(checked []op.Tensor) error {
	for i, label := range op.Integers(checked[0]) {
		if (label < 0 || label >= k.Classes) && label != k.Ignored {
			return fmt.Errorf("CrossEntropy: %w: labels[%d] is %d, want 0 to %d, or %d to ignore it", op.ErrOption, i, label, k.Classes-1, k.Ignored)
		}
	}
	return nil
}

// The logits get the whole gradient, and their softmax none.
func (k losses) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	if i > 0 {
		return nil
	}
	return op.Call("CrossEntropyGrad", lossesGrad(k), t.In[0].Form, t.In[1], t.In[2], d)
}

func (k lossesGrad) Run(c op.Args) error {
	op.ByType(c.Out[0], runLossesGrad[float32], runLossesGrad[float64])(k, c)
	return nil
}

func runLossesGrad[T kernels.Float](k lossesGrad, c op.Args) {
	entropy.LossesGrad(entropy.Layout(k), op.Flat[T](c.Out[0]), op.Flat[T](c.In[0]), op.Flat[T](c.In[2]), op.Integers(c.In[1]))
}

func (k lossesGrad) Launch(c op.Args) error { return losses(k).launch("losses_grad", c) }

func (k lossesGrad) Needs([]op.Form) op.Needs {
	return op.Needs{Checked: []int{1}, Check: losses(k).checkLabels}
}

func (k lossesGrad) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	p, labels, dLosses := t.In[0], t.In[1], t.In[2]
	shape := []int{p.Shape[0], k.Classes, k.Pixels}
	marks := op.Call("Labelled", labelled(k), dLosses.Form, labels)
	if isIncoming(t, i) {
		return array.Sum.Of(array.Mul.Of(d, op.Call(t.Name, k, t.Form, p, labels, marks)).Shaped(shape...), 1)
	}
	return array.Mul.Of(d.Shaped(shape...), array.Spread(array.Mul.Of(dLosses, marks).Shaped(shape[0], 1, k.Pixels), shape))
}
