package sampler

import (
	"github.com/gorgonia-spatial/spatial/internal/cpu/loop"
)

// forwardByRows is the general path.
func (s *sampler[S, T]) forwardByRows(dst rows[T]) {
	work(s.threads, s.tiles.spans(), func(w *worker[T], number int) {
		s.spanByRows(w, dst, s.tiles.span(number), 0, s.Channels)
	})
}

// spanByRows samples a span, in the channels from first up to end.
func (s *sampler[S, T]) spanByRows(w *worker[T], dst rows[T], at span, first, end int) {
	source, samples := s.sources.of(at.item), s.guide.Subsamples(w, at.item)
	if samples.isOne() {
		w.lattice.setCentres(at)
		s.Locate(w)
	}
	for channel, values := range groups(first, end, &w.values) {
		switch {
		case source == noSource:
			clear(values)
		case samples.isOne():
			s.blend(w, values, source, channel)
		default:
			s.average(w, values, at, samples, source, channel)
		}
		dst.store(values, at, channel)
	}
}

// average blends a group of channels at every sample of a span, and takes each
// pixel's mean.
func (s *sampler[S, T]) average(w *worker[T], dst []loop.Row[T], at span, samples *subsamples, source, channel int) {
	l, terms, n := &w.lattice, w.partial[:len(dst)], at.shape.padded()
	for c := range dst {
		clear(dst[c][:n])
	}
	var sums [loop.Group]float64 // of a pooled pixel, which may have millions of terms
	pixel := 0
	samples.eachLattice(l, at, func() {
		s.Locate(w)
		s.blend(w, terms, source, channel)
		if !l.pooled {
			w.addRows(dst, terms)
			return
		}
		if l.pixel != pixel {
			pixel, sums = l.pixel, [loop.Group]float64{}
		}
		for c := range dst {
			sums[c] += l.weight * wideSum(terms[c][:l.shape.count()])
			dst[c][pixel] = T(sums[c] / volume(l.count))
		}
	})
	if !l.pooled {
		count := terms[0][:n]
		w.constant(count, T(volume(l.count)))
		for c := range dst {
			w.Divide(dst[c][:n], count)
		}
	}
}

// wideSum adds in float64, in four chains that do not wait for each other.
func wideSum[T Float](x []T) float64 {
	var a, b, c, d float64
	for ; len(x) >= 4; x = x[4:] {
		a, b, c, d = a+float64(x[0]), b+float64(x[1]), c+float64(x[2]), d+float64(x[3])
	}
	for _, v := range x {
		a += float64(v)
	}
	return a + b + c + d
}

// blend interpolates a group of channels at the located positions.
func (s *sampler[S, T]) blend(w *worker[T], dst []loop.Row[T], source, channel int) {
	if !w.reaches(&s.region) {
		for c := range dst {
			w.constant(dst[c][:w.n], T(w.FillOf(channel+c)))
		}
	} else {
		w.setRegion(&s.region)
		if s.cells == noCells || !s.blendCells(w, dst, source, channel) {
			s.blendTaps(w, dst, source, channel)
		}
		if w.needsFill() {
			w.eachFillTerm(noAxis, channel, len(dst), func(c int, term []T) { w.Add(dst[c][:w.n], term) })
		}
	}
	for c := range dst {
		w.setAtNaNPositions(dst[c][:], s.atNaN)
	}
}

// blendCells gives up on meeting NaN, which a pixel of weight 0 must not pass on.
func (s *sampler[S, T]) blendCells(w *worker[T], dst []loop.Row[T], source, channel int) (ok bool) {
	into := dst
	for k := range w.cellCount() {
		w.findCell(k)
		if !s.blendCell(w, into, source, channel) {
			return false
		}
		if k > 0 {
			w.addRows(dst, into)
		}
		into = w.term[:len(dst)]
	}
	s.blendSeams(w, dst, source, channel)
	return w.cellCount() > 0
}

func (s *sampler[S, T]) blendCell(w *worker[T], dst []loop.Row[T], source, channel int) (ok bool) {
	const spansAhead = 7 // more than for gradients, which leave less of the cache to the source
	offset, weight := w.cells.offset[:w.n], w.cells.weight[:]
	right, down, back := s.src.pixel[0], s.src.pixel[1], s.src.pixel[2]
	step, line, nan := 1, w.line(&s.src.layout), false
	switch {
	case s.cells == interleavedCells && len(dst) == 1:
		return false
	case s.cells == interleavedCells:
		step = 2
	case s.cells == byteCells && s.src.channel == 1 && len(dst) <= right:
		step = len(dst)
	}
	for c := 0; c < len(dst) && !nan; c += step {
		c = min(c, len(dst)-step) // the last of three channels pairs up with the second
		start, ahead := s.src.start(source, channel+c), w.aheadBy(spansAhead, &s.src.layout, channel+c)
		switch {
		case s.cells == points && s.src.bytes != nil:
			w.PickBytes(dst[c][:w.n], s.src.bytes[start:], offset, weight[0][:], ahead)
		case s.cells == points && s.src.words != nil:
			w.PickWords(dst[c][:w.n], s.src.words[start:], offset, weight[0][:], ahead, s.src.signed)
		case s.cells == points:
			w.Pick(dst[c][:w.n], s.src.floats[start:], offset, weight[0][:], ahead)
		case s.cells == byteCells:
			w.BlendBytes(offset, dst[c:c+step], s.src.bytes[start:], weight, right, down, ahead, line)
		case s.cells == interleavedCells && s.src.words != nil:
			nan = w.BlendInterleavedWords(offset, dst[c:], s.src.words[start:], weight, right, down, ahead, line, s.src.signed)
		case s.Rank == 2 && s.src.words != nil:
			nan = w.BlendWordSquares(dst[c][:w.n], s.src.words[start:], offset, weight, down, back, ahead, line, s.src.signed)
		case s.src.words != nil:
			nan = w.BlendWordCubes(dst[c][:w.n], s.src.words[start:], offset, weight, down, back, ahead, line, s.src.signed)
		case s.cells == interleavedCells:
			nan = w.BlendInterleaved(offset, dst[c:], s.src.floats[start:], weight, right, down, ahead, line)
		case s.Rank == 2:
			nan = w.BlendSquares(dst[c][:w.n], s.src.floats[start:], offset, weight, down, back, ahead, line)
		default:
			nan = w.BlendCubes(dst[c][:w.n], s.src.floats[start:], offset, weight, down, back, ahead, line)
		}
	}
	return !nan
}

func (s *sampler[S, T]) blendTaps(w *worker[T], dst []loop.Row[T], source, channel int) {
	w.clearRows(dst)
	for k, offset := range w.eachTap {
		weight := w.tapWeight(k, noAxis)
		for c := range dst {
			s.gather(w, dst[c][:w.n], source, channel+c, offset, weight)
		}
	}
}
