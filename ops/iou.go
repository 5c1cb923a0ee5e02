package ops

import (
	"errors"
	"fmt"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/boxes"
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
// (N,M). With a batch axis in front of both, it gives (B,N,M). Upright boxes have gradients
// of every order. Rotated ones have none, so pass those through [Detach] where a loss depends on them.
func IoU(a, b *G.Node, f BoxFormat) (*G.Node, error) {
	return applyToBoxes("IoU", boxes.IoU{Format: f}, a, b, func(a, b check.Array) ([]int, error) { return check.IoUShape(a, b, f) })
}

// IoULoss is [kernels.IoULoss] for each pair of upright boxes in a and b, which have one
// shape (...,N,4). The result is (...,N), and has gradients to both.
func IoULoss(a, b *G.Node, kind IoUKind, f BoxFormat) (*G.Node, error) {
	return applyToBoxes("IoULoss", boxes.Loss{Kind: kind, Format: f}, a, b, func(a, b check.Array) ([]int, error) { return check.LossShape(a, b, kind, f) })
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
	return gorgonia.Apply(name, k, out, a, b)
}
