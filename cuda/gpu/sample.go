package gpu

import (
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// GridSample is [kernels.GridSample], in one launch: it reads src (N,C,H,W) at
// grid (N,H',W',2) into dst (N,C,H',W'), and likewise for volumes.
func GridSample[D, S kernels.Element, T kernels.Float](q Queue, dst View[D], src View[S], grid View[T], s kernels.Sampling) error {
	return q.plans().Sample(device.GridSample(s), dst.arg(), src.arg(), grid.arg())
}

// GridSampleGrad is [kernels.GridSampleGrad], and src may be of any type. dSrc
// is summed with atomics, and so is dGrid where one grid serves a batch, so
// their last bits vary from run to run without [Device.SetDeterministic].
func GridSampleGrad[S kernels.Element, T kernels.Float](q Queue, dSrc, dGrid, dDst View[T], src View[S], grid View[T], s kernels.Sampling) error {
	return q.plans().SampleGrad(device.GridSample(s), dSrc.arg(), dGrid.arg(), dDst.arg(), src.arg(), grid.arg())
}

// Warp is [kernels.Warp], in one launch for the whole batch and with no grid: it
// reads src (N,C,H,W) where theta (N,2,3) or (N,3,3) maps the pixels of dst
// (N,C,H',W'), and likewise for volumes with theta (N,3,4).
func Warp[D, S kernels.Element, T kernels.Float](q Queue, dst View[D], src View[S], theta View[T], s kernels.Sampling) error {
	return q.plans().Sample(device.Warp(s), dst.arg(), src.arg(), theta.arg())
}

// WarpGrad is [kernels.WarpGrad], and src may be of any type. Both gradients are
// summed with atomics, so their last bits vary from run to run without [Device.SetDeterministic].
func WarpGrad[S kernels.Element, T kernels.Float](q Queue, dSrc, dTheta, dDst View[T], src View[S], theta View[T], s kernels.Sampling) error {
	return q.plans().SampleGrad(device.Warp(s), dSrc.arg(), dTheta.arg(), dDst.arg(), src.arg(), theta.arg())
}

// Patches is [kernels.Patches], in one launch that also makes the matrices: it
// cuts dst (K,C,P,P) from src (1 or K,C,H,W) round keypoints (K,4), which are x,
// y, size and angle in degrees.
func Patches[D, S kernels.Element, T kernels.Float](q Queue, dst View[D], src View[S], keypoints View[T], magnification float64, s kernels.Sampling) error {
	return q.plans().Sample(device.Patches(magnification, s), dst.arg(), src.arg(), keypoints.arg())
}

// PatchesGrad is [kernels.PatchesGrad], and src may be of any type. Both
// gradients are summed with atomics, so their last bits vary from run to run without [Device.SetDeterministic].
func PatchesGrad[S kernels.Element, T kernels.Float](q Queue, dSrc, dKeypoints, dDst View[T], src View[S], keypoints View[T], magnification float64, s kernels.Sampling) error {
	return q.plans().SampleGrad(device.Patches(magnification, s), dSrc.arg(), dKeypoints.arg(), dDst.arg(), src.arg(), keypoints.arg())
}

// AffineGrid is [kernels.AffineGrid], in one launch: it fills grid (N,H,W,2) from
// theta (N,2,3) or (N,3,3), or grid (N,D,H,W,3) from theta (N,3,4).
func AffineGrid[T kernels.Float](q Queue, grid, theta View[T], s kernels.Sampling) error {
	return q.plans().AffineGrid(grid.arg(), theta.arg(), s)
}

// AffineGridGrad is [kernels.AffineGridGrad]. dTheta, (N,2,3) or (N,3,4), is summed
// with atomics, so its last bits vary from run to run without [Device.SetDeterministic].
func AffineGridGrad[T kernels.Float](q Queue, dTheta, dGrid View[T], s kernels.Sampling) error {
	return q.plans().AffineGridGrad(dTheta.arg(), dGrid.arg(), s)
}

// ProjectiveGridGrad is [kernels.ProjectiveGridGrad]: [AffineGridGrad] for any
// theta, homographies included.
func ProjectiveGridGrad[T kernels.Float](q Queue, dTheta, dGrid, theta View[T], s kernels.Sampling) error {
	return q.plans().ProjectiveGridGrad(dTheta.arg(), dGrid.arg(), theta.arg(), s)
}
