package sampler

import "github.com/gorgonia-spatial/spatial/internal/cpu/loop"

// cellRows hold one cell for each position of a span.
type cellRows[T Float] struct {
	offset        loop.Row[int32]
	weight, slope [6]loop.Row[T]
	shares        [2 * 4 * loop.Pitch]T // weights of the near squares' pixels, then of the far
}

// cellCount returns how many cells hold a position's taps: two along each axis if
// bicubic, and otherwise one. It is 0 if too many taps wrap round an edge.
func (l *locator[T]) cellCount() int {
	switch {
	case l.crossesSeams() && (l.Mode == Bicubic || !l.listSeams()):
		return 0
	case l.Mode == Bicubic:
		return 1 << l.rank
	}
	return 1
}

// findCell finds the offsets and weights of each position's cell k.
func (l *locator[T]) findCell(k int) {
	offset, weight := l.cells.offset[:l.n], l.cells.weight[:]
	switch stride := l.region.stride; {
	case l.Mode == Bicubic:
		l.weighTaps()
		l.pairTaps(k, &l.taps.weight, weight)
		l.upToDate.shares = false
	case l.upToDate.cells:
	case l.Mode.picks(): // whose cell is a single point
		clear(offset)
		l.constant(weight[0][:l.n], 1)
		for axis := range l.rank {
			first, last, stride := l.limits(axis)
			l.LocatePoints(l.position[axis][:l.n], offset, weight[0][:], first, last, stride)
		}
	case !l.inner():
		clear(offset)
		for axis := range l.rank {
			first, last, stride := l.limits(axis)
			l.LocateCells(l.position[axis][:l.n], offset, weight[2*axis:], first, last, stride)
		}
	case l.rank == 2:
		l.LocateInnerSquares(offset, l.position[:], weight, stride[0], stride[1], stride[2])
	default:
		l.LocateInnerCubes(offset, l.position[:], weight, stride[0], stride[1], stride[2])
	}
	l.upToDate.cells = true
}

// inner reports whether every bilinear tap lies in the region.
func (l *locator[T]) inner() bool {
	for axis := range l.rank {
		if first, last, _ := l.limits(axis); l.low[axis] < first || l.high[axis] >= last {
			return false
		}
	}
	return true
}

// pairTaps makes bicubic cell k, whose bits choose the first or the last two
// taps along each axis.
func (l *locator[T]) pairTaps(k int, in *[3][4]loop.Row[T], out []loop.Row[T]) {
	offset := l.cells.offset[:l.n]
	clear(offset)
	for axis := range l.rank {
		first, last, stride := l.limits(axis)
		pair := 2 * (k >> axis & 1)
		l.PairTaps(offset, l.taps.pixel[axis][pair:], in[axis][pair:], out[2*axis:], first, last, stride)
	}
}

// findCellSlopes is findCell with the slopes of the weights too.
func (l *locator[T]) findCellSlopes(k int) {
	l.findCell(k)
	switch {
	case l.Mode == Bicubic:
		l.pairTaps(k, &l.taps.slope, l.cells.slope[:])
	case !l.upToDate.cellSlopes:
		for axis := range l.rank {
			l.CellSlopes(l.position[axis][:l.n], l.cells.slope[2*axis:], T(l.size[axis]-1))
		}
	}
	l.upToDate.cellSlopes = true
}

// findCellShares is findCell with the weights multiplied out too.
func (l *locator[T]) findCellShares(k int) {
	l.findCell(k)
	if l.upToDate.shares {
		return
	}
	l.upToDate.shares = true
	weight, square := &l.cells.weight, l.spare[:]
	for z := range l.rank - 1 {
		for corner := range square {
			share := square[corner][:l.n]
			l.Multiply(share, weight[corner%2][:], weight[2+corner/2][:])
			if l.rank == 3 {
				l.Multiply(share, share, weight[4+z][:])
			}
		}
		l.Store(l.cells.shares[z*4*loop.Pitch:], square, 1, l.n, 0, 0)
	}
}
