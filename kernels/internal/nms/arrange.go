package nms

import (
	"math"
	"math/bits"
)

const (
	// fewBoxes is the most boxes that are quicker to search in any order than to arrange.
	fewBoxes = 256
	// fullCell is the most boxes that a cell holds without being divided again.
	fullCell = 3 * fanOut
	// maxCellBits limits the cells of one division, so that their counts stay in cache.
	maxCellBits = 13
	// maxDepth limits the divisions of a cell whose boxes crowd ever closer to a point.
	maxDepth = 24
	// axes counts the coordinates of a [point].
	axes = 4
)

// A point is a box's centre and size, x, y, w, h. Two boxes overlap much only
// if their points are close.
type point[T Float] [axes]T

// point scales the box down, so that no difference of coordinates overflows.
func (r *rect[T]) point() (x, y, w, h T) {
	left, top, right, bottom := r.left/4, r.top/4, r.right/4, r.bottom/4
	return left + right, top + bottom, right - left, bottom - top
}

// An arranger orders boxes so that neighbours are alike in place and size.
//
// It lays a grid over the boxes' points, sorts them by cell, and does the same
// within each cell that is too full. Every grid fits the boxes that it divides,
// so one far or huge box costs one more division.
type arranger[T Float] struct {
	rects        []rect[T]
	order, spare []int32
	cells        []uint16
	ends         [maxDepth][]uint32
	grid         grid[T]
}

// arrange returns an order of the indices of rects.
func (a *arranger[T]) arrange(rects []rect[T]) []int32 {
	n := len(rects)
	a.rects, a.order, a.spare, a.cells = rects, resize(a.order, n), resize(a.spare, n), resize(a.cells, n)
	for i := range a.order {
		a.order[i] = int32(i)
	}
	if n > fewBoxes {
		a.divide(a.order, 0)
	}
	return a.order
}

func (a *arranger[T]) divide(order []int32, depth int) {
	cellBits := min(bits.Len(uint(len(order)))-2, maxCellBits)
	lo, hi := bounds(a.rects, order)
	if depth == maxDepth || !a.grid.fit(lo, hi, cellBits) {
		return
	}
	cells, spare := a.cells[:len(order)], a.spare[:len(order)]
	a.grid.locate(cells, a.rects, order)

	ends := resize(a.ends[depth], 1<<cellBits)
	a.ends[depth] = ends
	clear(ends)
	for _, cell := range cells {
		ends[cell]++
	}
	startsOf(ends)
	copy(spare, order)
	for at, cell := range cells {
		order[ends[cell]] = spare[at]
		ends[cell]++
	}

	start := uint32(0)
	for _, end := range ends {
		if end-start > fullCell {
			a.divide(order[start:end], depth+1)
		}
		start = end
	}
}

// bounds returns the least and the greatest coordinates of the boxes' points.
func bounds[T Float](rects []rect[T], order []int32) (lo, hi point[T]) {
	inf := T(math.Inf(1))
	lo, hi = point[T]{inf, inf, inf, inf}, point[T]{-inf, -inf, -inf, -inf}
	widen := func(axis int, v T) {
		if v < lo[axis] {
			lo[axis] = v
		}
		if v > hi[axis] {
			hi[axis] = v
		}
	}
	for _, i := range order {
		x, y, w, h := rects[i].point()
		widen(0, x)
		widen(1, y)
		widen(2, w)
		widen(3, h)
	}
	return lo, hi
}

// A grid numbers its cells along a curve on which close cells mostly stay close.
type grid[T Float] struct {
	origin, scale point[T]
	// A cell's number is the XOR of one part for each of its coordinates.
	parts [axes][1 << maxCellBits]uint16
}

// fit lays 2^cellBits cells over the points from lo to hi, by halving whichever
// side of the cells is longest. It reports false if there is nothing to divide.
func (g *grid[T]) fit(lo, hi point[T], cellBits int) bool {
	const least = 0x1p-100 // a range whose reciprocal is safely finite
	var side [axes]float64
	for axis := range axes {
		// IoU is blind to units, so measure across by width and down by height.
		if extent := float64(hi[axis] - lo[axis]); extent > least {
			side[axis] = extent / (float64(hi[2+axis%2]) + least)
		}
	}
	if side == [axes]float64{} {
		return false
	}
	var halved [maxCellBits]int
	for b := cellBits - 1; b >= 0; b-- {
		for axis := range axes {
			if side[axis] > side[halved[b]] {
				halved[b] = axis
			}
		}
		side[halved[b]] /= 2
	}

	// Each halving flips all later bits, so the curve turns back where Z-order would jump.
	count := [axes]int{1, 1, 1, 1}
	for b, axis := range halved[:cellBits] {
		parts, n := &g.parts[axis], count[axis]
		for i, part := range parts[:n] {
			parts[2*n-1-i] = part ^ (2<<b - 1)
		}
		count[axis] = 2 * n
	}
	g.origin, g.scale = lo, point[T]{}
	for axis, n := range count {
		if n > 1 {
			g.scale[axis] = (T(n) - 0.125) / (hi[axis] - lo[axis])
		}
	}
	return true
}

// locate sets cells to the number of each box's cell.
func (g *grid[T]) locate(cells []uint16, rects []rect[T], order []int32) {
	part := func(axis int, v T) uint16 {
		return g.parts[axis][uint(int32((v-g.origin[axis])*g.scale[axis]))%(1<<maxCellBits)]
	}
	for at, i := range order {
		x, y, w, h := rects[i].point()
		cells[at] = part(0, x) ^ part(1, y) ^ part(2, w) ^ part(3, h)
	}
}
