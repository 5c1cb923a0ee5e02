package ref

import (
	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// GridSample is the reference for [kernels.GridSample].
func GridSample[D, S kernels.Element, T kernels.Float](dst kernels.View[D], src kernels.View[S], grid kernels.View[T], s kernels.Sampling) error {
	return sample(dst, src, call[T]{"GridSample", check.Grid, grid, 1, s})
}

// GridSampleGrad is the reference for [kernels.GridSampleGrad].
func GridSampleGrad[T kernels.Float](dSrc, dGrid, dDst, src, grid kernels.View[T], s kernels.Sampling) error {
	return sampleGrad(dSrc, dGrid, dDst, src, call[T]{"GridSampleGrad", check.Grid, grid, 1, s})
}

// Warp is the reference for [kernels.Warp].
func Warp[D, S kernels.Element, T kernels.Float](dst kernels.View[D], src kernels.View[S], theta kernels.View[T], s kernels.Sampling) error {
	return sample(dst, src, call[T]{"Warp", check.Theta, theta, 1, s})
}

// WarpGrad is the reference for [kernels.WarpGrad].
func WarpGrad[T kernels.Float](dSrc, dTheta, dDst, src, theta kernels.View[T], s kernels.Sampling) error {
	return sampleGrad(dSrc, dTheta, dDst, src, call[T]{"WarpGrad", check.Theta, theta, 1, s})
}

// Patches is the reference for [kernels.Patches].
func Patches[D, S kernels.Element, T kernels.Float](dst kernels.View[D], src kernels.View[S], keypoints kernels.View[T], magnification float64, s kernels.Sampling) error {
	s.Pixels = true
	return sample(dst, src, call[T]{"Patches", check.Keypoints, keypoints, magnification, s})
}

// PatchesGrad is the reference for [kernels.PatchesGrad].
func PatchesGrad[T kernels.Float](dSrc, dKeypoints, dDst, src, keypoints kernels.View[T], magnification float64, s kernels.Sampling) error {
	s.Pixels = true
	return sampleGrad(dSrc, dKeypoints, dDst, src, call[T]{"PatchesGrad", check.Keypoints, keypoints, magnification, s})
}

// A call holds what tells the three samplers apart.
type call[T kernels.Float] struct {
	op            string
	kind          check.Guide
	view          kernels.View[T]
	magnification float64
	s             kernels.Sampling
}

func (c call[T]) validate(arrays error) error {
	return check.Named(c.op, arrays, c.s.Validate(), check.Antialias(c.kind, c.s.Antialias), check.Magnification(c.magnification))
}

func (c call[T]) guide(sizes check.Sizes) guide {
	switch c.kind {
	case check.Grid:
		return gridGuide[T]{open(c.view), sizes.Rank}
	case check.Theta:
		return thetaGuide[T]{open(c.view), sizes, c.s}
	default:
		return keypointGuide[T]{open(c.view), c.magnification, sizes.Out[0]}
	}
}

func sample[D, S kernels.Element, T kernels.Float](dst kernels.View[D], src kernels.View[S], c call[T]) error {
	sizes, err := check.Sample(c.kind, describe("dst", dst), describe("src", src), describe(c.kind.String(), c.view))
	if err := c.validate(err); err != nil {
		return err
	}
	forward(open(dst), sampler[S]{sizes, open(src), c.guide(sizes), c.s})
	return nil
}

func sampleGrad[T kernels.Float](dSrc, dGuide, dDst, src kernels.View[T], c call[T]) error {
	sizes, err := check.SampleGrad(c.kind, describe("dSrc", dSrc), describe(c.kind.GradName(), dGuide),
		describe("dDst", dDst), describe("src", src), describe(c.kind.String(), c.view))
	if err := c.validate(err); err != nil {
		return err
	}
	backward(dSrc, dGuide, open(dDst), sampler[T]{sizes, open(src), c.guide(sizes), c.s})
	return nil
}
