package array

import (
	"math"

	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/op"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// Activate takes x (N,C,...) and a bias (C), and gives their sum, times Slope where that
// is negative. It stands for Gorgonia's BroadcastAdd and Rectify or LeakyRelu, which make
// a dozen nodes with their gradients.
type Activate struct{ Slope float64 }

// The slopes that have names.
const ReLU, Linear = 0.0, 1.0

// An activation is the shape of x, as (items, channels, pixels), and its bias.
type activation[T kernels.Float] struct {
	items, pixels int
	x, bias       []T
	slopes        [2]T
	lowest        T // the least sum whose slope is 1
}

func newActivation[T kernels.Float](slope float64, in []op.Tensor) activation[T] {
	a := activation[T]{items: in[0].Shape[0], x: op.Flat[T](in[0]), bias: op.Flat[T](in[1]), slopes: [2]T{1, T(slope)}}
	a.pixels = len(a.x) / a.items / len(a.bias)
	if slope == ReLU { // whose gradient at 0 is 0
		a.lowest = T(op.ByType(in[0], math.SmallestNonzeroFloat32, math.SmallestNonzeroFloat64))
	}
	return a
}

// runs visits x in runs, on all cores. step is 0 if a run shares the first of its biases,
// and 1 if each element has its own.
func (a activation[T]) runs(visit func(from, to int, bias []T, step int)) {
	length, step := a.pixels, 0
	if a.pixels == 1 {
		length, step = len(a.bias), 1
	}
	inPieces(len(a.x)/length, cheap*float64(length), func(from, to int) {
		for run := from; run < to; run++ {
			visit(run*length, (run+1)*length, a.bias[run%len(a.bias)*(1-step):], step)
		}
	})
}

func (k Activate) Run(out op.Tensor, in []op.Tensor) error {
	op.ByType(out, activate[float32], activate[float64])(k, out, in)
	return nil
}

func activate[T kernels.Float](k Activate, out op.Tensor, in []op.Tensor) {
	a, all := newActivation[T](k.Slope, in), op.Flat[T](out)
	a.runs(func(from, to int, bias []T, step int) {
		y, slopes := all[from:to], a.slopes
		if k.Slope == ReLU { // where 0 times -Inf must be 0
			for i, v := range a.x[from:to] {
				y[i] = max(v+bias[i*step], 0)
			}
			return
		}
		for i, v := range a.x[from:to] {
			v += bias[i*step]
			y[i] = v * slopes[one(v < 0)]
		}
	})
}

func (k Activate) Launch(q device.Queue, out op.Tensor, in []op.Tensor) error {
	return launchActivation(q, "activate", device.Blocks(out.Size(), device.Threads), k.Slope, out, in, 0)
}

func launchActivation(q device.Queue, kernel string, blocks int, slope float64, out op.Tensor, in []op.Tensor, dOut device.Ptr) error {
	items, channels := in[0].Shape[0], in[0].Shape[1]
	return q.Run(out.Elem().Kernel(kernel), blocks, 1,
		items, channels, in[0].Size()/items/channels, slope, out.Ptr, in[0].Ptr, in[1].Ptr, dOut)
}

func (k Activate) Backward(i int) op.Kernel { return activateGrad{slope: k.Slope, ofBias: i == 1} }

// activateGrad takes x, the bias and the result's gradient.
type activateGrad struct {
	slope  float64
	ofBias bool
}

func (k activateGrad) Run(out op.Tensor, in []op.Tensor) error {
	run := op.ByType(out, inputGrad[float32], inputGrad[float64])
	if k.ofBias {
		run = op.ByType(out, biasGrad[float32], biasGrad[float64])
	}
	run(k.slope, out, in)
	return nil
}

func inputGrad[T kernels.Float](slope float64, out op.Tensor, in []op.Tensor) {
	a, dX, dY := newActivation[T](slope, in), op.Flat[T](out), op.Flat[T](in[2])
	a.runs(func(from, to int, bias []T, step int) {
		dX, dY, slopes, lowest := dX[from:to], dY[from:to], a.slopes, a.lowest
		for i, v := range a.x[from:to] {
			dX[i] = dY[i] * slopes[one(v+bias[i*step] < lowest)]
		}
	})
}

func biasGrad[T kernels.Float](slope float64, out op.Tensor, in []op.Tensor) {
	a, dBias, dY := newActivation[T](slope, in), op.Flat[T](out), op.Flat[T](in[2])
	inPieces(len(a.bias), cheap*float64(a.items*a.pixels), func(from, to int) {
		for c := from; c < to; c++ {
			sum, bias, slopes := 0.0, a.bias[c], a.slopes
			for first := c * a.pixels; first < len(a.x); first += len(a.bias) * a.pixels {
				for i := first; i < first+a.pixels; i++ {
					sum += float64(dY[i] * slopes[one(a.x[i]+bias < a.lowest)])
				}
			}
			dBias[c] = T(sum)
		}
	})
}

func (k activateGrad) Launch(q device.Queue, out op.Tensor, in []op.Tensor) error {
	if k.ofBias {
		return launchActivation(q, "bias_grad", out.Size(), k.slope, out, in, in[2].Ptr)
	}
	return launchActivation(q, "activate", device.Blocks(out.Size(), device.Threads), k.slope, out, in, in[2].Ptr)
}
