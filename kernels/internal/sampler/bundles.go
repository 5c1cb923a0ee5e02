package sampler

import (
	"math"

	"github.com/gorgonia-spatial/spatial/kernels/internal/loop"
)

// With many channels, loading each tap of each plane by itself costs more than
// regrouping the planes. So the box of the source that a lattice reaches is copied to
// bundles, as package loop defines them, and a cell then takes 4 loads for 8 channels.
// The source's gradient is summed in such a box, and drained into its planes.
//
// Channels that fill no bundle, and lattices that are spread too far, go by cells.

// A box holds up to mostBoxPixels, and up to mostSpread for each sample.
const (
	mostSpread    = 5
	mostBoxPixels = mostSpread * loop.Span
)

// bundleRows are a worker's memory for bundles.
type bundleRows[T Float] struct {
	source  [mostBoxPixels * loop.Bundle]T
	sums    [mostBoxPixels * loop.Bundle]T // all zeros between uses
	samples [loop.Span * loop.Bundle]T     // results, or their gradients
	dots    [4 * loop.Span]T               // a cell of one channel for each sample
	dotCell loop.Row[int32]                // the offsets of those cells
}

func (w *worker[T]) bundleRows() *bundleRows[T] {
	if w.bundles == nil {
		w.bundles = new(bundleRows[T])
		for i := range loop.Span {
			w.bundles.dotCell[i] = int32(4 * i)
		}
	}
	return w.bundles
}

// hasBundles reports whether a call's shapes and mode suit bundles.
func hasBundles[T Float](c *Call) bool {
	return c.Rank == 2 && c.Mode == Bilinear && c.Channels >= loop.Bundle && c.In[0] >= loop.Lanes/2 && c.In[1] >= 2 && loop.Best[T]().Fuses()
}

// takesBoxes reports whether any box of an array of a call's source's shape can be bundled.
func (a *array[E, T]) takesBoxes(c *Call) bool {
	return a.floats != nil && a.pixel[0] == 1 && (c.In[0] >= loop.Lanes || a.pixel[1] == c.In[0])
}

// planes returns a span's rectangle in a bundle of an array's planes, and where it begins.
func (a *array[E, T]) planes(at *span, channel, ahead int) (planes []T, p loop.Planes, ok bool) {
	w := a.window(at, channel)
	if a.floats == nil || !w.isFlat() || atOnce(&w.Layout, 1) == 0 {
		return nil, p, false
	}
	return a.floats[w.start:], loop.Planes{Height: w.Height, Width: w.Width, Down: w.Down, Channel: w.Channel, Ahead: ahead}, true
}

// afterBundle returns the distance from the bundle of a channel to the next, where they
// run from first up to end. After the last comes the first again, but moved.
func (l *layout) afterBundle(channel, first, end, moved int) int {
	if channel+2*loop.Bundle <= end {
		return loop.Bundle * l.channel
	}
	return (first-channel)*l.channel + moved
}

// box returns the part of r that holds every cell of the located samples, with the
// strides of its bundles.
func (l *locator[T]) box(r *region) (b region) {
	for axis, least := range [2]int{loop.Lanes, 2} {
		first, last := int(math.Floor(float64(l.low[axis]))), int(math.Floor(float64(l.high[axis])))+1
		first = max(r.first[axis], min(first, r.last[axis]+1-least))
		b.first[axis], b.last[axis] = first, min(r.last[axis], max(last, first+least-1))
	}
	b.stride = [3]int{loop.Bundle, loop.Bundle * b.shape()[0]}
	return b
}

// suitsBundles reports whether the located lattice does. That must not depend on bands.
func (s *sampler[S, T]) suitsBundles(w *worker[T]) bool {
	if !s.bundles || w.cellCount() == 0 || len(w.nanPositions) > 0 || volume(w.lattice.count) > 1 || w.lattice.pooled {
		return false
	}
	b := w.box(&s.region)
	shape := b.shape()
	return shape.count() <= mostSpread*w.lattice.shape.count()
}

// origin returns the offset of a region's first pixel.
func (r *region) origin() int { return r.first[0]*r.stride[0] + r.first[1]*r.stride[1] }

// boxIn returns the worker's region in a bundle of an array's planes. Bundles run from first up to end.
func (a *array[E, T]) boxIn(w *worker[T], item, channel, first, end int) ([]T, loop.Planes) {
	at := span{item, w.region.first, w.region.shape()}
	planes, p, _ := a.planes(&at, channel, a.afterBundle(channel, first, end, w.drifted(&a.layout, 1)))
	return planes, p
}

