// Package distort makes the distorted pictures of Jaderberg et al., "Spatial
// Transformer Networks" (2015). Lengths are the paper's for pictures of 28×28, and
// in proportion for other sizes.
package distort

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/gorgonia-spatial/spatial/transform"
)

// A Task is one kind of distortion.
type Task struct {
	Name       string
	Projective bool // undoing it takes a homography
	Elastic    bool // it also bends the picture by a thin-plate spline

	canvas  float64 // the side of the result, over that of the picture
	clutter int     // pieces of other pictures
	// move draws where the picture goes. Its centre is at (0, 0), and its longer
	// side is 28 long.
	move func(rng *rand.Rand) transform.Matrix2D
}

const (
	digit = 28.0
	piece = 6.0 // the side of one piece of clutter
)

// Tasks lists the paper's tasks, with two readings of P.
var Tasks = []Task{
	{Name: "R", canvas: 1, move: func(rng *rand.Rand) transform.Matrix2D {
		return transform.Rotate2D(uniform(rng, -90, 90))
	}},
	{Name: "RTS", canvas: 42 / digit, move: func(rng *rand.Rand) transform.Matrix2D {
		return transform.Rotate2D(uniform(rng, -45, 45)).Then(scale(rng, 0.7, 1.2)).Then(place(rng, 42))
	}},
	{Name: "P", canvas: 1, Projective: true, move: perspective},
	{Name: "cluttered", canvas: 60 / digit, clutter: 6, move: func(rng *rand.Rand) transform.Matrix2D {
		return transform.Shift2D(float64(rng.IntN(33)-16), float64(rng.IntN(33)-16))
	}},
	{Name: "P-mild", canvas: 1, Projective: true, move: mildPerspective},
	{Name: "E", canvas: 1, Elastic: true, move: func(rng *rand.Rand) transform.Matrix2D { return scale(rng, 0.75, 1) }},
}

// TaskNamed returns the task of that name, in either case.
func TaskNamed(name string) (Task, error) {
	var names []string
	for _, t := range Tasks {
		if strings.EqualFold(t.Name, name) {
			return t, nil
		}
		names = append(names, t.Name)
	}
	return Task{}, fmt.Errorf("the task is %q, want one of %s", name, strings.Join(names, ", "))
}

func uniform(rng *rand.Rand, low, high float64) float64 { return low + (high-low)*rng.Float64() }

func scale(rng *rand.Rand, low, high float64) transform.Matrix2D {
	s := uniform(rng, low, high)
	return transform.Scale2D(s, s)
}

// place shifts as far as keeps an upright picture of scale 1 within a canvas.
func place(rng *rand.Rand, canvas float64) transform.Matrix2D {
	room := (canvas - digit) / 2
	return transform.Shift2D(uniform(rng, -room, room), uniform(rng, -room, room))
}

// cornerNoise is the paper's standard deviation for a corner's move, in pixels.
const cornerNoise = 5

// perspective shrinks the picture, and moves each of its corners by the noise along each axis.
func perspective(rng *rand.Rand) transform.Matrix2D {
	for {
		if m, ok := moveCorners(rng, uniform(rng, 0.75, 1), cornerNoise); ok {
			return m
		}
	}
}

// mildPerspective is another reading of the paper. It shrinks the digit within its canvas and
// moves the canvas's corners, and the noise is the root mean square of the distance moved.
func mildPerspective(rng *rand.Rand) transform.Matrix2D {
	for {
		shrink := scale(rng, 0.75, 1)
		if m, ok := moveCorners(rng, 1, cornerNoise/math.Sqrt2); ok {
			return shrink.Then(m)
		}
	}
}

// moveCorners scales the picture's corners by s, and adds Gaussian noise to their coordinates.
// It fails if that folds the picture over itself.
func moveCorners(rng *rand.Rand, s, noise float64) (m transform.Matrix2D, ok bool) {
	const half = digit / 2
	from := [4][2]float64{{-half, -half}, {half, -half}, {half, half}, {-half, half}}
	to := from
	for i, corner := range from {
		to[i] = [2]float64{s*corner[0] + noise*rng.NormFloat64(), s*corner[1] + noise*rng.NormFloat64()}
	}
	m, err := transform.Homography(from, to)
	return m, err == nil && convex(to)
}

// convex reports whether the corners all turn clockwise as displayed.
func convex(corners [4][2]float64) bool {
	for i, a := range corners {
		b, c := corners[(i+1)%4], corners[(i+2)%4]
		if (b[0]-a[0])*(c[1]-b[1]) <= (b[1]-a[1])*(c[0]-b[0]) {
			return false
		}
	}
	return true
}
