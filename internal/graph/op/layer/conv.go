package layer

import (
	"github.com/gorgonia-spatial/spatial/internal/cpu/layers"
	"github.com/gorgonia-spatial/spatial/internal/cpu/window"
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// Conv takes x, the weight and perhaps a bias. Slope is that of an activation of the result.
type Conv struct {
	window.Geometry
	Slope float64

	halve bool // a pool of 2×2 follows; only a step of our machine on the CPU has it
}

// Run runs on the CPU.
func (k Conv) Run(c op.Args) error { return k.RunThen(c, nil) }

// RunThen is Run, and calls finish once for each run of n adjacent results, from the worker that has just completed them.
func (k Conv) RunThen(c op.Args, finish func(at, n int)) error {
	op.ByType(c.Out[0], convolve[float32], convolve[float64])(k, c, finish)
	return nil
}

func convolve[T kernels.Float](k Conv, c op.Args, finish func(at, n int)) {
	e := epilogue[T](c.Optional(2), k.Slope)
	e.Halve, e.Finish = k.halve, finish
	layers.Conv(k.Geometry, op.Flat[T](c.Out[0]), op.Flat[T](c.In[0]), op.Flat[T](c.In[1]), e)
}

// Needs implements [op.Demander].
func (k Conv) Needs(in []op.Form) op.Needs {
	return productNeeds(k.Geometry, forwardProduct(in[0].Elem(), k.Geometry, 0, 0, 0))
}

// Launch runs on a device.
func (k Conv) Launch(c op.Args) error { return k.LaunchThen(c, device.Ending{}) }

// LaunchThen implements [array.DeviceProducer].
func (k Conv) LaunchThen(c op.Args, e device.Ending) error {
	p := forwardProduct(c.Out[0].Elem(), k.Geometry, c.Out[0].Ptr, c.In[0].Ptr, c.In[1].Ptr)
	p.Bias, p.Slope, p.Ending = c.Optional(2).Ptr, k.Slope, e
	return c.Queue.Multiply(p, c.Scratch.Ptr)
}

// Derive implements [op.Kernel].
func (k Conv) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	return deriveLayer(t, i, d, Transposed{k.Geometry, Identity}, k.Geometry, t.In[0], d)
}

// Transposed is the gradient of a convolution's input, and so its x has the lengths Out. It
// takes x, the weight and perhaps a bias. Slope is that of an activation of the result.
type Transposed struct {
	window.Geometry
	Slope float64
}

// Run runs on the CPU.
func (k Transposed) Run(c op.Args) error { return k.RunThen(c, nil) }

// RunThen is like [Conv.RunThen].
func (k Transposed) RunThen(c op.Args, finish func(at, n int)) error {
	op.ByType(c.Out[0], transpose[float32], transpose[float64])(k, c, finish)
	return nil
}

func transpose[T kernels.Float](k Transposed, c op.Args, finish func(at, n int)) {
	e := epilogue[T](c.Optional(2), k.Slope)
	e.Finish = finish
	layers.ConvTranspose(k.Geometry, op.Flat[T](c.Out[0]), op.Flat[T](c.In[1]), op.Flat[T](c.In[0]), e)
}

// Needs implements [op.Demander].
func (k Transposed) Needs(in []op.Form) op.Needs {
	return productNeeds(k.Geometry, transposedProducts(in[0].Elem(), k.Geometry, 0, 0, 0)...)
}

// Launch runs on a device.
func (k Transposed) Launch(c op.Args) error {
	for _, p := range transposedProducts(c.Out[0].Elem(), k.Geometry, c.Out[0].Ptr, c.In[1].Ptr, c.In[0].Ptr) {
		p.Bias, p.Slope = c.Optional(2).Ptr, k.Slope
		if err := c.Queue.Multiply(p, c.Scratch.Ptr); err != nil {
			return err
		}
	}
	return nil
}

// Derive implements [op.Kernel].
func (k Transposed) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	return deriveLayer(t, i, d, Conv{Geometry: k.Geometry, Slope: Identity}, k.Geometry, d, t.In[0])
}

// convWeightGrad takes a convolution's x, and its result's gradient.
type convWeightGrad struct{ window.Geometry }

func (k convWeightGrad) Run(c op.Args) error {
	op.ByType(c.Out[0], weightGrad[float32], weightGrad[float64])(k.Geometry, c.Out[0], c.In[0], c.In[1])
	return nil
}

func weightGrad[T kernels.Float](g window.Geometry, dW, x, dY op.Tensor) {
	layers.ConvWeightGrad(g, op.Flat[T](dW), op.Flat[T](x), op.Flat[T](dY))
}

func (k convWeightGrad) Needs(in []op.Form) op.Needs {
	return productNeeds(k.Geometry, weightGradProduct(in[0].Elem(), k.Geometry, 0, 0, 0))
}

func (k convWeightGrad) Launch(c op.Args) error {
	return c.Queue.Multiply(weightGradProduct(c.Out[0].Elem(), k.Geometry, c.Out[0].Ptr, c.In[0].Ptr, c.In[1].Ptr), c.Scratch.Ptr)
}
