package sampler

import (
	"math"

	"github.com/gorgonia-spatial/spatial/internal/cpu/coord"
	"github.com/gorgonia-spatial/spatial/internal/cpu/loop"
)

// A region is the box of a source, from first to last inclusive, that taps may
// touch, and the strides by which they find it.
type region struct {
	first, last [3]int
	stride      [3]int
}

func wholeRegion(size, stride [3]int) region {
	return region{last: [3]int{size[0] - 1, size[1] - 1, size[2] - 1}, stride: stride}
}

func (r *region) shape() box {
	return box{r.last[0] - r.first[0] + 1, r.last[1] - r.first[1] + 1, r.last[2] - r.first[2] + 1, 1}
}

// small reports whether 32 bits address r.
func (r *region) small() bool {
	return r.last[0]*r.stride[0]+r.last[1]*r.stride[1]+r.last[2]*r.stride[2] < math.MaxInt32
}

// hasCells reports whether r is small, and at least a cell wide.
func (r *region) hasCells(rank int) bool {
	for axis := range rank {
		if r.first[axis] == r.last[axis] {
			return false
		}
	}
	return r.small()
}

// A locator turns the positions of a lattice into cells or taps.
type locator[T Float] struct {
	position [3]loop.Row[T] // in source pixels
	padSlope [3]loop.Row[T] // d padded position / d position
	spare    [4]loop.Row[T] // for use within one method
	cells    cellRows[T]
	taps     tapRows[T]
	seams    seams[T]

	*loop.Set[T]
	Options
	rank         int
	size         [3]int // of the source
	n            int    // positions, padded to whole vectors
	width        int    // of the lattice
	low, high    [3]T   // bounds of the padded positions
	drift        drift[T]
	hasPadSlope  [3]bool
	nearEdge     [3]bool // some tap may lie beyond an edge
	nanPositions []int   // positions that are NaN, or count as NaN

	region   region
	upToDate upToDate
}

// upToDate says which rows are up to date with the positions and the region.
type upToDate struct{ cells, cellSlopes, shares, tapWeights, tapOffsets bool }

// padPositions pads the positions that a guide has just written for a box.
func (l *locator[T]) padPositions(shape *box) {
	l.n, l.width, l.nanPositions, l.upToDate = shape.padded(), shape[0], l.nanPositions[:0], upToDate{}
	l.seams = seams[T]{taps: l.seams.taps[:0]}
	inset := T(l.Mode.reach() - 1)
	for axis, n := range l.size[:l.rank] {
		x := l.position[axis][:l.n]
		repeatLast(x, shape.count())
		if l.Mode == NearestHalfUp {
			l.RoundHalfUp(x)
		}
		low, high := l.Bounds(x)
		if !isNear(low, high) {
			if a := l.axis(n); bringNear(l.Set, x, low, high, n, &a) {
				l.listNaNPositions(x)
			}
			low, high = l.Bounds(x)
		}
		l.hasPadSlope[axis] = false
		if l.padsPositions() && (low <= 0 || high >= T(n-1)) {
			l.hasPadSlope[axis] = l.padAxis(x, axis)
			low, high = l.Bounds(x)
		}
		l.drift.note(axis, (low+high-l.low[axis]-l.high[axis])/2)
		l.low[axis], l.high[axis] = low, high
		l.nearEdge[axis] = low < inset || high >= T(n-1)-inset
	}
}

// padAxis pads the positions along an axis, and reports whether it wrote their slopes.
func (l *locator[T]) padAxis(x []T, axis int) (hasSlope bool) {
	a := l.axis(l.size[axis])
	if l.Mode == Nearest && a.Wraps {
		// Round first, since crossing a seam could turn an even pixel odd.
		l.WeighNearest(x, l.spare[0:], l.spare[1:], l.spare[2:])
		copy(x, l.spare[0][:])
	}
	return coord.PadRow(&a, l.Set, x, l.padSlope[axis][:l.n])
}

// listNaNPositions records the positions that are NaN, and makes them safe to read.
func (l *locator[T]) listNaNPositions(x []T) {
	for i, v := range x {
		if math.IsNaN(float64(v)) {
			x[i], l.nanPositions = 0, append(l.nanPositions, i)
		}
	}
}

// setAtNaNPositions sets a row to value where the position counts as NaN.
func (l *locator[T]) setAtNaNPositions(row []T, value float64) {
	for _, i := range l.nanPositions {
		row[i] = T(value)
	}
}

// tapRange returns the first and the last pixel of an axis that a tap may read.
func (l *locator[T]) tapRange(axis int) (first, last int) {
	end, reach := float64(l.size[axis]-1), float64(l.Mode.reach())
	if l.padMovesTaps(axis) && (l.Padding.Rule().Wraps || float64(l.low[axis]) < -reach || float64(l.high[axis]) > end+reach) {
		return 0, int(end)
	}
	if l.padMovesTaps(axis) { // no further in than they were out
		reach *= 3
	}
	within := func(x float64) int { return int(min(max(x, 0), end)) }
	return within(float64(l.low[axis]) - reach), within(float64(l.high[axis]) + reach)
}

// padMovesTaps reports whether padding may take a tap away from its position.
func (l *locator[T]) padMovesTaps(axis int) bool { return l.nearEdge[axis] && l.padsTaps() }

// reaches reports whether any tap may lie in r.
func (l *locator[T]) reaches(r *region) bool {
	reach := l.Mode.reach()
	for axis := range l.rank {
		if !l.padMovesTaps(axis) && (l.high[axis] < T(r.first[axis]-reach) || l.low[axis] > T(r.last[axis]+reach)) {
			return false
		}
	}
	return true
}

// setRegion confines cells and taps to r.
func (l *locator[T]) setRegion(r *region) {
	if l.region != *r {
		l.region, l.upToDate = *r, upToDate{}
	}
}

// limits returns the region's first and last pixel, and its stride, along an axis.
func (l *locator[T]) limits(axis int) (first, last T, stride int) {
	return T(l.region.first[axis]), T(l.region.last[axis]), l.region.stride[axis]
}
