package yolo

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/imageview/npy"
	"github.com/gorgonia-spatial/spatial/models"
)

const (
	headName = "head"
	// labelsName is the array of a head's file that holds a JSON list of its labels, as bytes.
	labelsName = "labels"
)

// FeatureShapes are the channels, height and width of the backbone's two maps.
var FeatureShapes = [][]int{{256, Side / 32, Side / 32}, {384, Side / 16, Side / 16}}

// HeadConfig describes a head for the backbone, with one hidden layer on each map.
func HeadConfig(classes, coarseChannels, fineChannels int) models.DetectorConfig {
	return models.DetectorConfig{Name: headName, Classes: classes, Levels: []models.DetectorLevel{
		{Stride: 32, Anchors: [][2]float64{{81, 82}, {135, 169}, {344, 319}}, Hidden: []int{coarseChannels}},
		{Stride: 16, Anchors: [][2]float64{{10, 14}, {23, 27}, {37, 58}}, Hidden: []int{fineChannels}},
	}}
}

// A Head is the weights of a detector made from [HeadConfig], perhaps with those of a
// [Refiner], and its classes' names.
type Head struct {
	Labels  []string
	weights weights
}

// HeadOf returns the present weights of a float32 detector, and of its refiner if it has one.
func HeadOf(labels []string, nodes ...*G.Node) Head {
	h := Head{labels, weights{}}
	for _, n := range nodes {
		h.weights[n.Name()] = npy.Of(slices.Clone(n.Value().Data().([]float32)), n.Shape().Clone()...)
	}
	return h
}

// Refines reports whether the head has a refiner.
func (h Head) Refines() bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(h.weights)), isRefiners)
}

// Unrefined returns the head without its refiner.
func (h Head) Unrefined() Head {
	h.weights = maps.Clone(h.weights)
	maps.DeleteFunc(h.weights, func(name string, _ npy.Array) bool { return isRefiners(name) })
	return h
}

// Save writes the head as an .npz file.
func (h Head) Save(path string) error {
	text, err := json.Marshal(h.Labels)
	if err != nil {
		return err
	}
	arrays := maps.Clone(h.weights)
	arrays[labelsName] = npy.Of(text, len(text))
	return npy.SaveArchive(path, arrays)
}

// LoadHead reads what [Head.Save] wrote.
func LoadHead(path string) (h Head, err error) {
	err = npy.WithArchive(path, func(archive npy.Archive) error {
		if h, err = headFrom(archive); err != nil {
			return fmt.Errorf("not a head from detector-train: %w", err)
		}
		return nil
	})
	if err != nil {
		return Head{}, err
	}
	return h, nil
}

// headFrom checks names and shapes before it reads a weight.
func headFrom(archive npy.Archive) (h Head, err error) {
	if h.Labels, err = labelsFrom(archive); err != nil {
		return h, err
	}
	h.weights = weights{}
	for name, shape := range archive.Shapes {
		h.weights[name] = npy.Array{Shape: shape}
	}
	delete(h.weights, labelsName)
	if err := h.checkShapes(); err != nil {
		return h, err
	}
	for _, name := range slices.Sorted(maps.Keys(h.weights)) {
		a, err := archive.Read(name)
		if err != nil {
			return h, err
		}
		if !strings.HasPrefix(a.Type(), "float") {
			return h, fmt.Errorf("%q holds %s, want floats", name, a.Type())
		}
		values := npy.Values[float32](a)
		if !allFinite(values) {
			return h, fmt.Errorf("%q has weights that are not finite in float32", name)
		}
		h.weights[name] = npy.Of(values, a.Shape...)
	}
	return h, nil
}

func labelsFrom(archive npy.Archive) (labels []string, err error) {
	const mostBytes = 4 << 20
	if shape := archive.Shapes[labelsName]; len(shape) == 1 && shape[0] <= mostBytes {
		a, err := archive.Read(labelsName)
		if err != nil {
			return nil, err
		}
		if text, _ := a.Data.([]byte); json.Unmarshal(text, &labels) == nil && len(labels) > 0 {
			return labels, nil
		}
	}
	return nil, errors.New(`want an array "labels" with a JSON list of names, of at most 4 MiB`)
}

func (h Head) checkShapes() error {
	shapes := map[string][]int{}
	for i, level := range h.config().Levels {
		hidden, outputs := level.Hidden[0], len(level.Anchors)*(5+len(h.Labels))
		for j, weight := range [][]int{{hidden, FeatureShapes[i][0], 3, 3}, {outputs, hidden, 1, 1}} {
			name := fmt.Sprint(headName, ".", i, ".", j)
			shapes[name+".weight"], shapes[name+".bias"] = weight, weight[:1]
		}
	}
	if h.Refines() {
		for _, layer := range refinerLayers {
			shapes[layer.name+".weight"], shapes[layer.name+".bias"] = layer.shape, layer.shape[:1]
		}
	}
	got, want := slices.Sorted(maps.Keys(h.weights)), slices.Sorted(maps.Keys(shapes))
	if !slices.Equal(got, want) {
		return fmt.Errorf("its weights are %.24q, want %q", got[:min(len(got), len(want)+1)], want)
	}
	for _, name := range want {
		if shape := h.weights[name].Shape; !slices.Equal(shape, shapes[name]) {
			return fmt.Errorf("%q is %v, want %v", name, shape, shapes[name])
		}
	}
	return nil
}

// config takes the hidden layers' widths from their biases.
func (h Head) config() models.DetectorConfig {
	width := func(name string) int {
		bias := h.weights[headName+name].Shape
		return slices.Max(append([]int{1}, bias...))
	}
	return HeadConfig(len(h.Labels), width(".0.0.bias"), width(".1.0.bias"))
}

// attach adds the head to the backbone's maps. A detector adopts the weights that it
// finds in the graph under their names.
func (h Head) attach(features G.Nodes) (*models.Detector, error) {
	for name := range h.Unrefined().weights {
		h.weights.node(features[0].Graph(), name)
	}
	return models.NewDetector(features, h.config())
}
