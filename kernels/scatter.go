package kernels

import "github.com/gorgonia-spatial/spatial/kernels/internal/loop"

// The source's gradient is cut into bands of rows, or of slices in a volume,
// each with one owner. An owner walks all spans that read its item, in their
// order, and keeps the taps that fall in its band. So no lock or second copy is
// needed, and each pixel gets the same terms in the same order however the
// bands are cut.

// A band is the part of one item's gradient that a job owns.
type band[S, T Float] struct {
	dSrc   *array[S, T]
	region region
	floats []T // dSrc's data if cells can be added to it
}

// sourceGradient writes the gradient of a source of the given batch.
func sourceGradient[S, T Float](s *sampler[S, T], dSrc *array[S, T], dDst rows[T], items int) {
	if s.Channels == 0 {
		return
	}
	whole, axis := wholeRegion(s.In, dSrc.pixel), s.Rank-1
	var floats []T
	if s.options.Mode == Bilinear && whole.hasCells(s.Rank) && dSrc.pixel[0] == 1 {
		floats, _ = any(dSrc.data).([]T)
	}
	bands := bandsFor(items, s.threads, s.In[axis])
	work(s.threads, items*bands, func(w *worker[T], job int) {
		item, k := job/bands, job%bands
		b := band[S, T]{dSrc, whole, floats}
		edge := func(k int) int { return int(int64(k) * int64(s.In[axis]) / int64(bands)) }
		b.region.first[axis], b.region.last[axis] = edge(k), edge(k+1)-1
		dSrc.zero(item, b.region.first, b.region.last)

		spans := s.Batch / items * s.tiles.perItem
		for number := range spans {
			at := s.tiles.span(item*spans + number)
			samples := s.guide.subsamples(w, at.item)
			for k := range samples.count() {
				if s.locate(w, at, samples.shift(k)); !w.misses(&b.region) {
					b.add(w, dDst, at, samples.count())
				}
			}
		}
	})
}

// bandsFor returns the fewest bands an item that give each thread an equal
// load, since each band locates every span again. A band is at least a cell high.
func bandsFor(items, threads, length int) int {
	bands := 1
	for items*bands%threads != 0 && items*bands < 4*threads && 2*(bands+1) <= length {
		bands++
	}
	return bands
}

// add adds the gradients of a located span, each over samples, to the band.
func (b *band[S, T]) add(w *worker[T], dDst rows[T], at span, samples int) {
	cells := b.floats != nil && w.findCells(&b.region)
	if cells {
		w.findShares()
	}
	for channel, g := range groups(b.dSrc.channels, &w.values) {
		dDst.load(g, at, channel)
		finite := true
		for c := range g {
			if samples > 1 {
				w.Scale(g[c][:w.n], 0, 1/T(samples), 0)
			}
			w.markLost(g[c][:], 0)
			finite = finite && cells && w.finite(g[c][:w.n])
		}
		if finite {
			b.addCells(w, g, at.item, channel)
		} else {
			b.addTaps(w, g, at.item, channel)
		}
	}
}

// findShares multiplies out the weights of each cell's pixels.
func (w *worker[T]) findShares() {
	weight, square := &w.cells.weight, w.spare[:]
	for z := range w.rank - 1 {
		for k := range square {
			w.Multiply(square[k][:w.n], weight[k%2][:], weight[2+k/2][:])
			if w.rank == 3 {
				w.Multiply(square[k][:w.n], square[k][:], weight[4+z][:])
			}
		}
		w.Store(w.shares[z*4*loop.Pitch:], square, 1, w.n, 0, 0)
	}
}

func (b *band[S, T]) addCells(w *worker[T], g []loop.Row[T], item, channel int) {
	scatter, stride := w.ScatterSquares, b.dSrc.pixel
	if w.rank == 3 {
		scatter = w.ScatterCubes
	}
	for c := range g {
		plane := b.floats[b.dSrc.start(item, channel+c):]
		scatter(g[c][:w.n], plane, w.cells.offset[:], w.shares[:], stride[1], stride[2], w.ahead(&b.dSrc.layout, channel+c))
	}
}

func (b *band[S, T]) addTaps(w *worker[T], g []loop.Row[T], item, channel int) {
	w.findTaps(&b.region)
	for k, offset := range w.eachTap {
		weight := w.tapWeight(k, noAxis)
		for c := range g {
			loop.Scatter(g[c][:w.n], b.dSrc.plane(item, channel+c), offset, weight)
		}
	}
}
