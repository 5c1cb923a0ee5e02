package models

import (
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/op"
)

// The kernels are in kernels/ptx/models.cu. The detector's loss has none: it
// assigns its targets on the host.

func (crossEntropy) Launch(q device.Queue, loss op.Tensor, in []op.Tensor) error {
	return q.Run(loss.Elem().Kernel("cross_entropy"), 1, 1,
		in[0].Shape[0], in[0].Shape[1], loss.Ptr, in[0].Ptr, in[1].Ptr)
}

func (crossEntropy) CheckIndices(labels op.Tensor, in []op.Form) error {
	for i, label := range op.Flat[int](labels) {
		if err := checkLabel(i, label, in[0].Shape[1]); err != nil {
			return err
		}
	}
	return nil
}

func (crossEntropyGrad) Launch(q device.Queue, out op.Tensor, in []op.Tensor) error {
	return q.Run(out.Elem().Kernel("cross_entropy_grad"), device.Blocks(out.Shape[0], device.Threads), 1,
		out.Shape[0], out.Shape[1], out.Ptr, in[0].Ptr, in[1].Ptr, in[2].Ptr)
}

// part returns, as (B, rows, columns), the rows of each item of t from first on.
func part(t op.Tensor, first, columns int) device.Array {
	a := t.Rows(columns)
	a.Ptr += device.Ptr(first * columns * a.Elem.Size())
	a.N = t.Size() / t.Shape[0]
	return a
}

// anchorArguments are ANCHOR in models.cu.
func (k decode) anchorArguments(level, anchor int, raw, result op.Tensor) []any {
	g := k.grids[level]
	cells := g.height * g.width
	return []any{
		part(raw, anchor*(firstClassField+k.classes), cells), part(result, g.firstRow+anchor*cells, result.Shape[2]),
		g.width, g.stride, g.anchors[anchor][0], g.anchors[anchor][1], k.scores,
	}
}

func (k decode) Launch(q device.Queue, out op.Tensor, in []op.Tensor) error {
	for level, g := range k.grids {
		for anchor := range g.anchors {
			extent := device.Matrices(k.batch, g.height*g.width, out.Shape[2])
			if err := q.Over(out.Elem().Kernel("decode"), extent, k.anchorArguments(level, anchor, in[level], out)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (k decodeGrad) Launch(q device.Queue, out op.Tensor, in []op.Tensor) error {
	g, fields := k.of.grids[k.level], firstClassField+k.of.classes
	for anchor := range g.anchors {
		err := q.Over(out.Elem().Kernel("decode_grad"), device.Matrices(k.of.batch, fields, g.height*g.width),
			k.of.anchorArguments(k.level, anchor, in[k.level], in[len(in)-1]), part(out, anchor*fields, g.height*g.width), k.of.classes)
		if err != nil {
			return err
		}
	}
	return nil
}
