package smooth

import "github.com/gorgonia-spatial/spatial/internal/cpu/loop"

// lanes divides the length of a twin's first slice, which is not 0.
const lanes = 8

// loops are the inner loops for one type. Each is defined by the Go function of its
// name, and may be replaced by a twin in assembly that equals it up to rounding.
//
// In them, line holds the elements with one more at each end. joined[i] is 1 if line[i]
// and line[i+1] are in one row, and else 0. The other slices hold each element's neighbour.
type loops[T loop.Float] struct {
	Squares   func(down, back, line, joined []T) (x, y, z T)
	Laplacian func(dst, up, down, front, back, line, joined []T, x, y, z T)
}

// The loops in use.
var single, double = portableLoops[float32](), portableLoops[float64]()

func portableLoops[T loop.Float]() *loops[T] { return &loops[T]{squares[T], laplacian[T]} }

func bestLoops[T loop.Float]() *loops[T] {
	if l, ok := any(single).(*loops[T]); ok {
		return l
	}
	return any(double).(*loops[T])
}

// squares sums the squared steps to the next element along each axis.
func squares[T loop.Float](down, back, line, joined []T) (x, y, z T) {
	for i := range down {
		v := line[i+1]
		dx, dy, dz := loop.Times(joined[i+1], line[i+2]-v), down[i]-v, back[i]-v
		x, y, z = x+dx*dx, y+dy*dy, z+dz*dz
	}
	return x, y, z
}

// laplacian sums each element's excess over its neighbours, with a weight for each axis.
func laplacian[T loop.Float](dst, up, down, front, back, line, joined []T, x, y, z T) {
	for i := range dst {
		v := line[i+1]
		dx := loop.Times(joined[i], v-line[i]) + loop.Times(joined[i+1], v-line[i+2])
		dst[i] = x*dx + y*((v-up[i])+(v-down[i])) + z*((v-front[i])+(v-back[i]))
	}
}
