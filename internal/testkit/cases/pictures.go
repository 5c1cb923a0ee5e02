package cases

import (
	"math"
	"testing"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// CheckPictures is Check for the calls that most programs make: on images that are
// some vectors wide, whose arrays are all planar or all interleaved.
func (f Samplers[D, S, T]) CheckPictures(t testing.TB, seed uint64) {
	t.Helper()
	f.check(drawPictures(t, seed))
}

// CheckPictures is that of Samplers for the backward call.
func (f Gradients[T]) CheckPictures(t testing.TB, seed uint64) {
	t.Helper()
	f.check(drawPictures(t, seed))
}

func drawPictures(t testing.TB, seed uint64) *call {
	c := draw(t, seed)
	c.rank, c.Antialias, c.pictures = 2, false, true
	c.channels = pick(c, 1, 2, 3, 3, 4, 6, 8, 11, 17)
	c.interleaved = c.IntN(2) == 0
	c.in = []int{pick(c, 4+c.IntN(4), 8+c.IntN(50), 8+c.IntN(50)), pick(c, 2+c.IntN(4), 6+c.IntN(40), 6+c.IntN(40))}
	c.out = pick(c, []int{7, 7}, []int{8 + c.IntN(24), 1 + c.IntN(20)}, []int{8 + c.IntN(24), 1 + c.IntN(20)}, []int{33 + c.IntN(8), 35}, []int{141, 9})
	if c.channels > 4 {
		c.Mode, c.batch = pick(c, c.Mode, kernels.Bilinear, kernels.Bilinear), min(c.batch, 2)
		c.srcBatch, c.guideBatch = min(c.srcBatch, 2), min(c.guideBatch, 2)
	}
	if c.kind == check.Keypoints {
		c.out = []int{min(c.out[0], 37), min(c.out[0], 37)}
	}
	c.setFills()
	return c
}

// pictureStrides returns a layout whose lines may have gaps after them.
func (c *call) pictureStrides(shape []int) []int {
	gap := pick(c, 0, 0, 3)
	if isGrid := c.kind == check.Grid && shape[3] == 2; isGrid {
		return []int{shape[1] * (2*shape[2] + gap), 2*shape[2] + gap, 2, 1}
	}
	if c.interleaved {
		down := shape[3]*shape[1] + gap
		return []int{shape[2] * down, 1, down, shape[1]}
	}
	down := shape[3] + gap
	return []int{shape[1] * shape[2] * down, shape[2] * down, down, 1}
}

// smoothen turns most of a grid of noise into a turned one, so that neighbours read near each other.
func (c *call) smoothen(grid kernels.View[float64], spread float64) {
	sin, cos := math.Sincos(c.between(-math.Pi, math.Pi))
	for index := range indicesOf(grid.Shape) {
		axis, x, y := index[3], 2*float64(index[2])/float64(c.out[0])-1, 2*float64(index[1])/float64(c.out[1])-1
		v := spread * [2]float64{cos*x - sin*y, sin*x + cos*y}[axis] * c.between(0.95, 1)
		if c.inPixels() {
			v = c.snap((v + 1) * float64(c.in[axis]) / 2)
		}
		*at(grid, index) = v
	}
}
