package models

import (
	"fmt"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
	"github.com/gorgonia-spatial/spatial/ops"
)

// TransformerConfig describes a spatial transformer.
type TransformerConfig struct {
	// Name starts the names of the weights: Name.weight and Name.bias. Transformers
	// of one name in one graph share their weights, and must predict the same kind of warp.
	Name string

	// Size is the output's (H, W), or (D, H, W) for volumes.
	Size []int

	// Projective predicts a homography instead of an affine map. It is for images.
	Projective bool

	// Spline, if set, predicts a thin-plate spline instead. It is the rows and columns of a
	// lattice of controls that spans the output, such as the paper's {4, 4}. It is for images.
	Spline []int

	// Sampling is passed to [ops.Warp] or [ops.SplineWarp]. With Pixels, the identity shows
	// only the first Size pixels of a larger input.
	Sampling ops.Sampling
}

// A Transformer is the spatial transformer of Jaderberg et al. (2015) in a graph.
type Transformer struct {
	Output  *G.Node // (N,C,Size...)
	Theta   *G.Node // (N,2,3), (N,3,3) or (N,3,4), as [ops.Warp] takes it; nil for a spline
	Weights G.Nodes // of the layer that predicts Theta or Points, without the localisation network's

	// For a spline, these are as [ops.SplineWarp] takes them. The controls run row after row.
	Points   *G.Node
	Controls [][]float64
}

// NewTransformer warps x, which is (N,C,H,W) or (N,C,D,H,W), by a matrix or a spline
// that one linear layer predicts from features. That is the output of a localisation
// network of your choice, such as an [MLP] or a [CNN] on x: (N, ...), of x's type unless
// x holds integers.
//
// The layer starts with zero weights and the identity as its bias, so training
// begins with the whole of x in view.
func NewTransformer(x, features *G.Node, c TransformerConfig) (*Transformer, error) {
	t, err := c.build(x, features)
	if err != nil {
		return nil, fmt.Errorf("NewTransformer: %w", err)
	}
	c.design().claim(t.Weights)
	return t, nil
}

// design leaves out Size and the way of sampling, so that one warp can serve a picture and its mask.
func (c TransformerConfig) design() design {
	sizes := fmt.Sprintf("an affine transformer of %d axes", len(c.Size))
	switch {
	case len(c.Spline) > 0:
		sizes = fmt.Sprintf("a transformer with Spline %v and Pixels %v", c.Spline, c.Sampling.Pixels)
	case c.Projective:
		sizes = "a projective transformer"
	}
	return design{sizes: sizes, inputsFirst: true}
}

func (c TransformerConfig) build(x, features *G.Node) (*Transformer, error) {
	if err := checkName(c.Name); err != nil {
		return nil, err
	}
	rows, columns := len(c.Size), len(c.Size)+1
	switch {
	case rows != 2 && rows != 3:
		return nil, fmt.Errorf("%w: Size is %v, want (H,W) or (D,H,W)", ops.ErrShape, c.Size)
	case len(c.Spline) > 0:
		return c.buildSpline(x, features)
	case c.Projective && rows != 2:
		return nil, fmt.Errorf("%w: Projective is set with Size %v, want it only on images", ops.ErrOption, c.Size)
	case c.Projective:
		rows++
	}
	theta, weights, err := c.predict(features, rows, columns, func(i int) float64 {
		if i/columns == i%columns {
			return 1
		}
		return 0
	})
	if err != nil {
		return nil, err
	}
	output, err := ops.Warp(x, theta, c.Size, c.Sampling)
	return &Transformer{Output: output, Theta: theta, Weights: weights}, err
}

func (c TransformerConfig) buildSpline(x, features *G.Node) (*Transformer, error) {
	switch {
	case c.Projective:
		return nil, fmt.Errorf("%w: Projective and Spline are both set, want one of them", ops.ErrOption)
	case len(c.Size) != 2:
		return nil, fmt.Errorf("%w: Spline is set with Size %v, want it only on images", ops.ErrOption, c.Size)
	case len(c.Spline) != 2 || slices.Min(c.Spline) < 2 || c.Spline[0] > check.MaxControls/c.Spline[1]:
		return nil, fmt.Errorf("%w: Spline is %v, want at least 2 rows and 2 columns, and at most %d controls", ops.ErrOption, c.Spline, check.MaxControls)
	}
	controls := c.lattice()
	points, weights, err := c.predict(features, len(controls), 2, func(i int) float64 { return controls[i/2][i%2] })
	if err != nil {
		return nil, err
	}
	output, err := ops.SplineWarp(x, points, controls, c.Size, c.Sampling)
	return &Transformer{Output: output, Points: points, Controls: controls, Weights: weights}, err
}

// lattice spreads controls from -1 to 1, or with Pixels between the output's outer edges.
func (c TransformerConfig) lattice() (controls [][]float64) {
	place := func(i, axis int) float64 {
		fraction := float64(i) / float64(c.Spline[axis]-1)
		if c.Sampling.Pixels {
			return fraction*float64(c.Size[axis]) - 0.5
		}
		return 2*fraction - 1
	}
	for row := range c.Spline[0] {
		for column := range c.Spline[1] {
			controls = append(controls, []float64{place(column, 1), place(row, 0)})
		}
	}
	return controls
}

// predict adds the layer that gives (N, rows, columns) numbers, which start at identity's.
func (c TransformerConfig) predict(features *G.Node, rows, columns int, identity func(i int) float64) (*G.Node, G.Nodes, error) {
	features, err := flatten("features", features)
	if err != nil {
		return nil, nil, err
	}
	entries, weights, err := dense{design: c.design(), name: c.Name, outputs: rows * columns, weight: zero, bias: identity}.apply(features)
	if err != nil {
		return nil, nil, err
	}
	entries, err = gorgonia.Reshape(entries, features.Shape()[0], rows, columns)
	return entries, weights, err
}
