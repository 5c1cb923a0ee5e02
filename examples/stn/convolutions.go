package main

import (
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/models"
	"github.com/gorgonia-spatial/spatial/ops"
)

// A localiser sees the picture at half its size, but at 21×21 or more.
func localiserSide(x *G.Node) int { return max(21, x.Shape()[2]/2) }

// plainLocaliser is the paper's.
func plainLocaliser(x *G.Node, name string, seed uint64) (*G.Node, G.Nodes, error) {
	return plain(x, localiserSide(x), models.CNNConfig{Name: name, Seed: seed, Layers: []models.CNNLayer{
		{Filters: 20, Size: 5, Pool: 2}, {Filters: 20, Size: 5},
	}})
}

// A classifier's first pool grows with the picture, so that the layers after it see as much
// of a large picture as of a small one.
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

func resize(x *G.Node, side int, name string) (*G.Node, error) {
	if side == x.Shape()[2] {
		return x, nil
	}
	// In coordinates from -1 to 1, resizing is the identity. Halving averages 2×2 pixels.
	identity := tensor.New(tensor.WithShape(1, 2, 3), tensor.WithBacking([]float32{1, 0, 0, 0, 1, 0}))
	theta := G.NodeFromAny(x.Graph(), identity, G.WithName(name+".resize"))
	return ops.Warp(x, theta, []int{side, side}, ops.Sampling{Padding: ops.Border})
}
