package sampler

import "github.com/gorgonia-spatial/spatial/internal/cpu/loop"

// The source's gradient is cut into pieces, each with one owner. An owner walks
// the spans that read its item, in their order, and keeps the taps that fall in
// its piece. So no lock or second copy is needed, and each pixel gets the same
// terms in the same order however the pieces are cut.

// scatter writes the source's gradient. If visit is not nil, it gets each located
// span once.
func (s *gradient[S, T]) scatter(visit func(*worker[T])) {
	whole, axis := wholeRegion(s.In, s.dSrc.pixel), s.Rank-1
	cells := s.dSrc.floats != nil && whole.small() && (s.Mode.picks() || s.dSrc.pixel[0] == 1 && whole.hasCells(s.Rank))
	work(s.threads, s.cut.pieces(), func(w *worker[T], k int) {
		p := s.cut.piece(k, whole, s.Channels, axis)
		s.dSrc.zero(p.item, p.channels, &p.band)
		s.sources.eachSpan(&s.tiles, p.item, func(number int) {
			touches, owns := s.cut.role(&p, number, axis)
			if !touches {
				return
			}
			at := s.tiles.span(number)
			s.guide.Subsamples(w, at.item).eachLattice(&w.lattice, at, func() {
				s.Locate(w)
				if w.reaches(&p.band) {
					s.add(w, &p, cells && w.cellCount() > 0)
				}
			})
			if visit != nil && owns {
				visit(w)
			}
		})
	})
}

// add adds the gradients of the located samples to a piece.
func (s *gradient[S, T]) add(w *worker[T], p *piece, cells bool) {
	channels := sweep{p.channels[0], p.channels[0], p.channels[1]}
	for ; s.dSrc.boxesOf(channels.left(), s.In[0]) && s.suitsBundles(w); channels.step() {
		if !s.addBundle(w, p, &channels) {
			s.addGroups(w, p, channels.channel, min(channels.channel+loop.Bundle, channels.end), cells)
		}
	}
	s.addGroups(w, p, channels.channel, channels.end, cells)
}

// addGroups is add for the channels from first up to end, without bundles.
func (s *gradient[S, T]) addGroups(w *worker[T], p *piece, first, end int, cells bool) {
	for channel, g := range groups(first, end, &w.values) {
		w.setRegion(&p.band)
		s.loadIncoming(w, g, w.lattice.at.item, channel)
		for c := range g {
			w.setAtNaNPositions(g[c][:], 0)
		}
		switch {
		case cells && w.Mode.picks():
			s.addPoints(w, g, p.item, channel)
		case !cells || !w.finite(g):
			s.addTaps(w, g, p.item, channel)
		case s.suitsQuads(w, len(g)):
			s.addQuads(w, p, channel, len(g))
		default:
			s.addCells(w, g, p.item, channel)
		}
	}
}

func (s *gradient[S, T]) addPoints(w *worker[T], g []loop.Row[T], item, channel int) {
	w.findCell(0)
	for c := range g {
		plane, ahead := s.dSrc.floats[s.dSrc.start(item, channel+c):], w.ahead(&s.dSrc.layout, channel+c)
		w.ScatterPoints(g[c][:w.n], plane, w.cells.offset[:], w.cells.weight[0][:], ahead)
	}
}

func (s *gradient[S, T]) addCells(w *worker[T], g []loop.Row[T], item, channel int) {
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
	s.addSeams(w, g, item, channel)
}

func (s *gradient[S, T]) addTaps(w *worker[T], g []loop.Row[T], item, channel int) {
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
