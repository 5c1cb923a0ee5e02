package sampler

import (
	"github.com/gorgonia-spatial/spatial/internal/cpu/coord"
	"github.com/gorgonia-spatial/spatial/internal/cpu/loop"
	"github.com/gorgonia-spatial/spatial/internal/cpu/separable"
	"github.com/gorgonia-spatial/spatial/internal/ints"
)

// The separable path serves maps that only scale, shift and flip. It asks the locator
// for the taps of one row and one column, so positions, paddings and antialiasing are
// the general path's own, and leaves the pixels to package separable.

// fillRange returns the least and the greatest Fill that can show, or NaN.
func (s *Options) fillRange(channels int) (low, high float64) {
	for c := 0; c < channels && s.Padding.Rule().Fills; c++ {
		low, high = min(low, s.FillOf(c)), max(high, s.FillOf(c))
	}
	return low, high
}

func geometryOf[D, S Element, T Float](dst *array[D, T], s *sampler[S, T]) separable.Geometry {
	low, high := s.fillRange(s.Channels)
	return separable.Geometry{
		Dst:      separable.Layout{Bytes: dst.bytesEach == 1, Channel: dst.channel, Pixel: dst.pixel},
		Src:      separable.Layout{Bytes: s.src.bytesEach == 1, Channel: s.src.channel, Pixel: s.src.pixel},
		Channels: s.Channels, Items: s.sources.count, In: s.In, Out: s.Out, Picks: s.Mode.picks(), Stream: dst.large, WildFill: low < 0 || high > 255,
	}
}

// itemData returns an item's elements under their type.
func (a *array[E, T]) itemData(item int) (d separable.Data) {
	switch data := any(&a.data).(type) {
	case *[]uint8:
		d.Bytes = (*data)[item*a.item:]
	case *[]float32:
		d.Floats = (*data)[item*a.item:]
	}
	return d
}

// A resizer is a worker's memory for this path.
type resizer[T Float] struct {
	separable.Resizer
	fitted  fitting[T]
	fills   []float64
	pending [][]separable.Tap // of each pixel of a span
}

// A fitting is all that filters and tables depend on. They last while it stays the
// same, as it does through a batch of one map or the frames of a video.
type fitting[T Float] struct {
	geometry     separable.Geometry
	pixelMap     pixelMap
	subsamples   subsamples
	loops        *loop.Set[T]
	mode         Mode
	padding      coord.Padding
	alignCorners bool
}

// forwardSeparably is the separable path.
func forwardSeparably[D, S Element, T Float](dst *array[D, T], s *sampler[S, T]) {
	const jobsEach, fewestRows, mostRows = 4, 16, 256 // the top of a band repeats some work of the one above
	g, maps := geometryOf(dst, s), s.guide.(*mapGuide[T])
	planes := g.Planes()
	layers := s.Batch * planes * s.Out[2]
	rows := min(max(ints.CeilDiv(s.Out[1], ints.CeilDiv(jobsEach*s.threads, layers)), fewestRows/min(fewestRows, max(s.In[1]/s.Out[1], 1))), mostRows)
	bands := ints.CeilDiv(s.Out[1], rows)
	work(s.threads, layers*bands, func(w *worker[T], job int) {
		y, layer := job%bands*rows, job/bands
		z, plane, item := layer%s.Out[2], layer/s.Out[2]%planes, layer/s.Out[2]/planes
		if w.resizer == nil {
			w.resizer = new(resizer[T])
		}
		r, m := w.resizer, maps.mapOf(w, item)
		if wanted := (fitting[T]{g, m.pixelMap, m.subsamples, w.Set, s.Mode, s.Padding, s.AlignCorners}); r.fitted != wanted {
			for axis := range r.Filters {
				s.findFilter(w, &r.Filters[axis], item, axis)
			}
			r.Fit(&wanted.geometry)
			r.fitted = wanted
		}
		r.fills = r.fills[:0]
		for c := range g.LineChannels() {
			r.fills = append(r.fills, s.FillOf(plane+c))
		}
		r.Draw(dst.itemData(item), s.src.itemData(s.sources.of(item)), plane, separable.Band{Y: y, End: min(y+rows, s.Out[1]), Z: z}, r.fills)
	})
}

// findFilter locates the samples along one axis of the output.
func (s *sampler[S, T]) findFilter(w *worker[T], f *separable.Filter, item, axis int) {
	if axis >= s.Rank {
		f.Identity()
		return
	}
	f.Reset()
	samples, at := oneSample, span{item: item, shape: box{1, 1, 1, 1}}
	all := s.guide.Subsamples(w, item)
	samples.count[axis], samples.low[axis], samples.high[axis] = all.count[axis], all.low[axis], all.high[axis]
	length := wideSpans.width
	if s.Mode.picks() {
		// A tie must fall as in the backward pass, so positions are rounded as in its spans.
		length, at.shape[0] = s.tiles.whole[axis], min(s.tiles.whole[0], loop.Lanes)
	}
	r := w.resizer
	for len(r.pending) < length {
		r.pending = append(r.pending, nil)
	}
	for ; at.corner[axis] < s.Out[axis]; at.corner[axis] += length {
		at.shape[axis] = min(length, s.Out[axis]-at.corner[axis])
		samples.eachLattice(&w.lattice, at, func() {
			s.Locate(w)
			w.collectTaps(axis)
		})
		for i, taps := range r.pending[:at.shape[axis]] {
			f.Append(taps)
			r.pending[i] = taps[:0]
		}
	}
}

// collectTaps adds the located samples' taps along an axis to those of their pixels.
func (w *worker[T]) collectTaps(axis int) {
	w.weighTaps()
	l, pending, last := &w.lattice, w.resizer.pending, T(w.size[axis]-1)
	n, share, taps := l.shape[axis], l.share(), w.Mode.taps()
	step := l.shape.count() / n
	for i := range n {
		own := i
		if l.pooled {
			own = l.pixel
		}
		for k := range taps {
			tap := separable.Tap{Pixel: separable.Outside, Weight: float32(share * float64(w.taps.weight[axis][k][i*step]))}
			if pixel := w.taps.pixel[axis][k][i*step]; 0 <= pixel && pixel <= last {
				tap.Pixel = int32(pixel)
			}
			pending[own] = append(pending[own], tap)
		}
	}
}
