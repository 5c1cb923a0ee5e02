package sampler

import (
	"sync"

	"github.com/gorgonia-spatial/spatial/internal/cpu/loop"
	"github.com/gorgonia-spatial/spatial/internal/cpu/scratch"
	"github.com/gorgonia-spatial/spatial/internal/ints"
	"github.com/gorgonia-spatial/spatial/internal/parallel"
)

// Each item of the source's gradient may be cut into shares of its channels, and
// those into bands of rows, or of slices in a volume. Every piece locates its
// spans again, and a span that lies across several bands is added in each. So
// cutting stops where it would waste work, even if threads are left idle. Nothing
// in this file changes a result.

// These bound the work of a cut gradient, over that of a whole one.
const (
	mostWork         = 1.3
	mostWorkOfHalves = 1.5 // as the first cut gains the most
)

// A cut is the number of pieces along each axis of the source's gradient.
type cut struct {
	items, shares, bands int
	together             int       // channels that are never parted
	extents              *[]extent // of each span, if there are several bands
}

// An extent is the first and the last row that a span may touch.
type extent struct{ first, last int32 }

var extentLists = sync.Pool{New: func() any { return new([]extent) }}

func (c *cut) pieces() int { return c.items * c.shares * c.bands }

// release returns the cut's memory.
func (c *cut) release() {
	if c.extents != nil {
		extentLists.Put(c.extents)
	}
}

// cutUp returns the cut for a gradient of a layout.
func (s *sampler[S, T]) cutUp(dSrc *layout) cut {
	// fewest returns the least factor, up to most, that gives the threads equal loads.
	fewest := func(pieces, most int) int {
		n := 1
		for pieces*n%s.threads != 0 && pieces*n < 4*s.threads && n < most {
			n++
		}
		return n
	}
	const locating = 2 // costs as much as adding to this many channels
	c, channels, rows := cut{items: s.sources.count, shares: 1, bands: 1, together: loop.Group}, float64(s.Channels), s.In[s.Rank-1]
	if s.bundles {
		c.together = loop.Bundle
	}
	if dSrc.channel > dSrc.pixel[0] { // or the threads would share cache lines
		c.shares = fewest(c.items, min(s.Channels/c.together, 1+int((mostWork-1)*(channels+locating)/locating)))
	}
	// A band is at least a cell high.
	if bands := fewest(c.pieces(), rows/2); bands > 1 && s.tiles.spans() > 0 {
		c.extents = extentLists.Get().(*[]extent)
		height := s.measure(c.extents)
		work := func(bands int) float64 {
			return (channels + locating*float64(c.shares)) / (channels + locating) * (1 + float64(bands-1)*height/float64(rows))
		}
		for c.bands < bands && (work(c.bands+1) <= mostWork || c.shares*c.bands == 1 && work(2) <= mostWorkOfHalves) {
			c.bands++
		}
	}
	return c
}

// measure finds the extent of each span, and returns their mean height.
func (s *sampler[S, T]) measure(list *[]extent) (height float64) {
	*list = scratch.Resized(*list, s.tiles.spans())
	extents, axis := *list, s.Rank-1
	const workPerPixel = 0.25
	threads := parallel.WorkersUpTo(s.threads, workPerPixel*float64(s.Batch)*volume(s.Out))
	work(threads, len(extents), func(w *worker[T], number int) {
		at, first, last := s.tiles.span(number), s.In[axis]-1, 0
		s.guide.Subsamples(w, at.item).eachLattice(&w.lattice, at, func() {
			s.Locate(w)
			if w.reaches(&s.region) {
				low, high := w.tapRange(axis)
				first, last = min(first, low), max(last, high)
			}
		})
		if first > last { // it touches none, but some band must own it
			first = number % s.In[axis]
			last = first
		}
		extents[number] = extent{int32(first), int32(last)}
	})
	for _, e := range extents {
		height += float64(e.last-e.first) + 1
	}
	*list = extents
	return height / float64(len(extents))
}

// A piece is the part of the source's gradient that one goroutine owns.
type piece struct {
	item, share int
	channels    [2]int // the first, and one past the last
	band        region
}

// piece returns piece k of a gradient that covers whole.
func (c *cut) piece(k int, whole region, channels, axis int) piece {
	edge := func(k, parts, n int) int { return int(int64(k) * int64(n) / int64(parts)) }
	p, band := piece{item: k / c.bands / c.shares, share: k / c.bands % c.shares, band: whole}, k%c.bands
	for end := range p.channels {
		p.channels[end] = min(channels, edge(p.share+end, c.shares, ints.CeilDiv(channels, c.together))*c.together)
	}
	rows := whole.last[axis] + 1
	p.band.first[axis], p.band.last[axis] = edge(band, c.bands, rows), edge(band+1, c.bands, rows)-1
	return p
}

// role reports whether a span may touch a piece of its item, and whether that is
// the one piece which owns it.
func (c *cut) role(p *piece, number, axis int) (touches, owns bool) {
	owns = number%c.shares == p.share
	if c.bands == 1 {
		return true, owns
	}
	e, first, last := (*c.extents)[number], int32(p.band.first[axis]), int32(p.band.last[axis])
	middle := e.first + (e.last-e.first)/2
	return e.first <= last && first <= e.last, owns && first <= middle && middle <= last
}
