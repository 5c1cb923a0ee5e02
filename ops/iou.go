package ops

import (
	"errors"
	"fmt"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// An IoUKind is a loss for a pair of boxes. See [kernels.IoUKind].
type IoUKind = kernels.IoUKind

// The losses.
const (
	PlainIoU = kernels.PlainIoU // 1 - IoU
	GIoU     = kernels.GIoU     // and the empty share of the boxes' hull
	DIoU     = kernels.DIoU     // or the distance between their centres
	CIoU     = kernels.CIoU     // and the difference of their aspects
)

// IoU compares each box of a (N,·) with each of b (M,·), by the rules of [kernels.IoU], into
// (N,M). With a batch axis in front of both, it gives (B,N,M). It is for matching boxes, and
// has no gradient; [IoULoss] has.
func IoU(a, b *G.Node, f BoxFormat) (*G.Node, error) {
	return applyToBoxes("IoU", iouMatrix{f}, a, b, func(a, b check.Array) ([]int, error) { return check.IoUShape(a, b, f) })
}

// IoULoss is [kernels.IoULoss] for each pair of upright boxes in a and b, which have one
// shape (...,N,4). The result is (...,N), and has gradients to both.
func IoULoss(a, b *G.Node, kind IoUKind, f BoxFormat) (*G.Node, error) {
	return applyToBoxes("IoULoss", iouLoss{kind, f}, a, b, func(a, b check.Array) ([]int, error) { return check.LossShape(a, b, kind, f) })
}

func applyToBoxes(name string, k op.Kernel, a, b *G.Node, shapeOf func(a, b check.Array) ([]int, error)) (*G.Node, error) {
	first, errA := op.FloatFormOf("a", a)
	second, errB := op.FormOf("b", b)
	out, err := op.Form{Dtype: first.Dtype}, errors.Join(errA, errB)
	switch {
	case err != nil:
	case second.Dtype != first.Dtype:
		err = fmt.Errorf("%w: b is %v, want %v as a is", ErrType, second.Dtype, first.Dtype)
	default:
		out.Shape, err = shapeOf(check.Shape("a", first.Shape...), check.Shape("b", second.Shape...))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return op.Apply(name, k, out, a, b)
}

type iouMatrix struct{ Format BoxFormat }

func (k iouMatrix) Run(out op.Tensor, in []op.Tensor) error {
	return op.ByType(out, runIoU[float32], runIoU[float64])(k, out, in)
}

func (k iouMatrix) Launch(q device.Queue, out op.Tensor, in []op.Tensor) error {
	return q.IoU(out.Arg(), in[0].Arg(), in[1].Arg(), k.Format)
}

func runIoU[T kernels.Float](k iouMatrix, out op.Tensor, in []op.Tensor) (err error) {
	dst, a, b, shape := op.Flat[T](out), op.Flat[T](in[0]), op.Flat[T](in[1]), out.Shape[len(out.Shape)-2:]
	batch := len(dst) / shape[0] / shape[1]
	for i := 0; i < batch && err == nil; i++ {
		err = kernels.IoU(kernels.ViewOf(item(dst, i, batch), shape...), item(a, i, batch), item(b, i, batch), k.Format)
	}
	return err
}

type iouLoss struct {
	Kind   IoUKind
	Format BoxFormat
}

func (k iouLoss) Run(out op.Tensor, in []op.Tensor) error {
	return op.ByType(out, runIoULoss[float32], runIoULoss[float64])(k, out, in)
}

func (k iouLoss) Launch(q device.Queue, out op.Tensor, in []op.Tensor) error {
	return q.IoULoss(out.Arg().As(out.Size()), asBoxes(in[0]), asBoxes(in[1]), k.Kind, k.Format)
}

func (k iouLoss) Backward(i int) op.Kernel { return iouLossGrad{k, i} }

func runIoULoss[T kernels.Float](k iouLoss, out op.Tensor, in []op.Tensor) error {
	return kernels.IoULoss(op.Flat[T](out), op.Flat[T](in[0]), op.Flat[T](in[1]), k.Kind, k.Format)
}

func asBoxes(t op.Tensor) device.Arg { return t.Arg().As(t.Size()/4, 4) }

type iouLossGrad struct {
	of    iouLoss
	input int
}

func (k iouLossGrad) Run(out op.Tensor, in []op.Tensor) error {
	return op.ByType(out, runIoULossGrad[float32], runIoULossGrad[float64])(k, out, in)
}

func (k iouLossGrad) Launch(q device.Queue, out op.Tensor, in []op.Tensor) error {
	var d [2]device.Arg
	d[k.input] = asBoxes(out)
	return q.IoULossGrad(d[0], d[1], in[2].Arg().As(in[2].Size()), asBoxes(in[0]), asBoxes(in[1]), k.of.Kind, k.of.Format)
}

func runIoULossGrad[T kernels.Float](k iouLossGrad, out op.Tensor, in []op.Tensor) error {
	var d [2][]T
	d[k.input] = op.Flat[T](out)
	return kernels.IoULossGrad(d[0], d[1], op.Flat[T](in[2]), op.Flat[T](in[0]), op.Flat[T](in[1]), k.of.Kind, k.of.Format)
}
