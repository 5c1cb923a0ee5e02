package sampler

import (
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/parallel"
	"github.com/gorgonia-spatial/spatial/kernels/internal/loop"
)

// A sampler is one validated call on a source of S, computed in T.
type sampler[S Element, T Float] struct {
	check.Sizes
	options Options
	src     *array[S, T]
	region  region
	guide   guide[T]
	tiles   tiling
	threads int

	cells  cellKind
	halfUp bool // positions are rounded as they are found, and Nearest does the rest
}

// A cellKind says which loops can read the source by cells.
type cellKind int

const (
	noCells cellKind = iota
	points           // for Nearest
	planarCells
	interleavedCells // forward only
	byteCells        // forward only
)

func (s *sampler[S, T]) cellKind() cellKind {
	switch right, down := s.src.pixel[0], s.src.pixel[1]; {
	case s.options.Mode == Nearest && s.region.small() && (s.src.floats != nil || s.src.bytes != nil):
		return points
	case s.options.Mode == Nearest || !s.region.hasCells(s.Rank):
		return noCells
	case s.src.floats != nil && right == 1:
		return planarCells
	case s.src.floats != nil && s.Rank == 2 && s.src.channel == 1:
		return interleavedCells
	case s.src.bytes != nil && s.Rank == 2 && right <= 4 && down >= 8:
		return byteCells
	}
	return noCells
}

func newSampler[S Element, T Float](src View[S], g guide[T], sizes check.Sizes, options Options) *sampler[S, T] {
	s := &sampler[S, T]{Sizes: sizes, options: options, src: imageOf[T](src), guide: g, tiles: newTiling(sizes.Out)}
	if options.Mode == NearestHalfUp {
		s.options.Mode, s.halfUp = Nearest, true
	}
	s.region = wholeRegion(sizes.In, s.src.pixel)
	s.threads = threadsFor(sizes, options)
	s.cells = s.cellKind()
	return s
}

// threadsFor returns the number of goroutines that a call is worth.
func threadsFor(sizes check.Sizes, options Options) int {
	// Locating a pixel costs about as much as blending one channel.
	values := float64(sizes.Batch) * float64(sizes.Channels+1)
	for _, n := range sizes.Out[:sizes.Rank] {
		values *= float64(n) * max(1, float64(options.Mode.taps())/2)
	}
	if options.Antialias {
		values *= 4
	}
	return parallel.WorkersUpTo(options.Threads, values)
}

// singleLength is the length up to which float32 places a pixel to a thousandth.
const singleLength = 1 << 14

// needsDouble reports whether float32 is too coarse for positions in the source.
func needsDouble(sizes check.Sizes) bool { return slices.Max(sizes.In[:]) > singleLength }

func isDouble[E Element]() bool {
	_, is := any(E(0)).(float64)
	return is
}

// locate finds and pads the positions of a span, moved by shift.
func (s *sampler[S, T]) locate(w *worker[T], at span, shift point) {
	w.Options, w.rank, w.size, w.nearEdge = s.options, s.Rank, s.In, [3]bool{}
	s.guide.writePositions(w, at, shift)
	for axis := 0; s.halfUp && axis < s.Rank; axis++ {
		w.RoundHalfUp(w.position[axis][:at.padded()])
	}
	w.padPositions(at)
}

// groups yields the channels in runs of at most loop.Group: the first channel
// of each, and as many of rows as it has.
func groups[T Float](channels int, rows *[loop.Group]loop.Row[T]) func(yield func(int, []loop.Row[T]) bool) {
	return func(yield func(int, []loop.Row[T]) bool) {
		for first := 0; first < channels && yield(first, rows[:min(loop.Group, channels-first)]); {
			first += loop.Group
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
