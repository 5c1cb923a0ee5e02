package sampler

import (
	"bytes"

	"github.com/gorgonia-spatial/spatial/internal/cpu/loop"
	"github.com/gorgonia-spatial/spatial/internal/element"
	"github.com/gorgonia-spatial/spatial/internal/parallel"
)

// The fused path takes a span through two loops: one from the guide to blocks
// (blocks.go), and one from blocks to the destination. One loop for both is slower,
// as each load would wait for the long sum that finds its address. It would also
// find the blocks again for each plane.
//
// Drawing a span prefetches for the next. An affine map tells how far away that one reads.
// With any other guide it is located first, though two spans' blocks crowd the cache.
//
// Whatever blocks cannot serve goes to the general path: single positions that are
// strays, and whole spans that are odd.

// A fused is one call on the fused path.
type fused[E Element, T Float] struct {
	*sampler[E, T]
	dst    *array[E, T]
	source loop.Source[T]
	direct blockGuide[T] // the guide, if it is one
	affine *mapGuide[T]  // the guide, if it travelsEvenly
	atOnce int           // channels: 1 if they are planar, and otherwise all
	fills  []E           // of each channel, for the nearest modes
}

// planesAtOnce is how many channels share the blocks of a span.
const planesAtOnce = 8

// fusedChannels returns how many channels the fused loops take at once, or 0 if they cannot serve.
func fusedChannels[D, S Element, T Float](dst *array[D, T], s *sampler[S, T]) int {
	src := s.src
	_, sameType := any(dst).(*array[S, T])
	switch right := src.pixel[0]; {
	case !sameType || !hasFastPaths[S]() || !src.loops.Fuses() || !s.hasBlocks() || src.pixel[1] < s.Mode.taps()*right:
		return 0
	case right == 1 && dst.pixel[0] == 1:
		return 1
	case right == s.Channels && right <= loop.Group && dst.pixel[0] == right && src.channel == 1 && dst.channel == 1:
		return right
	}
	return 0
}

// A spanJob is some channels of a span, and how far it has been located.
type spanJob[T Float] struct {
	at         span
	first, end int // channels
	source     int // item
	window     window
	blocks     *blockRows[T] // nil if the general path must do it
}

// forwardFused is the fused path.
func (s *sampler[S, T]) forwardFused(dst *array[S, T]) {
	f := &fused[S, T]{sampler: s, dst: dst, source: blockSource[T](&s.Call, s.src.pixel), atOnce: fusedChannels(dst, s)}
	f.direct, _ = s.guide.(blockGuide[T])
	if dst.bytes != nil {
		s.tiles.cut(wideSpans)
	}
	if maps, ok := s.guide.(*mapGuide[T]); ok && s.travelsEvenly() {
		f.affine = maps
	}
	if s.Mode.picks() {
		f.fills = make([]S, s.Channels)
		for c := range f.fills {
			f.fills[c] = element.Narrow[S](T(s.FillOf(c)))
		}
	}
	share(s.threads, s.tiles.jobs(s.Channels, planesAtOnce), func(w *worker[T], q *parallel.Queue) {
		if w.blocks == nil {
			w.blocks = new([2]blockRows[T])
		}
		var jobs [2]spanJob[T]
		count := 0
		for job := range q.Jobs {
			now, next := &jobs[(count+1)%2], &jobs[count%2]
			f.place(next, job)
			if f.affine == nil {
				f.locate(w, next, &w.blocks[count%2])
			}
			if count++; count > 1 {
				f.finish(w, now, next)
			}
		}
		if count > 0 {
			last := &jobs[(count+1)%2]
			f.finish(w, last, last)
		}
	})
}

// place sets p to the job of a number.
func (f *fused[E, T]) place(p *spanJob[T], job int) {
	p.at, p.first, p.end = f.tiles.job(job, f.Channels, planesAtOnce)
	p.source = f.sources.of(p.at.item)
	p.window, p.blocks = f.dst.window(&p.at, 0), nil
}

// locate finds the blocks of a job, if it can have any.
func (f *fused[E, T]) locate(w *worker[T], p *spanJob[T], b *blockRows[T]) {
	if p.source != noSource && p.window.isFlat() && atOnce(&p.window.Layout, f.atOnce) == f.atOnce && f.guide.Subsamples(w, p.at.item).isOne() {
		f.locateBlocks(w, b, p.at)
		p.blocks = b
	}
}

// finish writes a job, and prefetches for the next.
func (f *fused[E, T]) finish(w *worker[T], p, next *spanJob[T]) {
	if f.affine != nil {
		f.locate(w, p, &w.blocks[0])
	}
	switch b := p.blocks; {
	case b != nil && !b.strays && !b.reaches:
		f.fillSpan(w, p)
	case b == nil || b.strays && 2*bytes.Count(b.stray[:], []byte{1}) > p.at.shape.count() || !f.draw(w, p, next):
		f.spanByRows(w, f.dst, p.at, p.first, p.end)
	case b.strays:
		f.drawStrays(w, p)
	}
}

// fillSpan writes a job that lies wholly outside the source.
func (f *fused[E, T]) fillSpan(w *worker[T], p *spanJob[T]) {
	for channel, values := range groups(p.first, p.end, &w.values) {
		for c := range values {
			w.constant(values[c][:p.at.shape.padded()], T(f.FillOf(channel+c)))
		}
		f.dst.store(values, p.at, channel)
	}
}

