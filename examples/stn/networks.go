package main

import (
	"fmt"
	"math"
	"slices"
	"strings"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/examples/internal/distort"
	"github.com/gorgonia-spatial/spatial/imageview/npy"
	"github.com/gorgonia-spatial/spatial/models"
	"github.com/gorgonia-spatial/spatial/models/train"
	"github.com/gorgonia-spatial/spatial/ops"
	"github.com/gorgonia-spatial/spatial/ops/nn"
)

// A family is a kind of layers to build the networks of, with the settings that suit it.
type family struct {
	name        string
	steps       int
	rate, decay float64
	// These are over rate: that of the localiser, and of the layer after it, which gives the warp. One that
	// learns too fast can swing its window off the picture, where no gradient brings it back.
	localiserRate, warpRate float64
	smoothing               float64 // the weight of a second loss, whose labels are all the classes alike
	dropout                 float64 // before the classifier's fully connected layers
	window                  float64 // its side, over that of an undistorted picture
	maxPixels               int     // of one distorted batch

	// These add what comes before the fully connected layers, which dense adds with the given widths.
	localise, classify    func(x *G.Node, name string, seed uint64) (*G.Node, G.Nodes, error)
	dense                 func(x *G.Node, c models.MLPConfig) (*models.MLP, error)
	localiser, classifier []int
}

var families = []family{{
	name: "fcn", steps: 10000, rate: 2e-3, decay: 0.05, localiserRate: 0.5, warpRate: 0.5, window: 21.0 / 28, maxPixels: 1 << 26,
	localise: noLayers, classify: noLayers, dense: models.NewMLP, localiser: []int{32, 32, 32}, classifier: []int{256, 128},
}, {
	name: "cnn", steps: 24000, rate: 6e-3, decay: 0.05, localiserRate: 1, warpRate: 0.3, window: 20.0 / 28, maxPixels: 1 << 22,
	smoothing: 0.1, dropout: 0.1,
	localise: normedLocaliser, classify: normedClassifier, dense: normedMLP, localiser: []int{64}, classifier: []int{128},
}, {
	name: "lenet", steps: 24000, rate: 4e-3, decay: 0.05, localiserRate: 0.5, warpRate: 0.5, window: 24.0 / 28, maxPixels: 1 << 22,
	localise: plainLocaliser, classify: plainClassifier, dense: models.NewMLP, localiser: []int{20}, classifier: []int{128},
}}

func familyNamed(name string) (family, error) {
	for _, f := range families {
		if name == "" || strings.EqualFold(f.name, name) {
			return f, nil
		}
	}
	return family{}, fmt.Errorf("-model is %q, want fcn, cnn or lenet", name)
}

// forFile returns the family that goes on from a file of weights or a checkpoint. Earlier releases
// called lenet cnn, and only its convolutions have biases.
func (f family) forFile(path string) family {
	if f.name == "cnn" {
		_ = npy.WithArchive(path, func(archive npy.Archive) error { // loading reports a bad file
			if slices.ContainsFunc(archive.Names(), func(name string) bool { return strings.HasSuffix(name, ".conv0.bias") }) {
				f, _ = familyNamed("lenet")
			}
			return nil
		})
	}
	return f
}

func noLayers(x *G.Node, _ string, _ uint64) (*G.Node, G.Nodes, error) { return x, nil, nil }

// The kinds of transformer.
const affine, projective, spline = "affine", "projective", "tps"

// kindFor returns the simplest kind that can undo a task.
func kindFor(task distort.Task) string {
	switch {
	case task.Elastic:
		return spline
	case task.Projective:
		return projective
	}
	return affine
}

// A network is a classifier in a graph.
type network struct {
	logits      *G.Node
	smoothing   float64
	groups      []train.Group
	transformer *models.Transformer // nil in the baseline
}

// withTransformer classifies a window of the images, which a small network chooses.
func (f family) withTransformer(images *G.Node, window, classes int, kind string, seed uint64) (*network, error) {
	features, filters, err := f.localise(images, "localiser", seed)
	if err != nil {
		return nil, err
	}
	localiser, err := f.dense(features, models.MLPConfig{Name: "localiser", Hidden: f.localiser, Seed: seed})
	if err != nil {
		return nil, err
	}
	c := models.TransformerConfig{Name: "transformer", Size: []int{window, window}, Projective: kind == projective}
	if kind == spline {
		c.Spline = []int{4, 4}
	}
	transformer, err := models.NewTransformer(images, localiser.Output, c)
	if err != nil {
		return nil, err
	}
	looking := []train.Group{
		{Weights: slices.Concat(filters, localiser.Weights), Rate: f.rate * f.localiserRate},
		{Weights: transformer.Weights, Rate: f.rate * f.warpRate},
	}

	if features, filters, err = f.classify(transformer.Output, "classifier", seed); err != nil {
		return nil, err
	}
	n, err := f.finish(features, filters, models.MLPConfig{Name: "classifier", Hidden: f.classifier, Outputs: classes, Seed: seed})
	if err != nil {
		return nil, err
	}
	n.transformer, n.groups = transformer, append(n.groups, looking...)
	return n, nil
}

// baseline classifies the images as they are. Its first fully connected layer is as wide
// as gives about that many parameters.
func (f family) baseline(images *G.Node, parameters, classes int, seed uint64) (*network, error) {
	features, filters, err := f.classify(images, "baseline", seed)
	if err != nil {
		return nil, err
	}
	widths := append(slices.Clone(f.classifier), classes)
	fixed := size(filters) + widths[1]
	for i := 2; i < len(widths); i++ {
		fixed += (widths[i-1] + 1) * widths[i]
	}
	perUnit := features.DataSize()/features.Shape()[0] + 1 + widths[1]
	widths[0] = max(1, int(math.Round(float64(parameters-fixed)/float64(perUnit))))
	return f.finish(features, filters, models.MLPConfig{Name: "baseline", Hidden: widths[:len(widths)-1], Outputs: classes, Seed: seed})
}

// finish adds the fully connected layers to features, which came from the given weights.
func (f family) finish(features *G.Node, weights G.Nodes, c models.MLPConfig) (_ *network, err error) {
	if f.dropout > 0 {
		if features, err = nn.Dropout(features, f.dropout); err != nil {
			return nil, err
		}
	}
	m, err := f.dense(features, c)
	if err != nil {
		return nil, err
	}
	return &network{logits: m.Output, smoothing: f.smoothing, groups: []train.Group{{Weights: slices.Concat(weights, m.Weights), Rate: f.rate, Decay: f.decay}}}, nil
}

// smoothed keeps the logits from growing without end. The pictures that are classified well then go
// on teaching the localiser.
func (n *network) smoothed(loss *G.Node) (*G.Node, error) {
	if n.smoothing == 0 {
		return loss, nil
	}
	logs, err := G.LogSoftMax(n.logits)
	if err == nil {
		logs, err = ops.Mean(logs)
	}
	if err == nil {
		logs, err = G.Mul(logs, G.NewConstant(float32(n.smoothing)))
	}
	if err != nil {
		return nil, err
	}
	return G.Sub(loss, logs)
}

// weights returns none for a nil network.
func (n *network) weights() (all G.Nodes) {
	if n == nil {
		return nil
	}
	for _, g := range n.groups {
		all = append(all, g.Weights...)
	}
	return all
}

func size(weights G.Nodes) (count int) {
	for _, w := range weights {
		count += w.DataSize()
	}
	return count
}
