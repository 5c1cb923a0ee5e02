// Package layer holds the kernels of package nn's ops. Each runs through package layers, or
// launches its namesake in kernels/ptx.
package layer

import (
	"github.com/gorgonia-spatial/spatial/internal/cpu/layers"
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// Identity is the slope of no activation.
const Identity = 1.0

// Activate takes x (N,C,...) and perhaps a bias (C), and gives their sum, times Slope where
// that is negative. A node has a bias or a Slope; only a machine's fused step has both.
type Activate struct{ Slope float64 }

func epilogue[T kernels.Float](bias op.Tensor, slope float64) layers.Epilogue[T] {
	e := layers.Epilogue[T]{Slope: T(slope)}
	if !bias.Absent() {
		e.Bias = op.Flat[T](bias)
	}
	return e
}

// pixelsOf returns how many elements in a row of an (N,C,...) tensor share a channel.
func pixelsOf(t op.Tensor) int { return op.Form{Shape: t.Shape[min(2, len(t.Shape)):]}.Size() }

// Run runs on the CPU.
func (k Activate) Run(c op.Args) error {
	op.ByType(c.Out[0], activate[float32], activate[float64])(k.Slope, c.Out[0], c.In[0], c.Optional(1), pixelsOf(c.In[0]))
	return nil
}

func activate[T kernels.Float](slope float64, y, x, bias op.Tensor, pixels int) {
	layers.Activate(op.Flat[T](y), op.Flat[T](x), pixels, epilogue[T](bias, slope))
}

// Launch runs on a device.
func (k Activate) Launch(c op.Args) error {
	bias := c.Optional(1)
	return c.Queue.Each(c.Out[0].Elem().Kernel("activate"), c.Out[0].Size(),
		c.Out[0].Size(), device.Divisor(bias.Size()), device.Divisor(pixelsOf(c.In[0])), k.Slope, c.Out[0].Ptr, c.In[0].Ptr, bias.Ptr)
}

// Derive implements [op.Kernel].
func (k Activate) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	gate := t // which has the sign of x, so that x need not be kept
	switch {
	case i == 1:
		return op.Call(t.Name+"Grad[1]", biasGrad{}, t.In[1].Form, d)
	case k.Slope == Identity:
		return d
	case k.Slope < 0:
		gate = t.In[0]
	}
	return op.Call(t.Name+"Grad[0]", activateGrad(k), t.Form, gate, d)
}

// activateGrad takes a value with the sign of x, and the result's gradient.
type activateGrad struct{ Slope float64 }

func (k activateGrad) Run(c op.Args) error {
	op.ByType(c.Out[0], gate[float32], gate[float64])(k.Slope, c.Out[0], c.In)
	return nil
}

func gate[T kernels.Float](slope float64, dX op.Tensor, in []op.Tensor) {
	layers.ActivateGrad(op.Flat[T](dX), op.Flat[T](in[0]), op.Flat[T](in[1]), T(slope))
}

func (k activateGrad) Launch(c op.Args) error {
	return c.Queue.Each(c.Out[0].Elem().Kernel("activate_grad"), c.Out[0].Size(), c.Out[0].Size(), k.Slope, c.Out[0].Ptr, c.In[0].Ptr, c.In[1].Ptr)
}

// biasGrad sums its input for each channel: the second axis, or else the last.
type biasGrad struct{ channelsLast bool }

// terms lays out the terms of each channel's sum.
func (k biasGrad) terms(dY op.Form) (r device.Reduction, pixels int) {
	channels, pixels := dY.Shape[len(dY.Shape)-1], 1
	if !k.channelsLast {
		channels, pixels = dY.Shape[1], dY.Size()/dY.Shape[0]/dY.Shape[1]
	}
	r.Kept = []device.Axis{{Length: channels, Stride: pixels}}
	r.Folded = []device.Axis{{Length: pixels, Stride: 1}, {Length: dY.Size() / channels / pixels, Stride: channels * pixels}}
	return r, pixels
}

func (k biasGrad) Run(c op.Args) error {
	op.ByType(c.Out[0], sumChannels[float32], sumChannels[float64])(k, c.Out[0], c.In)
	return nil
}

func sumChannels[T kernels.Float](k biasGrad, dBias op.Tensor, in []op.Tensor) {
	dY := in[0]
	_, pixels := k.terms(dY.Form)
	layers.BiasGrad(op.Flat[T](dBias), op.Flat[T](dY), pixels)
}

func (k biasGrad) Needs(in []op.Form) op.Needs {
	r, _ := k.terms(in[0])
	return op.Needs{Scratch: r.ScratchBytes()}
}

func (k biasGrad) Launch(c op.Args) error {
	dY := c.In[0]
	r, _ := k.terms(dY.Form)
	return c.Queue.Fold(device.Sum, r, device.Array{Ptr: c.Out[0].Ptr, Elem: c.Out[0].Elem()}, device.Array{Ptr: dY.Ptr, Elem: dY.Elem()}, 1, c.Scratch.Ptr)
}
