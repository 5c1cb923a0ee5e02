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

	// Only a step of our machine on the CPU has these.
	halve  bool // a pool of 2×2 follows
	packed any  // layers.Filters, in place of the weight
}

// Run runs on the CPU.
func (k Conv) Run(c op.Args) error {
	op.ByType(c.Out[0], convolve[float32], convolve[float64])(k, c)
	return nil
}

func convolve[T kernels.Float](k Conv, c op.Args) {
	filters, packed := k.packed.(layers.Filters[T])
	if !packed {
		filters.Weights = op.Flat[T](c.In[1])
	}
	e := epilogue[T](c.Optional(2), k.Slope)
	e.Halve = k.halve
	layers.Conv(k.Geometry, op.Flat[T](c.Out[0]), op.Flat[T](c.In[0]), filters, e)
}

// Needs offers to hold the weights as Winograd's terms, if that method is used.
func (k Conv) Needs([]op.Form) op.Needs {
	return op.Needs{Pack: func(w op.Tensor) op.Kernel { return op.ByType(w, pack[float32], pack[float64])(k, w) }}
}

func pack[T kernels.Float](k Conv, weights op.Tensor) op.Kernel {
	if filters, ok := layers.Pack(k.Geometry, op.Flat[T](weights)); ok {
		k.packed = filters
	}
	return k
}

// Launch runs on a device.
func (k Conv) Launch(c op.Args) error {
	p := forwardProduct(c.Out[0].Elem(), k.Geometry, c.Out[0].Ptr, c.In[0].Ptr, c.In[1].Ptr)
	p.Bias, p.Slope = c.Optional(2).Ptr, k.Slope
	return launchProduct(c.Queue, k.Geometry, p)
}

func launchProduct(q device.Queue, g window.Geometry, p device.Product) error {
	if err := fitsDevice(g); err != nil {
		return err
	}
	return q.Multiply(p)
}

// Derive implements [op.Kernel].
func (k Conv) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	return deriveLayer(t, i, d, convInputGrad{k.Geometry}, convWeightGrad{k.Geometry}, biasGrad{})
}

// The gradient of x or the weight takes the other of the two, and the result's gradient.
type (
	convInputGrad  struct{ window.Geometry }
	convWeightGrad struct{ window.Geometry }
)

func (k convInputGrad) Run(c op.Args) error {
	op.ByType(c.Out[0], inputGrad[float32], inputGrad[float64])(k.Geometry, c.Out[0], c.In[0], c.In[1])
	return nil
}

func inputGrad[T kernels.Float](g window.Geometry, dX, w, dY op.Tensor) {
	layers.ConvInputGrad(g, op.Flat[T](dX), op.Flat[T](w), op.Flat[T](dY))
}

func (k convInputGrad) Launch(c op.Args) error {
	return launchProduct(c.Queue, k.Geometry, inputGradProduct(c.Out[0].Elem(), k.Geometry, c.Out[0].Ptr, c.In[0].Ptr, c.In[1].Ptr))
}

func (k convWeightGrad) Run(c op.Args) error {
	op.ByType(c.Out[0], weightGrad[float32], weightGrad[float64])(k.Geometry, c.Out[0], c.In[0], c.In[1])
	return nil
}

func weightGrad[T kernels.Float](g window.Geometry, dW, x, dY op.Tensor) {
	layers.ConvWeightGrad(g, op.Flat[T](dW), op.Flat[T](x), op.Flat[T](dY))
}

func (k convWeightGrad) Needs(in []op.Form) op.Needs {
	return op.Needs{Scratch: weightGradProduct(in[0].Elem(), k.Geometry, 0, 0, 0).ScratchBytes()}
}

func (k convWeightGrad) Launch(c op.Args) error {
	if err := fitsDevice(k.Geometry); err != nil {
		return err
	}
	return c.Queue.MultiplyInParts(weightGradProduct(c.Out[0].Elem(), k.Geometry, c.Out[0].Ptr, c.In[0].Ptr, c.In[1].Ptr), c.Scratch.Ptr)
}
