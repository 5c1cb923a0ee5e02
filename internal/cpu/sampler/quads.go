package sampler

import "github.com/gorgonia-spatial/spatial/internal/cpu/loop"

// Planes that are too few for a bundle, such as a picture's or a flow's, have their gradient
// summed in a box of quads, as package loop defines them.

// suitsQuads is suitsBundles for so many planes.
func (s *gradient[S, T]) suitsQuads(w *worker[T], planes int) bool {
	return planes > 1 && s.In[0] >= loop.Lanes && s.suitsBundles(w)
}

// addQuads adds the gradients of some planes, which begin w.values, to a piece.
func (s *gradient[S, T]) addQuads(w *worker[T], p *piece, channel, planes int) {
	sums, box := w.bundleRows().sums[:], w.box(&p.band, loop.Group)
	w.clearRows(w.values[planes:])
	w.setRegion(&box)
	w.findCell(0)
	w.ScatterQuads(w.cells.offset[:w.n], w.values[:], w.cells.weight[:], sums, box.origin(), box.stride[1])
	to, shape := &s.dSrc.layout, box.shape()
	w.DrainQuads(sums, s.dSrc.floats[to.start(p.item, channel)+to.offset(&box.first):], loop.Rectangle{
		Height: shape[1], Width: shape[0], Channels: planes, Right: 1, Down: to.pixel[1], Channel: to.channel, Ahead: w.drifted(to, 1),
	})
}
