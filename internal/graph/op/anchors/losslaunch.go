package anchors

import (
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
)

// The kernels are in kernels/ptx/anchor_loss.cu. Their scratch memory holds doubles: two
// totals, a limit for each object, two numbers for each prediction, and partial sums.

const word = 8 // bytes

// A lossPlan makes the launches of the loss or of its gradient.
type lossPlan struct {
	Layout
	q       device.Queue
	in      []op.Tensor
	objects int
	totals  device.Ptr
	err     error
}

// sums adds up the predictions' losses, and counts those that are assigned.
func (l Layout) sums() device.Reduction {
	n := l.Batch * l.Rows
	return device.Reduction{Kept: []device.Axis{{Length: 2, Stride: n}}, Folded: []device.Axis{{Length: n, Stride: 1}}}
}

func (l Layout) scratchBytes(in []op.Form) (int, error) {
	return word*(2+in[len(l.grids)+1].Size()+2*l.Batch*l.Rows) + l.sums().ScratchBytes(), nil
}

// each launches a kernel over count elements, with TRUTH and the LEVEL of one anchor before args.
func (p *lossPlan) each(kernel string, count, level, anchor int, args ...any) {
	g, boxes, classes := p.grids[level], p.in[len(p.grids)], p.in[len(p.grids)+1]
	if p.err == nil {
		p.err = p.q.Each(boxes.Elem().Kernel(kernel), count,
			p.Batch, p.objects/p.Batch, p.Classes, boxes.Ptr, classes.Ptr, p.totals+2*word,
			p.fieldsOf(p.in[level], level, anchor), g.width, g.height, g.stride, g.anchors[anchor][0], g.anchors[anchor][1], args)
	}
}

// fieldsOf returns one anchor's part of a level's raw numbers, or of their gradient.
func (l Layout) fieldsOf(raw op.Tensor, level, anchor int) device.Array {
	return part(raw, anchor*(FirstClassField+l.Classes), l.grids[level].height*l.grids[level].width)
}

// total starts a plan with the launches that fill the totals.
func (l Layout) total(q device.Queue, in []op.Tensor) *lossPlan {
	p := &lossPlan{Layout: l, q: q, in: in, objects: in[len(l.grids)+1].Size(), totals: in[len(in)-1].Ptr}
	for level, g := range l.grids {
		for anchor := range g.anchors {
			p.each("anchor_limits", p.objects, level, anchor, level == 0 && anchor == 0)
		}
	}
	losses, row := p.totals+device.Ptr(word*(2+p.objects)), device.Ptr(word*l.Batch*l.Rows)
	next := losses
	for level, g := range l.grids {
		for anchor := range g.anchors {
			count := l.Batch * g.height * g.width
			p.each("anchor_losses", count, level, anchor, next, next+row)
			next += device.Ptr(word * count)
		}
	}
	doubles := func(at device.Ptr) device.Array { return device.Array{Ptr: at, Elem: device.Float64} }
	if p.err == nil {
		p.err = q.Fold(device.Sum, l.sums(), doubles(p.totals), doubles(losses), 0, 1, losses+2*row)
	}
	return p
}

func (k meanLoss) ScratchBytes(in []op.Form) (int, error) { return k.scratchBytes(in) }
func (k lossGrad) ScratchBytes(in []op.Form) (int, error) { return k.scratchBytes(in) }

func (k meanLoss) CheckInputs(in []op.Tensor) error { return k.checkObjects(in) }
func (k lossGrad) CheckInputs(in []op.Tensor) error { return k.checkObjects(in) }

func (l Layout) checkObjects(in []op.Tensor) error {
	boxes, classes := in[len(l.grids)], in[len(l.grids)+1]
	if boxes.Absent() || classes.Absent() {
		return nil
	}
	return op.ByType(boxes, eachObject[float32], eachObject[float64])(l, in, func(int, object) {})
}

func (k meanLoss) Launch(q device.Queue, out op.Tensor, in []op.Tensor) error {
	p := k.total(q, in)
	if p.err != nil {
		return p.err
	}
	return q.Run(out.Elem().Kernel("anchor_mean"), 1, 1, out.Ptr, p.totals)
}

func (k lossGrad) Launch(q device.Queue, out op.Tensor, in []op.Tensor) error {
	p, g, dLoss := k.total(q, in), k.grids[k.level], in[len(in)-2]
	for anchor := range g.anchors {
		p.each("anchor_slopes", k.Batch*g.height*g.width, k.level, anchor, k.fieldsOf(out, k.level, anchor), p.totals, dLoss.Ptr)
	}
	return p.err
}
