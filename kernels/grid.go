package kernels

import "github.com/gorgonia-spatial/spatial/internal/check"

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
	// In float64, so that a float32 grid ends on -1 and 1 exactly.
	guide, out, tiles := gridMaker[float64](theta, View[T]{}, sizes, s), gridOf[float64](grid), newTiling(sizes.Out)
	work(threadsFor(sizes, Sampling{Threads: s.Threads}), sizes.Batch*tiles.perItem, func(w *worker[float64], job int) {
		at := tiles.span(job)
		guide.place(w, at, point{})
		out.store(w.position[:sizes.Rank], at, 0)
	})
	return nil
}

// AffineGridGrad writes the gradient of [AffineGrid] for a theta of (N,2,3) or
// (N,3,4), given that of the grid. A homography needs [ProjectiveGridGrad].
func AffineGridGrad[T Float](dTheta, dGrid View[T], s Sampling) error {
	sizes, err := check.AffineGridGrad(dTheta.array("dTheta"), dGrid.array("dGrid"))
	if err := check.Named("AffineGridGrad", err, s.Validate()); err != nil {
		return err
	}
	thetaGradient(dTheta, dGrid, View[T]{}, sizes, s)
	return nil
}

// ProjectiveGridGrad is [AffineGridGrad] for any theta, homographies included,
// whose gradient depends on theta itself.
func ProjectiveGridGrad[T Float](dTheta, dGrid, theta View[T], s Sampling) error {
	sizes, err := check.ProjectiveGridGrad(dTheta.array("dTheta"), dGrid.array("dGrid"), theta.array("theta"))
	if err := check.Named("ProjectiveGridGrad", err, s.Validate()); err != nil {
		return err
	}
	thetaGradient(dTheta, dGrid, theta, sizes, s)
	return nil
}

// gridMaker returns a guide whose positions stay in the caller's coordinates.
func gridMaker[T, G Float](theta, dTheta View[G], sizes check.Sizes, s Sampling) *mapGuide[T] {
	return &mapGuide[T]{transforms: newThetas(theta, dTheta, sizes, pixelFrames, s.outputFrames(sizes.Out)), Sizes: sizes}
}

func thetaGradient[T Float](dTheta, dGrid, theta View[T], sizes check.Sizes, s Sampling) {
	if dTheta.absent() {
		return
	}
	guide, gradients := gridMaker[T](theta, dTheta, sizes, s), gridOf[T](dGrid)
	guide.reduce(dTheta.Shape[0], threadsFor(sizes, Sampling{Threads: s.Threads}), func(d *pixelMap, w *worker[T], at span) {
		gradients.load(w.d[:sizes.Rank], at, 0)
		guide.accumulate(d, w, at, point{})
	})
}
