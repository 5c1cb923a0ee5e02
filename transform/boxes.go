package transform

import (
	"fmt"
	"math"
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// ApplyBox returns the smallest upright box round what m makes of the box x1, y1, x2, y2.
//
// m maps pixels' centres, but a box's corners are pixels' edges: a whole picture is the box
// 0, 0, W, H. ApplyBox allows for that half pixel, which [Matrix2D.Apply] on a corner would
// not. A box that reaches a homography's horizon becomes infinite. Nothing is clipped.
func (m Matrix2D) ApplyBox(box [4]float64) [4]float64 {
	everything, out := [4]float64{math.Inf(-1), math.Inf(-1), math.Inf(1), math.Inf(1)}, [4]float64{math.Inf(1), math.Inf(1), math.Inf(-1), math.Inf(-1)}
	var divisors [4]float64
	for corner := range 4 {
		x, y := box[corner&1*2]-0.5, box[corner&2+1]-0.5
		divisors[corner] = dot(m[2], [3]float64{x, y, 1})
		x, y = m.Apply(x, y)
		out = [4]float64{min(out[0], x+0.5), min(out[1], y+0.5), max(out[2], x+0.5), max(out[3], y+0.5)}
	}
	if slices.Min(divisors[:]) <= 0 && slices.Max(divisors[:]) >= 0 {
		return everything
	}
	return out
}

// ApplyRotatedBox is [Matrix2D.ApplyBox] for a box in the format [kernels.CXCYWHA]. The angle
// that it returns is from -180 to 180. Shifts, turns, mirrors and even scalings move a box
// exactly. Under a map that makes it no rectangle, it keeps its moved centre, the moved line
// through that along its width, and its thickness across that line.
func (m Matrix2D) ApplyRotatedBox(box [5]float64) [5]float64 {
	sin, cos := sincos(box[4])
	// moved returns what becomes of the line through the centre that spans (dx, dy).
	moved := func(dx, dy float64) [2]float64 {
		x1, y1 := m.Apply(box[0]-0.5-dx/2, box[1]-0.5-dy/2)
		x2, y2 := m.Apply(box[0]-0.5+dx/2, box[1]-0.5+dy/2)
		return [2]float64{x2 - x1, y2 - y1}
	}
	x, y := m.Apply(box[0]-0.5, box[1]-0.5)
	across, down := moved(box[2]*cos, box[2]*sin), moved(-box[3]*sin, box[3]*cos)
	direction := across
	if box[2] == 0 {
		direction = moved(cos, sin)
	}
	angle := math.Atan2(direction[1], direction[0]) * 180 / math.Pi
	sin, cos = sincos(angle)
	return [5]float64{x + 0.5, y + 0.5, math.Hypot(across[0], across[1]), math.Abs(cross([2]float64{cos, sin}, down)), angle}
}

// ApplyBox is [Matrix2D.ApplyBox] for the box x1, y1, z1, x2, y2, z2.
func (m Matrix3D) ApplyBox(box [6]float64) (out [6]float64) {
	for i, row := range m {
		out[i], out[3+i] = row[3]+0.5, row[3]+0.5
		for axis, factor := range row[:3] {
			a, b := factor*(box[axis]-0.5), factor*(box[3+axis]-0.5)
			out[i], out[3+i] = out[i]+min(a, b), out[3+i]+max(a, b)
		}
	}
	return out
}

// Enclose returns the smallest output size that holds all of a source after the move m, and m
// followed by the shift that centres it there. Both sizes are (H, W). A picture that is turned
// by the new move thus keeps its corners.
func (m Matrix2D) Enclose(source []int) (Matrix2D, []int, error) {
	if err := checkSizes("Enclose", 2, source, source); err != nil {
		return Matrix2D{}, nil, err
	}
	box := m.ApplyBox([4]float64{2: float64(source[1]), 3: float64(source[0])})
	shift, size, err := enclose(box[:])
	if err != nil {
		return Matrix2D{}, nil, err
	}
	return m.Then(Shift2D(shift[0], shift[1])), size, nil
}

// Enclose is [Matrix2D.Enclose] for sizes (D, H, W).
func (m Matrix3D) Enclose(source []int) (Matrix3D, []int, error) {
	if err := checkSizes("Enclose", 3, source, source); err != nil {
		return Matrix3D{}, nil, err
	}
	box := m.ApplyBox([6]float64{3: float64(source[2]), 4: float64(source[1]), 5: float64(source[0])})
	shift, size, err := enclose(box[:])
	if err != nil {
		return Matrix3D{}, nil, err
	}
	return m.Then(Shift3D(shift[0], shift[1], shift[2])), size, nil
}

// enclose returns the size that holds a box, and the shift that centres the box in it.
func enclose(box []float64) (shift [3]float64, size []int, err error) {
	const rounding = 1e-6 // of a pixel, which is not worth another
	rank := len(box) / 2
	size = make([]int, rank)
	for axis, low := range box[:rank] {
		high := box[rank+axis]
		length := max(1, math.Ceil(high-low-rounding))
		if math.IsNaN(length) || math.IsInf(length, 0) {
			return shift, nil, fmt.Errorf("Enclose: %w: the moved source has no bounds, as the matrix is not finite or its horizon crosses the source", kernels.ErrSize)
		}
		if length > check.MaxAxis {
			return shift, nil, fmt.Errorf("Enclose: %w: the moved source spans %v, want at most %d along an axis", kernels.ErrSize, box, check.MaxAxis)
		}
		shift[axis], size[rank-1-axis] = (length-low-high)/2, int(length)
	}
	return shift, size, nil
}
