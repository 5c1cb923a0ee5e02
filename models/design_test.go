package models_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/models"
	"github.com/gorgonia-spatial/spatial/ops"
)

func addModel(x *G.Node, config any) (err error) {
	switch c := config.(type) {
	case models.MLPConfig:
		_, err = models.NewMLP(x, c)
	case models.CNNConfig:
		_, err = models.NewCNN(x, c)
	case models.TransformerConfig:
		_, err = models.NewTransformer(x, x, c)
	case models.DetectorConfig:
		_, err = models.NewDetector(G.Nodes{x}, c)
	}
	return err
}

func TestModelsOfOneNameShareAllWeightsOrAreRefused(t *testing.T) {
	layer, size := models.CNNLayer{Filters: 2, Size: 1}, []int{4, 4}
	head := func(classes, anchors int) models.DetectorConfig {
		level := models.DetectorLevel{Stride: 8, Anchors: [][2]float64{{1, 2}, {3, 4}}[:anchors]}
		return models.DetectorConfig{Name: "m", Classes: classes, Levels: []models.DetectorLevel{level}}
	}
	for _, pair := range [][2]any{
		{models.MLPConfig{Name: "m", Hidden: []int{3}}, models.MLPConfig{Name: "m", Hidden: []int{3}, Outputs: 2}},
		{models.CNNConfig{Name: "m", Layers: []models.CNNLayer{layer}}, models.CNNConfig{Name: "m", Layers: []models.CNNLayer{layer, layer}}},
		{models.TransformerConfig{Name: "m", Size: size, Spline: []int{2, 3}}, models.TransformerConfig{Name: "m", Size: size, Spline: []int{3, 2}}},
		{models.TransformerConfig{Name: "m.0", Size: size}, models.MLPConfig{Name: "m", Outputs: 6}},
		{head(1, 2), head(7, 1)},
	} {
		for i, first := range pair {
			x := graphtest.New(G.Float32, 1).Input("x", 0, 1, 1, 1, 4, 4)
			require.NoError(t, addModel(x, first))
			inputs := len(x.Graph().Inputs())
			require.NoError(t, addModel(x, first))
			err := addModel(x, pair[1-i])
			require.ErrorIs(t, err, ops.ErrOption)
			require.ErrorContains(t, err, "want another Name")
			assert.Len(t, x.Graph().Inputs(), inputs)
		}
	}
}

func TestFailedModelLeavesItsNameFree(t *testing.T) {
	x := graphtest.New(G.Float32, 1).Input("x", 0, 1, 1, 4)
	require.Error(t, addModel(x, models.MLPConfig{Name: "m", Hidden: []int{3, -1}}))
	require.NoError(t, addModel(x, models.MLPConfig{Name: "m", Hidden: []int{3, 2}}))
}
