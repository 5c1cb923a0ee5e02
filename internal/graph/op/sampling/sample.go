// Package sampling holds the kernels of AffineGrid and the samplers, which package ops
// puts into graphs and package plan fuses.
package sampling

import (
	"fmt"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/cpu/scratch"
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// Sample is the kernel of GridSample, Warp, Patches and Displace. It takes the source and
// the guide, which is a grid, a theta, keypoints or a flow.
type Sample device.Sampler

// Run implements [op.Kernel].
func (k Sample) Run(out op.Tensor, in []op.Tensor) error {
	run := op.ByType(out, sample[float32, float32], sample[float64, float64])
	if in[0].Dtype == G.Byte {
		run = op.ByType(out, sample[uint8, float32], sample[uint8, float64])
	}
	return run(k, out, in)
}

func sample[S kernels.Element, T kernels.Float](k Sample, out op.Tensor, in []op.Tensor) error {
	dst, src, guide := op.View[T](out), op.View[S](in[0]), op.View[T](in[1])
	switch k.Guide {
	case check.Grid:
		return kernels.GridSample(dst, src, guide, k.Options)
	case check.Theta:
		return kernels.Warp(dst, src, guide, k.Options)
	case check.Keypoints:
		return kernels.Patches(dst, src, guide, k.Magnification, k.Options)
	case check.Flow:
		return kernels.Displace(dst, src, guide, k.Options)
	}
	return k.unknown()
}

func (k Sample) unknown() error {
	return fmt.Errorf("%s: guide %d has no kernel on the CPU", k.Op, k.Guide)
}

// Launch implements [op.DeviceKernel].
func (k Sample) Launch(q device.Queue, out op.Tensor, in []op.Tensor) error {
	return q.Sample(device.Sampler(k), out.Arg(), in[0].Arg(), in[1].Arg())
}

// ReadsAnyStrides implements [op.StrideUser].
func (Sample) ReadsAnyStrides() {}

// Backward implements [op.Differentiable].
func (k Sample) Backward(i int) op.Kernel { return Gradient{Gradients(k), i} }

// Gradients takes the source, the guide and the result's gradient. It gives the gradients
// of the source and of the guide, which share most of their work. Either may be absent.
type Gradients device.Sampler

// RunAll implements [op.MultiKernel].
func (k Gradients) RunAll(out, in []op.Tensor) error {
	return op.ByType(in[1], gradients[float32], gradients[float64])(k, out, in)
}

func gradients[T kernels.Float](k Gradients, out, in []op.Tensor) error {
	src, giveBack := floatView[T](in[0])
	defer giveBack()
	dSrc, dGuide, guide, dDst := op.View[T](out[0]), op.View[T](out[1]), op.View[T](in[1]), op.View[T](in[2])
	switch k.Guide {
	case check.Grid:
		return kernels.GridSampleGrad(dSrc, dGuide, dDst, src, guide, k.Options)
	case check.Theta:
		return kernels.WarpGrad(dSrc, dGuide, dDst, src, guide, k.Options)
	case check.Keypoints:
		return kernels.PatchesGrad(dSrc, dGuide, dDst, src, guide, k.Magnification, k.Options)
	case check.Flow:
		return kernels.DisplaceGrad(dSrc, dGuide, dDst, src, guide, k.Options)
	}
	return Sample(k).unknown()
}

// floatView converts a uint8 source, since the backward kernels take floats alone.
func floatView[T kernels.Float](src op.Tensor) (view kernels.View[T], giveBack func()) {
	if src.Dtype != G.Byte {
		return op.View[T](src), func() {}
	}
	data, giveBack := scratch.Borrow[T](src.Size())
	for i, at := range src.Offsets() {
		data[i] = T(src.Raw[at])
	}
	return kernels.ViewOf(data, src.Shape...), giveBack
}

// LaunchAll implements [op.MultiKernel].
func (k Gradients) LaunchAll(q device.Queue, out, in []op.Tensor) error {
	return q.SampleGrad(device.Sampler(k), out[0].Arg(), out[1].Arg(), in[2].Arg(), in[0].Arg(), in[1].Arg())
}

// ReadsAnyStrides implements [op.StrideUser].
func (Gradients) ReadsAnyStrides() {}

// Gradient is one of [Gradients], as G.Grad wants a node for each.
type Gradient struct {
	Both  Gradients
	Input int
}

// Joint implements [op.Joiner].
func (k Gradient) Joint() (all op.MultiKernel, output, outputs int) { return k.Both, k.Input, 2 }

// Run implements [op.Kernel].
func (k Gradient) Run(out op.Tensor, in []op.Tensor) error {
	return k.Both.RunAll(op.Alone(k, out), in)
}

// Launch implements [op.DeviceKernel].
func (k Gradient) Launch(q device.Queue, out op.Tensor, in []op.Tensor) error {
	return k.Both.LaunchAll(q, op.Alone(k, out), in)
}
