package cases

import (
	"math"
	"testing"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// CheckUnturned is Check for a Warp that only scales, shifts and flips, with rows of several vectors.
func (f Samplers[D, S, T]) CheckUnturned(t testing.TB, seed uint64) {
	t.Helper()
	c := draw(t, seed)
	c.kind, c.unturned, c.Antialias = check.Theta, true, c.IntN(3) == 0
	c.projective = c.projective && c.IntN(3) == 0
	c.exact = c.Pixels && !c.projective && !c.Antialias && c.IntN(3) > 0
	c.Fill = pick(c, c.Fill, 114)
	c.in[0], c.in[1] = 16+c.IntN(60), pick(c, 1, 2+c.IntN(8), 10+c.IntN(60), 10+c.IntN(60))
	c.out[0], c.out[1] = 24+c.IntN(50), 20+c.IntN(20)
	if c.rank == 3 {
		c.in[1], c.out[0], c.out[1], c.out[2] = min(c.in[1], 12), 24+c.IntN(10), 4+c.IntN(4), 1+c.IntN(4)
		c.in[2] = min(c.in[2], 9)
	}
	for axis := 0; axis < c.rank && c.Antialias; axis++ {
		c.out[axis] = pick(c, 2, 3+c.IntN(4), min(c.out[axis], 40/c.rank))
	}
	f.check(c)
}

// unturnedThetas may read only the interior, straddle the edges or lie mostly outside.
func (c *call) unturnedThetas(spread float64) kernels.View[float64] {
	if c.Antialias { // whose samples the reference takes one by one
		spread = min(spread, 1.5)
	}
	v := c.thetas(spread)
	for item := range c.guideBatch {
		entry := func(row, col int) *float64 { return at(v, []int{item, row, col}) }
		for row := range v.Shape[1] {
			for col := range c.rank {
				*entry(row, col) = 0
			}
		}
		for axis := range c.rank {
			scale := pick(c, 1, 1, -1.0) * spread * c.between(0.7, 1.3)
			if c.Pixels {
				scale = c.snap(scale * float64(c.in[axis]) / float64(c.out[axis]))
				*entry(axis, c.rank) = c.pixel(axis, 0.5) - scale*math.Floor(float64(c.out[axis])/2)
			}
			*entry(axis, axis) = scale
		}
	}
	return v
}
