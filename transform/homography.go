package transform

import (
	"fmt"
	"math"
)

// Homography returns the matrix that takes four points (x, y) to four others, which
// may lie far from the origin and have any scale. Its last element is 1, unless
// (0, 0) goes to infinity.
//
// The error is [ErrSingular] if three of either four lie on a line, to within their
// rounding. It is that too if the matrix, rounded to float64, would miss a point by
// a thousandth of the size of to, which can happen when both fours are millions of
// times their size from the origin.
func Homography(from, to [4][2]float64) (Matrix2D, error) {
	source, target := quadrilateralOf(from), quadrilateralOf(to)
	if source.isFlat() {
		return Matrix2D{}, fmt.Errorf("Homography: %w: from is %v, want finite points and no three on a line", ErrSingular, from)
	}
	if target.isFlat() {
		return Matrix2D{}, fmt.Errorf("Homography: %w: to is %v, want finite points and no three on a line", ErrSingular, to)
	}
	m := source.mapTo(target)
	for i := range 3 {
		for j := range 3 {
			m[i][j] = math.Ldexp(m[i][j], target.exponents[i]-source.exponents[j])
		}
	}
	if !m.takes(from, to) {
		return Matrix2D{}, fmt.Errorf("Homography: %w: float64 cannot hold the matrix from %v to %v; move or scale the points towards the unit square",
			ErrSingular, from, to)
	}
	return m, nil
}

// A quadrilateral is four points, each axis divided by a power of 2 so that none is above 1.
type quadrilateral struct {
	points    [4][2]float64
	exponents [3]int // of x, of y, and 0
}

func quadrilateralOf(points [4][2]float64) (q quadrilateral) {
	for axis := range 2 {
		low, high := bounds(points, axis)
		q.exponents[axis] = exponent(max(-low, high))
		for i, p := range points {
			q.points[i][axis] = math.Ldexp(p[axis], -q.exponents[axis])
		}
	}
	return q
}

func bounds(points [4][2]float64, axis int) (low, high float64) {
	a, b, c, d := points[0][axis], points[1][axis], points[2][axis], points[3][axis]
	return min(a, b, c, d), max(a, b, c, d)
}

func (q quadrilateral) isFlat() bool {
	for first := range 4 {
		var corners Matrix2D
		for i := range corners {
			p := q.points[(first+i)%4]
			corners[i] = [3]float64{p[0], p[1], 1}
		}
		if _, _, regular := corners.cofactors(); !regular {
			return true
		}
	}
	return false
}

// side returns the step from point i to point j, which has no trace of where the origin is.
func (q quadrilateral) side(i, j int) [2]float64 {
	return [2]float64{q.points[j][0] - q.points[i][0], q.points[j][1] - q.points[i][1]}
}

// weight is, up to a factor common to the three, that of point i in the mean of the
// first three points that is the fourth.
func (q quadrilateral) weight(i int) float64 {
	return cross(q.side(3, (i+1)%3), q.side(3, (i+2)%3))
}

// mapTo solves the problem about the first points. With u and v the sides from there to
// the next two, s*u + t*v goes to (k*s*u' + l*t*v') / (1 + (k-1)*s + (l-1)*t). That is right
// at three points for any k and l, and the ratios of the weights make it right at the fourth.
func (q quadrilateral) mapTo(target quadrilateral) (m Matrix2D) {
	ratio := func(i int) float64 { return target.weight(i) * q.weight(0) / (q.weight(i) * target.weight(0)) }
	k, l := ratio(1), ratio(2)
	u, v, from, to := q.side(0, 1), q.side(0, 2), q.points[0], target.points[0]
	// slopes returns those of a*s + b*t along x and y, times cross(u, v).
	slopes := func(a, b float64) [3]float64 {
		return [3]float64{cross([2]float64{a, b}, [2]float64{u[1], v[1]}), cross([2]float64{u[0], v[0]}, [2]float64{a, b})}
	}
	// through completes a row so that it has a value at the first point.
	through := func(row [3]float64, value float64) float64 {
		return dot([3]float64{row[0], row[1], value}, [3]float64{-from[0], -from[1], 1})
	}
	m[2] = slopes(k-1, l-1)
	m[2][2] = through(m[2], cross(u, v))
	for axis := range 2 {
		m[axis] = slopes(k*target.side(0, 1)[axis], l*target.side(0, 2)[axis])
		m[axis][0] += to[axis] * m[2][0]
		m[axis][1] += to[axis] * m[2][1]
	}
	if w := m[2][2]; w != 0 {
		for i := range 9 {
			m[i/3][i%3] /= w
		}
	}
	// The shifts come last, so that they make up for the rounding of all the rest.
	w := dot(m[2], [3]float64{from[0], from[1], 1})
	m[0][2], m[1][2] = through(m[0], to[0]*w), through(m[1], to[1]*w)
	return m
}

// takes reports whether m takes the points to within a thousandth of the targets' size.
func (m Matrix2D) takes(from, to [4][2]float64) bool {
	for i, p := range from {
		x, y := m.Apply(p[0], p[1])
		for axis, got := range [2]float64{x, y} {
			low, high := bounds(to, axis)
			if !(math.Abs(got-to[i][axis]) <= high/1000-low/1000) {
				return false
			}
		}
	}
	return true
}
