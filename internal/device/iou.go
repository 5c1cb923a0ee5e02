package device

import (
	"cmp"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/ints"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// IoU fills dst (N,M) or (B,N,M) with the IoUs of two lists of boxes, or of two batches of lists.
func (q Queue) IoU(dst, a, b Arg, f kernels.BoxFormat) error {
	dst, a, b = dst.named("dst"), a.named("a"), b.named("b")
	err := cmp.Or(check.IoUMatrix(dst.Array, a.Array, b.Array, f), addressable(dst, a, b))
	if err != nil {
		return check.Named("IoU", err)
	}
	const side = 64 // of a block's square
	axes := "nyx"[3-len(dst.Shape):]
	out := layoutOf(dst, axes)
	if out.Empty() {
		return nil
	}
	rows, columns := out.Length[1], out.Length[0]
	down, across := ints.CeilDiv(rows, side), ints.CeilDiv(columns, side)
	return check.Named("IoU", q.Run(dst.Elem.Kernel(forShape("iou_matrix", f)), out.Batch*down*across, 1,
		rows, columns, Divisor(down), Divisor(across), out.Array, layoutOf(a, axes).Array, layoutOf(b, axes).Array, int(f)))
}

// IoULoss fills dst (N) with the losses of the pairs in a and b, which are (N,4).
func (q Queue) IoULoss(dst, a, b Arg, kind kernels.IoUKind, f kernels.BoxFormat) error {
	dst, a, b = dst.named("dst"), a.named("a"), b.named("b")
	err := check.Loss(dst.Array, a.Array, b.Array, kind, f)
	if err == nil {
		err = q.iouLoss(kind, f, dst, a, b, Arg{}, Arg{})
	}
	return check.Named("IoULoss", err)
}

// IoULossGrad overwrites dA and dB, either of which may be absent, with the gradients of [Queue.IoULoss].
func (q Queue) IoULossGrad(dA, dB, dDst, a, b Arg, kind kernels.IoUKind, f kernels.BoxFormat) error {
	dA, dB, dDst, a, b = dA.named("dA"), dB.named("dB"), dDst.named("dDst"), a.named("a"), b.named("b")
	err := check.LossGrad(dA.Array, dB.Array, dDst.Array, a.Array, b.Array, kind, f)
	if err == nil && (!dA.Absent() || !dB.Absent()) {
		err = q.iouLoss(kind, f, dDst, a, b, dA, dB)
	}
	return check.Named("IoULossGrad", err)
}

// iouLoss takes the arrays in the order of the kernel.
func (q Queue) iouLoss(kind kernels.IoUKind, f kernels.BoxFormat, all ...Arg) error {
	a := all[1]
	if len(a.Shape) != 2 {
		return wrongShape(a, "(N,4)")
	}
	if err := addressable(all...); err != nil || a.Shape[0] == 0 {
		return err
	}
	arrays := make([]any, len(all))
	for i, arg := range all {
		arrays[i] = layoutOf(arg, "yx").Array
	}
	return q.Each(a.Elem.Kernel("iou_loss"), a.Shape[0], a.Shape[0], arrays, int(kind), int(f))
}
