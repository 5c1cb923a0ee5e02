package smooth

import (
	"github.com/gorgonia-spatial/spatial/internal/cpu/loop"
	"github.com/gorgonia-spatial/spatial/internal/simd/lane"
)

// In the inner loops, line holds the elements with one more at each end. joined[i] is 1 if line[i]
// and line[i+1] are in one row, and else 0. The other slices hold each element's neighbour.

// squares sums the squared steps to the next element along each axis.
//
//simd:translate
func squares[T loop.Float](down, back, line, joined []T) (x, y, z T) {
	for i := range down {
		v := line[i+1]
		dx, dy, dz := lane.Times(joined[i+1], line[i+2]-v), down[i]-v, back[i]-v
		x, y, z = x+dx*dx, y+dy*dy, z+dz*dz
	}
	return x, y, z
}

// laplacian sums each element's excess over its neighbours, with a weight for each axis.
//
//simd:translate
func laplacian[T loop.Float](dst, up, down, front, back, line, joined []T, x, y, z T) {
	for i := range dst {
		v := line[i+1]
		dx := lane.Times(joined[i], v-line[i]) + lane.Times(joined[i+1], v-line[i+2])
		dst[i] = x*dx + y*((v-up[i])+(v-down[i])) + z*((v-front[i])+(v-back[i]))
	}
}
