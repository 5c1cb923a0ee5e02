//go:build cuda

package cuda

import (
	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// GridSample is [kernels.GridSample], in one launch: it reads src (N,C,H,W) at
// grid (N,H',W',2) into dst (N,C,H',W'), and likewise for volumes.
func GridSample[D, S kernels.Element, T kernels.Float](q Queue, dst View[D], src View[S], grid View[T], s kernels.Sampling) error {
	c := call{op: "GridSample", kind: check.Grid, guide: grid.describe("grid"), options: s}
	return c.forward(q, dst.describe("dst"), src.describe("src"))
}

// GridSampleGrad is [kernels.GridSampleGrad], and src may be of any type. dSrc
// is summed with atomics, and so is dGrid where one grid serves a batch, so
// their last bits vary from run to run.
func GridSampleGrad[S kernels.Element, T kernels.Float](q Queue, dSrc, dGrid, dDst View[T], src View[S], grid View[T], s kernels.Sampling) error {
	c := call{op: "GridSampleGrad", kind: check.Grid, guide: grid.describe("grid"), options: s}
	return c.backward(q, dSrc.describe("dSrc"), dGrid.describe("dGrid"), dDst.describe("dDst"), src.describe("src"))
}

// Warp is [kernels.Warp], in one launch for the whole batch and with no grid: it
// reads src (N,C,H,W) where theta (N,2,3) or (N,3,3) maps the pixels of dst
// (N,C,H',W'), and likewise for volumes with theta (N,3,4).
func Warp[D, S kernels.Element, T kernels.Float](q Queue, dst View[D], src View[S], theta View[T], s kernels.Sampling) error {
	c := call{op: "Warp", kind: check.Theta, guide: theta.describe("theta"), options: s}
	return c.forward(q, dst.describe("dst"), src.describe("src"))
}

// WarpGrad is [kernels.WarpGrad], and src may be of any type. Both gradients are
// summed with atomics, so their last bits vary from run to run.
func WarpGrad[S kernels.Element, T kernels.Float](q Queue, dSrc, dTheta, dDst View[T], src View[S], theta View[T], s kernels.Sampling) error {
	c := call{op: "WarpGrad", kind: check.Theta, guide: theta.describe("theta"), options: s}
	return c.backward(q, dSrc.describe("dSrc"), dTheta.describe("dTheta"), dDst.describe("dDst"), src.describe("src"))
}

// Patches is [kernels.Patches], in one launch that also makes the matrices: it
// cuts dst (K,C,P,P) from src (1 or K,C,H,W) round keypoints (K,4), which are x,
// y, size and angle in degrees.
func Patches[D, S kernels.Element, T kernels.Float](q Queue, dst View[D], src View[S], keypoints View[T], magnification float64, s kernels.Sampling) error {
	c := call{"Patches", check.Keypoints, keypoints.describe("keypoints"), magnification, s}
	return c.forward(q, dst.describe("dst"), src.describe("src"))
}

// PatchesGrad is [kernels.PatchesGrad], and src may be of any type. Both
// gradients are summed with atomics, so their last bits vary from run to run.
func PatchesGrad[S kernels.Element, T kernels.Float](q Queue, dSrc, dKeypoints, dDst View[T], src View[S], keypoints View[T], magnification float64, s kernels.Sampling) error {
	c := call{"PatchesGrad", check.Keypoints, keypoints.describe("keypoints"), magnification, s}
	return c.backward(q, dSrc.describe("dSrc"), dKeypoints.describe("dKeypoints"), dDst.describe("dDst"), src.describe("src"))
}

// AffineGrid is [kernels.AffineGrid], in one launch: it fills grid (N,H,W,2) from
// theta (N,2,3) or (N,3,3), or grid (N,D,H,W,3) from theta (N,3,4).
func AffineGrid[T kernels.Float](q Queue, grid, theta View[T], s kernels.Sampling) error {
	c, out := gridCall("AffineGrid", theta.describe("theta"), s), grid.describe("grid")
	sizes, err := check.AffineGrid(out, c.guide)
	if err := c.validate(err, out); err != nil {
		return err
	}
	return c.launch(q, c.gridKernel("affine_grid", sizes), sizes, guideOf(out))
}

// AffineGridGrad is [kernels.AffineGridGrad]. dTheta, (N,2,3) or (N,3,4), is summed
// with atomics, so its last bits vary from run to run.
func AffineGridGrad[T kernels.Float](q Queue, dTheta, dGrid View[T], s kernels.Sampling) error {
	c, in := gridCall("AffineGridGrad", dTheta.describe("dTheta"), s), dGrid.describe("dGrid")
	sizes, err := check.AffineGridGrad(c.guide, in)
	if err := c.validate(err, in); err != nil {
		return err
	}
	out := c.guide
	c.guide = check.Array{Size: out.Size} // an affine map's gradient does not depend on it
	return c.gridBackward(q, sizes, out, in)
}

// ProjectiveGridGrad is [kernels.ProjectiveGridGrad]: [AffineGridGrad] for any
// theta, homographies included.
func ProjectiveGridGrad[T kernels.Float](q Queue, dTheta, dGrid, theta View[T], s kernels.Sampling) error {
	c, out, in := gridCall("ProjectiveGridGrad", theta.describe("theta"), s), dTheta.describe("dTheta"), dGrid.describe("dGrid")
	sizes, err := check.ProjectiveGridGrad(out, in, c.guide)
	if err := c.validate(err, out, in); err != nil {
		return err
	}
	return c.gridBackward(q, sizes, out, in)
}
