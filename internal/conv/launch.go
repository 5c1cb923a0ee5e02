package conv

import (
	"fmt"
	"math"

	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/op"
	"github.com/gorgonia-spatial/spatial/kernels"
)

func (convolve) Launch(q device.Queue, y op.Tensor, in []op.Tensor) error {
	return launchProduct(q, "convolve", y.Shape[1], in, y, in[0], in[1])
}

func (k convolveGrad) Launch(q device.Queue, out op.Tensor, in []op.Tensor) error {
	if k.ofWeight {
		return launchProduct(q, "convolve_weight_grad", out.Shape[0], in, out, in[2], in[0])
	}
	return launchProduct(q, "convolve_input_grad", out.Shape[1], in, out, in[2], in[1])
}

// launchProduct runs a kernel of convolve.cu, which sees out as a matrix of so many rows.
func launchProduct(q device.Queue, kernel string, rows int, in []op.Tensor, out, a, b op.Tensor) error {
	x, weight := in[0].Shape, in[1].Shape
	if max(x[0]*x[2]*x[3], max(weight[0], weight[1])*weight[2]*weight[3]) > math.MaxInt32 {
		return fmt.Errorf("convolution: %w: x is %v and weight %v, want under 2³¹ pixels and taps", kernels.ErrSize, x, weight)
	}
	return q.Run(out.Elem().Kernel(kernel), device.Tiles(rows, out.Size()/rows), 1,
		x[0], x[1], weight[0], x[2], x[3], weight[2], out.Ptr, a.Ptr, b.Ptr)
}
