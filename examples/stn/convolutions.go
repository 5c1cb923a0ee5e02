package main

import (
	"fmt"
	"slices"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/models"
	"github.com/gorgonia-spatial/spatial/ops"
	"github.com/gorgonia-spatial/spatial/ops/nn"
)

// A localiser sees the picture at half its size, but at 21×21 or more.
func localiserSide(x *G.Node) int { return max(21, x.Shape()[2]/2) }

func normedLocaliser(x *G.Node, name string, seed uint64) (*G.Node, G.Nodes, error) {
	return normed(x, localiserSide(x), models.CNNConfig{Name: name, Seed: seed, Layers: []models.CNNLayer{
		{Filters: 16, Size: 5, Pool: 2}, {Filters: 32, Size: 3, Pad: 1, Pool: 2}, {Filters: 48, Size: 3},
	}})
}

// A classifier's first pool grows with the picture, so that the layers after it see as much
// of a large picture as of a small one.
func normedClassifier(x *G.Node, name string, seed uint64) (*G.Node, G.Nodes, error) {
	side := max(12, x.Shape()[2])
	return normed(x, side, models.CNNConfig{Name: name, Seed: seed, Layers: []models.CNNLayer{
		{Filters: 24, Size: 5, Pool: max(2, side/10)}, {Filters: 48, Size: 3, Pad: 1}, {Filters: 64, Size: 3, Pad: 1, Pool: 2},
	}})
}

// plainLocaliser is the paper's.
func plainLocaliser(x *G.Node, name string, seed uint64) (*G.Node, G.Nodes, error) {
	return plain(x, localiserSide(x), models.CNNConfig{Name: name, Seed: seed, Layers: []models.CNNLayer{
		{Filters: 20, Size: 5, Pool: 2}, {Filters: 20, Size: 5},
	}})
}

func plainClassifier(x *G.Node, name string, seed uint64) (*G.Node, G.Nodes, error) {
	side := max(12, x.Shape()[2])
	return plain(x, side, models.CNNConfig{Name: name, Seed: seed, Layers: []models.CNNLayer{
		{Filters: 24, Size: 5, Pool: max(2, side/14)}, {Filters: 48, Size: 3, Pool: 2},
	}})
}

// plain resizes x to side×side and adds the layers. It returns their output and weights.
func plain(x *G.Node, side int, c models.CNNConfig) (*G.Node, G.Nodes, error) {
	x, err := resize(x, side, c.Name)
	if err != nil {
		return nil, nil, err
	}
	cnn, err := models.NewCNN(x, c)
	if err != nil {
		return nil, nil, err
	}
	return cnn.Output, cnn.Weights, nil
}

// normed is like plain, with a batch norm in place of each bias.
func normed(x *G.Node, side int, c models.CNNConfig) (_ *G.Node, weights G.Nodes, err error) {
	initial := models.NewInitialiser(c.Seed, c.Name+".conv")
	x, err = resize(x, side, c.Name)
	for i := 0; i < len(c.Layers) && err == nil; i++ {
		var more G.Nodes
		x, more, err = normedLayer(x, c.Layers[i], initial, fmt.Sprint(c.Name, ".conv", i))
		weights = append(weights, more...)
	}
	return x, weights, err
}

// normedLayer puts the norm after the pool, where it has a quarter of the work.
func normedLayer(x *G.Node, l models.CNNLayer, initial *models.Initialiser, name string) (*G.Node, G.Nodes, error) {
	w, err := initial.Weight(x, name+".weight", l.Filters, x.Shape()[1], l.Size, l.Size)
	if err == nil {
		x, err = nn.Conv(x, w, nil, nn.Window{Pad: []int{l.Pad, l.Pad}})
	}
	if err == nil && l.Pool > 1 {
		x, err = nn.MaxPool(x, []int{l.Pool, l.Pool}, nn.Window{})
	}
	if err != nil {
		return nil, nil, err
	}
	x, weights, err := normAndRectify(x, initial, name)
	return x, append(weights, w), err
}

// normedMLP is models.NewMLP for one hidden layer, with a batch norm. Without that, most of
// its units would die at these rates, as all their inputs are positive.
func normedMLP(x *G.Node, c models.MLPConfig) (*models.MLP, error) {
	linear, err := models.NewMLP(x, models.MLPConfig{Name: c.Name + ".hidden", Outputs: c.Hidden[0], Seed: c.Seed})
	if err != nil {
		return nil, err
	}
	x, weights, err := normAndRectify(linear.Output, models.NewInitialiser(c.Seed, c.Name), c.Name+".hidden")
	m := &models.MLP{Output: x}
	if c.Hidden = nil; err == nil && c.Outputs > 0 {
		m, err = models.NewMLP(x, c)
	}
	if err != nil {
		return nil, err
	}
	return &models.MLP{Output: m.Output, Weights: slices.Concat(linear.Weights, weights, m.Weights)}, nil
}

func normAndRectify(x *G.Node, initial *models.Initialiser, name string) (*G.Node, G.Nodes, error) {
	norm, err := initial.BatchNorm(x, name+".norm")
	if err == nil {
		x, err = nn.BatchNorm(x, norm)
	}
	if err == nil {
		x, err = nn.ReLU(x)
	}
	return x, G.Nodes{norm.Weight, norm.Bias}, err
}

func resize(x *G.Node, side int, name string) (*G.Node, error) {
	if side == x.Shape()[2] {
		return x, nil
	}
	// In coordinates from -1 to 1, resizing is the identity. Halving averages 2×2 pixels.
	identity := tensor.New(tensor.WithShape(1, 2, 3), tensor.WithBacking([]float32{1, 0, 0, 0, 1, 0}))
	theta := G.NodeFromAny(x.Graph(), identity, G.WithName(name+".resize"))
	return ops.Warp(x, theta, []int{side, side}, ops.Sampling{Padding: ops.Border})
}
