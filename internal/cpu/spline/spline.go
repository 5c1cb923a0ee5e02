// Package spline makes sampling grids from thin-plate splines.
//
// With K controls c, the position that an output pixel p reads is a sum of K+3 terms:
//
//	Σ w[k]·r²·log(r) + a + b·p.x + c·p.y,   where r = |p - c[k]|
//
// The coefficients are linear in the points that the controls go to. [New] finds that
// linear map once. A grid is then two matrix products, and so is its gradient.
package spline

import (
	"fmt"
	"math"
	"sync"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/cpu/coord"
)

// AffineTerms is how many more terms than controls a spline has: 1, x and y.
const AffineTerms = 3

// An Axis gives the coordinate First + i*Step to the output's pixel i.
type Axis struct {
	Length      int
	First, Step float64
}

// A Spline is solved for its controls and for one size of output. It is safe for concurrent use.
//
// Its coordinates are the caller's, moved and scaled so that the controls just fit in the
// unit circle. That changes no spline, and keeps the system well scaled.
type Spline struct {
	X, Y     Axis
	Controls [][2]float64
	// Solution is a row-major matrix that takes the points to the coefficients. It has a
	// row for each term and a column for each control.
	Solution []float64
	Threads  int
	// Tabulated says that a table of weights is made at the first use, and kept.
	Tabulated bool

	singles func() []float32
	doubles func() []float64
}

// New solves the spline through controls, for an output of size (H, W).
func New(controls [][]float64, size []int, u coord.Units, threads int) (*Spline, error) {
	if err := check.Spline(controls, size); err != nil {
		return nil, err
	}
	centre, radius := check.Spread(controls)
	scaled := func(length int, middle float64) Axis {
		f := u.OutputFrame(length)
		return Axis{length, (f.FromPixels(0) - middle) / radius, 1 / f.Half / radius}
	}
	s := &Spline{X: scaled(size[1], centre[0]), Y: scaled(size[0], centre[1]), Threads: threads}
	for _, c := range controls {
		s.Controls = append(s.Controls, [2]float64{(c[0] - centre[0]) / radius, (c[1] - centre[1]) / radius})
	}
	s.Solution, s.Tabulated = s.solve(), s.Pixels() <= mostTabulated/len(controls)
	s.singles = sync.OnceValue(func() []float32 { return tabulate[float32](s) })
	s.doubles = sync.OnceValue(func() []float64 { return tabulate[float64](s) })
	return s, nil
}

// Terms is the number of coefficients for each of x and y.
func (s *Spline) Terms() int { return len(s.Controls) + AffineTerms }

// Pixels is the number of the output's pixels.
func (s *Spline) Pixels() int { return s.X.Length * s.Y.Length }

// GoString tells splines apart by their values, which is how a graph compares its ops.
func (s *Spline) GoString() string { return fmt.Sprint(s.X, s.Y, s.Controls, s.Threads) }

// solve returns the Solution. The first K equations take each control to its point, and the
// last three leave no affine part in the bending.
func (s *Spline) solve() []float64 {
	k, n := len(s.Controls), s.Terms()
	rows := make([][]float64, n) // the system, and to its right the first K columns of the identity
	for i := range rows {
		rows[i] = make([]float64, n+k)
	}
	for i, c := range s.Controls {
		for j, other := range s.Controls {
			dx, dy := c[0]-other[0], c[1]-other[1]
			rows[i][j] = bend(dx*dx + dy*dy)
		}
		for j, term := range []float64{1, c[0], c[1]} {
			rows[i][k+j], rows[k+j][i] = term, term
		}
		rows[i][n+i] = 1
	}
	eliminate(rows)
	solution := make([]float64, 0, n*k)
	for _, row := range rows {
		solution = append(solution, row[n:]...)
	}
	return solution
}

// eliminate turns the square on the left of rows into the identity, by Gauss and Jordan's method.
func eliminate(rows [][]float64) {
	for i := range rows {
		for j := i + 1; j < len(rows); j++ {
			if math.Abs(rows[j][i]) > math.Abs(rows[i][i]) {
				rows[i], rows[j] = rows[j], rows[i]
			}
		}
		pivot := rows[i][i:]
		scale := 1 / pivot[0]
		for c := range pivot {
			pivot[c] *= scale
		}
		for j := range rows {
			if j == i {
				continue
			}
			row, factor := rows[j][i:][:len(pivot)], rows[j][i]
			for c, v := range pivot {
				row[c] -= factor * v
			}
		}
	}
}
