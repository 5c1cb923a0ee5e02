package conv

import (
	"github.com/gorgonia-spatial/spatial/internal/op"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// activate takes x (N,C,H,W) and a bias (C), and gives their sum, times slope where
// that is negative.
type activate struct{ slope float64 }

func (k activate) Run(out op.Tensor, in []op.Tensor) error {
	op.ByType(out, leak[float32], leak[float64])(k.slope, out, in)
	return nil
}

func leak[T kernels.Float](slope float64, out op.Tensor, in []op.Tensor) {
	y, x, bias := op.Flat[T](out), op.Flat[T](in[0]), op.Flat[T](in[1])
	pixels, slopes := out.Shape[2]*out.Shape[3], [2]T{1, T(slope)}
	for plane := range len(x) / pixels {
		y, b := y[plane*pixels:][:pixels], bias[plane%len(bias)]
		for i, v := range x[plane*pixels:][:pixels] {
			y[i] = (v + b) * slopes[negative(v+b)]
		}
	}
}

// negative is 0 or 1. Looking a slope up by it avoids a branch that cannot be predicted.
func negative[T kernels.Float](v T) int {
	if v < 0 {
		return 1
	}
	return 0
}

func (k activate) Backward(i int) op.Kernel { return activateGrad{slope: k.slope, ofBias: i == 1} }

// activateGrad takes x, the bias and the result's gradient.
type activateGrad struct {
	slope  float64
	ofBias bool
}

func (k activateGrad) Run(out op.Tensor, in []op.Tensor) error {
	op.ByType(out, leakGrad[float32], leakGrad[float64])(k, out, in)
	return nil
}

func leakGrad[T kernels.Float](k activateGrad, out op.Tensor, in []op.Tensor) {
	result, x, bias, dy := op.Flat[T](out), op.Flat[T](in[0]), op.Flat[T](in[1]), op.Flat[T](in[2])
	pixels, slopes := in[0].Shape[2]*in[0].Shape[3], [2]T{1, T(k.slope)}
	for plane := range len(x) / pixels {
		channel := plane % len(bias)
		for i := plane * pixels; i < (plane+1)*pixels; i++ {
			if dx := dy[i] * slopes[negative(x[i]+bias[channel])]; k.ofBias {
				result[channel] += dx
			} else {
				result[i] = dx
			}
		}
	}
}
