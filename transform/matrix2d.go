package transform

import (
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
	row := func(i int) float64 { return dot(m[i], [3]float64{x, y, 1}) }
	return row(0) / row(2), row(1) / row(2)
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
// samplers' theta: (N,2,3) if all are affine, and otherwise (N,3,3). float32
// keeps 7 digits, so matrices with a large shift, such as those of a map, need float64.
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
