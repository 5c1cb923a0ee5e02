package sampler

import "github.com/gorgonia-spatial/spatial/internal/cpu/coord"

// Grid returns the guide that reads positions from a grid, and writes their
// gradient to dGrid unless that is absent.
func Grid[G Float](grid, dGrid View[G]) Guide {
	return Guide{
		single:         func(c Call) guide[float32] { return newGridGuide[float32](grid, dGrid, c) },
		double:         func(c Call) guide[float64] { return newGridGuide[float64](grid, dGrid, c) },
		needsDouble:    isDouble[G](),
		joinsItems:     true,
		holdsPositions: true,
	}
}

type gridGuide[T Float] struct {
	Call
	grid, dGrid rows[T]
	items       int // of the grid
	in          [3]coord.Frame
}

func newGridGuide[T, G Float](grid, dGrid View[G], c Call) *gridGuide[T] {
	g := &gridGuide[T]{Call: c, grid: gridOf[T](grid), items: grid.Shape[0], in: framesOf(c.In, c.Frame)}
	if !dGrid.absent() {
		g.dGrid = gridOf[T](dGrid)
	}
	return g
}

func (*gridGuide[T]) Subsamples(*worker[T], int) *subsamples { return &oneSample }

func (g *gridGuide[T]) WritePositions(w *worker[T]) {
	at := &w.lattice.at
	g.grid.load(w.position[:g.Rank], *at, 0)
	if g.Pixels {
		return
	}
	for axis, in := range g.in[:g.Rank] {
		x, plain := w.position[axis][:at.shape.padded()], in.Half > 0
		if g.Padding.Rule().Repeats() { // where overflowing to infinity would lose a position
			plain = plain && isNear(w.Bounds(x))
		}
		if plain {
			scale := coord.Steps[T](in)
			w.Scale(x, scale[0], scale[1], scale[2])
			continue
		}
		for i, v := range x {
			w.wide.position[i] = in.ToPixels(float64(v))
		}
		w.narrow(axis)
	}
}

func (g *gridGuide[T]) Backward(p backwardPass[T]) {
	if g.dGrid == nil {
		return
	}
	p.EachSpan(g.items, func(w *worker[T]) {
		sum := w.d[:g.Rank]
		if g.items == g.Batch {
			p.Slopes(w, w.lattice.at.item)
		} else { // one grid serves every item
			sum = w.partial[:g.Rank]
			w.clearRows(sum)
			for item := range g.Batch {
				p.Slopes(w, item)
				w.addRows(sum, w.d[:])
			}
		}
		for axis := range sum {
			w.Scale(sum[axis][:w.n], 0, T(g.in[axis].Half), 0)
		}
		g.dGrid.store(sum, w.lattice.at, 0)
	})
}
