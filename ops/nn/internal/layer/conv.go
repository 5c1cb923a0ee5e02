package layer

import (
	"fmt"
	"math"

	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/op"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/ops/nn/internal/cpu"
	"github.com/gorgonia-spatial/spatial/ops/nn/internal/window"
)

// Conv takes x, the weight and perhaps a bias. Slope is that of an activation of the result.
type Conv struct {
	window.Geometry
	Slope float64

	// Only a step of our machine on the CPU has these.
	halve  bool // a pool of 2×2 follows
	packed any  // cpu.Filters, in place of the weight
}

// Run runs on the CPU.
func (k Conv) Run(out op.Tensor, in []op.Tensor) error {
	op.ByType(out, convolve[float32], convolve[float64])(k, out, in)
	return nil
}

func convolve[T kernels.Float](k Conv, y op.Tensor, in []op.Tensor) {
	filters, packed := k.packed.(cpu.Filters[T])
	if !packed {
		filters.Weights = op.Flat[T](in[1])
	}
	e := epilogue[T](biasOf(in, 2), k.Slope)
	e.Halve = k.halve
	cpu.Conv(k.Geometry, op.Flat[T](y), op.Flat[T](in[0]), filters, e)
}

// Packed holds the weights as Winograd's terms, if that method is used.
func (k Conv) Packed(weights op.Tensor) op.Kernel {
	return op.ByType(weights, pack[float32], pack[float64])(k, weights)
}

func pack[T kernels.Float](k Conv, weights op.Tensor) op.Kernel {
	if filters, ok := cpu.Pack(k.Geometry, op.Flat[T](weights)); ok {
		k.packed = filters
	}
	return k
}

// Launch runs on a device.
func (k Conv) Launch(q device.Queue, y op.Tensor, in []op.Tensor) error {
	return launchWindow(q, y, "convolve", k.Geometry, device.Tiles(k.Outputs, y.Size()/k.Outputs), 1,
		in[0].Ptr, in[1].Ptr, biasOf(in, 2).Ptr, k.Slope)
}

// launchWindow runs a kernel whose first parameters are GEOMETRY of window.cuh and its output.
func launchWindow(q device.Queue, out op.Tensor, kernel string, g window.Geometry, x, y int, args ...any) error {
	const most = math.MaxInt32 / 2 // which leaves room for padding
	if g.Items*max(window.Count(g.In), window.Count(g.Out)) > most || window.Count(g.Size) > most/max(g.Inputs, g.Outputs) {
		return fmt.Errorf("%w: %d items of %v become %v by a window of %v, want under 2³⁰ pixels and taps on a device",
			kernels.ErrSize, g.Items, g.In, g.Out, g.Size)
	}
	return q.Run(out.Elem().Kernel(kernel), x, y, g.Items, g.Inputs, g.Outputs, g.In, g.Out, g.Size, g.Stride, g.Pad, out.Ptr, args)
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
	cpu.ConvInputGrad(g, op.Flat[T](dX), op.Flat[T](w), op.Flat[T](dY))
}

func (k convInputGrad) Launch(q device.Queue, dX op.Tensor, in []op.Tensor) error {
	return launchWindow(q, dX, "convolve_input_grad", k.Geometry, device.Tiles(k.Inputs, dX.Size()/k.Inputs), 1, in[1].Ptr, in[len(in)-1].Ptr)
}

func (k convWeightGrad) Run(out op.Tensor, in []op.Tensor) error {
	op.ByType(out, weightGrad[float32], weightGrad[float64])(k.Geometry, out, in[0], in[len(in)-1])
	return nil
}

func weightGrad[T kernels.Float](g window.Geometry, dW, x, dY op.Tensor) {
	cpu.ConvWeightGrad(g, op.Flat[T](dW), op.Flat[T](x), op.Flat[T](dY))
}

// parts is how many blocks share the pixels of one tile of the gradient. A small filter has
// too few tiles to fill a device.
func (k convWeightGrad) parts() int {
	const enoughBlocks, leastPixels = 512, 128
	return max(1, min(enoughBlocks/device.Tiles(k.Outputs, k.Taps()), k.Items*window.Count(k.Out)/leastPixels))
}

func (k convWeightGrad) ScratchBytes(in []op.Form) (int, error) {
	if k.parts() == 1 {
		return 0, nil
	}
	return k.parts() * in[1].Bytes(), nil
}

func (k convWeightGrad) Launch(q device.Queue, dW op.Tensor, in []op.Tensor) error {
	dY, sums := in[len(in)-2], dW
	if k.parts() > 1 {
		sums.Ptr = in[len(in)-1].Ptr
	}
	err := launchWindow(q, sums, "convolve_weight_grad", k.Geometry, device.Tiles(k.Outputs, k.Taps()), k.parts(), in[0].Ptr, dY.Ptr)
	if err != nil || k.parts() == 1 {
		return err
	}
	return q.Run(dW.Elem().Kernel("add_parts"), device.Blocks(dW.Size(), device.Threads), 1, dW.Size(), k.parts(), dW.Ptr, sums.Ptr)
}
