package models

import (
	"fmt"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/op"
	"github.com/gorgonia-spatial/spatial/ops"
)

// TransformerConfig describes a spatial transformer.
type TransformerConfig struct {
	// Name starts the names of the weights: Name.weight and Name.bias. Transformers
	// of one name in one graph share their weights.
	Name string

	// Size is the output's (H, W), or (D, H, W) for volumes.
	Size []int

	// Projective predicts a homography instead of an affine map. It is for images.
	Projective bool

	// Sampling is passed to [ops.Warp]. With Pixels, the identity shows only the
	// first Size pixels of a larger input.
	Sampling ops.Sampling
}

// A Transformer is the spatial transformer of Jaderberg et al. (2015) in a graph.
type Transformer struct {
	Output  *G.Node // (N,C,Size...)
	Theta   *G.Node // (N,2,3), (N,3,3) or (N,3,4), as [ops.Warp] takes it
	Weights G.Nodes // of the layer that predicts Theta, without the localisation network's
}

// NewTransformer warps x, which is (N,C,H,W) or (N,C,D,H,W), by a matrix that one
// linear layer predicts from features. That is the output of a localisation network
// of your choice, such as an [MLP] or convolutions on x: (N, ...), of x's type unless
// x is uint8.
//
// The layer starts with zero weights and the identity as its bias, so training
// begins with the whole of x in view.
func NewTransformer(x, features *G.Node, c TransformerConfig) (*Transformer, error) {
	t, err := c.build(x, features)
	if err != nil {
		return nil, fmt.Errorf("NewTransformer: %w", err)
	}
	return t, nil
}

func (c TransformerConfig) build(x, features *G.Node) (*Transformer, error) {
	if err := checkName(c.Name); err != nil {
		return nil, err
	}
	rows, columns := len(c.Size), len(c.Size)+1
	switch {
	case rows != 2 && rows != 3:
		return nil, fmt.Errorf("%w: Size is %v, want (H,W) or (D,H,W)", ops.ErrShape, c.Size)
	case c.Projective && rows != 2:
		return nil, fmt.Errorf("%w: Projective is set with Size %v, want it only on images", ops.ErrOption, c.Size)
	case c.Projective:
		rows++
	}
	features, err := flatten("features", features)
	if err != nil {
		return nil, err
	}

	identity := func(i int) float64 {
		if i/columns == i%columns {
			return 1
		}
		return 0
	}
	entries, weights, err := dense{name: c.Name, outputs: rows * columns, weight: zero, bias: identity}.apply(features)
	if err != nil {
		return nil, err
	}
	theta, err := op.Reshape(entries, features.Shape()[0], rows, columns)
	if err != nil {
		return nil, err
	}
	output, err := ops.Warp(x, theta, c.Size, c.Sampling)
	return &Transformer{Output: output, Theta: theta, Weights: weights}, err
}
