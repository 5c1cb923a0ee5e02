package separable

import (
	"math"
	"slices"
	"unsafe"

	"github.com/gorgonia-spatial/spatial/internal/cpu/scratch"
	"github.com/gorgonia-spatial/spatial/internal/ints"
)

// A Resizer is one goroutine's filters and memory. Set Filters, call Fit, and Draw any bands.
type Resizer struct {
	Filters [3]Filter // along x, y and z
	Geometry

	route      route
	table      table
	pixels     pixelTable
	sparse     sparseTable
	pairs      pairTable
	row        rowTaps
	schedule   *schedule
	schedules  [8]schedule // of the last bands, which a video's next frame has again
	ring       ringShape
	fills      []float64 // that the table, the ring and the bars hold
	prefetches bool
	hasFill    bool // some tap is outside
	downFirst  bool // lines go through the blender
	blender    blender

	picks  []uint8 // the ring, by the route
	fixed  []int16
	floats []float32
	bytes  output[uint8]
	reals  output[float32]
}

// An output holds what goes to the destination from elsewhere than a loop down.
type output[D any] struct {
	bars  []D          // a line of the fill
	short [fixedStep]D // a run that is too short for a loop
}

// Fit prepares for a Geometry that is supported, and for the filters as they now are.
func (r *Resizer) Fit(g *Geometry) {
	r.reset(g)
	if r.canHalve() {
		r.route, r.prefetches = byHalves, r.readsMemory()
		r.table.first, r.table.end = r.Filters[0].inside()
		return
	}
	if r.fitSparse() {
		r.route = byWindows
		return
	}
	if r.fitPairs() {
		r.route = byPairs
		return
	}
	down := r.Filters[1].longest * r.Filters[2].longest
	r.route = chooseRoute(g, max(r.Filters[0].longest, down))
	r.table.fit(g, &r.Filters[0], r.route)
	if r.downFirst = r.goesDownFirst(); r.downFirst {
		down = 1
		r.blender.fit(g, &r.table)
	}
	runs, _ := g.runs()
	r.ring = newRingShape(down, runs*r.table.run, batch)
	// The processor keeps up unaided with lines that go across slowly.
	r.prefetches = !r.downFirst && r.lineExtent()*r.Src.elementSize() > windowBytes*len(r.table.groups) && r.readsMemory()
	switch r.route {
	case byPicks:
		r.picks = scratch.Resized(r.picks, r.ring.size())
	case byFixed:
		r.fixed = scratch.Resized(r.fixed, r.ring.size())
	case byFloats:
		r.floats = scratch.Resized(r.floats, r.ring.size())
	case byHalves, byPairs, byWindows, byPixels:
	}
}

// reset forgets what followed from the last geometry and filters.
func (r *Resizer) reset(g *Geometry) {
	r.Geometry, r.fills = *g, r.fills[:0]
	for i := range r.schedules {
		r.schedules[i].band = Band{}
	}
	r.hasFill, r.downFirst = false, false
	for axis := range r.Filters {
		r.hasFill = r.hasFill || slices.ContainsFunc(r.Filters[axis].taps, func(t Tap) bool { return t.Pixel == Outside })
	}
}

// readsMemory reports whether the lines are too many for the cache. Those in it are slowed by prefetching.
func (r *Resizer) readsMemory() bool {
	const cached = 12 << 20
	lines := float64(r.Items) * float64(r.Planes()) * float64(min(len(r.Filters[1].taps), r.In[1])) * float64(r.In[2])
	return lines*float64(r.lineExtent()*r.Src.elementSize()) > cached
}

