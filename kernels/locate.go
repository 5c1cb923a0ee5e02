package kernels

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

// hasCells reports whether r is at least a cell wide and 32 bits address it.
func (r *region) hasCells(rank int) bool {
	extent := 0
	for axis := range rank {
		if r.first[axis] == r.last[axis] {
			return false
		}
		extent += r.last[axis] * r.stride[axis]
	}
	return extent < math.MaxInt32
}

// A locator turns the positions of a span into cells or taps.
type locator[T Float] struct {
	position [3]loop.Row[T] // in source pixels
	padSlope [3]loop.Row[T] // d padded position / d position
	spare    [4]loop.Row[T] // for use within one method
	cells    struct {
		offset        loop.Row[int32]
		weight, slope [6]loop.Row[T]
	}
	taps struct {
		offset        [3][4]loop.Row[int]
		weight, slope [3][4]loop.Row[T]
		joined        loop.Row[int]
	}

	*loop.Set[T]
	Sampling
	rank      int
	size      [3]int // of the source
	n         int    // positions, padded to whole vectors
	low, high [3]T   // bounds of the padded positions
	sloped    [3]bool
	edgy      [3]bool // some tap may lie beyond an edge
	drift     [3]T    // how far the positions have moved since the last span
	lost      []int   // positions that are NaN, or count as NaN

	hasCells, hasTaps bool
}

// settle pads the positions that a guide has just placed.
func (l *locator[T]) settle(at span) {
	l.n, l.lost, l.hasCells, l.hasTaps = at.padded(), l.lost[:0], false, false
	margin := T(l.Mode.reach() - 1)
	for axis, n := range l.size[:l.rank] {
		x := l.position[axis][:l.n]
		for i := at.count(); i < l.n; i++ {
			x[i] = x[i-1]
		}
		low, high := l.Bounds(x)
		if !(-far[T]() <= low && high <= far[T]()) {
			l.tame(x, n)
			low, high = l.Bounds(x)
		}
		l.sloped[axis] = false
		if l.padsPositions() && (low <= 0 || high >= T(n-1)) {
			l.sloped[axis] = l.pad(x, l.padSlope[axis][:l.n], n)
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
func (m Mode) taps() int { return [...]int{Nearest: 1, Bilinear: 2, Bicubic: 4}[m] }

// strays reports whether padding may take a tap away from its position.
func (l *locator[T]) strays(axis int) bool { return l.edgy[axis] && l.padsTaps() }

// misses reports whether it is certain that no tap lies in r.
func (l *locator[T]) misses(r *region) bool {
	reach := l.Mode.reach()
	for axis := range l.rank {
		if !l.strays(axis) && (l.high[axis] < T(r.first[axis]-reach) || l.low[axis] > T(r.last[axis]+reach)) {
			return true
		}
	}
	return false
}

// findCells finds the cells in r, unless taps wrap round an edge.
func (l *locator[T]) findCells(r *region) (ok bool) {
	for axis := range l.rank {
		if l.strays(axis) {
			return false
		}
	}
	if l.hasCells {
		return true
	}
	offset, weight, inner := l.cells.offset[:l.n], l.cells.weight[:], true
	for axis := range l.rank {
		inner = inner && T(r.first[axis]) <= l.low[axis] && l.high[axis] < T(r.last[axis])
	}
	switch {
	case inner && l.rank == 2:
		l.LocateInnerSquares(offset, l.position[:], weight, r.stride[0], r.stride[1], r.stride[2])
	case inner:
		l.LocateInnerCubes(offset, l.position[:], weight, r.stride[0], r.stride[1], r.stride[2])
	default:
		clear(offset)
		for axis := range l.rank {
			l.LocateCells(l.position[axis][:l.n], offset, weight[2*axis:], T(r.first[axis]), T(r.last[axis]), r.stride[axis])
		}
	}
	l.hasCells = true
	return true
}

// findTaps finds the taps along each axis. Those outside r have weight 0.
func (l *locator[T]) findTaps(r *region) {
	if l.hasTaps {
		return
	}
	weigh := [...]func(x []T, pixel, weight, slope []loop.Row[T]){
		Nearest: l.WeighNearest, Bilinear: l.WeighLinear, Bicubic: l.WeighCubic,
	}[l.Mode]
	t := &l.taps
	for axis := range l.rank {
		weigh(l.position[axis][:l.n], l.spare[:], t.weight[axis][:], t.slope[axis][:])
		for k := range l.Mode.taps() {
			pixel := l.spare[k][:l.n]
			if l.strays(axis) {
				l.pad(pixel, l.padSlope[axis][:l.n], l.size[axis]) // that slope goes unused
			}
			l.Admit(t.offset[axis][k][:l.n], pixel, t.weight[axis][k][:], t.slope[axis][k][:],
				T(r.first[axis]), T(r.last[axis]), r.stride[axis])
		}
	}
	l.hasTaps = true
}

// A tap picks one of the taps along each axis.
type tap [3]int

// eachTap yields every tap with its offsets.
func (l *locator[T]) eachTap(yield func(k tap, offset []int) bool) {
	t, count, depth := &l.taps, l.Mode.taps(), 1
	if l.rank == 3 {
		depth = count
	}
	offset := t.joined[:l.n]
	for i := range count * count * depth {
		k := tap{i % count, i / count % count, i / count / count}
		l.AddOffsets(offset, t.offset[0][k[0]][:], t.offset[1][k[1]][:])
		if l.rank == 3 {
			l.AddOffsets(offset, offset, t.offset[2][k[2]][:])
		}
		if !yield(k, offset) {
			return
		}
	}
}

// noAxis asks for weights where an axis would ask for their slope along it.
const noAxis = -1

// tapWeight returns the weights of a tap, or their slope along an axis.
func (l *locator[T]) tapWeight(k tap, slopeAxis int) []T {
	factor := func(axis int) []T {
		if axis == slopeAxis {
			return l.taps.slope[axis][k[axis]][:]
		}
		return l.taps.weight[axis][k[axis]][:]
	}
	weight := l.spare[0][:l.n]
	l.Multiply(weight, factor(0), factor(1))
	if l.rank == 3 {
		l.Multiply(weight, weight, factor(2))
	}
	return weight
}
