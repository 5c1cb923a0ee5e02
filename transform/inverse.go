package transform

import (
	"fmt"
	"math"
)

// Inverse returns the matrix that undoes m, or an error that is [ErrSingular].
func (m Matrix2D) Inverse() (Matrix2D, error) {
	inverse, ok := m.inverse()
	if !ok {
		return Matrix2D{}, fmt.Errorf("Inverse: %w: %v", ErrSingular, m)
	}
	return inverse, nil
}

// inverse divides the cofactors by the determinant, so that of an affine matrix is exactly affine.
func (m Matrix2D) inverse() (inverse Matrix2D, ok bool) {
	m, rows, columns := m.balanced()
	cofactors, determinant, ok := m.cofactors()
	for i := range 3 {
		for j := range 3 {
			inverse[i][j] = math.Ldexp(cofactors[j][i]/determinant, -columns[i]-rows[j])
		}
		ok = ok && finite(inverse[i][:])
	}
	return inverse, ok
}

// cofactors also reports whether the determinant stands clear of what rounding each
// element could change it by, a test that the units of the axes do not affect.
func (m Matrix2D) cofactors() (cofactors Matrix2D, determinant float64, regular bool) {
	const roundings = 4e-15
	var sensitivity float64
	for i := range 3 {
		p, q := m[(i+1)%3], m[(i+2)%3]
		for j := range 3 {
			a, b := (j+1)%3, (j+2)%3
			cofactors[i][j] = cross([2]float64{p[a], p[b]}, [2]float64{q[a], q[b]})
			sensitivity += math.Abs(m[i][j] * cofactors[i][j])
		}
	}
	determinant = dot(m[2], cofactors[2])
	return cofactors, determinant, math.Abs(determinant) > roundings*sensitivity
}

// balanced divides each column and then each row by a power of 2 that brings its
// largest element near 1, so that no product overflows or vanishes. It returns the exponents.
func (m Matrix2D) balanced() (balanced Matrix2D, rows, columns [3]int) {
	for j := range columns {
		columns[j] = exponent(max(math.Abs(m[0][j]), math.Abs(m[1][j]), math.Abs(m[2][j])))
	}
	for i, row := range m {
		rows[i] = -1 << 12 // less than any
		for j, v := range row {
			if v != 0 {
				rows[i] = max(rows[i], exponent(v)-columns[j])
			}
		}
		for j, v := range row {
			balanced[i][j] = math.Ldexp(v, -rows[i]-columns[j])
		}
	}
	return balanced, rows, columns
}

func exponent(x float64) int {
	_, e := math.Frexp(x)
	return e
}

func cross(a, b [2]float64) float64 {
	return dot([3]float64{a[0], -a[1]}, [3]float64{b[1], b[0]})
}

// dot is as good as if it were computed with twice the digits: it collects what each
// product and sum rounds away. Far from the origin, terms cancel in most of their digits.
func dot(a, b [3]float64) float64 {
	var sum, rounding float64
	for i := range a {
		product := float64(a[i] * b[i])
		next := sum + product
		added := next - sum
		rounding += math.FMA(a[i], b[i], -product) + ((sum - (next - added)) + (product - added))
		sum = next
	}
	if math.IsNaN(rounding) { // a term is not finite
		return sum
	}
	return sum + rounding
}
