package main

import (
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/models"
	"github.com/gorgonia-spatial/spatial/ops"
)

// localiserConvolutions are the paper's. They see the picture at half its size, but at 21×21 or more.
func localiserConvolutions(x *G.Node, name string, seed uint64) (*G.Node, G.Nodes, error) {
	return convolve(x, max(21, x.Shape()[2]/2), models.CNNConfig{Name: name, Seed: seed, Layers: []models.CNNLayer{
		{Filters: 20, Size: 5, Pool: 2}, {Filters: 20, Size: 5},
	}})
}

// classifierConvolutions have a first pool that grows with the picture, so that the layers
// after it see as much of a large picture as of a small one.
func classifierConvolutions(x *G.Node, name string, seed uint64) (*G.Node, G.Nodes, error) {
	side := max(12, x.Shape()[2])
	return convolve(x, side, models.CNNConfig{Name: name, Seed: seed, Layers: []models.CNNLayer{
		{Filters: 24, Size: 5, Pool: max(2, side/14)}, {Filters: 48, Size: 3, Pool: 2},
	}})
}

// convolve resizes x to side×side and adds the layers. It returns their output and weights.
func convolve(x *G.Node, side int, c models.CNNConfig) (_ *G.Node, _ G.Nodes, err error) {
	if side != x.Shape()[2] {
		// In coordinates from -1 to 1, resizing is the identity. Halving averages 2×2 pixels.
		identity := tensor.New(tensor.WithShape(1, 2, 3), tensor.WithBacking([]float32{1, 0, 0, 0, 1, 0}))
		theta := G.NodeFromAny(x.Graph(), identity, G.WithName(c.Name+".resize"))
		if x, err = ops.Warp(x, theta, []int{side, side}, ops.Sampling{Padding: ops.Border}); err != nil {
			return nil, nil, err
		}
	}
	cnn, err := models.NewCNN(x, c)
	if err != nil {
		return nil, nil, err
	}
	return cnn.Output, cnn.Weights, nil
}
