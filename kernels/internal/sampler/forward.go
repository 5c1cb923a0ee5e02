package sampler

import (
	"math"

	"github.com/gorgonia-spatial/spatial/kernels/internal/loop"
)

// forward samples the whole batch into dst.
func (s *sampler[S, T]) forward(dst rows[T]) {
	work(s.threads, s.Batch*s.tiles.perItem, func(w *worker[T], job int) {
		at := s.tiles.span(job)
		samples := s.guide.subsamples(w, at.item)
		if samples == oneSample {
			s.locate(w, at, point{})
		}
		for channel, values := range groups(s.Channels, &w.values) {
			if samples == oneSample {
				s.blend(w, values, at.item, channel)
			} else {
				s.average(w, values, at, channel, samples)
			}
			dst.store(values, at, channel)
		}
	})
}

// average blends a group of channels at each subsample, and takes the mean.
func (s *sampler[S, T]) average(w *worker[T], dst []loop.Row[T], at span, channel int, samples subsamples) {
	s.locate(w, at, samples.shift(0))
	s.blend(w, dst, at.item, channel)
	for k := 1; k < samples.count(); k++ {
		s.locate(w, at, samples.shift(k))
		s.blend(w, w.partial[:len(dst)], at.item, channel)
		w.addRows(dst, w.partial[:])
	}
	count := w.partial[0][:w.n]
	w.constant(count, T(samples.count()))
	for c := range dst {
		w.Divide(dst[c][:w.n], count)
	}
}

// blend interpolates a group of channels at the located positions.
func (s *sampler[S, T]) blend(w *worker[T], dst []loop.Row[T], item, channel int) {
	if !w.reaches(&s.region) {
		for c := range dst {
			w.constant(dst[c][:w.n], T(w.Fill))
		}
	} else {
		w.setRegion(&s.region)
		if s.cells == noCells || !s.blendCells(w, dst, item, channel) {
			s.blendTaps(w, dst, item, channel)
		}
		if w.needsFill() {
			fill := w.fillTerm(noAxis)
			for c := range dst {
				w.Add(dst[c][:w.n], fill)
			}
		}
	}
	for c := range dst {
		w.setAtNaNPositions(dst[c][:], math.NaN())
	}
}

// blendCells gives up on meeting NaN, which a pixel of weight 0 must not pass on.
func (s *sampler[S, T]) blendCells(w *worker[T], dst []loop.Row[T], item, channel int) (ok bool) {
	into := dst
	for k := range w.cellCount() {
		w.findCell(k)
		if !s.blendCell(w, into, item, channel) {
			return false
		}
		if k > 0 {
			w.addRows(dst, into)
		}
		into = w.term[:len(dst)]
	}
	return w.cellCount() > 0
}

func (s *sampler[S, T]) blendCell(w *worker[T], dst []loop.Row[T], item, channel int) (ok bool) {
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
		start, ahead := s.src.start(item, channel+c), w.ahead(&s.src.layout, channel+c)
		switch {
		case s.cells == points && s.src.bytes != nil:
			w.PickBytes(dst[c][:w.n], s.src.bytes[start:], offset, weight[0][:], ahead)
		case s.cells == points:
			w.Pick(dst[c][:w.n], s.src.floats[start:], offset, weight[0][:], ahead)
		case s.cells == byteCells:
			w.BlendBytes(offset, dst[c:c+step], s.src.bytes[start:], weight, right, down, ahead, line)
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

func (s *sampler[S, T]) blendTaps(w *worker[T], dst []loop.Row[T], item, channel int) {
	w.clearRows(dst)
	for k, offset := range w.eachTap {
		weight := w.tapWeight(k, noAxis)
		for c := range dst {
			s.gather(w, dst[c][:w.n], item, channel+c, offset, weight)
		}
	}
}
