package ops_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/cuda/gpu"
	"github.com/gorgonia-spatial/spatial/grad"
	"github.com/gorgonia-spatial/spatial/internal/testkit/gputest"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/kernels/ref"
	"github.com/gorgonia-spatial/spatial/ops"
	"github.com/gorgonia-spatial/spatial/ops/machine"
)

func ExampleSplineWarp() {
	g := G.NewGraph()
	x := G.NodeFromAny(g, tensor.New(tensor.WithShape(1, 1, 3, 3), tensor.WithBacking([]float32{1, 2, 3, 4, 5, 6, 7, 8, 9})), G.WithName("x"))

	// The corners stay, and the middle reads from one pixel to the right.
	controls := [][]float64{{0, 0}, {2, 0}, {0, 2}, {2, 2}, {1, 1}}
	points := G.NodeFromAny(g, tensor.New(tensor.WithShape(1, 5, 2), tensor.WithBacking([]float32{0, 0, 2, 0, 0, 2, 2, 2, 2, 1})), G.WithName("points"))
	var bent G.Value
	G.Read(G.Must(ops.SplineWarp(x, points, controls, []int{3, 3}, ops.Sampling{Pixels: true, Padding: ops.Border})), &bent)

	m, err := machine.New(g, nil)
	if err == nil {
		defer m.Close()
		err = m.RunAll()
	}
	fmt.Printf("%.1f %v\n", bent.Data(), err)
	// Output: [1.0 2.4 3.0 4.4 6.0 6.0 7.0 8.4 9.0] <nil>
}

var sixControls = [][]float64{{-1, -1}, {0.9, -0.8}, {0.1, 0.2}, {-0.4, 0.3}, {-0.8, 1}, {1, 1}}

// splineByReference returns SplineWarp's result, and the gradients of the sum of its squares.
func splineByReference(t *testing.T, x, points *G.Node, controls [][]float64, size []int, s ops.Sampling) [][]float64 {
	t.Helper()
	viewOf := func(n *G.Node) kernels.View[float64] {
		return kernels.ViewOf(graphtest.Elements(t, n.Value()), n.Shape()...)
	}
	blank := func(shape ...int) kernels.View[float64] {
		return kernels.ViewOf(make([]float64, tensor.Shape(shape).TotalSize()), shape...)
	}
	grid, dGrid := blank(points.Shape()[0], size[0], size[1], 2), blank(points.Shape()[0], size[0], size[1], 2)
	y, dX, dPoints := blank(max(x.Shape()[0], points.Shape()[0]), x.Shape()[1], size[0], size[1]), blank(x.Shape()...), blank(points.Shape()...)
	require.NoError(t, ref.SplineGrid(grid, viewOf(points), controls, size, s))
	require.NoError(t, ref.GridSample(y, viewOf(x), grid, s))
	dY := blank(y.Shape...)
	for i, v := range y.Data {
		dY.Data[i] = 2 * v
	}
	require.NoError(t, ref.GridSampleGrad(dX, dGrid, dY, viewOf(x), grid, s))
	require.NoError(t, ref.SplineGridGrad(dPoints, dGrid, controls, size, s))
	return [][]float64{y.Data, dX.Data, dPoints.Data}
}

func TestSplineWarpEqualsTheReference(t *testing.T) {
	check := func(t *testing.T, run func(...*G.Node) [][]float64) {
		for i, c := range []struct {
			sources, items int
			size           []int
			s              ops.Sampling
		}{
			{2, 2, []int{5, 6}, ops.Sampling{Fill: 0.5}},
			{1, 6, []int{1, 3}, ops.Sampling{Mode: ops.Bicubic, Padding: ops.Reflection, AlignCorners: true}},
			{3, 1, []int{47, 45}, ops.Sampling{Mode: ops.Bicubic, Padding: ops.Wrap}},
			{1, 1, []int{3, 2}, ops.Sampling{Mode: ops.Nearest, Padding: ops.Border, Pixels: true}},
		} {
			for _, dtype := range graphtest.Floats {
				b := graphtest.New(dtype, uint64(i))
				x, points := b.Input("x", -1, 1, c.sources, 2, 4, 5), b.Input("points", -1.2, 1.2, c.items, 6, 2)
				y := G.Must(ops.SplineWarp(x, points, sixControls, c.size, c.s))
				grads, err := G.Grad(G.Must(ops.Sum(G.Must(G.Square(y)))), x, points)
				require.NoError(t, err)
				want := splineByReference(t, x, points, sixControls, c.size, c.s)
				for k, got := range run(y, grads[0], grads[1]) {
					graphtest.Close(t, want[k], got, map[tensor.Dtype]float64{G.Float32: 2e-5, G.Float64: 1e-11}[dtype], c, dtype, k)
				}
			}
		}
	}
	check(t, func(nodes ...*G.Node) [][]float64 { return graphtest.Run(t, nodes...) })
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		check(t, func(nodes ...*G.Node) [][]float64 { return graphtest.RunOn(t, d, nodes...) })
	})
}

