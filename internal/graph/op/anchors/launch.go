package anchors

import (
	cpu "github.com/gorgonia-spatial/spatial/internal/cpu/anchors"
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
func (k Decode) anchorArguments(level, anchor int, raw, result op.Tensor) []any {
	g := k.Levels[level]
	cells := g.Height * g.Width
	return []any{
		fieldsOf(k.Layout, raw, level, anchor), part(result, g.FirstRow+anchor*cells, result.Shape[2]),
		g.Width, g.Stride, g.Anchors[anchor][0], g.Anchors[anchor][1], k.Scores,
	}
}

// Launch implements [op.DeviceKernel].
func (k Decode) Launch(c op.Args) error {
	for level, g := range k.Levels {
		for anchor := range g.Anchors {
			extent := device.Matrices(k.Batch, g.Height*g.Width, c.Out[0].Shape[2])
			if err := c.Queue.Over(c.Out[0].Elem().Kernel("decode"), extent, k.anchorArguments(level, anchor, c.In[level], c.Out[0])); err != nil {
				return err
			}
		}
	}
	return nil
}

func (k decodeGrad) Launch(c op.Args) error {
	g, fields := k.of.Levels[k.level], cpu.FirstClassField+k.of.Classes
	for anchor := range g.Anchors {
		err := c.Queue.Over(c.Out[0].Elem().Kernel("decode_grad"), device.Matrices(k.of.Batch, fields, g.Height*g.Width),
			k.of.anchorArguments(k.level, anchor, c.In[k.level], c.Last()), fieldsOf(k.of.Layout, c.Out[0], k.level, anchor), k.of.Classes)
		if err != nil {
			return err
		}
	}
	return nil
}