// Draw writes a band of a plane. fills has a value for each of its channels,
// which is finite as a float32.
func (r *Resizer) Draw(dst, src Data, plane int, b Band, fills []float64) {
	to, from := plane*r.Dst.Channel+b.Y*r.Dst.Pixel[1]+b.Z*r.Dst.Pixel[2], plane*r.Src.Channel
	if r.route == byWindows {
		r.drawSparse(dst.Floats[to:], src.Floats[from:], b)
		return
	}
	if r.route == byPairs {
		r.drawPairs(dst.Floats[to:], src.Floats[from:], b)
		return
	}
	r.prepare(b, fills)
	switch l := single; {
	case r.route == byHalves && r.Src.Bytes:
		drawHalves(r, dst.Bytes[to:], src.Bytes[from:], b, &r.bytes, l.HalveBytes)
	case r.route == byHalves:
		drawHalves(r, dst.Floats[to:], src.Floats[from:], b, &r.reals, l.HalveFloats)
	case r.route == byPicks:
		draw(r, dst.Bytes[to:], src.Bytes[from:], r.picks, &r.bytes, l.PickAcross, copyDown, 0)
	case r.route == byFixed:
		draw(r, dst.Bytes[to:], src.Bytes[from:], r.fixed, &r.bytes, l.FixedAcross, l.FixedDown, fixedStep)
	case r.Src.Bytes && r.Dst.Bytes:
		draw(r, dst.Bytes[to:], src.Bytes[from:], r.floats, &r.bytes, l.BytesAcross, l.BytesDown, floatStep)
	case r.Src.Bytes:
		draw(r, dst.Floats[to:], src.Bytes[from:], r.floats, &r.reals, l.BytesAcross, l.FloatsDown, floatStep)
	case r.Dst.Bytes:
		draw(r, dst.Bytes[to:], src.Floats[from:], r.floats, &r.bytes, l.FloatsAcross, l.BytesDown, floatStep)
	default:
		draw(r, dst.Floats[to:], src.Floats[from:], r.floats, &r.reals, l.FloatsAcross, l.FloatsDown, floatStep)
	}
}

// prepare plans a band and paints the fill, unless that is done.
func (r *Resizer) prepare(b Band, fills []float64) {
	r.schedule = &r.schedules[ints.CeilDiv(b.Y, b.End-b.Y)%len(r.schedules)]
	if r.schedule.band != b && r.route != byHalves {
		r.plan(b)
	}
	if len(r.fills) == 0 || r.hasFill && !slices.Equal(r.fills, fills) {
		r.setFill(fills)
	}
}

type downLoop[D, R any] func(dst []D, ring []R, lines []int, weights []uint32, stream bool)

// stream writes the whole cache lines of dst past the cache, and its ends as usual.
func (down downLoop[D, R]) stream(dst []D, ring []R, lines []int, weights []uint32) {
	const (
		cacheLine = 64
		unit      = 64 // elements that are whole cache lines and whole steps, in any type
	)
	address, size := uintptr(unsafe.Pointer(&dst[0])), unsafe.Sizeof(dst[0])
	if len(dst) < 8*unit || address%size != 0 {
		down(dst, ring, lines, weights, false)
		return
	}
	// An end is empty or at least a unit, since a cache line must not be written both ways.
	first := int(-address % cacheLine / size)
	if first > 0 {
		first += unit
		down(dst[:first], ring, lines, weights, false)
	}
	end := len(dst) - (len(dst)-first)%unit
	if end < len(dst) {
		end -= unit
		down(dst[end:], ring[end:], lines, weights, false)
	}
	down(dst[first:end], ring[first:], lines, weights, true)
}

func copyDown(dst, ring []uint8, lines []int, _ []uint32, _ bool) { copy(dst, ring[lines[0]:]) }

