package sampler

import (
	"math"

	"github.com/gorgonia-spatial/spatial/internal/cpu/coord"
	"github.com/gorgonia-spatial/spatial/internal/cpu/loop"
)

// blockRows hold the blocks of a span, as package loop defines them.
type blockRows[T Float] struct {
	offset loop.Row[int32]
	weight [8]loop.Row[T]
	stray  loop.Row[uint8]

	strays  bool // stray is not all zeros
	reaches bool // some tap lies in the source
}

// A blockGuide is a guide that can go straight to blocks, with no rows of positions.
type blockGuide[T Float] interface {
	// LocateBlocks finds the blocks of w.lattice, or reports that it cannot.
	LocateBlocks(w *worker[T], b *blockRows[T], source *loop.Source[T]) (ok bool)
}

// hasBlocks reports whether blocks can read the source.
func (s *sampler[S, T]) hasBlocks() bool {
	return s.Rank == 2 && s.region.small() && min(s.In[0], s.In[1]) >= s.Mode.taps()
}

// blockSource tells the loops the mode, the padding and the strides.
func blockSource[T Float](c *Call, stride [3]int) (source loop.Source[T]) {
	source.Taps, source.HalfUp = c.Mode.taps(), c.Mode == NearestHalfUp
	for axis, n := range c.In[:2] {
		a, last := &source.Axes[axis], T(n-1)
		a.Stride, a.Last, a.Low, a.High = int32(stride[axis]), last, -coord.Margin, last+coord.Margin
		a.Least, a.Most = T(math.Inf(-1)), T(math.Inf(1))
		if c.padsPositions() {
			a.Low, a.High = 0, last
		}
		// A block leaves out the taps beyond an edge, which is right only if they read 0.
		if c.padsTaps() || c.hasFill() && !c.Mode.picks() {
			a.Least = T(c.Mode.reach() - 1)
			a.Most = last - a.Least
		}
		padded := c.axis(n)
		coord.PadBlocks(&padded, &source, axis)
	}
	return source
}

// locateBlocks finds the blocks of a span.
func (f *fused[E, T]) locateBlocks(w *worker[T], b *blockRows[T], at span) {
	if b.strays {
		clear(b.stray[:])
	}
	w.lattice.setCentres(at)
	if f.direct != nil && f.direct.LocateBlocks(w, b, &f.source) {
		return
	}
	f.writePositions(w)
	b.strays, b.reaches = w.LocateRows(b.offset[:], b.weight[:], b.stray[:], f.source, w.position[:], at.shape.count())
}

func (g *mapGuide[T]) LocateBlocks(w *worker[T], b *blockRows[T], source *loop.Source[T]) bool {
	l := &w.lattice
	m := &g.mapOf(w, l.at.item).pixelMap
	if g.Projective || l.shape[0] < loop.Lanes || m.needsLiteral(l) {
		return false
	}
	var ramps [2][3]T
	inner, reach := true, float64(source.Taps/2)+0.5
	for axis := range ramps {
		p := m.planeOver(l, axis)
		g.dropTurns(&p, &plane{origin: 1}, axis)
		centre, radius := p.spread(&l.shape)
		low, high, last := centre-radius, centre+radius, float64(g.In[axis]-1)
		switch {
		case g.Padding.Rule().Fills && (high < -coord.Margin || low > last+coord.Margin):
			b.strays, b.reaches = false, false
			return true
		case !fitsSingle(math.Abs(centre) + radius):
			return false
		}
		inner = inner && reach < low && high < last-reach
		ramps[axis] = [3]T{T(p.origin), T(p.slope[0]), T(p.slope[1])}
	}
	b.strays, b.reaches = w.LocateRamps(b.offset[:], b.weight[:], b.stray[:], *source, ramps, l.shape[1], l.shape[0], inner)
	return true
}

func (g *gridGuide[T]) LocateBlocks(w *worker[T], b *blockRows[T], source *loop.Source[T]) bool {
	grid, is := g.grid.(*array[T, T])
	if !is || min(g.in[0].Half, g.in[1].Half) <= 0 {
		return false
	}
	at := &w.lattice.at
	part := grid.window(at, 0)
	if !part.isFlat() || atOnce(&part.Layout, 2) != 2 {
		return false
	}
	scale := [2][3]T{{0, 1, 0}, {0, 1, 0}}
	for axis := 0; axis < 2 && !g.Pixels; axis++ {
		scale[axis] = coord.Steps[T](g.in[axis])
	}
	b.strays, b.reaches = w.LocateGrid(b.offset[:], b.weight[:], b.stray[:], *source, grid.data[part.start:], scale,
		part.Height, part.Width, part.Down, grid.next(at, 0))
	return true
}
