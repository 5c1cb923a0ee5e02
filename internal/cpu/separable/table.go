package separable

import (
	"encoding/binary"
	"math"

	"github.com/gorgonia-spatial/spatial/internal/cpu/scratch"
	"github.com/gorgonia-spatial/spatial/internal/ints"
)

// A table is the filter along x as the loops across take it. It makes the runs of a
// line one after another, each padded to whole groups. Columns at either end that
// read only the fill are left out.
type table struct {
	groups      []group
	terms       []term
	first, end  int // of the columns
	length, run int // of a run, without and with its padding

	taps []codedTap // those of the filter that are inside
	ends []int32    // of each column's taps, after a 0
}

// A codedTap has an offset in the source's line, and a weight in the route's form.
type codedTap struct {
	offset int32
	weight uint32
}

// A cursor is the taps that a lane has yet to get.
type cursor struct{ next, end, channelOffset int32 }

var emptyTerm = func() (t term) {
	for i := range t.Shuffle {
		t.Shuffle[i] = nothing
	}
	return t
}()

// measure finds the columns and the length of their runs.
func (t *table) measure(g *Geometry, f *Filter, r route) {
	_, channels := g.runs()
	t.first, t.end = f.inside()
	t.length = (t.end - t.first) * channels
	t.run = ints.RoundUp(t.length, r.lanes())
}

func (t *table) fit(g *Geometry, f *Filter, r route) {
	runs, channels := g.runs()
	t.measure(g, f, r)
	t.encode(f, r, g.Src.Pixel[0])
	t.groups, t.terms = scratch.Resized(t.groups, runs*t.run/r.lanes()), t.terms[:0]

	c := cutter{table: t, route: r, size: g.Src.elementSize(), width: int32(g.Src.window()), last: int32(g.lineExtent() - g.Src.window())}
	var cursors [vectorBytes]cursor
	number, half := 0, r.lanes()/2
	for run := range runs {
		column, channel := 0, 0
		for at := 0; at < t.run; at += r.lanes() {
			clear(cursors[:r.lanes()])
			for lane := range min(r.lanes(), t.length-at) {
				cursors[lane] = cursor{t.ends[column], t.ends[column+1], int32((run + channel) * g.Src.Channel)}
				if channel++; channel == channels {
					column, channel = column+1, 0
				}
			}
			first := len(t.terms)
			c.cut(first, 0, cursors[:half])
			c.cut(first, 1, cursors[half:2*half])
			if len(t.terms) == first {
				t.terms = append(t.terms, emptyTerm)
			}
			t.groups[number].Terms = len(t.terms) - first
			number++
		}
	}
}

// reach returns the range of a line's elements that the terms read.
func (t *table) reach(g *Geometry) (first, end int) {
	first = g.lineExtent()
	for i := range t.terms {
		for _, window := range t.terms[i].Window {
			first, end = min(first, int(window)), max(end, int(window)+g.Src.window())
		}
	}
	return first, end
}

func (t *table) encode(f *Filter, r route, stride int) {
	t.taps, t.ends = t.taps[:0], append(t.ends[:0], 0)
	for x := t.first; x < t.end; x++ {
		var rounding rounder
		for _, tap := range f.of(x) {
			if weight := r.weight(&rounding, tap.Weight); tap.Pixel != Outside {
				t.taps = append(t.taps, codedTap{tap.Pixel * int32(stride), weight})
			}
		}
		t.ends = append(t.ends, int32(len(t.taps)))
	}
}

// A cutter cuts taps into terms.
type cutter struct {
	*table
	route       route
	size        int   // of an element
	width, last int32 // of a window, and the last place where one can begin
}

// cut puts the taps of a group's half into the terms from number on, and adds terms as it needs.
// Each window begins at the leftmost tap that is left, and serves every lane that it can.
func (c *cutter) cut(number, half int, cursors []cursor) {
	leftmost := int32(math.MaxInt32)
	for _, lane := range cursors {
		if lane.next < lane.end {
			leftmost = min(leftmost, c.taps[lane.next].offset+lane.channelOffset)
		}
	}
	for ; leftmost < math.MaxInt32; number++ {
		window := min(leftmost, c.last)
		if number == len(c.terms) {
			c.terms = append(c.terms, emptyTerm)
			c.terms[number].Window[1-half] = uint32(window) // if it stays unused, that is in the cache
		}
		t := &c.terms[number]
		t.Window[half], leftmost = uint32(window), math.MaxInt32
		for i := range cursors {
			lane := &cursors[i]
			for taken := 0; lane.next < lane.end; taken++ {
				tap := c.taps[lane.next]
				at := tap.offset + lane.channelOffset
				if at-window >= c.width || taken == 2 || taken == 1 && c.route != byFixed {
					leftmost = min(leftmost, at)
					break
				}
				c.put(t, half*len(cursors)+i, taken, uint8(at-window), tap.weight)
				lane.next++
			}
		}
	}
}

// put gives a lane of t its first or second tap.
func (c *cutter) put(t *term, lane, tap int, place uint8, weight uint32) {
	switch {
	case c.route == byPicks:
		t.Shuffle[lane] = place
	case c.size == 1:
		t.Shuffle[4*lane+2*tap] = place
		t.Weight[lane] |= weight << (16 * tap)
	default:
		binary.LittleEndian.PutUint32(t.Shuffle[4*lane:], 0x03020100+0x04040404*uint32(place))
		t.Weight[lane] = weight
	}
}

// setFill starts each sum with its share of its channel's fill.
func (t *table) setFill(g *Geometry, f *Filter, r route, fills []float64) {
	var plain [lanes]uint32
	for lane := range plain {
		plain[lane] = r.start(0, 0)
	}
	for i := range t.groups {
		t.groups[i].Start = plain
	}
	runs, channels := g.runs()
	for x := t.first; x < t.end; x++ {
		tap := f.of(x)[0]
		for c := 0; c < runs*channels && tap.Pixel == Outside; c++ {
			at := c/channels*t.run + (x-t.first)*channels + c%channels
			t.groups[at/lanes].Start[at%lanes] = r.start(tap.Weight, fills[c])
		}
	}
}
