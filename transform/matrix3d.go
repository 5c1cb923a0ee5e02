package transform

import (
	"fmt"

	"github.com/gorgonia-spatial/spatial/kernels"
)

// Matrix3D is an affine map of positions in a volume. Its rows give x, y and z,
// which index W, H and D.
type Matrix3D [3][4]float64

// Shift3D returns the move by x, y and z.
func Shift3D(x, y, z float64) Matrix3D { return Matrix3D{{1, 0, 0, x}, {0, 1, 0, y}, {0, 0, 1, z}} }

// Scale3D returns the enlargement about (0, 0, 0) by x, y and z.
func Scale3D(x, y, z float64) Matrix3D { return Matrix3D{{x, 0, 0, 0}, {0, y, 0, 0}, {0, 0, z, 0}} }

// Rotate3D returns the turns, in degrees, about the x axis, then y, then z. Each
// is counter-clockwise to one who looks along its axis, so the last turns every
// slice as [Rotate2D] does.
func Rotate3D(x, y, z float64) Matrix3D {
	m := Scale3D(1, 1, 1)
	for axis, degrees := range [3]float64{x, y, z} {
		var turn Matrix3D
		sin, cos := sincos(degrees)
		i, j := (axis+1)%3, (axis+2)%3
		turn[axis][axis], turn[i][i], turn[i][j], turn[j][i], turn[j][j] = 1, cos, sin, -sin, cos
		m = m.Then(turn)
	}
	return m
}

// Then returns the matrix that applies m first and next second.
func (m Matrix3D) Then(next Matrix3D) Matrix3D {
	var product Matrix3D
	for i, row := range next {
		for j := range 4 {
			product[i][j] = row[0]*m[0][j] + row[1]*m[1][j] + row[2]*m[2][j]
		}
		product[i][3] += row[3]
	}
	return product
}

// About returns m with (x, y, z) as its centre in place of (0, 0, 0).
func (m Matrix3D) About(x, y, z float64) Matrix3D {
	return Shift3D(-x, -y, -z).Then(m).Then(Shift3D(x, y, z))
}

// Apply returns where m takes (x, y, z).
func (m Matrix3D) Apply(x, y, z float64) (float64, float64, float64) {
	moved := Shift3D(x, y, z).Then(m)
	return moved[0][3], moved[1][3], moved[2][3]
}

// Inverse returns the matrix that undoes m, or an error that is [ErrSingular].
func (m Matrix3D) Inverse() (Matrix3D, error) {
	linear, ok := Matrix2D{[3]float64(m[0][:]), [3]float64(m[1][:]), [3]float64(m[2][:])}.inverse()
	var inverse Matrix3D
	for i, row := range linear {
		copy(inverse[i][:], row[:])
	}
	inverse = Shift3D(-m[0][3], -m[1][3], -m[2][3]).Then(inverse)
	if !ok || !finite([]float64{inverse[0][3], inverse[1][3], inverse[2][3]}) {
		return Matrix3D{}, fmt.Errorf("Inverse: %w: %v", ErrSingular, m)
	}
	return inverse, nil
}

// Normalized is [Matrix2D.Normalized] for sizes (D, H, W).
func (m Matrix3D) Normalized(source, output []int, alignCorners bool) (Matrix3D, error) {
	if err := checkSizes("Normalized", 3, source, output); err != nil {
		return Matrix3D{}, err
	}
	return toPixels(output, alignCorners).matrix3D().Then(m).Then(toNormalized(source, alignCorners).matrix3D()), nil
}

// InPixels is the opposite of [Matrix3D.Normalized].
func (m Matrix3D) InPixels(source, output []int, alignCorners bool) (Matrix3D, error) {
	if err := checkSizes("InPixels", 3, source, output); err != nil {
		return Matrix3D{}, err
	}
	return toNormalized(output, alignCorners).matrix3D().Then(m).Then(toPixels(source, alignCorners).matrix3D()), nil
}

// Theta3D stacks N matrices, each from output to source positions, as the
// samplers' theta (N,3,4).
func Theta3D[T kernels.Float](matrices ...Matrix3D) kernels.View[T] {
	var data []T
	for _, m := range matrices {
		for _, row := range m {
			data = appendAs(data, row[:])
		}
	}
	return kernels.ViewOf(data, len(matrices), 3, 4)
}
