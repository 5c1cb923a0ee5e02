package transform

import (
	"fmt"
	"math"
	"slices"

	"github.com/gorgonia-spatial/spatial/kernels"
)

// Matrix2D maps positions on an image, and is written row by row. It is affine
// if its last row is 0, 0, 1, and otherwise a homography.
type Matrix2D [3][3]float64

// Affine2D returns the matrix that takes (x, y) to (ax + by + c, dx + ey + f).
// The arguments are the rows of a 2×3 matrix, as OpenCV and PyTorch write it.
func Affine2D(a, b, c, d, e, f float64) Matrix2D {
	return Matrix2D{{a, b, c}, {d, e, f}, {0, 0, 1}}
}

// Shift2D returns the move by x to the right and y down.
func Shift2D(x, y float64) Matrix2D { return Affine2D(1, 0, x, 0, 1, y) }

// Scale2D returns the enlargement about (0, 0) by x across and y down. A
// negative factor mirrors.
func Scale2D(x, y float64) Matrix2D { return Affine2D(x, 0, 0, 0, y, 0) }

// Rotate2D returns the turn about (0, 0), counter-clockwise as the picture is
// displayed, like OpenCV's getRotationMatrix2D. Multiples of 90° are exact.
func Rotate2D(degrees float64) Matrix2D {
	sin, cos := sincos(degrees)
	return Affine2D(cos, sin, 0, -sin, cos, 0)
}

// Homography returns the matrix that takes four points (x, y) to four others.
// If three of either four lie on a line, the error is [ErrSingular].
func Homography(from, to [4][2]float64) (Matrix2D, error) {
	_, fromBasis, ok := projectiveBasis(from)
	if !ok {
		return Matrix2D{}, fmt.Errorf("Homography: %w: from is %v, want no three points on a line", ErrSingular, from)
	}
	toPoints, _, ok := projectiveBasis(to)
	if !ok {
		return Matrix2D{}, fmt.Errorf("Homography: %w: to is %v, want no three points on a line", ErrSingular, to)
	}
	// Any multiple is the same map. The usual one ends in 1, unless (0, 0) goes to infinity.
	m := fromBasis.Then(toPoints)
	if w := m[2][2]; w != 0 {
		for i := range 9 {
			m[i/3][i%3] /= w
		}
	}
	return m, nil
}

// projectiveBasis returns the matrix that takes the three axes and (1, 1, 1) to
// the four points, and its inverse.
func projectiveBasis(points [4][2]float64) (m, inverse Matrix2D, ok bool) {
	var weights Matrix2D
	columns := func(p, q, r [2]float64) Matrix2D {
		return Matrix2D{{p[0], q[0], r[0]}, {p[1], q[1], r[1]}, {1, 1, 1}}
	}
	// By Cramer's rule, up to a factor, these weights of the first three sum to the fourth.
	m = columns(points[0], points[1], points[2])
	for i := range 3 {
		swapped := points
		swapped[i] = points[3]
		if weights[i][i], ok = columns(swapped[0], swapped[1], swapped[2]).determinant(); !ok {
			return m, inverse, false
		}
	}
	m = weights.Then(m)
	inverse, ok = m.inverse()
	return m, inverse, ok
}

// Then returns the matrix that applies m first and next second: the product next·m.
func (m Matrix2D) Then(next Matrix2D) Matrix2D {
	var product Matrix2D
	for i := range 3 {
		for j := range 3 {
			for k := range 3 {
				product[i][j] += next[i][k] * m[k][j]
			}
		}
	}
	return product
}

// About returns m with (x, y) as its centre in place of (0, 0).
func (m Matrix2D) About(x, y float64) Matrix2D {
	return Shift2D(-x, -y).Then(m).Then(Shift2D(x, y))
}

// Apply returns where m takes (x, y).
func (m Matrix2D) Apply(x, y float64) (float64, float64) {
	row := func(i int) float64 { return m[i][0]*x + m[i][1]*y + m[i][2] }
	return row(0) / row(2), row(1) / row(2)
}

// Inverse returns the matrix that undoes m, or an error that is [ErrSingular].
func (m Matrix2D) Inverse() (Matrix2D, error) {
	inverse, ok := m.inverse()
	if !ok {
		return Matrix2D{}, fmt.Errorf("Inverse: %w: %v", ErrSingular, m)
	}
	return inverse, nil
}

func (m Matrix2D) inverse() (inverse Matrix2D, ok bool) {
	determinant, ok := m.determinant()
	for i := range 3 {
		for j := range 3 {
			plus, minus := m.cofactor(j, i)
			inverse[i][j] = (plus - minus) / determinant
		}
		ok = ok && finite(inverse[i][:])
	}
	return inverse, ok
}

// determinant also reports whether the result stands clear of the rounding in
// its own terms, a test that does not depend on the units of the axes.
func (m Matrix2D) determinant() (determinant float64, nonZero bool) {
	var terms float64
	for j, v := range m[2] {
		plus, minus := m.cofactor(2, j)
		determinant += v * (plus - minus)
		terms += math.Abs(v*plus) + math.Abs(v*minus)
	}
	return determinant, math.Abs(determinant) > 1e-14*terms
}

// cofactor returns the two products whose difference is the cofactor of m[i][j].
// They are never fused with it, so an affine matrix's inverse is exactly affine.
func (m Matrix2D) cofactor(i, j int) (plus, minus float64) {
	p, q := m[(i+1)%3], m[(i+2)%3]
	return float64(p[(j+1)%3] * q[(j+2)%3]), float64(p[(j+2)%3] * q[(j+1)%3])
}

// Normalized converts m, which maps output pixels to source pixels, to the
// matrix that samples the same places in normalised coordinates. The sizes are
// (H, W). With alignCorners, all of a source axis of length 1 is its one pixel.
func (m Matrix2D) Normalized(source, output []int, alignCorners bool) (Matrix2D, error) {
	if err := checkSizes("Normalized", 2, source, output); err != nil {
		return Matrix2D{}, err
	}
	return toPixels(output, alignCorners).matrix2D().Then(m).Then(toNormalized(source, alignCorners).matrix2D()), nil
}

// InPixels is the opposite of [Matrix2D.Normalized].
func (m Matrix2D) InPixels(source, output []int, alignCorners bool) (Matrix2D, error) {
	if err := checkSizes("InPixels", 2, source, output); err != nil {
		return Matrix2D{}, err
	}
	return toNormalized(output, alignCorners).matrix2D().Then(m).Then(toPixels(source, alignCorners).matrix2D()), nil
}

// Theta2D stacks N matrices, each from output to source positions, as the
// samplers' theta: (N,2,3) if all are affine, and otherwise (N,3,3).
func Theta2D[T kernels.Float](matrices ...Matrix2D) kernels.View[T] {
	rows := 2
	if slices.ContainsFunc(matrices, func(m Matrix2D) bool { return m[2] != [3]float64{0, 0, 1} }) {
		rows = 3
	}
	var data []T
	for _, m := range matrices {
		for _, row := range m[:rows] {
			data = appendAs(data, row[:])
		}
	}
	return kernels.ViewOf(data, len(matrices), rows, 3)
}
