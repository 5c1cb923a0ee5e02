package boxes

import (
	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
	"github.com/gorgonia-spatial/spatial/internal/graph/reverse"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// IoU takes two lists of boxes, or two batches of lists, and compares each pair.
type IoU struct{ Format kernels.BoxFormat }

// Run implements [op.Kernel].
func (k IoU) Run(c op.Args) error {
	return op.ByType(c.Out[0], runIoU[float32], runIoU[float64])(k, c.Out[0], c.In)
}

// Launch implements [op.DeviceKernel].
func (k IoU) Launch(c op.Args) error {
	return c.Queue.IoU(c.Out[0].Arg(), c.In[0].Arg(), c.In[1].Arg(), k.Format)
}

func runIoU[T kernels.Float](k IoU, out op.Tensor, in []op.Tensor) (err error) {
	dst, a, b, shape := op.Flat[T](out), op.Flat[T](in[0]), op.Flat[T](in[1]), out.Shape[len(out.Shape)-2:]
	batch := len(dst) / shape[0] / shape[1]
	for i := 0; i < batch && err == nil; i++ {
		err = kernels.IoU(kernels.ViewOf(item(dst, i, batch), shape...), item(a, i, batch), item(b, i, batch), k.Format)
	}
	return err
}

// Derive goes by the formula for upright boxes.
func (k IoU) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	if k.Format == kernels.CXCYWHA {
		return t.LacksDerivative(i)
	}
	rows, columns := t.Shape[len(t.Shape)-2], t.Shape[len(t.Shape)-1]
	batch := t.Size() / rows / columns
	pairs := func(x *op.Term) *op.Term { return array.Spread(x, []int{batch, rows, columns, 1}) }
	return reverse.Through(t.In, i, d, func(in []*op.Term) *op.Term {
		numbers := check.BoxNumbers(k.Format)
		a, b := in[0].Shaped(batch, rows, 1, numbers), in[1].Shaped(batch, 1, columns, numbers)
		shared, areaA, areaB := op.Number(1, a), op.Number(1, a), op.Number(1, a)
		for axis := range numbers / 2 {
			lowA, highA := k.ends(a, axis)
			lowB, highB := k.ends(b, axis)
			overlap := array.Sub.Of(array.Least.Of(pairs(highA), pairs(highB)), array.Greatest.Of(pairs(lowA), pairs(lowB)))
			shared = array.Mul.Of(array.Greatest.With(overlap, 0), shared)
			areaA, areaB = array.Mul.Of(array.Sub.Of(highA, lowA), areaA), array.Mul.Of(array.Sub.Of(highB, lowB), areaB)
		}
		union := array.Sub.Of(array.Add.Of(pairs(areaA), pairs(areaB)), shared)
		return array.Div.Of(shared, array.Add.Of(union, array.Equal.With(union, 0)))
	})
}

// ends returns where boxes begin and end along an axis.
func (k IoU) ends(boxes *op.Term, axis int) (low, high *op.Term) {
	second := axis + boxes.Shape[3]/2
	from, to := array.Slice(boxes, 3, axis, axis+1), array.Slice(boxes, 3, second, second+1)
	if k.Format == kernels.CXCYWH {
		from = array.Sub.Of(from, array.Mul.With(to, 0.5))
	}
	if k.Format == kernels.CXCYWH || k.Format == kernels.XYWH {
		to = array.Add.Of(from, to)
	}
	return array.Least.Of(from, to), array.Greatest.Of(from, to)
}

// Loss takes two lists of as many boxes.
type Loss struct {
	Kind   kernels.IoUKind
	Format kernels.BoxFormat
}

// Run implements [op.Kernel].
func (k Loss) Run(c op.Args) error {
	return op.ByType(c.Out[0], runIoULoss[float32], runIoULoss[float64])(k, c.Out[0], c.In)
}

// Launch implements [op.DeviceKernel].
func (k Loss) Launch(c op.Args) error {
	return c.Queue.IoULoss(c.Out[0].Arg().As(c.Out[0].Size()), asBoxes(c.In[0]), asBoxes(c.In[1]), k.Kind, k.Format)
}

// Derive implements [op.Kernel].
func (k Loss) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	return t.JointBackward(i, lossGrad{of: k}, d)
}

func runIoULoss[T kernels.Float](k Loss, out op.Tensor, in []op.Tensor) error {
	return kernels.IoULoss(op.Flat[T](out), op.Flat[T](in[0]), op.Flat[T](in[1]), k.Kind, k.Format)
}

func asBoxes(t op.Tensor) device.Arg {
	if t.Absent() {
		return device.Arg{}
	}
	return t.Arg().As(t.Size()/4, 4)
}

// lossGrad takes both lists and the losses' gradient, and gives those of the lists.
type lossGrad struct {
	op.NoDerivative
	of Loss
}

func (k lossGrad) Run(c op.Args) error {
	return op.ByType(c.In[0], runLossGrad[float32], runLossGrad[float64])(k.of, c.Out, c.In)
}

func runLossGrad[T kernels.Float](k Loss, out, in []op.Tensor) error {
	return kernels.IoULossGrad(op.View[T](out[0]).Data, op.View[T](out[1]).Data, op.Flat[T](in[2]), op.Flat[T](in[0]), op.Flat[T](in[1]), k.Kind, k.Format)
}

func (k lossGrad) Launch(c op.Args) error {
	return c.Queue.IoULossGrad(asBoxes(c.Out[0]), asBoxes(c.Out[1]), c.In[2].Arg().As(c.In[2].Size()), asBoxes(c.In[0]), asBoxes(c.In[1]), k.of.Kind, k.of.Format)
}
