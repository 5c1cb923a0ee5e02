package sampler

import (
	"math"
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/cpu/loop"
)

func (s *gradient[S, T]) Slopes(w *worker[T], item int) {
	d, source := w.d[:s.Rank], s.sources.of(item)
	w.clearRows(d)
	if source == noSource {
		return
	}
	w.setRegion(&s.region)
	flat := w.Mode.picks() || !w.reaches(&s.region)
	if flat || !s.slopeCells(w, item, source) {
		w.clearRows(d)
		s.slopeTaps(w, item, source, flat)
	}
	for axis := range d {
		w.setAtNaNPositions(d[axis][:], math.NaN())
	}
}

// slopeCells gives up on meeting anything that is not finite.
func (s *gradient[S, T]) slopeCells(w *worker[T], item, source int) (ok bool) {
	first := s.slopeBundles(w, item, source)
	if first < s.Channels && (s.cells != planarCells && s.cells != interleavedCells || w.cellCount() == 0) {
		return false
	}
	fills, dShare := w.needsFill(), w.d[3][:w.n]
	if fills {
		clear(dShare)
	}
	for channel, g := range groups(first, s.Channels, &w.values) {
		s.loadIncoming(w, g, item, channel)
		for k := range w.cellCount() {
			w.findCellSlopes(k)
			s.slopeCell(w, g, source, channel)
		}
		s.slopeSeams(w, g, source, channel)
		for c := 0; fills && c < len(g); c++ {
			w.AddProduct(dShare, w.fillRow(channel+c), g[c][:])
		}
	}
	for axis := 0; fills && axis < s.Rank; axis++ {
		w.AddProduct(w.d[axis][:w.n], w.outsideShare(axis), dShare)
	}
	if !w.finite(w.d[:s.Rank]) {
		return false
	}
	for axis := range s.Rank {
		w.applyPadSlope(w.d[axis][:w.n], axis)
	}
	return true
}

// slopeCell adds to w.d one cell's part in a group of channels.
func (s *gradient[S, T]) slopeCell(w *worker[T], g []loop.Row[T], source, channel int) {
	slope, cells, stride, line := w.SlopeSquares, &w.cells, s.src.pixel, w.line(&s.src.layout)
	if s.Rank == 3 {
		slope = w.SlopeCubes
	}
	for c := 0; c < len(g); c++ {
		start, ahead := s.src.start(source, channel+c), w.ahead(&s.src.layout, channel+c)
		if s.cells == planarCells {
			slope(g[c][:w.n], s.src.floats[start:], cells.offset[:], cells.weight[:], cells.slope[:], w.d[:], stride[1], stride[2], ahead, line)
			continue
		}
		pair := g[c:]
		if c++; c == len(g) { // an odd channel pairs up with the one before, whose gradient is left out
			clear(w.term[0][:w.n])
			copy(w.term[1][:w.n], pair[0][:])
			pair, start = w.term[:], start-1
		}
		w.SlopeInterleaved(cells.offset[:w.n], pair, s.src.floats[start:], cells.weight[:], cells.slope[:], w.d[:], stride[0], stride[1], ahead)
	}
}

// slopeTaps adds each group of channels to w.d. If flat, all slopes are 0.
func (s *gradient[S, T]) slopeTaps(w *worker[T], item, source int, flat bool) {
	for channel, g := range groups(0, s.Channels, &w.values) {
		s.loadIncoming(w, g, item, channel)
		switch finite := w.finite(g); {
		case flat && finite:
		case finite && !hasZero(g, w.lattice.shape.count()):
			s.slopeGroup(w, g, source, channel)
		default:
			s.slopeChannels(w, g, source, channel, flat, finite)
		}
	}
}

func hasZero[T Float](rows []loop.Row[T], count int) bool {
	for r := range rows {
		if slices.Contains(rows[r][:count], 0) {
			return true
		}
	}
	return false
}

// slopeGroup weighs each tap's channels by g first, and so finds one slope for all.
// A g of 0 would hide a pixel that is NaN, and a slope of 0 a g that is.
func (s *gradient[S, T]) slopeGroup(w *worker[T], g []loop.Row[T], source, channel int) {
	slopes, weighed := w.term[:s.Rank], w.d[3][:w.n]
	w.clearRows(slopes)
	for k, offset := range w.eachTap {
		clear(weighed)
		for c := range g {
			s.gather(w, weighed, source, channel+c, offset, g[c][:])
		}
		for axis := range slopes {
			w.AddProduct(slopes[axis][:w.n], w.tapWeight(k, axis), weighed)
		}
	}
	for axis := range slopes {
		slope := slopes[axis][:w.n]
		if w.needsFill() {
			w.eachFillTerm(axis, channel, len(g), func(c int, term []T) { w.AddProduct(slope, term, g[c][:]) })
		}
		w.applyPadSlope(slope, axis)
		w.Add(w.d[axis][:w.n], slope)
	}
}

// slopeChannels finds each channel's slope before it weighs it, so that NaN and
// infinity come out as in the reference.
func (s *gradient[S, T]) slopeChannels(w *worker[T], g []loop.Row[T], source, channel int, flat, finite bool) {
	for axis := range s.Rank {
		w.clearRows(w.channelSlopes[axis][:len(g)])
	}
	if !flat {
		s.findChannelSlopes(w, w.term[:len(g)], source, channel)
	}
	for axis := range s.Rank {
		for c := range g {
			d, slope := w.d[axis][:w.n], w.channelSlopes[axis][c][:w.n]
			w.applyPadSlope(slope, axis)
			if finite {
				w.AddProduct(d, slope, g[c][:])
				continue
			}
			for i := range d {
				d[i] += slope[i] * g[c][i] // a slope of 0 must not hide it
			}
		}
	}
}

// findChannelSlopes adds to w.channelSlopes those of as many channels as there
// are rows in pixels, which is scratch.
func (s *gradient[S, T]) findChannelSlopes(w *worker[T], pixels []loop.Row[T], source, channel int) {
	ones := w.d[3][:w.n]
	w.constant(ones, 1)
	for k, offset := range w.eachTap {
		w.clearRows(pixels)
		for c := range pixels {
			s.gather(w, pixels[c][:w.n], source, channel+c, offset, ones)
		}
		for axis := range s.Rank {
			slope := w.tapWeight(k, axis)
			for c := range pixels {
				w.AddProduct(w.channelSlopes[axis][c][:w.n], slope, pixels[c][:])
			}
		}
	}
	for axis := 0; w.needsFill() && axis < s.Rank; axis++ {
		w.eachFillTerm(axis, channel, len(pixels), func(c int, term []T) { w.Add(w.channelSlopes[axis][c][:w.n], term) })
	}
}

// applyPadSlope takes a gradient back through the padding of an axis's positions.
func (l *locator[T]) applyPadSlope(d []T, axis int) {
	if l.hasPadSlope[axis] {
		l.Multiply(d, l.padSlope[axis][:], d)
	}
	if !l.padMovesTaps(axis) || l.Padding.Rule().Repeats() {
		return
	}
	a := l.axis(l.size[axis])
	for i, x := range l.position[axis][:len(d)] {
		if a.PadsToOnePixel(float64(x)) {
			d[i] = 0
		}
	}
}
