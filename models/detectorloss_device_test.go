package models_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/cuda/gpu"
	"github.com/gorgonia-spatial/spatial/internal/testkit/gputest"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/models"
)

// crowdedLoss has objects that share cells, lie outside the picture, lack an area or are unused.
func crowdedLoss(t *testing.T, dtype tensor.Dtype, seed uint64) (lossAndGradients G.Nodes, labels []int) {
	const batch, objects, classes = 2, 9, 3
	b := graphtest.New(dtype, seed)
	raw := G.Nodes{b.Input("coarse", -1, 1, batch, 2*(5+classes), 2, 3), b.Input("fine", -1, 1, batch, 5+classes, 4, 6)}
	head, err := models.DecodeDetector(raw, models.DetectorConfig{Classes: classes, Levels: []models.DetectorLevel{
		{Stride: 8, Anchors: [][2]float64{{9, 12}, {20, 7}}}, {Stride: 4, Anchors: [][2]float64{{4, 4}}},
	}})
	require.NoError(t, err)
	corners := make([]float64, batch*objects*4)
	for i := range corners {
		corners[i] = float64(b.Rand.IntN(26) - 3)
	}
	for range batch * objects {
		labels = append(labels, b.Rand.IntN(classes+1)-1)
	}
	loss := G.Must(head.Loss(b.Values("boxes", corners, batch, objects, 4),
		G.NodeFromAny(b.Graph, tensor.New(tensor.WithShape(batch, objects), tensor.WithBacking(labels)), G.WithName("classes"))))
	gradients, err := G.Grad(G.Must(G.Square(loss)), raw...)
	require.NoError(t, err)
	return append(gradients, loss), labels
}

func TestDetectorLossOnADeviceEqualsTheCPUs(t *testing.T) {
	for seed := range uint64(20) {
		dtype, tol := G.Float64, 1e-12
		if seed%4 == 0 {
			dtype, tol = G.Float32, 1e-6
		}
		var results [2][][]float64
		for i, d := range []*gpu.Device{nil, gputest.Open(t)} {
			nodes, _ := crowdedLoss(t, dtype, seed)
			results[i] = graphtest.RunOn(t, d, nodes...)
		}
		for i, want := range results[0] {
			graphtest.Close(t, want, results[1][i], tol, "seed %d, result %d", seed, i)
		}
	}

	nodes, labels := crowdedLoss(t, G.Float32, 1)
	m := graphtest.Machine(t, nodes[0].Graph(), gputest.Open(t))
	assert.Empty(t, m.HostOps())
	labels[10] = 3
	assert.ErrorContains(t, m.RunAll(), "classes[1,1] is 3")
}
