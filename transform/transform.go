// Package transform builds the matrices that Warp and AffineGrid take.
//
// A matrix maps the column (x, y, 1), or (x, y, z, 1) for a volume. x runs to the
// right, y down and z into the slices. In pixels, the first pixel's centre is 0,
// so the centre of a picture is ((W-1)/2, (H-1)/2).
//
// The samplers ask where each output position comes from, which is the opposite
// of where the picture moves. So describe the move, then invert it:
//
//	move := transform.Rotate2D(30).Then(transform.Scale2D(2, 2)).About(cx, cy)
//	back, err := move.Inverse()
//	theta := transform.Theta2D[float32](back) // for Sampling{Pixels: true}
package transform

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/cpu/coord"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// ErrSingular reports a matrix that has no inverse, to within rounding, or none that
// float64 holds, or that is not finite.
var ErrSingular = errors.New("singular matrix")

// sincos is exact at multiples of 90°, so that quarter turns move whole pixels.
func sincos(degrees float64) (sin, cos float64) {
	degrees = math.Mod(degrees, 360)
	sin, cos = math.Sincos(degrees * math.Pi / 180)
	if math.Mod(degrees, 90) == 0 {
		return math.Round(sin), math.Round(cos)
	}
	return sin, cos
}

// rescaling multiplies x, y and z by scale and then adds shift.
type rescaling struct{ scale, shift [3]float64 }

func (r rescaling) matrix2D() Matrix2D {
	return Scale2D(r.scale[0], r.scale[1]).Then(Shift2D(r.shift[0], r.shift[1]))
}

func (r rescaling) matrix3D() Matrix3D {
	return Scale3D(r.scale[0], r.scale[1], r.scale[2]).Then(Shift3D(r.shift[0], r.shift[1], r.shift[2]))
}

// toPixels takes normalised coordinates to the pixels of an array of the given size.
func toPixels(size []int, alignCorners bool) rescaling {
	var r rescaling
	for i, n := range size {
		axis := len(size) - 1 - i
		f := coord.Units{AlignCorners: alignCorners}.Frame(n)
		r.scale[axis], r.shift[axis] = f.Half, f.Centre
	}
	return r
}

// toNormalized undoes toPixels. An axis without extent has coordinate 0.
func toNormalized(size []int, alignCorners bool) rescaling {
	r := toPixels(size, alignCorners)
	for axis, scale := range r.scale {
		if scale != 0 {
			r.scale[axis], r.shift[axis] = 1/scale, -r.shift[axis]/scale
		}
	}
	return r
}

func checkSizes(op string, rank int, source, output []int) error {
	for i, size := range [][]int{source, output} {
		if len(size) != rank || slices.Min(size) < 1 {
			return fmt.Errorf("%s: %w: %s is %v, want %d positive lengths",
				op, kernels.ErrShape, []string{"source", "output"}[i], size, rank)
		}
	}
	return nil
}

func appendAs[T kernels.Float](data []T, row []float64) []T {
	for _, v := range row {
		data = append(data, T(v))
	}
	return data
}

func finite(row []float64) bool {
	return !slices.ContainsFunc(row, func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) })
}
