package layer

import (
	"fmt"

	"github.com/gorgonia-spatial/spatial/internal/cpu/layers"
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// CrossEntropy takes the logits and the labels.
type CrossEntropy struct{}

// Run runs on the CPU.
func (CrossEntropy) Run(c op.Args) error {
	return op.ByType(c.Out[0], meanLoss[float32], meanLoss[float64])(c.Out[0], c.In)
}

func meanLoss[T kernels.Float](out op.Tensor, in []op.Tensor) error {
	op.Flat[T](out)[0] = layers.CrossEntropy(op.Flat[T](in[0]), op.Flat[int](in[1]))
	return nil
}

// Derive implements [op.Kernel].
func (CrossEntropy) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	return t.Backward(i, crossEntropyGrad{}, d)
}

// crossEntropyGrad takes the logits, the labels and the loss's gradient.
type crossEntropyGrad struct{}

func (crossEntropyGrad) Run(c op.Args) error {
	return op.ByType(c.Out[0], meanLossGrad[float32], meanLossGrad[float64])(c.Out[0], c.In)
}

func meanLossGrad[T kernels.Float](out op.Tensor, in []op.Tensor) error {
	layers.CrossEntropyGrad(op.Flat[T](out), op.Flat[T](in[0]), op.Flat[int](in[1]), op.Flat[T](in[2])[0])
	return nil
}

// Launch runs on a device.
func (CrossEntropy) Launch(c op.Args) error {
	return c.Queue.Run(c.Out[0].Elem().Kernel("cross_entropy"), 1, 1,
		c.In[0].Shape[0], c.In[0].Shape[1], c.Out[0].Ptr, c.In[0].Ptr, c.In[1].Ptr)
}

// Needs implements [op.Demander].
func (CrossEntropy) Needs(in []op.Form) op.Needs {
	classes := in[0].Shape[1]
	return op.Needs{Checked: []int{1}, Check: func(checked []op.Tensor) error {
		for i, label := range op.Flat[int](checked[0]) {
			if label < 0 || label >= classes {
				return fmt.Errorf("CrossEntropy: %w: labels[%d] is %d, want 0 to %d", op.ErrOption, i, label, classes-1)
			}
		}
		return nil
	}}
}

func (crossEntropyGrad) Needs(in []op.Form) op.Needs { return CrossEntropy{}.Needs(in) }

func (crossEntropyGrad) Launch(c op.Args) error {
	return c.Queue.Run(c.Out[0].Elem().Kernel("cross_entropy_grad"), device.Blocks(c.Out[0].Shape[0], device.Threads), 1,
		c.Out[0].Shape[0], c.Out[0].Shape[1], c.Out[0].Ptr, c.In[0].Ptr, c.In[1].Ptr, c.In[2].Ptr)
}
