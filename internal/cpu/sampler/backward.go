package sampler

import "github.com/gorgonia-spatial/spatial/internal/cpu/loop"

// A gradient is a backward pass in the making. It is the guide's backwardPass.
type gradient[S, T Float] struct {
	*sampler[S, T]
	dDst rows[T]
	dSrc *array[S, T] // nil if it is not wanted, or is written already
	cut  cut
}

// backward writes the gradients of the guide and of the source.
func backward[S, T Float](s *sampler[S, T], dSrc View[S], dDst rows[T]) {
	g := &gradient[S, T]{sampler: s, dDst: dDst}
	if !dSrc.absent() {
		g.dSrc = imageOf[T](dSrc)
		g.cut = s.cutUp(&g.dSrc.layout)
		defer g.cut.release()
	}
	s.guide.Backward(g)
	if g.dSrc != nil {
		g.scatter(nil)
	}
}

func (s *gradient[S, T]) EachSpan(items int, visit func(*worker[T])) {
	if s.dSrc != nil && s.cut.pieces() >= s.threads && items == s.Batch && s.sources.items == nil {
		s.scatter(visit) // locates a span once for both gradients
		s.dSrc = nil
		return
	}
	tiles := s.tiles
	if items != s.Batch {
		tiles = tilesOf[T](&s.Call, items, false)
	}
	work(s.threads, tiles.spans(), func(w *worker[T], number int) {
		w.lattice.setCentres(tiles.span(number))
		s.Locate(w)
		visit(w)
	})
}

// loadIncoming reads, for a group of channels of an output item, the gradient of
// each sample of the lattice.
func (s *gradient[S, T]) loadIncoming(w *worker[T], g []loop.Row[T], item, channel int) {
	l := &w.lattice
	at, share := l.at, l.share()
	at.item = item
	s.dDst.load(g, at, channel)
	for c := range g {
		if l.pooled {
			w.constant(g[c][:w.n], T(float64(g[c][0])*share))
			clear(g[c][l.shape.count():w.n])
		} else if share != 1 {
			w.Scale(g[c][:w.n], 0, T(share), 0)
		}
	}
}
