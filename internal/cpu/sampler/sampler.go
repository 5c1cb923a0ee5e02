package sampler

import (
	"github.com/gorgonia-spatial/spatial/internal/cpu/loop"
	"math"
)

// A sampler is one call on a source of S, computed in T.
type sampler[S Element, T Float] struct {
	Call
	src     *array[S, T]
	sources sources
	region  region
	guide   guide[T]
	tiles   tiling
	threads int
	cells   cellKind
	atNaN   float64 // the result where a position is NaN
	bundles bool    // the shapes and the mode allow them
}

// A cellKind says which loops can read the source by cells.
type cellKind int

const (
	noCells cellKind = iota
	points           // for the nearest modes
	planarCells
	interleavedCells
	byteCells // forward only
)

func (s *sampler[S, T]) cellKind() cellKind {
	pairs := s.src.floats != nil || s.src.words != nil // load together
	switch right, down := s.src.pixel[0], s.src.pixel[1]; {
	case s.Mode.picks() && s.region.small() && (pairs || s.src.bytes != nil):
		return points
	case s.Mode.picks() || !s.region.hasCells(s.Rank):
		return noCells
	case pairs && right == 1:
		return planarCells
	case pairs && s.Rank == 2 && s.src.channel == 1:
		return interleavedCells
	case s.src.bytes != nil && s.Rank == 2 && right <= 4 && down >= 8:
		return byteCells
	}
	return noCells
}

func newSampler[S Element, T Float](src View[S], g Guide, c Call) *sampler[S, T] {
	s := &sampler[S, T]{Call: c, src: imageOf[T](src), sources: sources{src.Shape[0], g.items}, guide: openGuide[T](g, c), threads: c.threads()}
	s.bundles, s.atNaN = hasBundles[T](&c), math.NaN()
	s.tiles = tilesOf[T](&c, c.Batch, g.joinsItems && s.sources.count == 1 && g.items == nil)
	s.region = wholeRegion(c.In, s.src.pixel)
	s.cells = s.cellKind()
	return s
}

// tilesOf returns the tiling of a call's output, with so many items.
func tilesOf[T Float](c *Call, items int, joinItems bool) tiling {
	t := newTiling(c.Out, items, joinItems)
	switch {
	case hasBundles[T](c) && c.Channels >= loop.Bundle:
		t.cut(squareSpans)
	case c.Rank == 3:
		t.cut(volumeSpans)
	case loop.Best[T]().Fuses():
		t.cut(floatSpans)
	}
	return t
}

// Locate finds and pads the positions of w.lattice.
func (s *sampler[S, T]) Locate(w *worker[T]) {
	s.writePositions(w)
	w.drift.moveTo(&w.lattice.at, s.Rank-1)
	w.padPositions(&w.lattice.shape)
}

func (s *sampler[S, T]) writePositions(w *worker[T]) {
	w.Options, w.rank, w.size, w.nearEdge = s.Options, s.Rank, s.In, [3]bool{}
	s.guide.WritePositions(w)
}

// groups yields the channels from first up to end in runs of at most loop.Group:
// the first channel of each, and as many of rows as it has.
func groups[T Float](first, end int, rows *[loop.Group]loop.Row[T]) func(yield func(int, []loop.Row[T]) bool) {
	return func(yield func(int, []loop.Row[T]) bool) {
		for channel := first; channel < end && yield(channel, rows[:min(loop.Group, end-channel)]); {
			channel += loop.Group
		}
	}
}

// gather adds to dst the weighted pixels of one channel.
func (s *sampler[S, T]) gather(w *worker[T], dst []T, item, channel int, offset []int, weight []T) {
	switch start, ahead := s.src.start(item, channel), w.ahead(&s.src.layout, channel); {
	case s.src.floats != nil:
		w.Gather(dst, s.src.floats[start:], offset, weight, ahead)
	case s.src.bytes != nil:
		w.GatherBytes(dst, s.src.bytes[start:], offset, weight, ahead)
	default:
		loop.GatherAny(dst, s.src.data[start:], offset, weight)
	}
}
