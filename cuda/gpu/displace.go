package gpu

import (
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// Displace is [kernels.Displace], in one launch and with no grid: it reads src (N,C,H,W)
// at each pixel's position plus flow (N,2,H',W') into dst (N,C,H',W'), and likewise for volumes.
func Displace[D, S kernels.Element, T kernels.Float](q Queue, dst View[D], src View[S], flow View[T], s kernels.Sampling) error {
	return q.plans().Sample(device.Displace(s), dst.arg(), src.arg(), flow.arg())
}

// DisplaceGrad is [kernels.DisplaceGrad], and src may be of any type. Its sums are
// taken as those of [GridSampleGrad] are.
func DisplaceGrad[S kernels.Element, T kernels.Float](q Queue, dSrc, dFlow, dDst View[T], src View[S], flow View[T], s kernels.Sampling) error {
	return q.plans().SampleGrad(device.Displace(s), dSrc.arg(), dFlow.arg(), dDst.arg(), src.arg(), flow.arg())
}
