package check

import (
	"fmt"
	"math"
	"slices"
)

const (
	// MaxControls bounds the time to solve a spline, which grows with their cube.
	MaxControls = 1024
	// Controls are coincident, or collinear, within this fraction of their [Spread].
	leastGap = 1e-5
)

// Spread returns the mean of some pairs x, y, and their greatest distance from it.
func Spread(controls [][]float64) (centre [2]float64, radius float64) {
	for _, c := range controls {
		centre[0] += c[0] / float64(len(controls))
		centre[1] += c[1] / float64(len(controls))
	}
	for _, c := range controls {
		radius = max(radius, math.Hypot(c[0]-centre[0], c[1]-centre[1]))
	}
	return centre, radius
}

// Spline checks that exactly one thin-plate spline goes through controls, and the size of its output.
func Spline(controls [][]float64, size []int) error {
	switch {
	case len(size) != 2 || slices.Min(size) < 1:
		return fmt.Errorf("%w: size is %v, want (H,W), each at least 1", ErrShape, size)
	case len(controls) < 3:
		return fmt.Errorf("%w: there are %d controls, want at least 3", ErrShape, len(controls))
	case len(controls) > MaxControls:
		return fmt.Errorf("%w: there are %d controls, want at most %d", ErrSize, len(controls), MaxControls)
	}
	if err := Shape("the grid", size[0], size[1], 2).Readable(); err != nil {
		return err
	}
	for i, c := range controls {
		if len(c) != 2 {
			return fmt.Errorf("%w: controls[%d] is %v, want x and y", ErrShape, i, c)
		}
		if !(math.Abs(c[0]) <= math.MaxFloat32 && math.Abs(c[1]) <= math.MaxFloat32) {
			return fmt.Errorf("%w: controls[%d] is %v, want finite numbers that a float32 holds", ErrOption, i, c)
		}
	}
	return apart(controls)
}

// apart checks that no two controls coincide, and that they do not all lie on one line.
func apart(controls [][]float64) error {
	_, radius := Spread(controls)
	var from, to []float64 // the two that are farthest apart
	longest := 0.0
	for i, a := range controls {
		for j, b := range controls[:i] {
			gap := math.Hypot(a[0]-b[0], a[1]-b[1])
			if gap <= leastGap*radius {
				return fmt.Errorf("%w: controls[%d] and controls[%d] are coincident, at %v and %v; want each in a place of its own", ErrOption, j, i, b, a)
			}
			if gap > longest {
				from, to, longest = a, b, gap
			}
		}
	}
	alongX, alongY := (to[0]-from[0])/longest, (to[1]-from[1])/longest
	for _, c := range controls {
		if math.Abs((c[0]-from[0])*alongY-(c[1]-from[1])*alongX) > leastGap*radius {
			return nil
		}
	}
	return fmt.Errorf("%w: controls are collinear, on the line from %v to %v; want at least one off it", ErrOption, to, from)
}

// SplinePoints checks the shape of the points of so many controls, or of their gradient.
func SplinePoints(points Array, controls int) error {
	if len(points.Shape) != 3 || points.Shape[1] != controls || points.Shape[2] != 2 {
		return points.wrongShape("(N,%d,2) for %[1]d controls", controls)
	}
	return nil
}

// SplineGrid checks the shapes of a spline's grid and points, or of their gradients.
func SplineGrid(grid, points Array, controls int, size []int) error {
	if err := SplinePoints(points, controls); err != nil {
		return err
	}
	if want := []int{points.Shape[0], size[0], size[1], 2}; !slices.Equal(grid.Shape, want) {
		return grid.wrongShape("%v for %s %v and the spline's size", want, points.Name, points.Shape)
	}
	return nil
}
