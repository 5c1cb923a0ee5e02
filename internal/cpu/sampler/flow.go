package sampler

import (
	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/cpu/loop"
)

// Flow returns the guide that adds a flow to each pixel's own position, and writes its
// gradient to dFlow unless that is absent. The call must be in Pixels.
func Flow[G Float](flow, dFlow View[G]) Guide {
	return Guide{
		single:      func(c Call) guide[float32] { return newFlowGuide[float32](flow, dFlow, c) },
		double:      func(c Call) guide[float64] { return newFlowGuide[float64](flow, dFlow, c) },
		needsDouble: isDouble[G](),
	}
}

// A flowGuide is a grid but for a ramp, which changes no gradient.
type flowGuide[T Float] struct{ gridGuide[T] }

func newFlowGuide[T, G Float](flow, dFlow View[G], c Call) *flowGuide[T] {
	g := &flowGuide[T]{gridGuide[T]{Call: c, grid: imageOf[T](flow), items: flow.Shape[0], in: pixelFrames}}
	if !dFlow.absent() {
		g.dGrid = imageOf[T](dFlow)
	}
	return g
}

func (g *flowGuide[T]) WritePositions(w *worker[T]) {
	at := &w.lattice.at
	g.grid.load(w.position[:g.Rank], *at, 0)
	for axis := range g.Rank {
		x, own := w.position[axis][:at.shape.padded()], plane{origin: float64(at.corner[axis])}
		own.slope[axis] = 1
		if g.losesDigits(w, x, axis) {
			w.wide.write(&own, nil, false, at.shape)
			for i, v := range x {
				w.wide.position[i] += float64(v)
			}
			w.narrow(axis)
			continue
		}
		w.ramps.write(w.Set, &w.spare[0], &own, at.shape)
		w.Add(x, w.spare[0][:])
	}
}

// LocateBlocks declines, as the grid's would leave out the ramp.
func (*flowGuide[T]) LocateBlocks(*worker[T], *blockRows[T], *loop.Source[T]) bool { return false }

// losesDigits reports whether T is too coarse for a pixel's position along an axis, or for
// a sum that lies far out and comes back into view because the source repeats.
func (g *flowGuide[T]) losesDigits(w *worker[T], flow []T, axis int) bool {
	switch {
	case !isSingle[T]():
		return false
	case g.Out[axis] > check.SingleLength:
		return true
	case !g.Padding.Rule().Repeats():
		return false
	}
	low, high := w.Bounds(flow)
	return !(-check.SingleLength < low && high < check.SingleLength)
}
