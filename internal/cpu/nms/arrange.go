package nms

import (
	"math"
	"math/bits"
	"slices"
	"sync"
)

const (
	// fullCell is the most boxes that are quicker to search in any order than to arrange.
	fullCell = 3 * fanOut
	// maxCellBits limits the cells of one division, so that their counts stay in cache.
	maxCellBits = 15
	// maxDepth limits the divisions of a cell whose boxes crowd ever closer to a point.
	maxDepth = 24
)

// An arranger is the scratch memory of arrange and bisect.
type arranger[T Float] struct {
	span [2][4]T
	grid [3][4]T
	full []cell

	points []point[T] // of bisect
}

// A cell is a run of the boxes' order.
type cell struct{ start, end, depth int }

// arrange reorders the leaves' boxes so that neighbours are alike in size and position.
//
// It lays a grid over the boxes' points, sorts them by cell, and does the same
// within each cell that is too full. Every grid fits the boxes that it divides,
// so one far or huge box costs one more division.
func (s *solver[T]) arrange() {
	if len(s.order) <= fullCell {
		return
	}
	s.full = append(s.full[:0], cell{0, len(s.order), 0})
	for len(s.full) > 0 {
		c := s.full[len(s.full)-1]
		s.full = s.full[:len(s.full)-1]
		s.divide(c)
	}
	s.packArranged()
}

// divide sorts the boxes of c by the cells of a grid, and notes which are too full.
func (s *solver[T]) divide(c cell) {
	order := s.order[c.start:c.end]
	s.spare = pad(append(s.spare[:0], order...))
	leaves := s.leaves[:len(s.spare)/fanOut]
	if c.depth > 0 { // at first they hold these boxes already
		s.packLeaves(s.spare)
	}
	s.SpanBoxes(&s.span, leaves)
	if s.span[0] == s.span[1] {
		return
	}
	side, sizes := fitGrid(&s.grid, &s.span, min(bits.Len(uint(len(order)))-2, maxCellBits))
	s.LocateBoxes(s.spare, leaves, &s.grid)

	counts, curve := s.counts[:sizes*side*side], hilbert()[bits.Len(uint(side))-1]
	clear(counts)
	s.CountDigits(counts, s.spare[:len(order)], 32)
	start := 0
	for size := range sizes {
		starts := counts[size*len(curve):][:len(curve)]
		for _, square := range curve {
			n := int(starts[square])
			starts[square] = uint32(start)
			if n > fullCell && c.depth < maxDepth {
				s.full = append(s.full, cell{c.start + start, c.start + start + n, c.depth + 1})
			}
			start += n
		}
	}
	s.MoveItems(order, s.spare[:len(order)], counts, 32)
}

// fitGrid lays about 2^cellBits cells over a span of points: a square of the given
// side for each of some ranges of size. Size comes first in the cells' order, as a
// node that mixes small boxes with large ones draws in every small probe under them.
func fitGrid[T Float](grid *[3][4]T, span *[2][4]T, cellBits int) (side, sizes int) {
	const (
		// mixedSizes is the most that sizes should differ within a cell, however wide it is.
		mixedSizes = 4 * octave
		// likeAShift is the change of size that costs as much IoU as a shift by a box's side.
		likeAShift = 3 * octave
	)
	var extent [4]float64
	for axis := range extent {
		extent[axis] = float64(span[1][axis] - span[0][axis])
	}
	// IoU is blind to units, so distances are measured in the sides of a middling box.
	middling := func(axis int) float64 {
		middle := float64(span[0][axis]+span[1][axis])/2 - float64(logarithm(T(1)))
		return math.Ldexp(2, int(middle/octave))
	}
	width, height := middling(2), middling(3)
	distance := max(extent[0]/width, extent[1]/height)

	side, ranges := 1, [2]int{1, 1}
	for side*side*ranges[0]*ranges[1] < 1<<cellBits {
		axis := bit(extent[3]/float64(ranges[1]) > extent[2]/float64(ranges[0]))
		mixture := extent[2+axis] / float64(ranges[axis])
		if mixture > mixedSizes && ranges[axis] < 8 || mixture/likeAShift > distance/float64(side) {
			ranges[axis] *= 2
		} else {
			side *= 2
		}
	}

	extent[0], extent[1] = max(extent[0], distance*width), max(extent[1], distance*height)
	step := 1
	for axis, n := range [4]int{side, side, ranges[0], ranges[1]} {
		scale := T((float64(n) - 0.125) / extent[axis])
		if math.IsInf(float64(scale), 0) {
			scale = 0
		}
		grid[0][axis], grid[1][axis], grid[2][axis] = span[0][axis], scale, T(step)
		step *= n
	}
	return side, ranges[0] * ranges[1]
}

