// Package layer holds the kernels of package nn's ops. Each runs through package cpu, or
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

// biasOf returns input i, or an absent tensor.
func biasOf(in []op.Tensor, i int) op.Tensor {
	if i < len(in) {
		return in[i]
	}
	return op.Tensor{}
}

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
func (k Activate) Run(out op.Tensor, in []op.Tensor) error {
	op.ByType(out, activate[float32], activate[float64])(k.Slope, out, in[0], biasOf(in, 1), pixelsOf(in[0]))
	return nil
}

func activate[T kernels.Float](slope float64, y, x, bias op.Tensor, pixels int) {
	layers.Activate(op.Flat[T](y), op.Flat[T](x), pixels, epilogue[T](bias, slope))
}

// Launch runs on a device.
func (k Activate) Launch(q device.Queue, out op.Tensor, in []op.Tensor) error {
	bias := biasOf(in, 1)
	return q.Each(out.Elem().Kernel("activate"), out.Size(),
		out.Size(), device.Divisor(bias.Size()), device.Divisor(pixelsOf(in[0])), k.Slope, out.Ptr, in[0].Ptr, bias.Ptr)
}

// Backward returns the kernel of a gradient.
func (k Activate) Backward(i int) op.Kernel {
	switch {
	case i == 1:
		return biasGrad{}
	case k.Slope == Identity:
		return op.Copy{}
	}
	return activateGrad(k)
}

// activateGrad takes x and the result's gradient.
type activateGrad struct{ Slope float64 }

func (k activateGrad) Run(out op.Tensor, in []op.Tensor) error {
	op.ByType(out, gate[float32], gate[float64])(k.Slope, out, in)
	return nil
}

func gate[T kernels.Float](slope float64, dX op.Tensor, in []op.Tensor) {
	layers.ActivateGrad(op.Flat[T](dX), op.Flat[T](in[0]), op.Flat[T](in[1]), T(slope))
}

func (k activateGrad) Launch(q device.Queue, out op.Tensor, in []op.Tensor) error {
	return q.Each(out.Elem().Kernel("activate_grad"), out.Size(), out.Size(), k.Slope, out.Ptr, in[0].Ptr, in[1].Ptr)
}

// biasGrad sums its last input for each channel: the second axis, or else the last.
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

func (k biasGrad) Run(out op.Tensor, in []op.Tensor) error {
	op.ByType(out, sumChannels[float32], sumChannels[float64])(k, out, in)
	return nil
}

func sumChannels[T kernels.Float](k biasGrad, dBias op.Tensor, in []op.Tensor) {
	dY := in[len(in)-1]
	_, pixels := k.terms(dY.Form)
	layers.BiasGrad(op.Flat[T](dBias), op.Flat[T](dY), pixels)
}

func (k biasGrad) ScratchBytes(in []op.Form) (int, error) {
	r, _ := k.terms(in[len(in)-1])
	return r.ScratchBytes(), nil
}

func (k biasGrad) Launch(q device.Queue, out op.Tensor, in []op.Tensor) error {
	dY, scratch := in[len(in)-2], in[len(in)-1]
	r, _ := k.terms(dY.Form)
	return q.Fold(device.Sum, r, device.Array{Ptr: out.Ptr, Elem: out.Elem()}, device.Array{Ptr: dY.Ptr, Elem: dY.Elem()}, 0, 1, scratch.Ptr)
}
