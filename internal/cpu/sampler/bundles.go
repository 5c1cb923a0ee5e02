package sampler

import (
	"math"

	"github.com/gorgonia-spatial/spatial/internal/cpu/loop"
)

// With many planes, or with interleaved channels, loading each tap of each channel by
// itself costs more than regrouping them. So the box of the source that a lattice reaches is copied to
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

// hasBundles reports whether a call's shapes and mode allow bundles.
func hasBundles[T Float](c *Call) bool {
	return c.Rank == 2 && c.Mode == Bilinear && c.In[0] >= loop.Lanes/2 && c.In[1] >= 2 && loop.Best[T]().Fuses()
}

// bundlesOf reports whether a's layout lets the first of so many channels be bundled.
// Planes make only whole bundles.
func (a *array[E, T]) bundlesOf(channels int) bool {
	return a.floats != nil && channels > 0 && (a.channel == 1 || a.pixel[0] == 1 && channels >= loop.Bundle)
}

// boxesOf is bundlesOf for any box of a source of some width.
func (a *array[E, T]) boxesOf(channels, width int) bool {
	return a.bundlesOf(channels) && (a.channel == 1 || width >= loop.Lanes || a.pixel[1] == width)
}

// A sweep is the channels that a span goes through, from first up to end, and the one that it is at.
type sweep struct{ first, channel, end int }

func (s *sweep) left() int { return s.end - s.channel }

func (s *sweep) step() { s.channel = min(s.channel+loop.Bundle, s.end) }

// rectangle returns a span's pixels in a sweep's bundle, if they can be bundled. moved
// leads from those to the next span's.
func (a *array[E, T]) rectangle(at *span, s *sweep, moved int) (pixels []T, r loop.Rectangle, ok bool) {
	w := a.window(at, s.channel)
	if !a.bundlesOf(s.left()) || !w.isFlat() || w.Channel != 1 && atOnce(&w.Layout, 1) == 0 {
		return nil, r, false
	}
	return a.floats[w.start:], loop.Rectangle{
		Height: w.Height, Width: w.Width, Channels: min(s.left(), loop.Bundle),
		Right: w.Right, Down: w.Down, Channel: w.Channel, Ahead: a.afterBundle(s, moved),
	}, true
}

// box returns the part of r that holds every cell of the located samples, with the
// strides of so many values for each pixel.
func (l *locator[T]) box(r *region, each int) (b region) {
	for axis, least := range [2]int{loop.Lanes, 2} {
		first, last := int(math.Floor(float64(l.low[axis]))), int(math.Floor(float64(l.high[axis])))+1
		first = max(r.first[axis], min(first, r.last[axis]+1-least))
		b.first[axis], b.last[axis] = first, min(r.last[axis], max(last, first+least-1))
	}
	b.stride = [3]int{each, each * b.shape()[0]}
	return b
}

// suitsBundles reports whether the located lattice does. That must not depend on bands.
func (s *sampler[S, T]) suitsBundles(w *worker[T]) bool {
	if !s.bundles || w.crossesSeams() || len(w.nanPositions) > 0 || volume(w.lattice.count) > 1 || w.lattice.pooled {
		return false
	}
	b := w.box(&s.region, loop.Bundle)
	shape := b.shape()
	return shape.count() <= mostSpread*w.lattice.shape.count()
}

// origin returns the offset of a region's first pixel.
func (r *region) origin() int { return r.first[0]*r.stride[0] + r.first[1]*r.stride[1] }

// boxIn returns the worker's region in an array that has boxesOf the sweep's channels.
func (a *array[E, T]) boxIn(w *worker[T], item int, s *sweep) ([]T, loop.Rectangle) {
	pixels, r, _ := a.rectangle(&span{item, w.region.first, w.region.shape()}, s, w.drifted(&a.layout, 1))
	return pixels, r
}

// forwardByBundles is the path for many channels.
func (s *sampler[S, T]) forwardByBundles(dst *array[T, T]) {
	const channelsAtOnce = 2 * loop.Bundle // which repay locating them
	work(s.threads, s.tiles.jobs(s.Channels, channelsAtOnce), func(w *worker[T], job int) {
		at, first, end := s.tiles.job(job, s.Channels, channelsAtOnce)
		channels := sweep{first, first, end}
		s.blendBundles(w, dst, at, &channels)
		if channels.left() > 0 {
			s.spanByRows(w, dst, at, channels.channel, end)
		}
	})
}