// hilbert returns, for squares of side 1, 2, 4 and so on, the row-major numbers of
// their cells along Hilbert's curve, on which any run is a compact patch.
var hilbert = sync.OnceValue(func() [][]uint16 {
	curves := [][]uint16{{0}}
	for half := 1; half*half < 1<<maxCellBits; half *= 2 {
		var quarters [4][]uint16
		for _, square := range curves[len(curves)-1] {
			x, y := int(square)%half, int(square)/half
			for i, p := range [4][2]int{{y, x}, {x, y + half}, {x + half, y + half}, {2*half - 1 - y, half - 1 - x}} {
				quarters[i] = append(quarters[i], uint16(p[1]*2*half+p[0]))
			}
		}
		curves = append(curves, slices.Concat(quarters[:]...))
	}
	return curves
})

// pointOf locates entry e among other boxes: by its centre, then by the logarithms
// of its width and height. It counts in quarters, so that no distance overflows.
func pointOf[T Float](n *node[T], e int) (x, y, w, h T) {
	l, t, r, b := T(n[left][e]/4), T(n[top][e]/4), T(n[right][e]/4), T(n[bottom][e]/4)
	return l + r, t + b, logarithm(r - l), logarithm(b - t)
}

// octave is what doubling a number adds to its logarithm.
const octave = 1 << 23

// logarithm is rough and cheap: the number's bits, read as an integer.
func logarithm[T Float](x T) T {
	if isSingle[T]() {
		return T(int32(math.Float32bits(float32(x))))
	}
	return T(T(int64(math.Float64bits(float64(x)))) * 0x1p-29)
}

// spanBoxes sets span to the least and the greatest coordinates of the boxes' points.
func spanBoxes[T Float](span *[2][4]T, nodes []node[T]) {
	inf := T(math.Inf(1))
	*span = [2][4]T{{inf, inf, inf, inf}, {-inf, -inf, -inf, -inf}}
	widen := func(axis int, v T) {
		if v < span[0][axis] {
			span[0][axis] = v
		}
		if v > span[1][axis] {
			span[1][axis] = v
		}
	}
	for k := range nodes {
		for e := range fanOut {
			x, y, w, h := pointOf(&nodes[k], e)
			widen(0, x)
			widen(1, y)
			widen(2, w)
			widen(3, h)
		}
	}
}

// locateBoxes makes each box's cell the key of its item. A grid has, for each
// axis, an origin, the cells to a unit, and the step from cell to cell.
func locateBoxes[T Float](items []item, nodes []node[T], grid *[3][4]T) {
	part := func(axis int, v T) int32 { return int32((v-grid[0][axis])*grid[1][axis]) * int32(grid[2][axis]) }
	for k := range nodes {
		items := (*[fanOut]item)(items[k*fanOut:])
		for e, it := range items {
			x, y, w, h := pointOf(&nodes[k], e)
			items[e] = itemOf(uint32(part(0, x)+part(1, y)+part(2, w)+part(3, h)), indexOf(it))
		}
	}
}