// draw writes a job from its blocks. It gives up on meeting NaN, which a pixel of weight 0 must not pass on.
func (f *fused[E, T]) draw(w *worker[T], p, next *spanJob[T]) (ok bool) {
	var s stroke
	f.begin(&s, p)
	for s.channel = p.first; s.channel < p.end; s.channel += f.atOnce {
		s.from, s.to = f.src.start(p.source, s.channel), p.window.start+s.channel*f.dst.channel
		if s.channel+f.atOnce == p.end {
			f.lookAhead(w, &s, p, next)
		}
		s.Stream = !p.blocks.strays && f.streams(&s)
		if nan := f.paint(w, &s, p); nan {
			return false
		}
	}
	return true
}

// A stroke is one call of a loop that draws: a plane of a span, or its interleaved channels.
type stroke struct {
	loop.Canvas
	channel  int
	from, to int     // where that begins in the source, and the span in the destination
	prefetch []int32 // the offsets of the blocks to fetch meanwhile
	steep    bool    // the span is better read column by column
}

// begin sets what all of a job's strokes share. Each prefetches the next channel.
func (f *fused[E, T]) begin(s *stroke, p *spanJob[T]) {
	s.Canvas = loop.Canvas{
		Taps: f.source.Taps, Channels: f.atOnce, Height: p.window.Height, Width: p.window.Width, Strip: p.window.Width,
		Down: p.window.Down, SourceDown: f.src.pixel[1], Ahead: f.dst.channel, SourceAhead: f.src.channel,
	}
	s.prefetch, s.steep = p.blocks.offset[:], s.Taps > 1 && p.blocks.byColumns(&f.src.layout, &p.at.shape)
	if s.steep && f.src.bytes != nil && s.Width == p.at.shape[0] {
		s.Strip = loop.Lanes
	}
}

// lookAhead has a job's last stroke prefetch for the first of the next job.
func (f *fused[E, T]) lookAhead(w *worker[T], s *stroke, p, next *spanJob[T]) {
	s.Ahead, s.SourceAhead = next.window.start+next.first*f.dst.channel-s.to, 0
	switch further := f.src.start(next.source, next.first) - s.from; {
	case f.affine != nil:
		s.SourceAhead = further + f.affine.mapOf(w, p.at.item).travel(&p.at, &next.at, &f.src.layout)
	case next.blocks != nil && next.blocks.reaches:
		s.prefetch, s.SourceAhead = next.blocks.offset[:], further
	}
}

// streams reports whether a stroke should write past the cache, and can.
func (f *fused[E, T]) streams(s *stroke) bool {
	return f.dst.large && s.Strip == s.Width && s.Width%loop.Lanes == 0 && wholeLines(f.dst.data[s.to:], s.Width*s.Channels, s.Down)
}

// paint calls the loop for the mode and the type.
func (f *fused[E, T]) paint(w *worker[T], s *stroke, p *spanJob[T]) (nan bool) {
	src, dst, offset, weight := f.src, f.dst, p.blocks.offset[:], p.blocks.weight[:]
	switch {
	case s.Taps == 1 && src.bytes != nil:
		w.CopyBytes(dst.bytes[s.to:], src.bytes[s.from:], any(f.fills).([]uint8)[s.channel:], offset, s.prefetch, s.Canvas)
	case s.Taps == 1:
		w.CopyFloats(dst.floats[s.to:], src.floats[s.from:], any(f.fills).([]T)[s.channel:], offset, s.prefetch, s.Canvas)
	case s.Taps == 4 && src.bytes != nil:
		w.DrawCubicBytes(dst.bytes[s.to:], src.bytes[s.from:], offset, s.prefetch, weight, s.Canvas)
	case src.bytes != nil:
		w.DrawBytes(dst.bytes[s.to:], src.bytes[s.from:], offset, s.prefetch, weight, s.Canvas)
	case s.steep && s.Taps == 2 && s.Channels == 1:
		// Columns would write half a cache line at a time, so they go through a row.
		n, ahead := p.at.shape.count(), s.SourceAhead+int(s.prefetch[0])-int(offset[0])
		nan = w.BlendSquares(w.values[0][:n], src.floats[s.from:], offset, weight, s.SourceDown, 0, ahead, p.at.shape[0])
		dst.store(w.values[:1], p.at, s.channel)
	default:
		nan = w.DrawFloats(dst.floats[s.to:], src.floats[s.from:], offset, s.prefetch, weight, s.Canvas)
	}
	return nan
}

// drawStrays gathers the strays' positions into a short lattice for the general
// path, and stores its results one by one.
func (f *fused[E, T]) drawStrays(w *worker[T], p *spanJob[T]) {
	w.lattice.setCentres(p.at)
	f.writePositions(w)
	places, stray := w.strayPlaces[:0], p.blocks.stray[:]
	for i := 0; ; i++ {
		skipped := bytes.IndexByte(stray[i:], 1)
		if skipped < 0 {
			break
		}
		i += skipped
		w.position[0][len(places)], w.position[1][len(places)] = w.position[0][i], w.position[1][i]
		places = append(places, p.window.start+i/p.window.Width*p.window.Down+i%p.window.Width*p.window.Right)
	}
	w.strayPlaces = places
	w.padPositions(&box{len(places), 1, 1, 1})
	for channel, values := range groups(p.first, p.end, &w.values) {
		f.blend(w, values, p.source, channel)
		for c := range values {
			loop.StoreAt(f.dst.data[(channel+c)*f.dst.channel:], places, values[c][:])
		}
	}
}
