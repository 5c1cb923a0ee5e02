package main

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gorgonia-spatial/spatial/imageview/npy"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/transform"
)

// A move is the geometry that the flags ask for. Its lists are in the order x, y, z.
type move struct {
	rotate, scale, shift, matrix, size, spacing []float64
	inverse                                     bool
}

// check refuses what is wrong for any input.
func (m move) check() error {
	switch {
	case m.matrix != nil && (m.rotate != nil || m.scale != nil || m.shift != nil):
		return errors.New("-matrix is the whole move: leave out -rotate, -scale and -shift")
	case m.inverse && m.matrix == nil:
		return errors.New("-inverse needs -matrix")
	case slices.ContainsFunc(m.size, func(n float64) bool { return n < 1 || n > math.MaxInt32 || n != math.Floor(n) }):
		return fmt.Errorf("-size is %v, want whole numbers from 1 to %d", m.size, math.MaxInt32)
	case slices.ContainsFunc(m.spacing, func(length float64) bool { return length <= 0 }):
		return fmt.Errorf("-spacing is %v, want lengths above 0", m.spacing)
	}
	return nil
}

// fits refuses lists of the wrong length for a source with that many spatial axes.
func (m move) fits(rank int) error {
	kind, angles, matrices := "an image", []int{1}, []int{6, 9}
	if rank == 3 {
		kind, angles, matrices = "a volume", []int{1, 3}, []int{12}
	}
	for _, list := range []struct {
		flag    string
		values  []float64
		allowed []int
	}{
		{"rotate", m.rotate, angles}, {"scale", m.scale, []int{1, rank}}, {"shift", m.shift, []int{rank}},
		{"matrix", m.matrix, matrices}, {"size", m.size, []int{rank}}, {"spacing", m.spacing, []int{rank}},
	} {
		if list.values != nil && !slices.Contains(list.allowed, len(list.values)) {
			want := fmt.Sprint(list.allowed[0])
			if len(list.allowed) > 1 {
				want += fmt.Sprint(" or ", list.allowed[1])
			}
			return fmt.Errorf("-%s has %d numbers, want %s for %s", list.flag, len(list.values), want, kind)
		}
	}
	return nil
}

// plan returns the output's shape, of at most limit elements, and theta in pixels,
// for a source (N,C,H,W) or (N,C,D,H,W).
func plan(m move, source []int, limit int64) (shape []int, theta kernels.View[float64], err error) {
	if err := m.fits(len(source) - 2); err != nil {
		return nil, theta, err
	}
	shape = slices.Clone(source)
	for axis, n := range m.size {
		shape[len(shape)-1-axis] = int(n)
	}
	elements := 1.0
	for _, n := range shape {
		elements *= float64(n)
	}
	if elements > float64(limit) {
		return nil, theta, fmt.Errorf("the output would be %v, want at most %d elements", shape, limit)
	}
	if len(source) == 5 {
		back, err := m.back3D(source[2:], shape[2:])
		return shape, m.tidy(transform.Theta3D[float64](back)), err
	}
	back, err := m.back2D(source[2:], shape[2:])
	return shape, m.tidy(transform.Theta2D[float64](back)), err
}

// tidy undoes the rounding errors of building and inverting a move. Under a quarter
// turn positions lie exactly between pixels, and such an error would pick the side.
func (m move) tidy(theta kernels.View[float64]) kernels.View[float64] {
	if m.matrix != nil {
		return theta
	}
	for i, v := range theta.Data {
		if half := math.Round(2*v) / 2; math.Abs(v-half) <= 1e-12*max(math.Abs(v), 1) {
			theta.Data[i] = half
		}
	}
	return theta
}

func isProjective(theta kernels.View[float64]) bool { return len(theta.Data) == 3*3 }

// narrow returns theta in float32, in which the kernels are faster.
func narrow(theta kernels.View[float64]) kernels.View[float32] {
	return kernels.ViewOf(npy.Values[float32](npy.Of(theta.Data)), theta.Shape...)
}

// back3D maps output positions to source positions.
func (m move) back3D(source, output []int) (transform.Matrix3D, error) {
	matrix := m.aboutCentre(source, output)
	for i, v := range m.matrix {
		matrix[i/4][i%4] = v
	}
	if m.inverse {
		return matrix, nil
	}
	return matrix.Inverse()
}

// back2D is back3D for an image, which moves as one slice of a volume does.
func (m move) back2D(source, output []int) (transform.Matrix2D, error) {
	s := m.aboutCentre(source, output)
	matrix := transform.Affine2D(s[0][0], s[0][1], s[0][3], s[1][0], s[1][1], s[1][3])
	for i, v := range m.matrix {
		matrix[i/3][i%3] = v
	}
	if m.inverse {
		return matrix, nil
	}
	return matrix.Inverse()
}

// aboutCentre scales and turns the source, puts its centre on the output's, and shifts it.
func (m move) aboutCentre(source, output []int) transform.Matrix3D {
	var degrees [3]float64
	copy(degrees[3-len(m.rotate):], m.rotate) // one angle turns about z
	from, to := centre(source), centre(output)
	scale, shift, voxel := perAxis(m.scale, 1), perAxis(m.shift, 0), perAxis(m.spacing, 1)
	return transform.Shift3D(-from[0], -from[1], -from[2]).
		Then(transform.Scale3D(scale[0]*voxel[0], scale[1]*voxel[1], scale[2]*voxel[2])).
		Then(transform.Rotate3D(degrees[0], degrees[1], degrees[2])).
		Then(transform.Scale3D(1/voxel[0], 1/voxel[1], 1/voxel[2])).
		Then(transform.Shift3D(to[0]+shift[0], to[1]+shift[1], to[2]+shift[2]))
}

func centre(size []int) (at [3]float64) {
	for i, n := range size {
		at[len(size)-1-i] = float64(n-1) / 2
	}
	return at
}

// perAxis repeats a single value, and gives the usual one to axes that have none.
func perAxis(values []float64, usual float64) [3]float64 {
	if len(values) == 1 {
		usual = values[0]
	}
	all := [3]float64{usual, usual, usual}
	copy(all[:], values)
	return all
}
