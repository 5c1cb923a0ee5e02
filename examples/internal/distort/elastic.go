package distort

import (
	"math/rand/v2"

	"github.com/gorgonia-spatial/spatial/kernels"
)

// The elastic task has so many controls along each axis, from edge to edge of the canvas,
// and moves each by Gaussian noise of so many pixels along each axis.
const elasticControls, elasticNoise = 4, 1.5

// A bender makes the grids of the elastic task, in pixels.
type bender struct {
	controls     [][]float64
	spline       *kernels.Spline
	points, grid kernels.View[float32]
}

func newBender(side int) (_ *bender, err error) {
	const count = elasticControls * elasticControls
	b := &bender{
		points: kernels.ViewOf(make([]float32, count*2), 1, count, 2),
		grid:   kernels.ViewOf(make([]float32, side*side*2), 1, side, side, 2),
	}
	place := func(i int) float64 { return float64(i*side)/(elasticControls-1) - 0.5 }
	for i := range count {
		b.controls = append(b.controls, []float64{place(i % elasticControls), place(i / elasticControls)})
	}
	b.spline, err = kernels.NewSpline(b.controls, []int{side, side}, kernels.Sampling{Pixels: true})
	return b, err
}

// draw makes a new grid, which moves the controls by noise and then maps them back to the picture.
func (b *bender) draw(rng *rand.Rand, noise float64, back func(x, y float64) (float64, float64)) error {
	for k, c := range b.controls {
		x, y := back(c[0]+noise*rng.NormFloat64(), c[1]+noise*rng.NormFloat64())
		b.points.Data[2*k], b.points.Data[2*k+1] = float32(x), float32(y)
	}
	return kernels.SplineGrid(b.grid, b.points, b.spline)
}
