//go:build cuda

package models

import (
	"github.com/gorgonia-spatial/spatial/cuda"
	"github.com/gorgonia-spatial/spatial/internal/launch"
	"github.com/gorgonia-spatial/spatial/internal/op"
)

// addresses lists the arrays of a kernel in kernels/ptx/models.cu.
func addresses(out op.Tensor, in []op.Tensor) []any {
	all := []any{op.Ptr(out)}
	for _, t := range in {
		all = append(all, op.Ptr(t))
	}
	return all
}

func kernelFor(name string, t op.Tensor) string { return launch.Named(name, int(t.Dtype.Size())) }

func (k biasRelu) Launch(q cuda.Queue, out op.Tensor, in []op.Tensor) error {
	return launch.Queue(q).Over(kernelFor("bias_relu", out), launch.Matrix(out.Shape[0], out.Shape[1]), addresses(out, in), k.rectify)
}

func (k biasReluGrad) Launch(q cuda.Queue, out op.Tensor, in []op.Tensor) error {
	rows, columns := in[0].Shape[0], in[0].Shape[1]
	if k.ofBias {
		return launch.Queue(q).Run(kernelFor("bias_grad", out), launch.Blocks(columns, launch.Threads), 1, rows, columns, addresses(out, in), k.rectify)
	}
	return launch.Queue(q).Over(kernelFor("bias_relu_grad", out), launch.Matrix(rows, columns), addresses(out, in), k.rectify)
}
