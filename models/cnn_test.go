package models_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/grad"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/models"
)

func ExampleNewCNN() {
	images := G.NewTensor(G.NewGraph(), G.Float32, 4, G.WithName("images"), G.WithShape(64, 1, 28, 28))
	cnn, err := models.NewCNN(images, models.CNNConfig{Name: "localiser", Layers: []models.CNNLayer{
		{Filters: 8, Size: 7, Pool: 2},
		{Filters: 10, Size: 3, Pad: 1},
	}})
	if err != nil {
		panic(err)
	}
	fmt.Println(cnn.Output.Shape(), cnn.Weights[2].Name(), cnn.Weights[2].Shape())
	// Output: (64, 10, 11, 11) localiser.conv1.weight (10, 8, 3, 3)
}

func TestNewCNNTakesVolumesAndItsSeed(t *testing.T) {
	first := func(seed uint64) []float64 {
		x := graphtest.New(G.Float64, 1).Input("x", -1, 1, 2, 2, 4, 6, 8)
		cnn, err := models.NewCNN(x, models.CNNConfig{Name: "net", Seed: seed, Layers: []models.CNNLayer{{Filters: 3, Size: 2, Pad: 1, Pool: 2}, {Filters: 4, Size: 1}}})
		require.NoError(t, err)
		require.EqualValues(t, []int{2, 4, 2, 3, 4}, cnn.Output.Shape())
		grad.Checker{Samples: 4}.Check(t, cnn.Output, cnn.Weights...)
		assert.GreaterOrEqual(t, slices.Min(graphtest.Run(t, cnn.Output)[0]), 0.0)
		return graphtest.Elements(t, cnn.Weights[0].Value())
	}
	weights := first(1)
	assert.InDeltaSlice(t, []float64{-0.23, 0.23}, []float64{slices.Min(weights), slices.Max(weights)}, 0.02)
	assert.Equal(t, weights, first(1))
	assert.NotEqual(t, weights, first(2))
}

func TestNewCNNRefusesBadInput(t *testing.T) {
	b := graphtest.New(G.Float32, 1)
	x, good := b.Input("x", 0, 1, 1, 1, 4, 4), models.CNNLayer{Filters: 2, Size: 3}
	build := func(x *G.Node, name string, layers ...models.CNNLayer) error {
		_, err := models.NewCNN(x, models.CNNConfig{Name: name, Layers: layers})
		return err
	}
	for want, err := range map[string]error{
		"x is nil":                build(nil, "a", good),
		"x is [4 4]":              build(b.Input("matrix", 0, 1, 4, 4), "b", good),
		"Name is empty":           build(x, "", good),
		"Layers is empty":         build(x, "c"),
		"Layers[1] is {Filters:0": build(x, "d", good, models.CNNLayer{Size: 1}),
		"Layers[1]: Conv":         build(x, "e", good, good),
	} {
		assert.ErrorContains(t, err, want)
	}
}
