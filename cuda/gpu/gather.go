package gpu

import "github.com/gorgonia-spatial/spatial/kernels"

// Gather picks rows, such as the masks of the boxes that [NMS] keeps, in one launch:
//
//	dst[b, k, :] = src[b, indices[b, k], :]
//
// src is (B,N,L), indices is (B,K) and dst is (B,K,L). An index of -1 gives zeros.
// So does any other outside 0 to N-1, since the host never sees them.
func Gather[E kernels.Element | int](q Queue, dst, src View[E], indices View[int]) error {
	return q.plans().Gather(dst.arg(), src.arg(), indices.arg())
}

// GatherGrad overwrites dSrc (B,N,L) with the gradient of [Gather], given dDst
// (B,K,L). A row that is picked several times is summed with atomics.
func GatherGrad[T kernels.Float](q Queue, dSrc, dDst View[T], indices View[int]) error {
	return q.plans().GatherGrad(dSrc.arg(), dDst.arg(), indices.arg())
}
