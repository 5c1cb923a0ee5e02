package gpu

import "github.com/gorgonia-spatial/spatial/kernels"

// IoU is [kernels.IoU], in one launch and with the same bits. a is (N,·), b is (M,·) and
// dst is (N,M); or all three have a batch axis in front.
func IoU[T kernels.Float](q Queue, dst, a, b View[T], f kernels.BoxFormat) error {
	return q.plans().IoU(dst.arg(), a.arg(), b.arg(), f)
}

// IoULoss is [kernels.IoULoss], in one launch. a and b are (N,4), and dst is (N).
func IoULoss[T kernels.Float](q Queue, dst, a, b View[T], kind kernels.IoUKind, f kernels.BoxFormat) error {
	return q.plans().IoULoss(dst.arg(), a.arg(), b.arg(), kind, f)
}

// IoULossGrad is [kernels.IoULossGrad], in one launch. A zero View skips a gradient.
func IoULossGrad[T kernels.Float](q Queue, dA, dB, dDst, a, b View[T], kind kernels.IoUKind, f kernels.BoxFormat) error {
	return q.plans().IoULossGrad(dA.arg(), dB.arg(), dDst.arg(), a.arg(), b.arg(), kind, f)
}
