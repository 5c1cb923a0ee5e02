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
	rank      int
	size      [3]int // of the source
	n         int    // positions, padded to whole vectors
	width     int    // of the span
	low, high [3]T   // bounds of the padded positions
	drift     [3]T   // how far the positions have moved since the last span
	sloped    [3]bool
	edgy      [3]bool // some tap may lie beyond an edge
	lost      []int   // positions that are NaN, or count as NaN

	region region
	found  found
}

// found says which rows are up to date with the positions and the region.
type found struct{ cells, cellSlopes, shares, tapWeights, tapOffsets bool }

// settle pads the positions that a guide has just placed.
func (l *locator[T]) settle(at span) {
	l.n, l.width, l.lost, l.found = at.padded(), at.width, l.lost[:0], found{}
	margin := T(l.Mode.reach() - 1)
	for axis, n := range l.size[:l.rank] {
		x := l.position[axis][:l.n]
		for i := at.count(); i < l.n; i++ {
			x[i] = x[i-1]
		}
		low, high := l.Bounds(x)
		if !isNear(low, high) {
			l.tame(x, n)
			low, high = l.Bounds(x)
		}
		l.sloped[axis] = false
		if l.padsPositions() && (low <= 0 || high >= T(n-1)) {
			l.sloped[axis] = l.padPositions(x, l.padSlope[axis][:l.n], n)
			low, high = l.Bounds(x)
		}
		l.drift[axis] = (low + high - l.low[axis] - l.high[axis]) / 2
		l.low[axis], l.high[axis] = low, high
		l.edgy[axis] = low < margin || high >= T(n-1)-margin
	}
}

// reach returns how far from its position a tap can lie.
func (m Mode) reach() int { return (m.taps() + 1) / 2 }

// taps returns the number of taps along an axis.
func (m Mode) taps() int { return [...]int{Nearest: 1, NearestHalfUp: 1, Bilinear: 2, Bicubic: 4}[m] }

// strays reports whether padding may take a tap away from its position.
func (l *locator[T]) strays(axis int) bool { return l.edgy[axis] && l.padsTaps() }

// aim makes r the region of cells and taps, and reports whether any may lie in it.
func (l *locator[T]) aim(r *region) (hit bool) {
	reach := l.Mode.reach()
	for axis := range l.rank {
		if !l.strays(axis) && (l.high[axis] < T(r.first[axis]-reach) || l.low[axis] > T(r.last[axis]+reach)) {
			return false
		}
	}
	if l.region != *r {
		l.region, l.found = *r, found{}
	}
	return true
}

// limits returns the region's first and last pixel, and its stride, along an axis.
func (l *locator[T]) limits(axis int) (first, last T, stride int) {
	return T(l.region.first[axis]), T(l.region.last[axis]), l.region.stride[axis]
}
