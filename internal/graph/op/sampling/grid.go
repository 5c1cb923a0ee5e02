package sampling

import (
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// Grid is the kernel of AffineGrid. It takes theta.
type Grid struct{ Options kernels.Sampling }

// Run implements [op.Kernel].
func (k Grid) Run(c op.Args) error {
	return op.ByType(c.Out[0], makeGrid[float32], makeGrid[float64])(k, c.Out[0], c.In[0])
}

func makeGrid[T kernels.Float](k Grid, grid, theta op.Tensor) error {
	return kernels.AffineGrid(op.View[T](grid), op.View[T](theta), k.Options)
}

// Launch implements [op.DeviceKernel].
func (k Grid) Launch(c op.Args) error {
	return c.Queue.AffineGrid(c.Out[0].Arg(), c.In[0].Arg(), k.Options)
}

// Derive implements [op.Kernel].
func (k Grid) Derive(t *op.Term, i int, d *op.Term) *op.Term { return t.Backward(i, GridGrad(k), d) }

// GridGrad takes theta and the grid's gradient.
type GridGrad struct{ Options kernels.Sampling }

// Run implements [op.Kernel].
func (k GridGrad) Run(c op.Args) error {
	return op.ByType(c.Out[0], gridGrad[float32], gridGrad[float64])(k, c.Out[0], c.In[1], c.In[0])
}

func gridGrad[T kernels.Float](k GridGrad, dTheta, dGrid, theta op.Tensor) error {
	return kernels.ProjectiveGridGrad(op.View[T](dTheta), op.View[T](dGrid), op.View[T](theta), k.Options)
}

// Launch implements [op.DeviceKernel].
func (k GridGrad) Launch(c op.Args) error {
	return c.Queue.ProjectiveGridGrad(c.Out[0].Arg(), c.In[1].Arg(), c.In[0].Arg(), k.Options)
}
