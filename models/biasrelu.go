package models

import (
	"math"

	"github.com/gorgonia-spatial/spatial/internal/op"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// biasRelu takes x (N,M) and a bias (M), and gives their sum, rectified if asked.
// It stands for Gorgonia's BroadcastAdd and Rectify, which make a dozen nodes with
// their gradients.
type biasRelu struct{ rectify bool }

func (k biasRelu) Run(out op.Tensor, in []op.Tensor) error {
	op.ByType(out, addBias[float32], addBias[float64])(k, out, in)
	return nil
}

func addBias[T kernels.Float](k biasRelu, out op.Tensor, in []op.Tensor) {
	y, x, bias := op.Flat[T](out), op.Flat[T](in[0]), op.Flat[T](in[1])
	least := floor[T](k.rectify)
	for row := 0; row < len(x); row += len(bias) {
		y, x := y[row:][:len(bias)], x[row:][:len(bias)]
		for j, b := range bias {
			y[j] = max(x[j]+b, least)
		}
	}
}

// floor is the least value that the activation lets through.
func floor[T kernels.Float](rectify bool) T {
	if rectify {
		return 0
	}
	return T(math.Inf(-1))
}

func (k biasRelu) Backward(i int) op.Kernel { return biasReluGrad{rectify: k.rectify, ofBias: i == 1} }

// biasReluGrad takes x, the bias and the result's gradient.
type biasReluGrad struct{ rectify, ofBias bool }

func (k biasReluGrad) Run(out op.Tensor, in []op.Tensor) error {
	op.ByType(out, addBiasGrad[float32], addBiasGrad[float64])(k, out, in)
	return nil
}

func addBiasGrad[T kernels.Float](k biasReluGrad, out op.Tensor, in []op.Tensor) {
	sums, x, bias, dy := op.Flat[T](out), op.Flat[T](in[0]), op.Flat[T](in[1]), op.Flat[T](in[2])
	least, slopes := floor[T](k.rectify), [2]T{1, 0}
	for row := 0; row < len(x); row += len(bias) {
		// The bias has one row, to which all rows add.
		sums, x, dy := sums[row%len(sums):][:len(bias)], x[row:][:len(bias)], dy[row:][:len(bias)]
		for j, b := range bias {
			// Looking the slope up avoids a branch that is mispredicted half the time.
			off := 0
			if x[j]+b <= least {
				off = 1
			}
			sums[j] += dy[j] * slopes[off]
		}
	}
}
