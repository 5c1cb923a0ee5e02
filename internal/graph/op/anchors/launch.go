package anchors

import (
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
)

// The kernels are in kernels/ptx/models.cu.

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
		k.fieldsOf(raw, level, anchor), part(result, g.firstRow+anchor*cells, result.Shape[2]),
		g.width, g.stride, g.anchors[anchor][0], g.anchors[anchor][1], k.scores,
	}
}

func (k decode) Launch(q device.Queue, out op.Tensor, in []op.Tensor) error {
	for level, g := range k.grids {
		for anchor := range g.anchors {
			extent := device.Matrices(k.Batch, g.height*g.width, out.Shape[2])
			if err := q.Over(out.Elem().Kernel("decode"), extent, k.anchorArguments(level, anchor, in[level], out)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (k decodeGrad) Launch(q device.Queue, out op.Tensor, in []op.Tensor) error {
	g, fields := k.of.grids[k.level], FirstClassField+k.of.Classes
	for anchor := range g.anchors {
		err := q.Over(out.Elem().Kernel("decode_grad"), device.Matrices(k.of.Batch, fields, g.height*g.width),
			k.of.anchorArguments(k.level, anchor, in[k.level], in[len(in)-1]), k.of.fieldsOf(out, k.level, anchor), k.of.Classes)
		if err != nil {
			return err
		}
	}
	return nil
}
