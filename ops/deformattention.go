package ops

import (
	"fmt"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/sampling"
)

// DeformAttention is mmcv's multi-scale deformable attention: for each query and head, a weighted
// sum of bilinear samples, which are never written out.
//
//	y[n,q,h*C+c] = Σ weights[n,q,h,l,p] * level l of x[n,·,h,c] at positions[n,q,h,l,p]
//
// x is (N,ΣHW,heads,C), with the pixels of each level in turn, and levels gives each one's (H, W).
// positions is (N,Q,heads,levels,P,2): x and y, from 0 to 1 between a level's outer edges. Zeros
// lie outside. weights is (N,Q,heads,levels,P), and the result is (N,Q,heads*C).
//
// All three are float32, or all float64. Each has a gradient, and a second derivative.
// A NaN position gives NaN, and an infinite one is far outside.
func DeformAttention(x, positions, weights *G.Node, levels [][]int) (*G.Node, error) {
	k, out, err := attention(G.Nodes{x, positions, weights}, levels)
	if err != nil {
		return nil, fmt.Errorf("DeformAttention: %w", err)
	}
	return gorgonia.Apply("DeformAttention", k, out, x, positions, weights)
}

func attention(inputs G.Nodes, levels [][]int) (k sampling.Attention, out op.Form, err error) {
	var in [3]check.Array
	for i, name := range []string{"x", "positions", "weights"} {
		if out, err = op.FloatFormOf(name, inputs[i]); err != nil {
			return k, out, err
		}
		if want := inputs[0].Dtype(); out.Dtype != want {
			return k, out, fmt.Errorf("%w: %s is %v, want %v as x is", ErrType, name, out.Dtype, want)
		}
		in[i] = check.Shape(name, out.Shape...)
	}
	sizes, err := check.DeformAttention(in[0], in[1], in[2], levels)
	out.Shape = sizes.Shape()
	return sampling.Attention(sizes), out, err
}
