package kernels

import (
	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/cpu/sampler"
)

// GridSample reads src at the positions in grid:
//
//	dst[n,c,y,x] = src[n,c] at (grid[n,y,x,0], grid[n,y,x,1])
//
// For images src is (N,C,H,W), grid is (N,H',W',2) and dst is (N,C,H',W'). For
// volumes they are (N,C,D,H,W), (N,D',H',W',3) and (N,C,D',H',W'). The grid's
// last axis holds x, y and z, in that order.
//
// A NaN coordinate gives NaN. An infinite one is far outside, and under
// Reflection and Wrap counts as NaN.
func GridSample[D, S Element, T Float](dst View[D], src View[S], grid View[T], s Sampling) error {
	return sample("GridSample", dst, src, byGrid(grid, View[T]{}), s)
}

// GridSampleGrad writes the gradients of [GridSample], given that of its result
// in dDst. dSrc and dGrid have the shapes of src and grid, or are zero Views.
func GridSampleGrad[T Float](dSrc, dGrid, dDst, src, grid View[T], s Sampling) error {
	return sampleGrad("GridSampleGrad", dSrc, dDst, src, byGrid(grid, dGrid), s)
}

// Warp is [AffineGrid] followed by [GridSample], without the grid:
//
//	dst[n,c,y,x] = src[n,c] at theta[n] · (x, y, 1)
//
// Theta maps the output to the source. It is (N,2,3) or a homography (N,3,3)
// for images (N,C,H,W), and (N,3,4) for volumes (N,C,D,H,W). The shape of dst
// sets the size of the result.
//
// A pixel on a homography's horizon, where the divisor is 0, has infinite
// coordinates, which are read as in GridSample.
func Warp[D, S Element, T Float](dst View[D], src View[S], theta View[T], s Sampling) error {
	return sample("Warp", dst, src, byTheta(theta, View[T]{}), s)
}

// WarpGrad writes the gradients of [Warp], given that of its result in dDst.
// dSrc and dTheta have the shapes of src and theta, or are zero Views.
func WarpGrad[T Float](dSrc, dTheta, dDst, src, theta View[T], s Sampling) error {
	return sampleGrad("WarpGrad", dSrc, dDst, src, byTheta(theta, dTheta), s)
}

// Patches cuts a turned and scaled square round each keypoint.
//
// src is (1,C,H,W), or (K,C,H,W) for an image a keypoint, and dst is (K,C,P,P).
// keypoints is (K,4): x, y and size in pixels, whatever s.Pixels says, and an
// angle in degrees, clockwise on the screen, as OpenCV's SIFT gives them. A
// patch is centred on (x, y), spans magnification*size pixels, and has its x
// axis along the angle.
func Patches[D, S Element, T Float](dst View[D], src View[S], keypoints View[T], magnification float64, s Sampling) error {
	return sample("Patches", dst, src, byKeypoints(keypoints, View[T]{}, magnification), s)
}

// PatchesGrad writes the gradients of [Patches], given that of its result in
// dDst. dSrc and dKeypoints have the shapes of src and keypoints, or are zero Views.
func PatchesGrad[T Float](dSrc, dKeypoints, dDst, src, keypoints View[T], magnification float64, s Sampling) error {
	return sampleGrad("PatchesGrad", dSrc, dDst, src, byKeypoints(keypoints, dKeypoints, magnification), s)
}

// A guide is the argument that says where to read, with all that tells its
// sampler from the others.
type guide[G Float] struct {
	kind           check.Guide
	view, gradient View[G]
	engine         sampler.Guide
	err            error // of the sampler's other arguments
}

func byGrid[G Float](grid, dGrid View[G]) guide[G] {
	return guide[G]{check.Grid, grid, dGrid, sampler.Grid(grid.inner(), dGrid.inner()), nil}
}

func byTheta[G Float](theta, dTheta View[G]) guide[G] {
	return guide[G]{check.Theta, theta, dTheta, sampler.Thetas(theta.inner(), dTheta.inner()), nil}
}

func byKeypoints[G Float](points, dPoints View[G], magnification float64) guide[G] {
	engine := sampler.Keypoints(points.inner(), dPoints.inner(), magnification)
	return guide[G]{check.Keypoints, points, dPoints, engine, check.Magnification(magnification)}
}

func (g *guide[G]) validate(op string, sizes check.Sizes, arrays error, s Sampling) error {
	return check.Named(op, arrays, g.err, s.Validate(), check.Antialias(g.kind, s.Antialias), check.Fills(s.Fills.Values(), sizes.Channels))
}

func sample[D, S Element, G Float](op string, dst View[D], src View[S], g guide[G], s Sampling) error {
	sizes, err := check.Sample(g.kind, dst.array("dst"), src.array("src"), g.view.array(g.kind.String()))
	if err := g.validate(op, sizes, err, s); err != nil {
		return err
	}
	sampler.Forward(dst.inner(), src.inner(), g.engine, s.call(sizes))
	return nil
}

func sampleGrad[E Float](op string, dSrc, dDst, src View[E], g guide[E], s Sampling) error {
	sizes, err := check.SampleGrad(g.kind, dSrc.array("dSrc"), g.gradient.array(g.kind.GradName()),
		dDst.array("dDst"), src.array("src"), g.view.array(g.kind.String()))
	if err := g.validate(op, sizes, err, s); err != nil {
		return err
	}
	sampler.Backward(dSrc.inner(), dDst.inner(), src.inner(), g.engine, s.call(sizes))
	return nil
}
