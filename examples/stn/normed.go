package main

import (
	"fmt"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/models"
	"github.com/gorgonia-spatial/spatial/ops/nn"
)

// This file has the layers of cnn, each of which ends in a batch norm and a ReLU.

func normedLocaliser(x *G.Node, name string, seed uint64) (*G.Node, G.Nodes, error) {
	return normed(x, localiserSide(x), models.CNNConfig{Name: name, Seed: seed, Layers: []models.CNNLayer{
		{Filters: 16, Size: 5, Pool: 2}, {Filters: 32, Size: 3, Pad: 1, Pool: 2}, {Filters: 48, Size: 3},
	}})
}

func normedClassifier(x *G.Node, name string, seed uint64) (*G.Node, G.Nodes, error) {
	side := max(12, x.Shape()[2])
	return normed(x, side, models.CNNConfig{Name: name, Seed: seed, Layers: []models.CNNLayer{
		{Filters: 24, Size: 5, Pool: max(2, side/10)}, {Filters: 48, Size: 3, Pad: 1}, {Filters: 64, Size: 3, Pad: 1, Pool: 2},
	}})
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
