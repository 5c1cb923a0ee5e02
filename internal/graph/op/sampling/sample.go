// Package sampling holds the kernels of AffineGrid and the samplers, and of the smoothness of their fields.
package sampling

import (
	"fmt"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// Sample is the kernel of GridSample, Warp, Patches and Displace. It takes the source and
// the guide, which is a grid, a theta, keypoints or a flow.
type Sample device.Sampler

// Run implements [op.Kernel].
func (k Sample) Run(c op.Args) error {
	return op.ByType(c.Out[0], sampleInto[float32], sampleInto[float64])(k, c.Out[0], c.In)
}

func sampleInto[T kernels.Float](k Sample, out op.Tensor, in []op.Tensor) error {
	if integers, ok := integersOf[T](in[0].Dtype); ok {
		return integers.sample(k, out, in)
	}
	return sample[T, T](k, out, in)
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
func (k Sample) Launch(c op.Args) error {
	return c.Queue.Sample(device.Sampler(k), c.Out[0].Arg(), c.In[0].Arg(), c.In[1].Arg())
}

// Needs implements [op.Demander].
func (Sample) Needs([]op.Form) op.Needs { return op.Needs{Reads: op.Strided} }

// Derive implements [op.Kernel].
func (k Sample) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	return t.JointBackward(i, Gradients(k), d)
}

// Gradients takes the source, the guide and the result's gradient. It gives the gradients
// of the source and of the guide, which share most of their work. Either may be absent.
type Gradients device.Sampler

// Run implements [op.Kernel].
func (k Gradients) Run(c op.Args) error {
	return op.ByType(c.In[1], gradients[float32], gradients[float64])(k, c.Out, c.In)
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

// Launch implements [op.DeviceKernel].
func (k Gradients) Launch(c op.Args) error {
	return c.Queue.SampleGrad(device.Sampler(k), c.Out[0].Arg(), c.Out[1].Arg(), c.In[2].Arg(), c.In[0].Arg(), c.In[1].Arg())
}

// Needs implements [op.Demander].
func (Gradients) Needs([]op.Form) op.Needs { return op.Needs{Reads: op.Strided} }