// forwardByBundles is the path for many channels.
func (s *sampler[S, T]) forwardByBundles(dst *array[T, T]) {
	const channelsAtOnce = 2 * loop.Bundle // which repay locating them
	work(s.threads, s.tiles.jobs(s.Channels, channelsAtOnce), func(w *worker[T], job int) {
		at, first, end := s.tiles.job(job, s.Channels, channelsAtOnce)
		if first = s.blendBundles(w, dst, at, first, end); first < end {
			s.spanByRows(w, dst, at, first, end)
		}
	})
}

// blendBundles samples a span from the first channel on, and returns the first that it leaves.
func (s *sampler[S, T]) blendBundles(w *worker[T], dst *array[T, T], at span, first, end int) (channel int) {
	source := s.sources.of(at.item)
	if source == noSource || end-first < loop.Bundle || !s.guide.Subsamples(w, at.item).isOne() {
		return first
	}
	w.lattice.setCentres(at)
	s.Locate(w)
	if !s.suitsBundles(w) || w.needsFill() {
		return first
	}
	rows, box := w.bundleRows(), w.box(&s.region)
	w.setRegion(&box)
	w.findCellShares(0)
	for channel = first; channel+loop.Bundle <= end; channel += loop.Bundle {
		to, place, ok := dst.planes(&at, channel, dst.afterBundle(channel, first, end, at.shape[1]*dst.pixel[1]))
		if !ok {
			break
		}
		from, p := s.src.boxIn(w, source, channel, first, end)
		w.Bundle(rows.source[:], from, p)
		if nan := w.BlendBundles(w.cells.offset[:at.shape.count()], rows.samples[:], rows.source[:], w.cells.shares[:], box.origin(), box.stride[1]); nan {
			break
		}
		w.Unbundle(rows.samples[:], to, place)
	}
	return channel
}

// bundleIncoming is loadIncoming for a bundle. Bundles run from first up to end.
func (s *gradient[S, T]) bundleIncoming(w *worker[T], item, channel, first, end int) (g []T, ok bool) {
	dDst, at := s.dDst.(*array[T, T]), w.lattice.at
	at.item = item
	from, p, ok := dDst.planes(&at, channel, dDst.afterBundle(channel, first, end, at.shape[1]*dDst.pixel[1]))
	if ok {
		g = w.bundleRows().samples[:at.shape.count()*loop.Bundle]
		w.Bundle(g, from, p)
	}
	return g, ok
}

// addBundle adds the gradients of a bundle's channels to a piece, or reports that it cannot.
func (s *gradient[S, T]) addBundle(w *worker[T], p *piece, channel int) (ok bool) {
	g, ok := s.bundleIncoming(w, w.lattice.at.item, channel, p.channels[0], p.channels[1])
	if !ok || !w.isFinite(g) {
		return false
	}
	sums, box := w.bundles.sums[:], w.box(&p.band)
	w.setRegion(&box)
	w.findCellShares(0)
	w.ScatterBundles(w.cells.offset[:len(g)/loop.Bundle], g, sums, w.cells.shares[:], box.origin(), box.stride[1])
	to, place := s.dSrc.boxIn(w, p.item, channel, p.channels[0], p.channels[1])
	w.Drain(sums, to, place)
	return true
}

// slopeBundles adds whole bundles to w.d, and returns the first channel that it leaves.
// It weighs each corner's channels by their gradients, which leaves one channel to slope.
func (s *gradient[S, T]) slopeBundles(w *worker[T], item, source int) (channel int) {
	if !s.suitsBundles(w) || !s.src.takesBoxes(&s.Call) || w.needsFill() {
		return 0
	}
	rows, box := w.bundleRows(), w.box(&s.region)
	w.setRegion(&box)
	defer w.setRegion(&s.region)
	w.findCellSlopes(0)
	clear(rows.dots[:4*w.n])
	for ; channel+loop.Bundle <= s.Channels; channel += loop.Bundle {
		g, ok := s.bundleIncoming(w, item, channel, 0, s.Channels)
		if !ok {
			return 0
		}
		from, p := s.src.boxIn(w, source, channel, 0, s.Channels)
		w.Bundle(rows.source[:], from, p)
		w.DotBundles(w.cells.offset[:len(g)/loop.Bundle], g, rows.source[:], rows.dots[:], box.origin(), box.stride[1])
	}
	ones := w.spare[0][:w.n]
	w.constant(ones, 1)
	w.SlopeSquares(ones, rows.dots[:], rows.dotCell[:], w.cells.weight[:], w.cells.slope[:], w.d[:], 2, 0, 0, 0)
	return channel
}
