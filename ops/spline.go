package ops

import (
	"cmp"
	"fmt"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/cpu/coord"
	"github.com/gorgonia-spatial/spatial/internal/cpu/spline"
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/sampling"
)

// SplineWarp reads x through the thin-plate spline that takes each of K fixed output
// positions, controls, to its source position in points. That is the least bent map which
// does so; its kernel is r² log r.
//
// x is (N,C,H,W), points is (N,K,2), size is (H', W') and the result is (N,C,H',W').
// Controls and points are x, y, from -1 to 1 unless s.Pixels is set. Batches, types and
// gradients are as in [GridSample], and s.Antialias is refused.
//
// The spline is solved here, once. There are 3 to 1,024 controls, and coincident or
// collinear ones are an error: see [kernels.NewSpline].
func SplineWarp(x, points *G.Node, controls [][]float64, size []int, s Sampling) (*G.Node, error) {
	solved, grid, err := solveSpline(x, points, controls, size, s)
	if err != nil {
		return nil, fmt.Errorf("SplineWarp: %w", err)
	}
	positions, err := gorgonia.Add("SplineGrid", G.Nodes{x, points}, func(in []*op.Term) []*op.Term {
		values := device.SplineTable(solved)
		table := op.Form{Dtype: G.Float64, Shape: []int{len(values)}}.Allocate()
		table.SetFloats(values)
		return []*op.Term{op.Call("SplineGrid", sampling.Spline{Solved: solved}, grid, op.Literal(table, in...), in[1])}
	})
	if err != nil {
		return nil, fmt.Errorf("SplineWarp: %w", err)
	}
	return GridSample(x, positions[0], s)
}

// solveSpline checks all the arguments, and returns the spline and the form of its grid.
func solveSpline(x, points *G.Node, controls [][]float64, size []int, s Sampling) (*spline.Spline, op.Form, error) {
	src, err := op.FormOf("x", x)
	if err != nil {
		return nil, op.Form{}, err
	}
	f, err := op.FloatFormOf("points", points)
	if err == nil {
		err = cmp.Or(s.Validate(), check.Antialias(check.Grid, s.Antialias), check.Spline(controls, size),
			check.SplinePoints(check.Shape("points", f.Shape...), len(controls)))
	}
	switch {
	case err != nil:
	case len(src.Shape) != 4:
		err = fmt.Errorf("%w: x is %v, want (N,C,H,W)", ErrShape, src.Shape)
	case src.Shape[0] != f.Shape[0] && src.Shape[0] != 1 && f.Shape[0] != 1:
		err = fmt.Errorf("%w: points is %v, want a batch of %d or 1 for x %v", ErrShape, f.Shape, src.Shape[0], src.Shape)
	case x.Graph() == nil && points.Graph() == nil:
		err = fmt.Errorf("%w: x and points are constants, which have no graph; want one from G.NodeFromAny with G.WithName", ErrOption)
	default:
		f.Shape = []int{f.Shape[0], size[0], size[1], 2}
		err = cmp.Or(sampling.CheckSource(src.Dtype, f.Dtype, "points"), f.Check("the grid"), check.Fills(s.Fills.Values(), src.Shape[1]))
	}
	if err != nil {
		return nil, op.Form{}, err
	}
	solved, err := spline.New(controls, size, coord.Units{Pixels: s.Pixels, AlignCorners: s.AlignCorners}, s.Threads)
	return solved, f, err
}
