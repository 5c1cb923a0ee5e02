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
func (k Conv) Run(out op.Tensor, in []op.Tensor) error {
	op.ByType(out, convolve[float32], convolve[float64])(k, out, in)
	return nil
}

func convolve[T kernels.Float](k Conv, y op.Tensor, in []op.Tensor) {
	filters, packed := k.packed.(layers.Filters[T])
	if !packed {
		filters.Weights = op.Flat[T](in[1])
	}
	e := epilogue[T](biasOf(in, 2), k.Slope)
	e.Halve = k.halve
	layers.Conv(k.Geometry, op.Flat[T](y), op.Flat[T](in[0]), filters, e)
}

// Packed holds the weights as Winograd's terms, if that method is used.
func (k Conv) Packed(weights op.Tensor) op.Kernel {
	return op.ByType(weights, pack[float32], pack[float64])(k, weights)
}

func pack[T kernels.Float](k Conv, weights op.Tensor) op.Kernel {
	if filters, ok := layers.Pack(k.Geometry, op.Flat[T](weights)); ok {
		k.packed = filters
	}
	return k
}

// Launch runs on a device.
func (k Conv) Launch(q device.Queue, y op.Tensor, in []op.Tensor) error {
	p := forwardProduct(y.Elem(), k.Geometry, y.Ptr, in[0].Ptr, in[1].Ptr)
	p.Bias, p.Slope = biasOf(in, 2).Ptr, k.Slope
	return launchProduct(q, k.Geometry, p)
}

func launchProduct(q device.Queue, g window.Geometry, p device.Product) error {
	if err := fitsDevice(g); err != nil {
		return err
	}
	return q.Multiply(p)
}

// Backward returns the kernel of a gradient.
func (k Conv) Backward(i int) op.Kernel {
	return []op.Kernel{convInputGrad{k.Geometry}, convWeightGrad{k.Geometry}, biasGrad{}}[i]
}

// The gradients take Conv's inputs and the result's gradient.
type (
	convInputGrad  struct{ window.Geometry }
	convWeightGrad struct{ window.Geometry }
)

func (k convInputGrad) Run(out op.Tensor, in []op.Tensor) error {
	op.ByType(out, inputGrad[float32], inputGrad[float64])(k.Geometry, out, in[1], in[len(in)-1])
	return nil
}

func inputGrad[T kernels.Float](g window.Geometry, dX, w, dY op.Tensor) {
	layers.ConvInputGrad(g, op.Flat[T](dX), op.Flat[T](w), op.Flat[T](dY))
}

func (k convInputGrad) Launch(q device.Queue, dX op.Tensor, in []op.Tensor) error {
	return launchProduct(q, k.Geometry, inputGradProduct(dX.Elem(), k.Geometry, dX.Ptr, in[1].Ptr, in[len(in)-1].Ptr))
}

func (k convWeightGrad) Run(out op.Tensor, in []op.Tensor) error {
	op.ByType(out, weightGrad[float32], weightGrad[float64])(k.Geometry, out, in[0], in[len(in)-1])
	return nil
}

func weightGrad[T kernels.Float](g window.Geometry, dW, x, dY op.Tensor) {
	layers.ConvWeightGrad(g, op.Flat[T](dW), op.Flat[T](x), op.Flat[T](dY))
}

func (k convWeightGrad) ScratchBytes(in []op.Form) (int, error) {
	return weightGradProduct(in[0].Elem(), k.Geometry, 0, 0, 0).ScratchBytes(), nil
}

func (k convWeightGrad) Launch(q device.Queue, dW op.Tensor, in []op.Tensor) error {
	if err := fitsDevice(k.Geometry); err != nil {
		return err
	}
	return q.MultiplyInParts(weightGradProduct(dW.Elem(), k.Geometry, dW.Ptr, in[0].Ptr, in[len(in)-2].Ptr), in[len(in)-1].Ptr)
}
