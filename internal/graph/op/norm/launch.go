package norm

import (
	"github.com/gorgonia-spatial/spatial/internal/cpu/norms"
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/ints"
)

// This file launches the norms of kernels/ptx/norms.cu.

// layout returns the parameters LAYOUT.
func layout(l norms.Layout) []any {
	members := 0
	if l.Groups > 0 {
		members = l.Channels / l.Groups
	}
	return []any{l.Size(), l.Sets(), device.Divisor(l.Channels), device.Divisor(l.Pixels), device.Divisor(members)}
}

// A folding gives each of its targets, which are sets or channels, two sums. A target's terms lie in
// runs, and are cut into parts, each for a team: a warp, or one thread if the targets lie side by side.
type folding struct{ targets, terms, run, team, parts int }

const pairBytes = 16

func bySet(l norms.Layout) folding {
	if l.Groups == 0 {
		return byChannel(l)
	}
	return newFolding(l.Sets(), l.Count(), l.Count())
}

func byChannel(l norms.Layout) folding { return newFolding(l.Channels, l.Items*l.Pixels, l.Pixels) }

func newFolding(targets, terms, run int) folding {
	const warp, perThread, mostParts, enoughThreads = 32, 16, 128, 1 << 18
	f := folding{targets: targets, terms: terms, run: run, team: warp}
	if run < 4 {
		f.team = 1
	}
	f.parts = min(ints.CeilDiv(terms, f.team*perThread), ints.CeilDiv(enoughThreads, targets*f.team), mostParts)
	return f
}

func (f folding) bytes() int { return f.targets * f.parts * pairBytes }

// sum launches a kernel that leaves each part's sums at the start of the scratch memory.
func (f folding) sum(c op.Args, kernel string, args ...any) error {
	return c.Queue.Run(c.In[0].Elem().Kernel(kernel), ints.CeilDiv(f.targets*f.parts*f.team, device.Threads), 1, f.parameters(c), args)
}

// finish launches a kernel that adds up each target's parts.
func (f folding) finish(c op.Args, kernel string, args ...any) error {
	return c.Queue.Each(c.In[0].Elem().Kernel(kernel), f.targets, f.parameters(c), args)
}

// parameters returns FOLDING.
func (f folding) parameters(c op.Args) []any {
	return []any{device.Divisor(f.targets), f.terms, device.Divisor(f.run), f.team, f.parts, c.Scratch.Ptr}
}

func (k measure) Needs([]op.Form) op.Needs { return op.Needs{Scratch: bySet(k.Layout).bytes()} }

func (k measure) Launch(c op.Args) error {
	f, x := bySet(k.Layout), c.In[0].Ptr
	if err := f.sum(c, "norm_sums", x); err != nil {
		return err
	}
	return f.finish(c, "norm_moments", c.Out[0].Ptr, x, k.epsilon)
}

func (k normalize) Launch(c op.Args) error {
	return c.Queue.Each(c.In[0].Elem().Kernel("normalize"), k.Size(), layout(k.Layout), c.In[3].Ptr, c.Out[0].Ptr, c.In[0].Ptr, c.In[1].Ptr, c.In[2].Ptr)
}

func (k normalizeGrad) Needs([]op.Form) op.Needs {
	return op.Needs{Scratch: max(bySet(k.Layout).bytes(), byChannel(k.Layout).bytes())}
}

// A batch norm's sets are its channels, so one folding serves all three gradients.
func (k normalizeGrad) Launch(c op.Args) (err error) {
	x, weight, moments, dY := c.In[0].Ptr, c.In[1].Ptr, c.In[3].Ptr, c.Last().Ptr
	dX, dWeight, dBias, none := c.Out[0].Ptr, c.Out[1].Ptr, c.Out[2].Ptr, device.Ptr(0)
	fold := func(f folding, weight, dWeight, dBias device.Ptr) error {
		if err := f.sum(c, "norm_grad_sums", layout(k.Layout), moments, x, weight, dY); err != nil {
			return err
		}
		return f.finish(c, "norm_grad_totals", dWeight, dBias)
	}
	if k.Groups == 0 || dWeight != none || dBias != none {
		err = fold(byChannel(k.Layout), none, dWeight, dBias)
	}
	if err == nil && k.Groups > 0 && dX != none {
		err = fold(bySet(k.Layout), weight, none, none)
	}
	if err != nil || dX == none {
		return err
	}
	return c.Queue.Each(c.In[0].Elem().Kernel("normalize_grad"), k.Size(), layout(k.Layout), moments, dX, x, weight, dY, c.Scratch.Ptr, 1/float64(k.Count()))
}