// draw follows the schedule, and takes the source's lines across in batches.
func draw[D, S, R any](r *Resizer, dst []D, src []S, ring []R, out *output[D],
	across func([]R, []S, *[batch]int, []int, []group, []term, int), down downLoop[D, R], step int,
) {
	s, t := r.schedule, &r.table
	runs, channels := r.runs()
	width, done := r.Out[0]*channels, 0
	nextBatch := func(to []R, pitch int) {
		var ahead []int
		if r.prefetches && done+batch < len(s.lines) {
			ahead = s.lines[done+batch:][:batch]
		}
		from := src
		if r.downFirst {
			r.blender.blend(*any(&src).(*[]float32), &s.blends, done)
			from = *any(&r.blender.lines).(*[]S)
		}
		across(to, from, (*[batch]int)(s.lines[done:]), ahead, t.groups, t.terms, pitch)
		done += batch
	}
	// Plain rows need no ring, if their groups fill them exactly.
	if rows, ok := any(&dst).(*[]R); ok && runs == 1 && t.length == width && t.run == width && !r.Stream {
		for done < s.plain {
			nextBatch((*rows)[done*r.Dst.Pixel[1]:], r.Dst.Pixel[1])
		}
	}
	if done == len(s.mixes) {
		return
	}
	mixRows(r, dst[done*r.Dst.Pixel[1]:], s.mixes[done:], ring, out, down, step, func(needed int) int {
		for done < needed && t.length > 0 {
			nextBatch(ring[r.ring.place(done):], r.ring.pitch)
		}
		return done
	})
}

// mixRows makes the rows of some mixes. step is the least that down takes, and bring
// sees to it that so many lines have gone across to the ring, and returns how many have.
func mixRows[D, R any](r *Resizer, dst []D, mixes []mix, ring []R, out *output[D], down downLoop[D, R], step int, bring func(lines int) int) {
	s, t, row, brought := r.schedule, &r.table, 0, 0
	runs, channels := r.runs()
	width, left, right := r.Out[0]*channels, t.first*channels, t.end*channels
	for _, m := range mixes {
		if brought < m.needs {
			brought = bring(m.needs)
		}
		places, weights := s.places[m.first:m.end], s.weights[m.first:m.end]
		if m.partial {
			single.FloatsDown(r.floats[r.ring.sum():][:r.ring.pitch-floatStep], r.floats, places, weights, false)
			continue
		}
		for run := range runs {
			line := dst[row+run*r.Dst.Channel:][:width]
			switch {
			case len(places) == 0 || t.length == 0:
				copy(line, out.bars[run*width:])
				continue
			case t.length < step:
				down(out.short[:step], ring[run*t.run:], places, weights, false)
				copy(line[left:right], out.short[:])
			case r.Stream && r.route != byPicks:
				down.stream(line[left:right], ring[run*t.run:], places, weights)
			default:
				down(line[left:right], ring[run*t.run:], places, weights, false)
			}
			if t.length < width {
				copy(line[:left], out.bars[run*width:])
				copy(line[right:], out.bars[run*width:])
			}
		}
		row += r.Dst.Pixel[1]
	}
}

func (r *Resizer) setFill(fills []float64) {
	r.fills = append(r.fills[:0], fills...)
	if r.route != byHalves && r.route != byPixels {
		r.table.setFill(&r.Geometry, &r.Filters[0], r.route, fills)
	}
	if !r.hasFill {
		return
	}
	runs, channels := r.runs()
	width, toFloat := r.Out[0]*channels, func(fill float64) float32 { return float32(fill) }
	if r.Dst.Bytes {
		r.bytes.bars = scratch.Resized(r.bytes.bars, runs*width)
		paint(r.bytes.bars, width, channels, fills, toByte)
	} else {
		r.reals.bars = scratch.Resized(r.reals.bars, runs*width)
		paint(r.reals.bars, width, channels, fills, toFloat)
	}
	switch r.route {
	case byPicks, byPixels, byHalves, byPairs, byWindows: // which never mix the fill in
	case byFixed:
		paint(r.fixed[r.ring.fill():], r.table.run, channels, fills, func(fill float64) int16 {
			return int16(math.Round((fill - midGrey) * (1 << lineBits)))
		})
	case byFloats:
		if b := &r.blender; r.downFirst {
			paint(b.lines[batch*b.pitch:], b.length, len(fills), fills, toFloat)
		} else {
			paint(r.floats[r.ring.fill():], r.table.run, channels, fills, toFloat)
		}
	}
}

// paint writes the fill to a line whose runs have that length and so many channels each.
func paint[E any](line []E, length, channels int, fills []float64, convert func(float64) E) {
	for c, fill := range fills {
		run, value := line[c/channels*length:][:length], convert(fill)
		for i := c % channels; i < length; i += channels {
			run[i] = value
		}
	}
}
