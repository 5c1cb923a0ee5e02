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
		g.Items*g.Inputs, device.Lengths(g.In), device.Lengths(g.Out), device.Lengths(g.Stride), device.Lengths(g.Dilation), g.Size, g.Pad, out.Ptr, args)
}

// MaxPool takes x. Slope is that of an activation of the result.
type MaxPool struct {
	window.Geometry
	Slope float64
}

// Run runs on the CPU.
func (k MaxPool) Run(c op.Args) error {
	op.ByType(c.Out[0], maxPool[float32], maxPool[float64])(k, c.Out[0], c.In[0])
	return nil
}

func maxPool[T kernels.Float](k MaxPool, y, x op.Tensor) {
	layers.MaxPool(k.Geometry, op.Flat[T](y), op.Flat[T](x), T(k.Slope))
}

// Launch runs on a device.
func (k MaxPool) Launch(c op.Args) error {
	return launchPool(c.Queue, c.Out[0], "max_pool", k.Geometry, c.In[0].Ptr, k.Slope)
}

// Derive implements [op.Kernel].
func (k MaxPool) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	return t.Backward(i, maxPoolGrad(k), d)
}

// maxPoolGrad takes x and the result's gradient.
type maxPoolGrad MaxPool

func (k maxPoolGrad) Run(c op.Args) error {
	op.ByType(c.Out[0], unpool[float32], unpool[float64])(k, c.Out[0], c.In[0], c.In[1])
	return nil
}

func unpool[T kernels.Float](k maxPoolGrad, dX, x, dY op.Tensor) {
	layers.MaxPoolGrad(k.Geometry, op.Flat[T](dX), op.Flat[T](x), op.Flat[T](dY), T(k.Slope))
}

// The scratch memory holds each window's winner, in 32 bits.
func (maxPoolGrad) Needs(in []op.Form) op.Needs { return op.Needs{Scratch: 4 * in[1].Size()} }

func (k maxPoolGrad) Launch(c op.Args) error {
	winners := c.In[1].At(c.Scratch.Ptr)
	if err := launchPool(c.Queue, winners, "pool_winners", k.Geometry, c.In[0].Ptr); err != nil {
		return err
	}
	return launchPool(c.Queue, c.Out[0], "max_pool_grad", k.Geometry, c.In[0].Ptr, c.In[1].Ptr, winners.Ptr, k.Slope)
}

// AvgPool takes x.
type AvgPool layers.Average

// Run runs on the CPU.
func (k AvgPool) Run(c op.Args) error {
	op.ByType(c.Out[0], average[float32], average[float64])(k, c.Out[0], c.In[0])
	return nil
}

func average[T kernels.Float](k AvgPool, y, x op.Tensor) {
	layers.AvgPool(layers.Average(k), op.Flat[T](y), op.Flat[T](x))
}

// Launch runs on a device.
func (k AvgPool) Launch(c op.Args) error {
	return launchPool(c.Queue, c.Out[0], "avg_pool", k.Geometry, c.In[0].Ptr, k.Before, k.After)
}

// Derive implements [op.Kernel].
func (k AvgPool) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	return op.Call(t.Name+"Grad[0]", avgPoolGrad(k), t.In[i].Form, d)
}

// avgPoolGrad takes the result's gradient.
type avgPoolGrad layers.Average

func (k avgPoolGrad) Run(c op.Args) error {
	op.ByType(c.Out[0], shareOut[float32], shareOut[float64])(k, c.Out[0], c.In[0])
	return nil
}

func shareOut[T kernels.Float](k avgPoolGrad, dX, dY op.Tensor) {
	layers.AvgPoolGrad(layers.Average(k), op.Flat[T](dX), op.Flat[T](dY))
}

func (k avgPoolGrad) Launch(c op.Args) error {
	return launchPool(c.Queue, c.Out[0], "avg_pool_grad", k.Geometry, c.In[0].Ptr, k.Before, k.After)
}

// Upsample takes x, whose lengths are Out, and fills each window with one of its pixels.
type Upsample struct{ window.Geometry }

// Run runs on the CPU.
func (k Upsample) Run(c op.Args) error {
	op.ByType(c.Out[0], upsample[float32], upsample[float64])(k.Geometry, c.Out[0], c.In[0])
	return nil
}

func upsample[T kernels.Float](g window.Geometry, y, x op.Tensor) {
	layers.Upsample(g, op.Flat[T](y), op.Flat[T](x))
}

// Launch runs on a device.
func (k Upsample) Launch(c op.Args) error {
	return launchPool(c.Queue, c.Out[0], "upsample", k.Geometry, c.In[0].Ptr)
}

// Derive implements [op.Kernel].
func (k Upsample) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	return op.Call(t.Name+"Grad[0]", upsampleGrad(k), t.In[i].Form, d)
}

// upsampleGrad takes the result's gradient.
type upsampleGrad struct{ window.Geometry }

func (k upsampleGrad) Run(c op.Args) error {
	op.ByType(c.Out[0], sumWindows[float32], sumWindows[float64])(k.Geometry, c.Out[0], c.In[0])
	return nil
}

func sumWindows[T kernels.Float](g window.Geometry, dX, dY op.Tensor) {
	layers.UpsampleGrad(g, op.Flat[T](dX), op.Flat[T](dY))
}

func (k upsampleGrad) Launch(c op.Args) error {
	return launchPool(c.Queue, c.Out[0], "upsample_grad", k.Geometry, c.In[0].Ptr)
}
