package kernels

import (
	"fmt"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/cpu/spline"
)

// A Spline is a thin-plate spline that is solved for its controls and for one size of
// output. It serves any number of calls, at the same time too.
type Spline struct{ solved *spline.Spline }

// NewSpline solves the thin-plate spline, with the kernel r² log r, whose controls are the given
// positions x, y in an output of size (H, W). There are 3 to 1,024 of them. No two may coincide,
// and not all may lie on one line, within 10⁻⁵ of their greatest distance from their mean. Of
// the options only AlignCorners, Pixels and Threads matter.
//
// The first use makes a table of H × W × controls numbers, if those are at most 2²⁴. A larger
// spline keeps none, and is slower for each pixel.
func NewSpline(controls [][]float64, size []int, s Sampling) (*Spline, error) {
	solved, err := spline.New(controls, size, s.units(), s.Threads)
	if err := check.Named("NewSpline", err, s.Validate()); err != nil {
		return nil, err
	}
	return &Spline{solved}, nil
}

// SplineGrid writes the grid (N,H,W,2) of the least bent map that takes each of the spline's K
// controls to its place in points (N,K,2). [GridSample] then warps by it.
func SplineGrid[T Float](grid, points View[T], sp *Spline) error {
	to, from := grid.ofSpline("grid"), points.ofSpline("points")
	if err := check.Named("SplineGrid", sp.fits(to.Array, from.Array), check.Memory([]check.Array{to.Array}, from.Array)); err != nil {
		return err
	}
	spline.Grid(sp.solved, to, from)
	return nil
}

// SplineGridGrad writes the gradient of the points of [SplineGrid], given that of the grid.
func SplineGridGrad[T Float](dPoints, dGrid View[T], sp *Spline) error {
	to, from := dPoints.ofSpline("dPoints"), dGrid.ofSpline("dGrid")
	if err := check.Named("SplineGridGrad", sp.fits(from.Array, to.Array), check.Memory([]check.Array{to.Array}, from.Array)); err != nil {
		return err
	}
	spline.GridGrad(sp.solved, to, from)
	return nil
}

func (sp *Spline) fits(grid, points check.Array) error {
	if sp == nil || sp.solved == nil {
		return fmt.Errorf("%w: the spline is nil or zero, want one from NewSpline", ErrOption)
	}
	return check.SplineGrid(grid, points, len(sp.solved.Controls), []int{sp.solved.Y.Length, sp.solved.X.Length})
}

func (v View[T]) ofSpline(name string) spline.Array[T] {
	return spline.Array[T]{Data: v.Data, Array: v.array(name)}
}
