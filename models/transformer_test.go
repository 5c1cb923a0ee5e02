package models_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/grad"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/models"
	"github.com/gorgonia-spatial/spatial/ops"
)

func ExampleNewTransformer() {
	g := G.NewGraph()
	images := G.NewTensor(g, G.Float32, 4, G.WithName("images"), G.WithShape(64, 1, 42, 42))
	labels := G.NewVector(g, G.Int, G.WithName("labels"), G.WithShape(64))

	localiser, err := models.NewMLP(images, models.MLPConfig{Name: "localiser", Hidden: []int{32, 32}})
	if err != nil {
		panic(err)
	}
	stn, err := models.NewTransformer(images, localiser.Output, models.TransformerConfig{Name: "stn", Size: []int{21, 21}})
	if err != nil {
		panic(err)
	}
	classifier, err := models.NewMLP(stn.Output, models.MLPConfig{Name: "classifier", Hidden: []int{128}, Outputs: 10})
	if err != nil {
		panic(err)
	}
	loss := G.Must(models.CrossEntropy(classifier.Output, labels))
	grads, err := G.Grad(loss, slices.Concat(localiser.Weights, stn.Weights, classifier.Weights)...)

	fmt.Println(stn.Theta.Shape(), stn.Output.Shape(), classifier.Output.Shape(), len(grads), err)
	// Output: (64, 2, 3) (64, 1, 21, 21) (64, 10) 10 <nil>
}

var transformerKinds = map[string]models.TransformerConfig{
	"affine":     {Name: "stn", Size: []int{4, 5}},
	"projective": {Name: "stn", Size: []int{4, 5}, Projective: true},
	"spline":     {Name: "stn", Size: []int{4, 5}, Spline: []int{3, 4}},
	"in pixels":  {Name: "stn", Size: []int{4, 5}, Spline: []int{2, 3}, Sampling: ops.Sampling{Pixels: true}},
	"volume":     {Name: "stn", Size: []int{3, 4, 5}},
}

// transformed returns a batch, its transformer, and all the weights behind it.
func transformed(t *testing.T, b graphtest.Builder, batch int, c models.TransformerConfig) (*G.Node, *models.Transformer, G.Nodes) {
	t.Helper()
	x := b.Input("x", -1, 1, append([]int{batch, 2}, c.Size...)...)
	localiser, err := models.NewMLP(x, models.MLPConfig{Name: "localiser", Hidden: []int{8, 6}})
	require.NoError(t, err)
	stn, err := models.NewTransformer(x, localiser.Output, c)
	require.NoError(t, err)
	return x, stn, slices.Concat(localiser.Weights, stn.Weights)
}

func TestTransformerStartsAtTheIdentity(t *testing.T) {
	for name, c := range transformerKinds {
		for _, dtype := range graphtest.Floats {
			x, stn, _ := transformed(t, graphtest.New(dtype, 1), 3, c)
			values := graphtest.Run(t, stn.Output, x)
			assert.InDeltaSlice(t, values[1], values[0], 1e-5, name)
		}
	}
}

func TestTransformerGradients(t *testing.T) {
	for name, c := range transformerKinds {
		for _, batch := range []int{1, 3} {
			t.Run(fmt.Sprint(name, batch), func(t *testing.T) {
				b := graphtest.New(G.Float64, 2)
				x, stn, weights := transformed(t, b, batch, c)
				// With zero weights here, no gradient would reach the localiser.
				require.NoError(t, G.Let(stn.Weights[0], b.Input("w", -0.2, 0.2, stn.Weights[0].Shape()...).Value()))
				grad.Checker{Samples: 12}.Check(t, stn.Output, append(weights, x)...)
			})
		}
	}
}

func TestTransformerTakesConvolutionsAndBytes(t *testing.T) {
	b := graphtest.New(G.Float64, 3)
	pixels := make([]uint8, 2*8*8)
	for i := range pixels {
		pixels[i] = uint8(b.Rand.IntN(256))
	}
	x := G.NodeFromAny(b.Graph, tensor.New(tensor.WithShape(2, 1, 8, 8), tensor.WithBacking(pixels)), G.WithName("x"))
	thumbnail := G.Must(ops.Warp(x, b.Values("whole", []float64{1, 0, 0, 0, 1, 0}, 1, 2, 3), []int{4, 4}, ops.Sampling{}))
	filter := b.Input("filter", -0.01, 0.01, 2, 1, 3, 3)
	features := G.Must(G.Conv2d(thumbnail, filter, tensor.Shape{3, 3}, []int{0, 0}, []int{1, 1}, []int{1, 1}))

	stn, err := models.NewTransformer(x, features, transformerKinds["affine"])
	require.NoError(t, err)
	require.NoError(t, G.Let(stn.Weights[0], b.Input("w", -0.02, 0.02, 8, 6).Value()))
	grad.Checker{Samples: 12}.Check(t, stn.Output, append(stn.Weights, filter)...)
}

func TestNewTransformerRefusesBadInput(t *testing.T) {
	b := graphtest.New(G.Float32, 1)
	x, features := b.Input("x", 0, 1, 2, 1, 4, 4), b.Input("features", 0, 1, 2, 3)
	build := func(x, features *G.Node, name string, projective bool, size ...int) error {
		stn, err := models.NewTransformer(x, features, models.TransformerConfig{Name: name, Size: size, Projective: projective})
		assert.Nil(t, stn)
		return err
	}
	for want, err := range map[string]error{
		"x is nil":                     build(nil, features, "a", false, 4, 4),
		"features is nil":              build(x, nil, "b", false, 4, 4),
		"Name is empty":                build(x, features, "", false, 4, 4),
		"Size is [4]":                  build(x, features, "c", false, 4),
		"size is [0 4]":                build(x, features, "d", false, 0, 4),
		"only on images":               build(x, features, "e", true, 4, 4, 4),
		"for x [2 1 4 4]":              build(x, features, "f", false, 4, 4, 4),
		"a batch of 1 or 2":            build(x, b.Input("three", 0, 1, 3, 3), "g", false, 4, 4),
		"features is [2], want (N, fe": build(x, b.Input("vector", 0, 1, 2), "h", false, 4, 4),
	} {
		assert.ErrorContains(t, err, want)
	}
}

func TestNewTransformerRefusesBadSplines(t *testing.T) {
	b := graphtest.New(G.Float32, 1)
	x, features, size := b.Input("x", 0, 1, 2, 1, 4, 4), b.Input("features", 0, 1, 2, 3), []int{4, 4}
	for want, c := range map[string]models.TransformerConfig{
		"both set":          {Size: size, Spline: []int{4, 4}, Projective: true},
		"only on images":    {Size: []int{4, 4, 4}, Spline: []int{4, 4}},
		"Spline is [16]":    {Size: size, Spline: []int{16}},
		"Spline is [4 1]":   {Size: size, Spline: []int{4, 1}},
		"Spline is [33 32]": {Size: size, Spline: []int{33, 32}},
	} {
		c.Name = "stn"
		_, err := models.NewTransformer(x, features, c)
		assert.ErrorContains(t, err, want)
	}
}
