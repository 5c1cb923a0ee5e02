package sampler

import (
	"bytes"

	"github.com/gorgonia-spatial/spatial/internal/cpu/loop"
	"github.com/gorgonia-spatial/spatial/internal/parallel"
)

// The fused path takes a span through two loops: one from the guide to blocks
// (blocks.go), and one from blocks to the destination. One loop for both is slower,
// as each load would wait for the long sum that finds its address. It would also
// find the blocks again for each plane.
//
// Drawing a span prefetches for the next. A steady map tells how far away that one reads.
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
	steady *mapGuide[T]  // the guide, if isSteady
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
	case !sameType || !src.loops.Fuses() || !s.hasBlocks() || src.pixel[1] < s.Mode.taps()*right:
		return 0
	case right == 1 && dst.pixel[0] == 1:
		return 1
	case right == s.Channels && right <= loop.Group && dst.pixel[0] == right && src.channel == 1 && dst.channel == 1:
		return right
	}
	return 0
}

// A piecework is some channels of a span, and how far it has been located.
type piecework[T Float] struct {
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
	if maps, ok := s.guide.(*mapGuide[T]); ok && s.isSteady() {
		f.steady = maps
	}
	if s.Mode.picks() {
		f.fills = make([]S, s.Channels)
		for c := range f.fills {
			f.fills[c] = loop.Convert[S](T(s.fill(c)))
		}
	}
	share(s.threads, s.tiles.jobs(s.Channels, planesAtOnce), func(w *worker[T], q *parallel.Queue) {
		if w.blocks == nil {
			w.blocks = new([2]blockRows[T])
		}
		var pieces [2]piecework[T]
		count := 0
		for job := range q.Jobs {
			now, next := &pieces[(count+1)%2], &pieces[count%2]
			f.place(next, job)
			if f.steady == nil {
				f.locate(w, next, &w.blocks[count%2])
			}
			if count++; count > 1 {
				f.finish(w, now, next)
			}
		}
		if count > 0 {
			last := &pieces[(count+1)%2]
			f.finish(w, last, last)
		}
	})
}

// place makes p the piece of a job.
func (f *fused[E, T]) place(p *piecework[T], job int) {
	p.at, p.first, p.end = f.tiles.job(job, f.Channels, planesAtOnce)
	p.source = f.sources.of(p.at.item)
	p.window, p.blocks = f.dst.window(&p.at, 0), nil
}

// locate finds the blocks of a piece, if it can have any.
func (f *fused[E, T]) locate(w *worker[T], p *piecework[T], b *blockRows[T]) {
	if p.source != noSource && p.window.isFlat() && atOnce(&p.window.Layout, f.atOnce) == f.atOnce && f.guide.Subsamples(w, p.at.item).isOne() {
		f.locateBlocks(w, b, p.at)
		p.blocks = b
	}
}

// finish writes a piece, and prefetches for the next.
func (f *fused[E, T]) finish(w *worker[T], p, next *piecework[T]) {
	if f.steady != nil {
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

// fillSpan writes a piece that lies wholly outside the source.
func (f *fused[E, T]) fillSpan(w *worker[T], p *piecework[T]) {
	for channel, values := range groups(p.first, p.end, &w.values) {
		for c := range values {
			w.constant(values[c][:p.at.shape.padded()], T(f.fill(channel+c)))
		}
		f.dst.store(values, p.at, channel)
	}
}

// draw gives up on meeting NaN, which a pixel of weight 0 must not pass on.
func (f *fused[E, T]) draw(w *worker[T], p, next *piecework[T]) (ok bool) {
	b, src, dst := p.blocks, f.src, f.dst
	c := loop.Canvas{
		Taps: f.source.Taps, Channels: f.atOnce, Height: p.window.Height, Width: p.window.Width,
		Down: p.window.Down, SourceDown: src.pixel[1], Ahead: dst.channel, SourceAhead: src.channel,
	}
	soon, steep := b.offset[:], c.Taps > 1 && b.byColumns(&src.layout, &p.at.shape)
	if c.Strip = c.Width; steep && src.bytes != nil && c.Width == p.at.shape[0] {
		c.Strip = loop.Lanes
	}
	for channel := p.first; channel < p.end; channel += f.atOnce {
		from, to := src.start(p.source, channel), p.window.start+channel*dst.channel
		if channel+f.atOnce == p.end {
			c.Ahead, c.SourceAhead = next.window.start+next.first*dst.channel-to, 0
			switch further := src.start(next.source, next.first) - from; {
			case f.steady != nil:
				c.SourceAhead = further + f.steady.mapOf(w, p.at.item).travel(&p.at, &next.at, &src.layout)
			case next.blocks != nil && next.blocks.reaches:
				soon, c.SourceAhead = next.blocks.offset[:], further
			}
		}
		c.Stream = dst.large && !b.strays && c.Strip == c.Width && c.Width%loop.Lanes == 0 && wholeLines(dst.data[to:], c.Width*c.Channels, c.Down)
		switch {
		case c.Taps == 1 && src.bytes != nil:
			w.CopyBytes(dst.bytes[to:], src.bytes[from:], any(f.fills).([]uint8)[channel:], b.offset[:], soon, c)
		case c.Taps == 1:
			w.CopyFloats(dst.floats[to:], src.floats[from:], any(f.fills).([]T)[channel:], b.offset[:], soon, c)
		case c.Taps == 4 && src.bytes != nil:
			w.DrawCubicBytes(dst.bytes[to:], src.bytes[from:], b.offset[:], soon, b.weight[:], c)
		case src.bytes != nil:
			w.DrawBytes(dst.bytes[to:], src.bytes[from:], b.offset[:], soon, b.weight[:], c)
		case steep && c.Taps == 2 && c.Channels == 1:
			// Columns would write half a cache line at a time, so they go through a row.
			n, ahead := p.at.shape.count(), c.SourceAhead+int(soon[0])-int(b.offset[0])
			if nan := w.BlendSquares(w.values[0][:n], src.floats[from:], b.offset[:], b.weight[:], c.SourceDown, 0, ahead, p.at.shape[0]); nan {
				return false
			}
			dst.store(w.values[:1], p.at, channel)
		default:
			if nan := w.DrawFloats(dst.floats[to:], src.floats[from:], b.offset[:], soon, b.weight[:], c); nan {
				return false
			}
		}
	}
	return true
}

// drawStrays gathers the strays' positions into a short lattice for the general
// path, and stores its results one by one.
func (f *fused[E, T]) drawStrays(w *worker[T], p *piecework[T]) {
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
