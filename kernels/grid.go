package kernels

import (
	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/cpu/sampler"
)

// AffineGrid writes the coordinates that theta gives each output pixel:
//
//	grid[n,y,x] = theta[n] · (x, y, 1)
//
// For images theta is (N,2,3), or a homography (N,3,3), and grid is (N,H,W,2).
// For volumes they are (N,3,4) and (N,D,H,W,3). Of the options only
// AlignCorners, Pixels and Threads matter.
func AffineGrid[T Float](grid, theta View[T], s Sampling) error {
	sizes, err := check.AffineGrid(grid.array("grid"), theta.array("theta"))
	if err := check.Named("AffineGrid", err, s.Validate()); err != nil {
		return err
	}
	sampler.AffineGrid(grid.inner(), theta.inner(), s.call(sizes))
	return nil
}

// WarpPositions writes where [Warp] reads a source whose lengths are (H, W) or (D, H, W), in its
// pixels and rounded as Warp rounds them. The shapes are those of [AffineGrid]. Under Reflection
// and Wrap, a position may be moved by whole periods, and under any padding one that is far out
// may be brought nearer. Either way [GridSample] with Pixels reads the same there.
func WarpPositions[T Float](positions, theta View[T], source []int, s Sampling) error {
	sizes, err := check.WarpPositions(positions.array("positions"), theta.array("theta"), source)
	if err := check.Named("WarpPositions", err, s.Validate()); err != nil {
		return err
	}
	sampler.WarpPositions(positions.inner(), theta.inner(), s.call(sizes))
	return nil
}

// AffineGridGrad writes the gradient of [AffineGrid] for a theta of (N,2,3) or
// (N,3,4), given that of the grid. A homography needs [ProjectiveGridGrad].
func AffineGridGrad[T Float](dTheta, dGrid View[T], s Sampling) error {
	sizes, err := check.AffineGridGrad(dTheta.array("dTheta"), dGrid.array("dGrid"))
	if err := check.Named("AffineGridGrad", err, s.Validate()); err != nil {
		return err
	}
	sampler.AffineGridGrad(dTheta.inner(), dGrid.inner(), sampler.View[T]{}, s.call(sizes))
	return nil
}

// ProjectiveGridGrad is [AffineGridGrad] for any theta, homographies included,
// whose gradient depends on theta itself.
func ProjectiveGridGrad[T Float](dTheta, dGrid, theta View[T], s Sampling) error {
	sizes, err := check.ProjectiveGridGrad(dTheta.array("dTheta"), dGrid.array("dGrid"), theta.array("theta"))
	if err := check.Named("ProjectiveGridGrad", err, s.Validate()); err != nil {
		return err
	}
	sampler.AffineGridGrad(dTheta.inner(), dGrid.inner(), theta.inner(), s.call(sizes))
	return nil
}
