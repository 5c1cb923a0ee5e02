package transform

import (
	"fmt"
	"math"

	"github.com/gorgonia-spatial/spatial/kernels"
)

// FitSimilarity returns the turn, even scaling and shift that take the points from closest to
// the points to, by least squares. It never mirrors. To align a face, fit the template's
// landmarks to the face's: that is the matrix that Warp takes.
//
// It needs two points or more. The error is [ErrSingular] if those of from are all one point,
// to within their rounding, or if any point is not finite.
func FitSimilarity(from, to [][2]float64) (Matrix2D, error) {
	return fit("FitSimilarity", 2, "not all in one place", from, to, func(p, q cloud) (linear [2][2]float64, ok bool) {
		spread := inner(p.x, p.x) + inner(p.y, p.y)
		cos, sin := (inner(p.x, q.x)+inner(p.y, q.y))/spread, (inner(p.x, q.y)-inner(p.y, q.x))/spread
		return [2][2]float64{{cos, -sin}, {sin, cos}}, spread > p.noise
	})
}

// FitAffine is [FitSimilarity] for any affine map. It needs three points or more, and
// those of from must not lie on one line.
func FitAffine(from, to [][2]float64) (Matrix2D, error) {
	return fit("FitAffine", 3, "not all on a line", from, to, func(p, q cloud) (linear [2][2]float64, ok bool) {
		// Take from the narrower coordinate what the wider explains. Unlike the normal
		// equations, that does not square the error of a thin cloud.
		wide, narrow, axis := p.x, p.y, 0
		if inner(p.y, p.y) > inner(p.x, p.x) {
			wide, narrow, axis = p.y, p.x, 1
		}
		slope := removeFrom(narrow, wide)
		for i, target := range [][]float64{q.x, q.y} {
			byWide := removeFrom(target, wide)
			byNarrow := removeFrom(target, narrow)
			linear[i][axis], linear[i][1-axis] = byWide-slope*byNarrow, byNarrow
		}
		return linear, inner(narrow, narrow) > p.noise
	})
}

// fit lets solve find the linear part between the centred points, and adds the shift.
func fit(op string, least int, spread string, from, to [][2]float64, solve func(p, q cloud) ([2][2]float64, bool)) (Matrix2D, error) {
	if len(from) < least || len(to) != len(from) {
		return Matrix2D{}, fmt.Errorf("%s: %w: from has %d points and to has %d, want the same number, at least %d",
			op, kernels.ErrShape, len(from), len(to), least)
	}
	p, q := cloudOf(from), cloudOf(to)
	linear, ok := solve(p, q)
	m := Matrix2D{2: {2: 1}}
	for i, row := range linear {
		a, b := math.Ldexp(row[0], q.exponent-p.exponent), math.Ldexp(row[1], q.exponent-p.exponent)
		m[i] = [3]float64{a, b, dot([3]float64{a, b, q.mean[i]}, [3]float64{-p.mean[0], -p.mean[1], 1})}
		ok = ok && finite(m[i][:])
	}
	if !ok {
		return Matrix2D{}, fmt.Errorf("%s: %w: want finite points, and those of from %s", op, ErrSingular, spread)
	}
	return m, nil
}

// A cloud is points less their mean, divided by a power of 2 that brings them all within ±2.
type cloud struct {
	x, y     []float64
	mean     [2]float64
	exponent int
	noise    float64 // the sum of squares that their rounding could make
}

func cloudOf(points [][2]float64) cloud {
	const roundings = 4e-15
	n, largest := float64(len(points)), 0.0
	for _, p := range points {
		largest = max(largest, math.Abs(p[0]), math.Abs(p[1]))
	}
	c := cloud{x: make([]float64, len(points)), y: make([]float64, len(points)), exponent: exponent(largest), noise: n * roundings * roundings}
	for axis, values := range [][]float64{c.x, c.y} {
		// Differences from the first point are exact where the cloud is far from the origin.
		first, mean := math.Ldexp(points[0][axis], -c.exponent), 0.0
		for i, p := range points {
			values[i] = math.Ldexp(p[axis], -c.exponent) - first
			mean += values[i] / n
		}
		for i := range values {
			values[i] -= mean
		}
		c.mean[axis] = math.Ldexp(first+mean, c.exponent)
	}
	return c
}

func inner(a, b []float64) (sum float64) {
	for i, v := range a {
		sum += v * b[i]
	}
	return sum
}

// removeFrom subtracts from a the multiple of b that is closest to it, and returns the factor.
func removeFrom(a, b []float64) float64 {
	factor := inner(a, b) / inner(b, b)
	for i, v := range b {
		a[i] -= factor * v
	}
	return factor
}
