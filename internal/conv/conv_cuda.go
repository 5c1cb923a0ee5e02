//go:build cuda

package conv

import (
	"fmt"
	"math"

	"gorgonia.org/cu"

	"github.com/gorgonia-spatial/spatial/cuda"
	"github.com/gorgonia-spatial/spatial/internal/launch"
	"github.com/gorgonia-spatial/spatial/internal/op"
	"github.com/gorgonia-spatial/spatial/kernels"
)

func (convolve) Launch(q cuda.Queue, y op.Tensor, in []op.Tensor) error {
	return launchProduct(q, "convolve", y.Shape[1], in, y, in[0], in[1])
}

func (k convolveGrad) Launch(q cuda.Queue, out op.Tensor, in []op.Tensor) error {
	if k.ofWeight {
		return launchProduct(q, "convolve_weight_grad", out.Shape[0], in, out, in[2], in[0])
	}
	return launchProduct(q, "convolve_input_grad", out.Shape[1], in, out, in[2], in[1])
}

// launchProduct runs a kernel of convolve.cu, which sees out as a matrix of so many rows.
func launchProduct(q cuda.Queue, kernel string, rows int, in []op.Tensor, out, a, b op.Tensor) error {
	const square = 64 // the side of what one block computes
	x, weight := in[0].Shape, in[1].Shape
	if max(x[0]*x[2]*x[3], max(weight[0], weight[1])*weight[2]*weight[3]) > math.MaxInt32 {
		return fmt.Errorf("convolution: %w: x is %v and weight %v, want under 2³¹ pixels and taps", kernels.ErrSize, x, weight)
	}
	blocks := launch.Blocks(rows, square) * launch.Blocks(out.Size()/rows, square)
	return launch.Queue(q).Run(op.KernelFor(kernel, out), blocks, 1,
		x[0], x[1], weight[0], x[2], x[3], weight[2], op.Ptr(out), op.Ptr(a), op.Ptr(b))
}

func (k activate) Launch(q cuda.Queue, out op.Tensor, in []op.Tensor) error {
	return LaunchActivation(q, k.slope, false, out, in)
}

func (k activateGrad) Launch(q cuda.Queue, out op.Tensor, in []op.Tensor) error {
	return LaunchActivation(q, k.slope, k.ofBias, out, in)
}

// LaunchActivation adds a bias (C) to x (N,C,...) and multiplies what is negative by
// slope. Given the result's gradient as a third input, it gives that of x or of the bias.
func LaunchActivation(q cuda.Queue, slope float64, ofBias bool, out op.Tensor, in []op.Tensor) error {
	items, channels := in[0].Shape[0], in[0].Shape[1]
	kernel, blocks := "activate", launch.Blocks(out.Size(), launch.Threads)
	if ofBias {
		kernel, blocks = "bias_grad", channels
	}
	var dOut cu.DevicePtr
	if len(in) == 3 {
		dOut = op.Ptr(in[2])
	}
	return launch.Queue(q).Run(op.KernelFor(kernel, out), blocks, 1,
		items, channels, in[0].Size()/items/channels, slope, op.Ptr(out), op.Ptr(in[0]), op.Ptr(in[1]), dOut)
}
