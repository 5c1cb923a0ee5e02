package layer

import (
	"github.com/gorgonia-spatial/spatial/internal/cpu/layers"
	"github.com/gorgonia-spatial/spatial/internal/cpu/window"
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// launchPool runs a kernel that visits the elements of out. Its first parameters are GEOMETRY of layers.cu, and out.
func launchPool(q device.Queue, out op.Tensor, kernel string, g window.Geometry, args ...any) error {
	if err := fitsDevice(g); err != nil {
		return err
	}
	return q.Each(out.Elem().Kernel(kernel), out.Size(),
		g.Items*g.Inputs, device.Lengths(g.In), device.Lengths(g.Out), device.Lengths(g.Stride), g.Size, g.Pad, out.Ptr, args)
}

// MaxPool takes x. Slope is that of an activation of the result.
type MaxPool struct {
	window.Geometry
	Slope float64
}

// Run runs on the CPU.
func (k MaxPool) Run(out op.Tensor, in []op.Tensor) error {
	op.ByType(out, maxPool[float32], maxPool[float64])(k, out, in[0])
	return nil
}

func maxPool[T kernels.Float](k MaxPool, y, x op.Tensor) {
	layers.MaxPool(k.Geometry, op.Flat[T](y), op.Flat[T](x), T(k.Slope))
}

// Launch runs on a device.
func (k MaxPool) Launch(q device.Queue, out op.Tensor, in []op.Tensor) error {
	return launchPool(q, out, "max_pool", k.Geometry, in[0].Ptr, k.Slope)
}

// Backward returns the kernel of a gradient.
func (k MaxPool) Backward(int) op.Kernel { return maxPoolGrad(k) }

// maxPoolGrad takes x and the result's gradient.
type maxPoolGrad MaxPool

func (k maxPoolGrad) Run(out op.Tensor, in []op.Tensor) error {
	op.ByType(out, unpool[float32], unpool[float64])(k, out, in[0], in[1])
	return nil
}

func unpool[T kernels.Float](k maxPoolGrad, dX, x, dY op.Tensor) {
	layers.MaxPoolGrad(k.Geometry, op.Flat[T](dX), op.Flat[T](x), op.Flat[T](dY), T(k.Slope))
}

// The scratch memory holds each window's winner, in 32 bits.
func (maxPoolGrad) ScratchBytes(in []op.Form) (int, error) { return 4 * in[1].Size(), nil }

func (k maxPoolGrad) Launch(q device.Queue, out op.Tensor, in []op.Tensor) error {
	winners := in[1].At(in[2].Ptr)
	if err := launchPool(q, winners, "pool_winners", k.Geometry, in[0].Ptr); err != nil {
		return err
	}
	return launchPool(q, out, "max_pool_grad", k.Geometry, in[0].Ptr, in[1].Ptr, winners.Ptr, k.Slope)
}

// Upsample takes x, whose lengths are Out, and fills each window with one of its pixels.
type Upsample struct{ window.Geometry }

// Run runs on the CPU.
func (k Upsample) Run(out op.Tensor, in []op.Tensor) error {
	op.ByType(out, upsample[float32], upsample[float64])(k.Geometry, out, in[0])
	return nil
}

func upsample[T kernels.Float](g window.Geometry, y, x op.Tensor) {
	layers.Upsample(g, op.Flat[T](y), op.Flat[T](x))
}

// Launch runs on a device.
func (k Upsample) Launch(q device.Queue, out op.Tensor, in []op.Tensor) error {
	return launchPool(q, out, "upsample", k.Geometry, in[0].Ptr)
}

// Backward returns the kernel of a gradient.
func (k Upsample) Backward(int) op.Kernel { return upsampleGrad(k) }

// upsampleGrad takes x and the result's gradient.
type upsampleGrad struct{ window.Geometry }

func (k upsampleGrad) Run(out op.Tensor, in []op.Tensor) error {
	op.ByType(out, sumWindows[float32], sumWindows[float64])(k.Geometry, out, in[1])
	return nil
}

func sumWindows[T kernels.Float](g window.Geometry, dX, dY op.Tensor) {
	layers.UpsampleGrad(g, op.Flat[T](dX), op.Flat[T](dY))
}

func (k upsampleGrad) Launch(q device.Queue, out op.Tensor, in []op.Tensor) error {
	return launchPool(q, out, "upsample_grad", k.Geometry, in[1].Ptr)
}
