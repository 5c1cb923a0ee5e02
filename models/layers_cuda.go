//go:build cuda

package models

import (
	"gorgonia.org/cu"

	"github.com/gorgonia-spatial/spatial/cuda"
	"github.com/gorgonia-spatial/spatial/internal/conv"
	"github.com/gorgonia-spatial/spatial/internal/launch"
	"github.com/gorgonia-spatial/spatial/internal/op"
)

// The kernels are in kernels/ptx/models.cu. The detector's loss has none: it
// assigns its targets on the host.

func slopeOf(rectify bool) float64 {
	if rectify {
		return 0
	}
	return 1
}

func (k biasRelu) Launch(q cuda.Queue, out op.Tensor, in []op.Tensor) error {
	return conv.LaunchActivation(q, slopeOf(k.rectify), false, out, in)
}

func (k biasReluGrad) Launch(q cuda.Queue, out op.Tensor, in []op.Tensor) error {
	return conv.LaunchActivation(q, slopeOf(k.rectify), k.ofBias, out, in)
}

func (crossEntropy) Launch(q cuda.Queue, loss op.Tensor, in []op.Tensor) error {
	return launch.Queue(q).Run(op.KernelFor("cross_entropy", loss), 1, 1,
		in[0].Shape[0], in[0].Shape[1], op.Ptr(loss), op.Ptr(in[0]), op.Ptr(in[1]))
}

func (crossEntropy) CheckIndices(labels op.Tensor, in []op.Form) error {
	for i, label := range op.Flat[int](labels) {
		if err := checkLabel(i, label, in[0].Shape[1]); err != nil {
			return err
		}
	}
	return nil
}

func (crossEntropyGrad) Launch(q cuda.Queue, out op.Tensor, in []op.Tensor) error {
	return launch.Queue(q).Run(op.KernelFor("cross_entropy_grad", out), launch.Blocks(out.Shape[0], launch.Threads), 1,
		out.Shape[0], out.Shape[1], op.Ptr(out), op.Ptr(in[0]), op.Ptr(in[1]), op.Ptr(in[2]))
}

// part returns, as (B, rows, columns), the rows of each item of t from first on.
func part(t op.Tensor, first, columns int) launch.Array {
	a := op.Rows(t, columns)
	a.Ptr += cu.DevicePtr(first * columns * a.Size)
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

func (k decode) Launch(q cuda.Queue, out op.Tensor, in []op.Tensor) error {
	for level, g := range k.grids {
		for anchor := range g.anchors {
			extent := launch.Matrices(k.batch, g.height*g.width, out.Shape[2])
			if err := launch.Queue(q).Over(op.KernelFor("decode", out), extent, k.anchorArguments(level, anchor, in[level], out)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (k decodeGrad) Launch(q cuda.Queue, out op.Tensor, in []op.Tensor) error {
	g, fields := k.of.grids[k.level], firstClassField+k.of.classes
	for anchor := range g.anchors {
		err := launch.Queue(q).Over(op.KernelFor("decode_grad", out), launch.Matrices(k.of.batch, fields, g.height*g.width),
			k.of.anchorArguments(k.level, anchor, in[k.level], in[len(in)-1]), part(out, anchor*fields, g.height*g.width), k.of.classes)
		if err != nil {
			return err
		}
	}
	return nil
}