// blendBundles samples a span in as much of a sweep as it can.
func (s *sampler[S, T]) blendBundles(w *worker[T], dst *array[T, T], at span, channels *sweep) {
	source := s.sources.of(at.item)
	if source == noSource || !s.guide.Subsamples(w, at.item).isOne() {
		return
	}
	w.lattice.setCentres(at)
	s.Locate(w)
	if !s.suitsBundles(w) || w.needsFill() {
		return
	}
	rows, box := w.bundleRows(), w.box(&s.region, loop.Bundle)
	w.setRegion(&box)
	for ; s.src.boxesOf(channels.left(), s.In[0]); channels.step() {
		to, place, ok := dst.rectangle(&at, channels, at.shape[1]*dst.pixel[1])
		if !ok {
			return
		}
		w.findCellShares(0)
		from, r := s.src.boxIn(w, source, channels)
		w.Bundle(rows.source[:], from, r)
		if nan := w.BlendBundles(w.cells.offset[:at.shape.count()], rows.samples[:], rows.source[:], w.cells.shares[:], box.origin(), box.stride[1]); nan {
			return
		}
		w.Unbundle(rows.samples[:], to, place)
	}
}

// bundleIncoming is loadIncoming for a sweep's bundle.
func (s *gradient[S, T]) bundleIncoming(w *worker[T], item int, channels *sweep) (g []T, ok bool) {
	dDst, at := s.dDst.(*array[T, T]), w.lattice.at
	at.item = item
	from, r, ok := dDst.rectangle(&at, channels, at.shape[1]*dDst.pixel[1])
	if ok {
		g = w.bundleRows().samples[:at.shape.count()*loop.Bundle]
		w.Bundle(g, from, r)
	}
	return g, ok
}

// addBundle adds the gradients of a sweep's bundle to a piece, or reports that it cannot.
func (s *gradient[S, T]) addBundle(w *worker[T], p *piece, channels *sweep) (ok bool) {
	g, ok := s.bundleIncoming(w, w.lattice.at.item, channels)
	if !ok || !w.isFinite(g) {
		return false
	}
	sums, box := w.bundles.sums[:], w.box(&p.band, loop.Bundle)
	w.setRegion(&box)
	w.findCellShares(0)
	w.ScatterBundles(w.cells.offset[:len(g)/loop.Bundle], g, sums, w.cells.shares[:], box.origin(), box.stride[1])
	to, place := s.dSrc.boxIn(w, p.item, channels)
	w.Drain(sums, to, place)
	return true
}

// slopeBundles adds bundles to w.d, and returns the first channel that it leaves. It
// weighs each corner's channels by their gradients, which leaves one channel to slope.
func (s *gradient[S, T]) slopeBundles(w *worker[T], item, source int) (channel int) {
	if s.Channels < loop.Bundle || !s.src.boxesOf(s.Channels, s.In[0]) || !s.suitsBundles(w) || w.needsFill() {
		return 0
	}
	rows, box, channels := w.bundleRows(), w.box(&s.region, loop.Bundle), sweep{end: s.Channels}
	w.setRegion(&box)
	defer w.setRegion(&s.region)
	w.findCellSlopes(0)
	clear(rows.dots[:4*w.n])
	for ; s.src.boxesOf(channels.left(), s.In[0]); channels.step() {
		g, ok := s.bundleIncoming(w, item, &channels)
		if !ok {
			break
		}
		from, r := s.src.boxIn(w, source, &channels)
		w.Bundle(rows.source[:], from, r)
		w.DotBundles(w.cells.offset[:len(g)/loop.Bundle], g, rows.source[:], rows.dots[:], box.origin(), box.stride[1])
	}
	ones := w.spare[0][:w.n]
	w.constant(ones, 1)
	w.SlopeSquares(ones, rows.dots[:], rows.dotCell[:], w.cells.weight[:], w.cells.slope[:], w.d[:], 2, 0, 0, 0)
	return channels.channel
}
