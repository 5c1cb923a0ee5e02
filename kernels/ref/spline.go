package ref

import (
	"cmp"
	"iter"
	"math"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// SplineGrid is the reference for [kernels.SplineGrid]. In place of a spline it takes
// the arguments of [kernels.NewSpline].
func SplineGrid[T kernels.Float](grid, points kernels.View[T], controls [][]float64, size []int, s kernels.Sampling) error {
	to, from := describe("grid", grid), describe("points", points)
	if err := check.Named("SplineGrid", checkSpline(to, from, controls, size, s), check.Memory([]check.Array{to}, from)); err != nil {
		return err
	}
	in, sum := open(points), newSum(grid.Shape)
	for p, weights := range splineWeights(controls, size, s) {
		for n := range grid.Shape[0] {
			for k, w := range weights {
				for axis := range 2 {
					sum.data[sum.coordinate(n, p, axis)] += w * in.get(in.offset(n, k, axis))
				}
			}
		}
	}
	store(grid, sum)
	return nil
}

// SplineGridGrad is the reference for [kernels.SplineGridGrad].
func SplineGridGrad[T kernels.Float](dPoints, dGrid kernels.View[T], controls [][]float64, size []int, s kernels.Sampling) error {
	to, from := describe("dPoints", dPoints), describe("dGrid", dGrid)
	if err := check.Named("SplineGridGrad", checkSpline(from, to, controls, size, s), check.Memory([]check.Array{to}, from)); err != nil {
		return err
	}
	in, sum := open(dGrid), newSum(dPoints.Shape)
	for p, weights := range splineWeights(controls, size, s) {
		for n := range dGrid.Shape[0] {
			for k, w := range weights {
				for axis := range 2 {
					sum.data[sum.offset(n, k, axis)] += w * in.get(in.coordinate(n, p, axis))
				}
			}
		}
	}
	store(dPoints, sum)
	return nil
}

func checkSpline(grid, points check.Array, controls [][]float64, size []int, s kernels.Sampling) error {
	if err := cmp.Or(check.Spline(controls, size), s.Validate()); err != nil {
		return err
	}
	return check.SplineGrid(grid, points, len(controls), size)
}

// splineWeights yields each output pixel, with the share that each control's point has in its
// position. The shares are those that mix the controls' terms into the pixel's own.
func splineWeights(controls [][]float64, size []int, s kernels.Sampling) iter.Seq2[index, []float64] {
	termsAt := func(x, y float64) (terms []float64) {
		for _, c := range controls {
			term := 0.0
			if r := math.Hypot(x-c[0], y-c[1]); r > 0 {
				term = r * r * math.Log(r)
			}
			terms = append(terms, term)
		}
		return append(terms, 1, x, y)
	}
	var system [][]float64
	for _, c := range controls {
		system = append(system, termsAt(c[0], c[1]))
	}
	for j := range 3 {
		row := make([]float64, len(controls)+3)
		for k := range controls {
			row[k] = system[k][len(controls)+j]
		}
		system = append(system, row)
	}
	solve := factorise(system)
	return func(yield func(index, []float64) bool) {
		for p := range pixels(index{size[1], size[0], 1}) {
			terms := termsAt(fromPixels(float64(p[0]), size[1], s), fromPixels(float64(p[1]), size[0], s))
			if !yield(p, solve(terms)[:len(controls)]) {
				return
			}
		}
	}
}

// factorise overwrites a with its LU decomposition, and returns the function that solves a·x = b in place.
func factorise(a [][]float64) (solve func(b []float64) []float64) {
	swaps := make([]int, len(a))
	for i := range a {
		swaps[i] = i
		for j := i; j < len(a); j++ {
			if math.Abs(a[j][i]) > math.Abs(a[swaps[i]][i]) {
				swaps[i] = j
			}
		}
		a[i], a[swaps[i]] = a[swaps[i]], a[i]
		for _, row := range a[i+1:] {
			row[i] /= a[i][i]
			for j := i + 1; j < len(a); j++ {
				row[j] -= row[i] * a[i][j]
			}
		}
	}
	return func(b []float64) []float64 {
		for i, j := range swaps {
			b[i], b[j] = b[j], b[i]
			for k := range i {
				b[i] -= a[i][k] * b[k]
			}
		}
		for i := len(a) - 1; i >= 0; i-- {
			for k := i + 1; k < len(a); k++ {
				b[i] -= a[i][k] * b[k]
			}
			b[i] /= a[i][i]
		}
		return b
	}
}
