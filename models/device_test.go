package models_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/internal/testkit/gputest"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/models"
	"github.com/gorgonia-spatial/spatial/ops"
)

// classifierWithTransformer builds the network of examples/stn, and the same one on every call.
func classifierWithTransformer(t *testing.T) (loss *G.Node, weights G.Nodes) {
	t.Helper()
	b := graphtest.New(G.Float32, 1)
	images := b.Input("images", 0, 1, 4, 1, 42, 42)
	labels := G.NodeFromAny(b.Graph, tensor.New(tensor.WithBacking([]int{3, 0, 9, 3})), G.WithName("labels"))
	localiser, err := models.NewMLP(images, models.MLPConfig{Name: "localiser", Hidden: []int{32, 32, 32}})
	require.NoError(t, err)
	stn, err := models.NewTransformer(images, localiser.Output, models.TransformerConfig{Name: "stn", Size: []int{21, 21}})
	require.NoError(t, err)
	// Away from the identity, whose positions all lie on kinks.
	require.NoError(t, G.Let(stn.Weights[0], b.Input("w", -1, 1, stn.Weights[0].Shape()...).Value()))
	classifier, err := models.NewMLP(stn.Output, models.MLPConfig{Name: "classifier", Hidden: []int{256, 128}, Outputs: 10})
	require.NoError(t, err)
	return G.Must(models.CrossEntropy(classifier.Output, labels)), slices.Concat(localiser.Weights, stn.Weights, classifier.Weights)
}

// assertClose allows an error relative to the greatest value.
func assertClose(t *testing.T, want, got []float64, tolerance float64, name string) {
	t.Helper()
	greatest := max(slices.Max(want), -slices.Min(want))
	assert.Positive(t, greatest, name)
	assert.InDeltaSlice(t, want, got, tolerance*greatest, name)
}

func floatsOf(v G.Value) (values []float64) {
	for _, x := range v.Data().([]float32) {
		values = append(values, float64(x))
	}
	return values
}

func TestTrainingStepEqualsTheCPUs(t *testing.T) {
	const rate = 0.1
	loss, weights := classifierWithTransformer(t)
	gradients, err := G.Grad(loss, weights...)
	require.NoError(t, err)
	want := graphtest.RunOnCPU(t, append(gradients, loss)...)

	loss, weights = classifierWithTransformer(t)
	_, err = G.Grad(loss, weights...)
	require.NoError(t, err)
	var value G.Value
	G.Read(loss, &value)
	machine, solver := graphtest.Machine(t, loss.Graph(), gputest.Open(t)), G.NewVanillaSolver(G.WithLearnRate(rate))
	require.NoError(t, machine.RunAll())
	first := value.Data().(float32)
	assert.InEpsilon(t, want[len(weights)][0], first, 1e-5)

	for i, w := range weights {
		before := floatsOf(w.Value())
		require.NoError(t, solver.Step(G.NodesToValueGrads(G.Nodes{w})))
		for k, after := range floatsOf(w.Value()) {
			before[k] = (before[k] - after) / rate
		}
		assertClose(t, want[i], before, 2e-3, w.Name())
	}
	require.NoError(t, machine.RunAll())
	assert.Less(t, value.Data().(float32), first)
}

// Biases start at 0, so a black image puts every unit on the ReLU's kink.
func TestReLUAtZeroPassesNoGradient(t *testing.T) {
	b := graphtest.New(G.Float32, 1)
	m, err := models.NewMLP(b.Values("x", []float64{0, 0}, 1, 2), models.MLPConfig{Name: "m", Hidden: []int{3}})
	require.NoError(t, err)
	gradients, err := G.Grad(G.Must(G.Sum(m.Output)), m.Weights[1])
	require.NoError(t, err)
	assert.Equal(t, []float64{0, 0, 0}, graphtest.RunOn(t, gputest.Open(t), gradients...)[0])
}

// detectorResults builds a head, and returns its detections, its loss and their gradients.
func detectorResults(t *testing.T, dtype tensor.Dtype) (exact, rounded G.Nodes) {
	t.Helper()
	b := graphtest.New(dtype, 1)
	features := G.Nodes{b.Input("fine", -3, 3, 2, 70, 7, 6), b.Input("coarse", -3, 3, 2, 5, 3, 2)}
	head, err := models.NewDetector(features, models.DetectorConfig{Name: "head", Classes: 3, Levels: []models.DetectorLevel{
		{Stride: 8, Anchors: [][2]float64{{10, 14}, {23, 17}}, Hidden: []int{4}},
		{Stride: 16, Anchors: [][2]float64{{37, 58}}, Hidden: []int{66}},
	}})
	require.NoError(t, err)
	d, err := head.Detect(0.3, ops.Suppression{MinScore: new(0.003), MaxOutput: 150})
	require.NoError(t, err)
	classes := G.NodeFromAny(b.Graph, tensor.New(tensor.WithShape(2, 1), tensor.WithBacking([]int{2, 0})), G.WithName("classes"))
	loss := G.Must(head.Loss(b.Values("objects", []float64{5, 6, 20, 22, 1, 2, 30, 45}, 2, 1, 4), classes))
	total := G.Must(G.ReduceAdd(G.Nodes{loss, G.Must(G.Mean(G.Must(G.Sin(d.Boxes)))), G.Must(G.Sum(d.Scores))}))
	gradients, err := G.Grad(total, append(head.Weights, features...)...)
	require.NoError(t, err)
	return G.Nodes{d.Count, d.Indices, d.Classes}, append(gradients, head.Boxes, head.Scores, d.Boxes, d.Scores, loss)
}

func TestDetectorHeadEqualsTheCPUs(t *testing.T) {
	for dtype, tolerance := range map[tensor.Dtype]float64{G.Float32: 1e-4, G.Float64: 1e-11} {
		exact, rounded := detectorResults(t, dtype)
		want := graphtest.RunOnCPU(t, slices.Concat(exact, rounded)...)
		exact, rounded = detectorResults(t, dtype)
		got := graphtest.RunOn(t, gputest.Open(t), slices.Concat(exact, rounded)...)

		require.Greater(t, slices.Min(want[0]), 50.0, "boxes kept")
		assert.Equal(t, want[:len(exact)], got[:len(exact)])
		for i, n := range rounded {
			assertClose(t, want[len(exact)+i], got[len(exact)+i], tolerance, n.Name())
		}
	}
}
