package cases

import (
	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// inPixels reports whether the guide's values are pixels.
func (c *call) inPixels() bool { return c.Pixels || c.kind == check.Keypoints || c.kind == check.Flow }

// flow returns the flow that leads each pixel to where a grid would.
func (c *call) flow(spread float64) kernels.View[float64] {
	grid, v := c.grid(spread), zeros(append([]int{c.guideBatch, c.rank}, reversed(c.out)...)...)
	for index := range indicesOf(v.Shape) {
		axis, pixel := index[1], index[2:]
		*at(v, index) = *at(grid, append(append([]int{index[0]}, pixel...), axis)) - float64(pixel[c.rank-1-axis])
	}
	return v
}