func TestSplineWarpHasTheRightGradients(t *testing.T) {
	for _, mode := range []ops.Mode{ops.Bilinear, ops.Bicubic, ops.Nearest} {
		for _, padding := range []ops.Padding{ops.Zeros, ops.Border, ops.Reflection, ops.Wrap} {
			b := graphtest.New(G.Float64, 1)
			x, points := b.Input("x", -1, 1, 2, 2, 4, 5), b.Input("points", -1.2, 1.2, 2, 6, 2)
			y := G.Must(ops.SplineWarp(x, points, sixControls, []int{3, 4}, ops.Sampling{Mode: mode, Padding: padding}))
			grad.Checker{Samples: 16, Lisp: padding == ops.Border, Machine: padding != ops.Border}.Check(t, y, x, points)
		}
	}
}

// Swapping two controls in the middle leaves both ends of a spline's table as they are.
func TestSplineWarpKeepsSimilarSplinesApart(t *testing.T) {
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		var lattice [][]float64
		for i := range 16 {
			lattice = append(lattice, []float64{float64(i%4)/2 - 0.75, float64(i/4)/2 - 0.75})
		}
		swapped := slices.Clone(lattice)
		swapped[7], swapped[8] = swapped[8], swapped[7]
		b, size := graphtest.New(G.Float64, 1), []int{4, 4}
		x, points := b.Input("x", -1, 1, 1, 1, 4, 5), b.Input("points", -1, 1, 1, 16, 2)
		warp := func(controls [][]float64) *G.Node {
			return G.Must(ops.SplineWarp(x, points, controls, size, ops.Sampling{}))
		}
		for i, got := range graphtest.RunOn(t, d, warp(lattice), warp(swapped)) {
			graphtest.Close(t, splineByReference(t, x, points, [][][]float64{lattice, swapped}[i], size, ops.Sampling{})[0], got, 1e-11, i)
		}
	})
}

func TestSplineWarpRefusesBadArguments(t *testing.T) {
	b, size := graphtest.New(G.Float32, 1), []int{3, 3}
	x, points := b.Input("x", 0, 1, 2, 1, 4, 4), b.Input("points", 0, 1, 2, 6, 2)
	doubles := G.NewTensor(b.Graph, G.Float64, 3, G.WithShape(2, 6, 2), G.WithName("doubles"))
	line := [][]float64{{0, 0}, {1, 1}, {2, 2}, {3, 3}, {4, 4}, {5, 5}}
	for words, c := range map[string]struct {
		x, points *G.Node
		controls  [][]float64
		s         ops.Sampling
	}{
		"x is nil":        {nil, points, sixControls, ops.Sampling{}},
		"points is nil":   {x, nil, sixControls, ops.Sampling{}},
		"want (N,C,H,W)":  {b.Input("volume", 0, 1, 2, 1, 2, 2, 2), points, sixControls, ops.Sampling{}},
		"want (N,5,2)":    {x, points, sixControls[:5], ops.Sampling{}},
		"batch of 2 or 1": {x, b.Input("three", 0, 1, 3, 6, 2), sixControls, ops.Sampling{}},
		"like points":     {x, doubles, sixControls, ops.Sampling{}},
		"collinear":       {x, points, line, ops.Sampling{}},
		"Antialias":       {x, points, sixControls, ops.Sampling{Antialias: true}},
	} {
		before := len(b.Graph.AllNodes())
		_, err := ops.SplineWarp(c.x, c.points, c.controls, size, c.s)
		assert.ErrorContains(t, err, "SplineWarp: ", words)
		assert.ErrorContains(t, err, words)
		assert.Len(t, b.Graph.AllNodes(), before, words)
	}
}
