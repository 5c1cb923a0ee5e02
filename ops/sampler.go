package ops

import (
	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/op"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// sampler is the kernel of GridSample, Warp and Patches. It takes the source and
// the guide, which is a grid, a theta or keypoints.
type sampler struct {
	guide         check.Guide
	sampling      Sampling
	magnification float64
}

func (k sampler) Run(out op.Tensor, in []op.Tensor) error {
	run := op.ByType(out, sample[float32, float32], sample[float64, float64])
	if in[0].Dtype == G.Byte {
		run = op.ByType(out, sample[uint8, float32], sample[uint8, float64])
	}
	return run(k, out, in)
}

func sample[S kernels.Element, T kernels.Float](k sampler, out op.Tensor, in []op.Tensor) error {
	dst, src, guide := op.View[T](out), op.View[S](in[0]), op.View[T](in[1])
	switch k.guide {
	case check.Grid:
		return kernels.GridSample(dst, src, guide, k.sampling)
	case check.Theta:
		return kernels.Warp(dst, src, guide, k.sampling)
	default:
		return kernels.Patches(dst, src, guide, k.magnification, k.sampling)
	}
}

func (k sampler) Backward(i int) op.Kernel { return samplerGrad{forward: k, ofSource: i == 0} }

// samplerGrad takes the source, the guide and the result's gradient. It gives the
// gradient of the source or that of the guide, so that each is paid for by itself.
type samplerGrad struct {
	forward  sampler
	ofSource bool
}

func (k samplerGrad) Run(out op.Tensor, in []op.Tensor) error {
	return op.ByType(out, sampleGrad[float32], sampleGrad[float64])(k, out, in)
}

func sampleGrad[T kernels.Float](k samplerGrad, out op.Tensor, in []op.Tensor) error {
	var dSrc, dGuide kernels.View[T]
	if k.ofSource {
		dSrc = op.View[T](out)
	} else {
		dGuide = op.View[T](out)
	}
	src, guide, dDst, s := floatView[T](in[0]), op.View[T](in[1]), op.View[T](in[2]), k.forward.sampling
	switch k.forward.guide {
	case check.Grid:
		return kernels.GridSampleGrad(dSrc, dGuide, dDst, src, guide, s)
	case check.Theta:
		return kernels.WarpGrad(dSrc, dGuide, dDst, src, guide, s)
	default:
		return kernels.PatchesGrad(dSrc, dGuide, dDst, src, guide, k.forward.magnification, s)
	}
}

// floatView converts a uint8 source, since the backward kernels take floats alone.
func floatView[T kernels.Float](src op.Tensor) kernels.View[T] {
	if src.Dtype != G.Byte {
		return op.View[T](src)
	}
	data := make([]T, src.Size())
	for i, v := range op.Flat[uint8](src) {
		data[i] = T(v)
	}
	return kernels.ViewOf(data, src.Shape...)
}
