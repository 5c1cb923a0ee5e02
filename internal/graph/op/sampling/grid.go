package sampling

import (
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// Grid is the kernel of AffineGrid. It takes theta.
type Grid struct{ Options kernels.Sampling }

// Run implements [op.Kernel].
func (k Grid) Run(out op.Tensor, in []op.Tensor) error {
	return op.ByType(out, makeGrid[float32], makeGrid[float64])(k, out, in[0])
}

func makeGrid[T kernels.Float](k Grid, grid, theta op.Tensor) error {
	return kernels.AffineGrid(op.View[T](grid), op.View[T](theta), k.Options)
}

// Launch implements [op.DeviceKernel].
func (k Grid) Launch(q device.Queue, out op.Tensor, in []op.Tensor) error {
	return q.AffineGrid(out.Arg(), in[0].Arg(), k.Options)
}

// Backward implements [op.Differentiable].
func (k Grid) Backward(int) op.Kernel { return GridGrad(k) }

// GridGrad takes theta and the grid's gradient.
type GridGrad struct{ Options kernels.Sampling }

// Run implements [op.Kernel].
func (k GridGrad) Run(out op.Tensor, in []op.Tensor) error {
	return op.ByType(out, gridGrad[float32], gridGrad[float64])(k, out, in[1], in[0])
}

func gridGrad[T kernels.Float](k GridGrad, dTheta, dGrid, theta op.Tensor) error {
	return kernels.ProjectiveGridGrad(op.View[T](dTheta), op.View[T](dGrid), op.View[T](theta), k.Options)
}

// Launch implements [op.DeviceKernel].
func (k GridGrad) Launch(q device.Queue, out op.Tensor, in []op.Tensor) error {
	return q.ProjectiveGridGrad(out.Arg(), in[1].Arg(), in[0].Arg(), k.Options)
}
