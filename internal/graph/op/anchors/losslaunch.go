package anchors

import (
	cpu "github.com/gorgonia-spatial/spatial/internal/cpu/anchors"
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
)

// The kernels are in kernels/ptx/anchor_loss.cu. Their scratch memory holds doubles: two
// totals, a limit for each object, two numbers for each prediction, and partial sums.

const word = 8 // bytes

// A lossPlan makes the launches of the loss or of its gradient.
type lossPlan struct {
	cpu.Layout
	q       device.Queue
	in      []op.Tensor
	objects int
	totals  device.Ptr
	err     error
}

// sums adds up the predictions' losses, and counts those that are assigned.
func sums(l cpu.Layout) device.Reduction {
	n := l.Batch * l.Rows
	return device.Reduction{Kept: []device.Axis{{Length: 2, Stride: n}}, Folded: []device.Axis{{Length: n, Stride: 1}}}
}

func scratchBytes(l cpu.Layout, objects int) int {
	return word*(2+objects+2*l.Batch*l.Rows) + sums(l).ScratchBytes()
}

// each launches a kernel over count elements, with TRUTH and the LEVEL of one anchor before args.
func (p *lossPlan) each(kernel string, count, level, anchor int, args ...any) {
	g, boxes, classes := p.Levels[level], p.in[len(p.Levels)], p.in[len(p.Levels)+1]
	if p.err == nil {
		p.err = p.q.Each(boxes.Elem().Kernel(kernel), count,
			p.Batch, p.objects/p.Batch, p.Classes, boxes.Ptr, classes.Ptr, p.totals+2*word,
			fieldsOf(p.Layout, p.in[level], level, anchor), g.Width, g.Height, g.Stride, g.Anchors[anchor][0], g.Anchors[anchor][1], args)
	}
}

// fieldsOf returns one anchor's part of a level's raw numbers, or of their gradient.
func fieldsOf(l cpu.Layout, raw op.Tensor, level, anchor int) device.Array {
	return part(raw, anchor*(cpu.FirstClassField+l.Classes), l.Levels[level].Height*l.Levels[level].Width)
}

// total starts a plan with the launches that fill the totals.
func total(l cpu.Layout, c op.Args) *lossPlan {
	q, in := c.Queue, c.In
	p := &lossPlan{Layout: l, q: q, in: in, objects: in[len(l.Levels)+1].Size(), totals: c.Scratch.Ptr}
	for level, g := range l.Levels {
		for anchor := range g.Anchors {
			p.each("anchor_limits", p.objects, level, anchor, level == 0 && anchor == 0)
		}
	}
	losses, row := p.totals+device.Ptr(word*(2+p.objects)), device.Ptr(word*l.Batch*l.Rows)
	next := losses
	for level, g := range l.Levels {
		for anchor := range g.Anchors {
			count := l.Batch * g.Height * g.Width
			p.each("anchor_losses", count, level, anchor, next, next+row)
			next += device.Ptr(word * count)
		}
	}
	doubles := func(at device.Ptr) device.Array { return device.Array{Ptr: at, Elem: device.Float64} }
	if p.err == nil {
		p.err = q.Fold(device.Sum, sums(l), doubles(p.totals), doubles(losses), 1, losses+2*row)
	}
	return p
}

// Launch implements [op.DeviceKernel].
func (k Loss) Launch(c op.Args) error {
	p := total(k.Layout, c)
	if p.err != nil {
		return p.err
	}
	return c.Queue.Run(c.Out[0].Elem().Kernel("anchor_mean"), 1, 1, c.Out[0].Ptr, p.totals)
}

func (k lossGrad) Launch(c op.Args) error {
	p, g, dLoss := total(k.Layout, c), k.Levels[k.level], c.Last()
	for anchor := range g.Anchors {
		p.each("anchor_slopes", k.Batch*g.Height*g.Width, k.level, anchor, fieldsOf(k.Layout, c.Out[0], k.level, anchor), p.totals, dLoss.Ptr)
	}
	return p.err
}
