package sampler

import "math"

// gridGradient returns a function that writes the gradient of a located span of
// a grid, which has the given batch and frames.
func (s *sampler[S, T]) gridGradient(dGrid, dDst rows[T], items int, in [3]frame) func(*worker[T], span) {
	return func(w *worker[T], at span) {
		sum := w.d[:s.Rank]
		if items == s.Batch {
			s.slopes(w, dDst, at)
		} else { // one grid serves every item
			sum = w.partial[:s.Rank]
			w.clearRows(sum)
			for served := at; served.item < s.Batch; served.item++ {
				s.slopes(w, dDst, served)
				w.addRows(sum, w.d[:])
			}
		}
		for axis := range sum {
			w.Scale(sum[axis][:w.n], 0, T(in[axis].half), 0)
		}
		dGrid.store(sum, at, 0)
	}
}

// eachSpan locates the spans of the first items, in parallel.
func (s *sampler[S, T]) eachSpan(items int, visit func(*worker[T], span)) {
	work(s.threads, items*s.tiles.perItem, func(w *worker[T], job int) {
		at := s.tiles.span(job)
		s.locate(w, at, point{})
		visit(w, at)
	})
}

// mapGradient writes the gradient of a batch of thetas or keypoints.
func (s *sampler[S, T]) mapGradient(g *mapGuide[T], dDst rows[T], items int) {
	g.reduce(items, s.threads, func(d *pixelMap, w *worker[T], at span) {
		samples := g.subsamples(w, at.item)
		for k := range samples.count() {
			s.locate(w, at, samples.shift(k))
			s.slopes(w, dDst, at)
			g.accumulate(d, w, at, samples.shift(k))
		}
		for r := range d {
			for c := range d[r] {
				d[r][c] /= float64(samples.count())
			}
		}
	})
}

// slopes sets w.d to the gradient of the located positions, over all channels.
func (s *sampler[S, T]) slopes(w *worker[T], dDst rows[T], at span) {
	w.clearRows(w.d[:s.Rank])
	if w.Mode != Nearest && w.reaches(&s.region) {
		w.setRegion(&s.region)
		if s.cells != planarCells || !s.slopeCells(w, dDst, at) {
			s.slopeTaps(w, dDst, at)
		}
		if w.needsFill() {
			s.slopeFill(w, dDst, at)
		}
	}
	for axis := range s.Rank {
		d := w.d[axis][:w.n]
		if w.hasPadSlope[axis] {
			w.Multiply(d, w.padSlope[axis][:], d)
		}
		w.setAtNaNPositions(d, math.NaN())
	}
}

// slopeCells gives up on meeting NaN.
func (s *sampler[S, T]) slopeCells(w *worker[T], dDst rows[T], at span) (ok bool) {
	if w.cellCount() == 0 {
		return false
	}
	slope, cells, stride, line := w.SlopeSquares, &w.cells, s.src.pixel, w.line(&s.src.layout)
	if s.Rank == 3 {
		slope = w.SlopeCubes
	}
	for channel, g := range groups(s.Channels, &w.values) {
		dDst.load(g, at, channel)
		for k := range w.cellCount() {
			w.findCellSlopes(k)
			for c := range g {
				src, ahead := s.src.floats[s.src.start(at.item, channel+c):], w.ahead(&s.src.layout, channel+c)
				slope(g[c][:w.n], src, cells.offset[:], cells.weight[:], cells.slope[:], w.d[:], stride[1], stride[2], ahead, line)
			}
		}
	}
	return w.finite(w.d[:s.Rank])
}

func (s *sampler[S, T]) slopeTaps(w *worker[T], dDst rows[T], at span) {
	w.clearRows(w.d[:s.Rank])
	dWeight := w.d[3][:w.n]
	for channel, g := range groups(s.Channels, &w.values) {
		dDst.load(g, at, channel)
		for k, offset := range w.eachTap {
			clear(dWeight)
			for c := range g {
				s.gather(w, dWeight, at.item, channel+c, offset, g[c][:])
			}
			for axis := range s.Rank {
				w.AddProduct(w.d[axis][:w.n], w.tapWeight(k, axis), dWeight)
			}
		}
	}
}

func (s *sampler[S, T]) slopeFill(w *worker[T], dDst rows[T], at span) {
	dFill := w.d[3][:w.n]
	clear(dFill)
	for channel, g := range groups(s.Channels, &w.values) {
		dDst.load(g, at, channel)
		for c := range g {
			w.Add(dFill, g[c][:])
		}
	}
	for axis := range s.Rank {
		w.AddProduct(w.d[axis][:w.n], w.fillTerm(axis), dFill)
	}
}
