package sampler

import "github.com/gorgonia-spatial/spatial/kernels/internal/loop"

// The source's gradient is cut into bands of rows, or of slices in a volume,
// each with one owner. An owner walks all spans that read its item, in their
// order, and keeps the taps that fall in its band. So no lock or second copy is
// needed, and each pixel gets the same terms in the same order however the
// bands are cut.

// A scatter is the source's gradient in the making.
type scatter[S, T Float] struct {
	*sampler[S, T]
	dSrc         *array[S, T]
	dDst         rows[T]
	items, bands int // the source's batch, and the bands of each item
}

func newScatter[S, T Float](s *sampler[S, T], dSrc View[S], dDst rows[T]) *scatter[S, T] {
	// As few bands as give each thread an equal load, since each locates every
	// span again. A band is at least a cell high.
	items, bands := dSrc.Shape[0], 1
	for items*bands%s.threads != 0 && items*bands < 4*s.threads && 2*(bands+1) <= s.In[s.Rank-1] {
		bands++
	}
	return &scatter[S, T]{s, imageOf[T](dSrc), dDst, items, bands}
}

// usesAllThreads reports whether there are enough bands to go round.
func (s *scatter[S, T]) usesAllThreads() bool { return s.items*s.bands >= s.threads }

// band returns the region of band k.
func (s *scatter[S, T]) band(k int) region {
	r, axis := wholeRegion(s.In, s.dSrc.pixel), s.Rank-1
	edge := func(k int) int { return int(int64(k) * int64(s.In[axis]) / int64(s.bands)) }
	r.first[axis], r.last[axis] = edge(k), edge(k+1)-1
	return r
}

// run writes the gradient. If visit is not nil, it gets each located span once.
func (s *scatter[S, T]) run(visit func(*worker[T], span)) {
	whole := wholeRegion(s.In, s.dSrc.pixel)
	cells := s.dSrc.floats != nil && whole.small() &&
		(s.options.Mode == Nearest || s.dSrc.pixel[0] == 1 && whole.hasCells(s.Rank))
	work(s.threads, s.items*s.bands, func(w *worker[T], job int) {
		item, k := job/s.bands, job%s.bands
		band, spans := s.band(k), s.Batch/s.items*s.tiles.perItem
		s.dSrc.zero(item, band.first, band.last)
		for number := range spans {
			at := s.tiles.span(item*spans + number)
			samples := s.guide.subsamples(w, at.item)
			for sample := range samples.count() {
				s.locate(w, at, samples.shift(sample))
				if w.reaches(&band) {
					w.setRegion(&band)
					s.add(w, at, samples.count(), cells && w.cellCount() > 0)
				}
			}
			if visit != nil && number*s.bands/spans == k {
				visit(w, at)
			}
		}
	})
}

// add adds the gradients of a located span, each over samples, to the band.
func (s *scatter[S, T]) add(w *worker[T], at span, samples int, cells bool) {
	for channel, g := range groups(s.Channels, &w.values) {
		s.dDst.load(g, at, channel)
		for c := range g {
			if samples > 1 {
				w.Scale(g[c][:w.n], 0, 1/T(samples), 0)
			}
			w.setAtNaNPositions(g[c][:], 0)
		}
		switch {
		case cells && w.Mode == Nearest:
			s.addPoints(w, g, at.item, channel)
		case cells && w.finite(g):
			s.addCells(w, g, at.item, channel)
		default:
			s.addTaps(w, g, at.item, channel)
		}
	}
}

func (s *scatter[S, T]) addPoints(w *worker[T], g []loop.Row[T], item, channel int) {
	w.findCell(0)
	for c := range g {
		plane, ahead := s.dSrc.floats[s.dSrc.start(item, channel+c):], w.ahead(&s.dSrc.layout, channel+c)
		w.ScatterPoints(g[c][:w.n], plane, w.cells.offset[:], w.cells.weight[0][:], ahead)
	}
}

func (s *scatter[S, T]) addCells(w *worker[T], g []loop.Row[T], item, channel int) {
	add, stride := w.ScatterSquares, s.dSrc.pixel
	if w.rank == 3 {
		add = w.ScatterCubes
	}
	for k := range w.cellCount() {
		w.findCellShares(k)
		for c := range g {
			plane, ahead := s.dSrc.floats[s.dSrc.start(item, channel+c):], w.ahead(&s.dSrc.layout, channel+c)
			add(g[c][:w.n], plane, w.cells.offset[:], w.cells.shares[:], stride[1], stride[2], ahead)
		}
	}
}

func (s *scatter[S, T]) addTaps(w *worker[T], g []loop.Row[T], item, channel int) {
	for k, offset := range w.eachTap {
		weight := w.tapWeight(k, noAxis)
		for c := range g {
			if start := s.dSrc.start(item, channel+c); s.dSrc.floats != nil {
				w.Scatter(g[c][:w.n], s.dSrc.floats[start:], offset, weight, w.ahead(&s.dSrc.layout, channel+c))
			} else {
				loop.ScatterAny(g[c][:w.n], s.dSrc.data[start:], offset, weight)
			}
		}
	}
}
