package device

import (
	"fmt"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/kernels"
)

func gridCall(op string, theta Arg, s kernels.Sampling) call {
	s.Antialias = false
	return call{Sampler: Sampler{Op: op, Guide: check.Theta, Options: s}, guide: theta}
}

// AffineGrid fills grid from theta, in one launch.
func (q Queue) AffineGrid(grid, theta Arg, s kernels.Sampling) error {
	c, grid := gridCall("AffineGrid", theta.named("theta"), s), grid.named("grid")
	sizes, err := check.AffineGrid(grid.Array, c.guide.Array)
	if err := c.validate(err, grid); err != nil {
		return err
	}
	return check.Named(c.Op, c.launch(q, c.gridKernel("affine_grid", sizes), sizes, guideOf(grid)))
}

// AffineGridGrad gives the gradient of an affine theta.
func (q Queue) AffineGridGrad(dTheta, dGrid Arg, s kernels.Sampling) error {
	dTheta, dGrid = dTheta.named("dTheta"), dGrid.named("dGrid")
	c := gridCall("AffineGridGrad", Arg{Elem: dTheta.Elem}, s) // the gradient does not depend on theta
	sizes, err := check.AffineGridGrad(dTheta.Array, dGrid.Array)
	return c.gridBackward(q, sizes, err, dTheta, dGrid)
}

// ProjectiveGridGrad gives the gradient of any theta.
func (q Queue) ProjectiveGridGrad(dTheta, dGrid, theta Arg, s kernels.Sampling) error {
	dTheta, dGrid = dTheta.named("dTheta"), dGrid.named("dGrid")
	c := gridCall("ProjectiveGridGrad", theta.named("theta"), s)
	sizes, err := check.ProjectiveGridGrad(dTheta.Array, dGrid.Array, c.guide.Array)
	return c.gridBackward(q, sizes, err, dTheta, dGrid)
}

func (c call) gridBackward(q Queue, sizes check.Sizes, shapes error, dTheta, dGrid Arg) error {
	if err := c.validate(shapes, dTheta, dGrid); err != nil || dTheta.Absent() {
		return err
	}
	return check.Named(c.Op, q.sum(func(sum, _ layout) error {
		return c.launch(q, c.gridKernel("affine_grid_grad", sizes), sizes, sum, guideOf(dGrid))
	}, guideOf(dTheta), layout{}))
}

func (c call) gridKernel(op string, sizes check.Sizes) string {
	return fmt.Sprintf("%s_%d_%s", op, sizes.Rank, c.family(sizes))
}
