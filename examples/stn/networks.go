package main

import (
	"math"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/models"
	"github.com/gorgonia-spatial/spatial/models/train"
)

const (
	rate, decay = 2e-3, 0.05

	// A localiser that learns too fast can swing its window off the picture, where
	// no gradient brings it back.
	localiserRate = rate / 2

	localiserWidth          = 32
	firstHidden, lastHidden = 256, 128
)

// A network is a classifier in a graph.
type network struct {
	logits      *G.Node
	groups      []train.Group
	transformer *models.Transformer // nil in the baseline
}

// withTransformer classifies a window of the images, which a small network chooses.
func withTransformer(images *G.Node, window, classes int, projective bool, seed uint64) (network, error) {
	hidden := slices.Repeat([]int{localiserWidth}, 3)
	localiser, err := models.NewMLP(images, models.MLPConfig{Name: "localiser", Hidden: hidden, Seed: seed})
	if err != nil {
		return network{}, err
	}
	transformer, err := models.NewTransformer(images, localiser.Output, models.TransformerConfig{
		Name: "transformer", Size: []int{window, window}, Projective: projective,
	})
	if err != nil {
		return network{}, err
	}
	n, err := classifier(transformer.Output, "classifier", firstHidden, classes, seed)
	n.transformer = transformer
	n.groups = append(n.groups, train.Group{Weights: slices.Concat(localiser.Weights, transformer.Weights), Rate: localiserRate})
	return n, err
}

// baseline classifies the images as they are, with about the given number of parameters.
func baseline(images *G.Node, parameters, classes int, seed uint64) (network, error) {
	pixels := images.DataSize() / images.Shape()[0]
	fixed, perUnit := lastHidden+(lastHidden+1)*classes, pixels+1+lastHidden
	width := int(math.Round(float64(parameters-fixed) / float64(perUnit)))
	return classifier(images, "baseline", width, classes, seed)
}

func classifier(x *G.Node, name string, width, classes int, seed uint64) (network, error) {
	m, err := models.NewMLP(x, models.MLPConfig{Name: name, Hidden: []int{width, lastHidden}, Outputs: classes, Seed: seed})
	if err != nil {
		return network{}, err
	}
	return network{logits: m.Output, groups: []train.Group{{Weights: m.Weights, Rate: rate, Decay: decay}}}, nil
}

func (n network) weights() G.Nodes {
	var all G.Nodes
	for _, g := range n.groups {
		all = append(all, g.Weights...)
	}
	return all
}

func (n network) parameters() int {
	count := 0
	for _, w := range n.weights() {
		count += w.DataSize()
	}
	return count
}
