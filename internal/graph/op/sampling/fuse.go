package sampling

import (
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// Fuse makes Warps of the readers of a grid, forward and backward, if that spares the grid.
func (k Grid) Fuse(grid *op.Term, g *op.Graph) {
	readers := g.Readers(grid)
	if slices.ContainsFunc(readers, func(t *op.Term) bool { return !k.canWarp(t, grid, g) }) {
		return
	}
	for _, t := range readers {
		s, _ := samplerOf(t)
		warp, in := device.Warp(s.Options), slices.Clone(t.In)
		in[guide] = grid.In[0]
		if _, forward := t.Kernel.(Sample); forward {
			g.Rewrite(t, Sample(warp), in...)
			continue
		}
		if t.Output == guide {
			dTheta := g.Readers(t)[0]
			dTheta.Port, t = t.Port, dTheta
		}
		g.Rewrite(t, Gradients(warp), in...)
	}
}

// samplerOf returns the sampler of a forward or backward term.
func samplerOf(t *op.Term) (s device.Sampler, ok bool) {
	switch k := t.Kernel.(type) {
	case Sample:
		return device.Sampler(k), true
	case Gradients:
		return device.Sampler(k), true
	}
	return s, false
}

// canWarp reports whether t is a GridSample in the grid's own units, or a gradient of one
// that goes to the source or only to the grid's theta.
//
// The nearest modes are left alone. A Warp rounds positions otherwise, and a position
// halfway between two pixels could then change from one to the other.
func (k Grid) canWarp(t, grid *op.Term, g *op.Graph) bool {
	if t == nil {
		return false
	}
	s, ok := samplerOf(t)
	if !ok || s.Guide != check.Grid || t.In[source] == grid || slices.Contains(t.In[incoming:], grid) ||
		s.Options.AlignCorners != k.Options.AlignCorners || s.Options.Pixels != k.Options.Pixels ||
		s.Options.Mode != kernels.Bilinear && s.Options.Mode != kernels.Bicubic {
		return false
	}
	next := g.Readers(t)
	return t.Output != guide || len(next) == 1 && next[0] != nil && next[0].Kernel == op.Kernel(GridGrad(k)) && next[0].In[0] == grid.In[0]
}
