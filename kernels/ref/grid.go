package ref

import (
	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// AffineGrid is the reference for [kernels.AffineGrid].
func AffineGrid[T kernels.Float](grid, theta kernels.View[T], s kernels.Sampling) error {
	sizes, err := check.AffineGrid(describe("grid", grid), describe("theta", theta))
	if err := check.Named("AffineGrid", err, s.Validate()); err != nil {
		return err
	}
	out, guide := open(grid), newThetaGuide(open(theta), sizes, s)
	for n := range sizes.Batch {
		for p := range pixels(sizes.Out) {
			q := guide.coordinates(n, centre(p))
			for axis := range sizes.Rank {
				out.set(out.coordinate(n, p, axis), q[axis])
			}
		}
	}
	return nil
}

// AffineGridGrad is the reference for [kernels.AffineGridGrad].
func AffineGridGrad[T kernels.Float](dTheta, dGrid kernels.View[T], s kernels.Sampling) error {
	sizes, err := check.AffineGridGrad(describe("dTheta", dTheta), describe("dGrid", dGrid))
	if err := check.Named("AffineGridGrad", err, s.Validate()); err != nil {
		return err
	}
	gridGrad(dTheta, dGrid, newThetaGuide[T](nil, sizes, s))
	return nil
}

// ProjectiveGridGrad is the reference for [kernels.ProjectiveGridGrad].
func ProjectiveGridGrad[T kernels.Float](dTheta, dGrid, theta kernels.View[T], s kernels.Sampling) error {
	sizes, err := check.ProjectiveGridGrad(describe("dTheta", dTheta), describe("dGrid", dGrid), describe("theta", theta))
	if err := check.Named("ProjectiveGridGrad", err, s.Validate()); err != nil {
		return err
	}
	gridGrad(dTheta, dGrid, newThetaGuide(open(theta), sizes, s))
	return nil
}

func gridGrad[T kernels.Float](dTheta, dGrid kernels.View[T], guide thetaGuide[T]) {
	if !wanted(dTheta) {
		return
	}
	sum, gradients := newSum(dTheta.Shape), gridGuide[T]{grid: open(dGrid), rank: guide.Rank}
	for n := range guide.Batch {
		for p := range pixels(guide.Out) {
			guide.backward(sum, n, centre(p), gradients.coordinates(n, centre(p)))
		}
	}
	store(dTheta, sum)
}
