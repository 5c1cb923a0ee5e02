package promises

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/models"
)

// wave is element i of input or weight number k.
func wave(k, i int) float64 { return math.Round(32*math.Sin(float64(k+i*i))) / 128 }

func waves(dtype tensor.Dtype, k int, shape ...int) *tensor.Dense {
	values := tensor.New(tensor.Of(dtype), tensor.WithShape(shape...))
	for i := range values.DataSize() {
		if dtype == G.Float32 {
			values.Set(i, float32(wave(k, i)))
		} else {
			values.Set(i, wave(k, i))
		}
	}
	return values
}

// tinyModel has every kind of weight of package models. Its matrices include a
// square one, so that a change of layout alters the outputs even where no shape tells.
func tinyModel(t *testing.T, dtype tensor.Dtype) (weights G.Nodes, run func() []any) {
	images := G.NodeFromAny(G.NewGraph(), waves(dtype, 0, 2, 2, 5, 5), G.WithName("images"))
	mlp, err := models.NewMLP(images, models.MLPConfig{Name: "mlp", Hidden: []int{6, 6}})
	require.NoError(t, err)
	stn, err := models.NewTransformer(images, mlp.Output, models.TransformerConfig{Name: "stn", Size: []int{2, 2}})
	require.NoError(t, err)
	head, err := models.NewDetector(G.Nodes{stn.Output}, models.DetectorConfig{
		Name: "head", Classes: 2, Levels: []models.DetectorLevel{{Stride: 8, Anchors: [][2]float64{{3, 4}}, Hidden: []int{2}}},
	})
	require.NoError(t, err)
	return slices.Concat(mlp.Weights, stn.Weights, head.Weights), func() (outputs []any) {
		nodes := G.Nodes{mlp.Output, stn.Theta, head.Boxes, head.Scores}
		values := make([]G.Value, len(nodes))
		for i, n := range nodes {
			G.Read(n, &values[i])
		}
		machine := G.NewTapeMachine(images.Graph())
		defer machine.Close()
		require.NoError(t, machine.RunAll())
		for _, v := range values {
			outputs = append(outputs, v.Data())
		}
		return outputs
	}
}
