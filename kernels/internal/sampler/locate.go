package sampler

import (
	"math"

	"github.com/gorgonia-spatial/spatial/kernels/internal/loop"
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

// A locator turns the positions of a span into cells or taps.
type locator[T Float] struct {
	position [3]loop.Row[T] // in source pixels
	padSlope [3]loop.Row[T] // d padded position / d position
	spare    [4]loop.Row[T] // for use within one method
	cells    cellRows[T]
	taps     tapRows[T]

	*loop.Set[T]
	Options
	rank         int
	size         [3]int // of the source
	n            int    // positions, padded to whole vectors
	width        int    // of the span
	low, high    [3]T   // bounds of the padded positions
	drift        [3]T   // how far the positions have moved since the last span
	hasPadSlope  [3]bool
	nearEdge     [3]bool // some tap may lie beyond an edge
	nanPositions []int   // positions that are NaN, or count as NaN

	region   region
	upToDate upToDate
}

// upToDate says which rows are up to date with the positions and the region.
type upToDate struct{ cells, cellSlopes, shares, tapWeights, tapOffsets bool }

// padPositions pads the positions that a guide has just written.
func (l *locator[T]) padPositions(at span) {
	l.n, l.width, l.nanPositions, l.upToDate = at.padded(), at.width, l.nanPositions[:0], upToDate{}
	margin := T(l.Mode.reach() - 1)
	for axis, n := range l.size[:l.rank] {
		x := l.position[axis][:l.n]
		for i := at.count(); i < l.n; i++ {
			x[i] = x[i-1]
		}
		low, high := l.Bounds(x)
		if !isNear(low, high) {
			l.bringNear(x, n)
			low, high = l.Bounds(x)
		}
		l.hasPadSlope[axis] = false
		if l.padsPositions() && (low <= 0 || high >= T(n-1)) {
			l.hasPadSlope[axis] = l.padAxis(x, l.padSlope[axis][:l.n], n)
			low, high = l.Bounds(x)
		}
		l.drift[axis] = (low + high - l.low[axis] - l.high[axis]) / 2
		l.low[axis], l.high[axis] = low, high
		l.nearEdge[axis] = low < margin || high >= T(n-1)-margin
	}
}

// reach returns how far from its position a tap can lie.
func (m Mode) reach() int { return (m.taps() + 1) / 2 }

// taps returns the number of taps along an axis.
func (m Mode) taps() int { return [...]int{Nearest: 1, NearestHalfUp: 1, Bilinear: 2, Bicubic: 4}[m] }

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
