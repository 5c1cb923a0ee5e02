//go:build cuda

package ops

import (
	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/cuda"
	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/op"
	"github.com/gorgonia-spatial/spatial/kernels"
)

func (k gridder) Launch(q cuda.Queue, out op.Tensor, in []op.Tensor) error {
	return op.ByType(out, launchGrid[float32], launchGrid[float64])(q, k, out, in[0])
}

func launchGrid[T kernels.Float](q cuda.Queue, k gridder, grid, theta op.Tensor) error {
	return cuda.AffineGrid(q, op.DeviceView[T](grid), op.DeviceView[T](theta), k.sampling)
}

func (k gridderGrad) Launch(q cuda.Queue, out op.Tensor, in []op.Tensor) error {
	return op.ByType(out, launchGridGrad[float32], launchGridGrad[float64])(q, k, out, in[1], in[0])
}

func launchGridGrad[T kernels.Float](q cuda.Queue, k gridderGrad, dTheta, dGrid, theta op.Tensor) error {
	return cuda.ProjectiveGridGrad(q, op.DeviceView[T](dTheta), op.DeviceView[T](dGrid), op.DeviceView[T](theta), k.sampling)
}

func (k sampler) Launch(q cuda.Queue, out op.Tensor, in []op.Tensor) error {
	run := op.ByType(out, launchSample[float32, float32], launchSample[float64, float64])
	if in[0].Dtype == G.Byte {
		run = op.ByType(out, launchSample[uint8, float32], launchSample[uint8, float64])
	}
	return run(q, k, out, in)
}

func launchSample[S kernels.Element, T kernels.Float](q cuda.Queue, k sampler, out op.Tensor, in []op.Tensor) error {
	dst, src, guide := op.DeviceView[T](out), op.DeviceView[S](in[0]), op.DeviceView[T](in[1])
	switch k.guide {
	case check.Grid:
		return cuda.GridSample(q, dst, src, guide, k.sampling)
	case check.Theta:
		return cuda.Warp(q, dst, src, guide, k.sampling)
	default:
		return cuda.Patches(q, dst, src, guide, k.magnification, k.sampling)
	}
}

func (k samplerGrad) Launch(q cuda.Queue, out op.Tensor, in []op.Tensor) error {
	run := op.ByType(out, launchSampleGrad[float32, float32], launchSampleGrad[float64, float64])
	if in[0].Dtype == G.Byte {
		run = op.ByType(out, launchSampleGrad[uint8, float32], launchSampleGrad[uint8, float64])
	}
	return run(q, k, out, in)
}

func launchSampleGrad[S kernels.Element, T kernels.Float](q cuda.Queue, k samplerGrad, out op.Tensor, in []op.Tensor) error {
	var dSrc, dGuide cuda.View[T]
	if k.ofSource {
		dSrc = op.DeviceView[T](out)
	} else {
		dGuide = op.DeviceView[T](out)
	}
	src, guide, dDst, s := op.DeviceView[S](in[0]), op.DeviceView[T](in[1]), op.DeviceView[T](in[2]), k.forward.sampling
	switch k.forward.guide {
	case check.Grid:
		return cuda.GridSampleGrad(q, dSrc, dGuide, dDst, src, guide, s)
	case check.Theta:
		return cuda.WarpGrad(q, dSrc, dGuide, dDst, src, guide, s)
	default:
		return cuda.PatchesGrad(q, dSrc, dGuide, dDst, src, guide, k.forward.magnification, s)
	}
}
