package kernels

import (
	"context"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/cpu/weighted"
	"github.com/gorgonia-spatial/spatial/internal/parallel"
)

// Attention holds the options of [DeformAttention]. Fields may be added, so name them in literals.
type Attention struct {
	// Levels has the (H, W) of each of the source's images. A side is at most 2²⁴.
	Levels [][]int
	// Threads is the most goroutines that a call may use, and 0 means GOMAXPROCS.
	// It changes no bit of any result.
	Threads int
}

// DeformAttention is mmcv's multi-scale deformable attention: a weighted sum of bilinear
// samples, which are never written out.
//
//	dst[n,q,h*C+c] = Σ weights[n,q,h,l,p] * level l of src[n,·,h,c] at positions[n,q,h,l,p]
//
// src is (N,ΣHW,heads,C), with the pixels of each level in turn, row by row. positions is
// (N,Q,heads,levels,P,2), weights is (N,Q,heads,levels,P) and dst is (N,Q,heads*C).
// A position is x and y, from 0 to 1 between a level's outer edges, and zeros lie outside.
//
// A NaN position gives NaN, and an infinite one is far outside. A view that is not
// row-major is copied first.
func DeformAttention[T Float](dst, src, positions, weights View[T], a Attention) error {
	in := []check.Array{src.array("src"), positions.array("positions"), weights.array("weights")}
	sizes, err := check.DeformAttention(in[0], in[1], in[2], a.Levels)
	if err := check.Named("DeformAttention", err, check.Threads(a.Threads), check.Result(dst.array("dst"), sizes.Shape(), in...)); err != nil || sizes.Items*sizes.Queries == 0 {
		return err
	}
	return bounded(a.Threads, func() {
		sum, out := weighted.Attention(sizes), dst.packed()
		weighted.Forward(sum, out, weighted.Arrays[T]{Source: src.packed(), Positions: positions.packed(), Weights: weights.packed()}.ForEach(sum))
		dst.unpack(out)
	})
}

// DeformAttentionGrad writes the gradients of [DeformAttention], given that of its result in dDst.
// Each has the shape of its input, or is a zero View. A NaN position has NaN gradients, and adds
// nothing to the source's.
func DeformAttentionGrad[T Float](dSrc, dPositions, dWeights, dDst, src, positions, weights View[T], a Attention) error {
	in := []check.Array{src.array("src"), positions.array("positions"), weights.array("weights")}
	out := []check.Array{dSrc.array("dSrc"), dPositions.array("dPositions"), dWeights.array("dWeights")}
	sizes, err := check.DeformAttention(in[0], in[1], in[2], a.Levels)
	if err := check.Named("DeformAttentionGrad", err, check.Threads(a.Threads), check.Gradients(out, dDst.array("dDst"), sizes.Shape(), in...)); err != nil || sizes.Items == 0 {
		return err
	}
	return bounded(a.Threads, func() {
		d := weighted.Arrays[T]{Source: dSrc.packed(), Positions: dPositions.packed(), Weights: dWeights.packed()}
		weighted.Backward(weighted.Attention(sizes), d, dDst.packed(), weighted.Arrays[T]{Source: src.packed(), Positions: positions.packed(), Weights: weights.packed()})
		dSrc.unpack(d.Source)
		dPositions.unpack(d.Positions)
		dWeights.unpack(d.Weights)
	})
}

func bounded(threads int, run func()) error {
	return parallel.Bounded(context.Background(), threads, func() error { run(); return nil })
}
