package gpu

import "github.com/gorgonia-spatial/spatial/kernels"

// RoIAlign is [kernels.RoIAlign], in one launch. items is (K) for boxes (K,·), and a zero
// View for boxes (N,K,·), as [NMS] writes them. An item of -1 gives zeros. So does any
// other outside the batch, since the host never sees them.
func RoIAlign[T kernels.Float](q Queue, dst, src, boxes View[T], items View[int], p kernels.Pooling) error {
	return q.plans().RoIAlign(dst.arg(), src.arg(), boxes.arg(), items.arg(), p)
}

// RoIAlignGrad is [kernels.RoIAlignGrad]. dSrc is summed with atomics, so its last bits
// vary from run to run without [Device.SetDeterministic].
func RoIAlignGrad[T kernels.Float](q Queue, dSrc, dBoxes, dDst, src, boxes View[T], items View[int], p kernels.Pooling) error {
	return q.plans().RoIAlignGrad(dSrc.arg(), dBoxes.arg(), dDst.arg(), src.arg(), boxes.arg(), items.arg(), p)
}
