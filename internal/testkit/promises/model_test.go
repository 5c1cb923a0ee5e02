package promises

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/models"
	"github.com/gorgonia-spatial/spatial/models/train"
	"github.com/gorgonia-spatial/spatial/ops"
	"github.com/gorgonia-spatial/spatial/ops/machine"
	"github.com/gorgonia-spatial/spatial/ops/nn"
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

// A model is a graph whose weights a release stored: number k as waves(k+1). Each has a
// square matrix, so that a change of layout alters the outputs even where no shape tells.
type model struct{ weights, outputs G.Nodes }

func newImages(dtype tensor.Dtype) *G.Node {
	return G.NodeFromAny(G.NewGraph(), waves(dtype, 0, 2, 2, 5, 5), G.WithName("images"))
}

// newDetector has every kind of weight that 0814d94 knew.
func newDetector(t *testing.T, dtype tensor.Dtype) model {
	images := newImages(dtype)
	mlp, err := models.NewMLP(images, models.MLPConfig{Name: "mlp", Hidden: []int{6, 6}})
	require.NoError(t, err)
	stn, err := models.NewTransformer(images, mlp.Output, models.TransformerConfig{Name: "stn", Size: []int{2, 2}})
	require.NoError(t, err)
	head, err := models.NewDetector(G.Nodes{stn.Output}, models.DetectorConfig{
		Name: "head", Classes: 2, Levels: []models.DetectorLevel{{Stride: 8, Anchors: [][2]float64{{3, 4}}, Hidden: []int{2}}},
	})
	require.NoError(t, err)
	return model{slices.Concat(mlp.Weights, stn.Weights, head.Weights), G.Nodes{mlp.Output, stn.Theta, head.Boxes, head.Scores}}
}

// newClassifier has the kinds that 49852f0 added. Its last layer is a user's own, in PyTorch's layout.
func newClassifier(t *testing.T, dtype tensor.Dtype) model {
	images := newImages(dtype)
	cnn, err := models.NewCNN(images, models.CNNConfig{Name: "cnn", Layers: []models.CNNLayer{{Filters: 2, Size: 2, Pool: 2}}})
	require.NoError(t, err)
	stn, err := models.NewTransformer(images, G.Must(ops.Reshape(cnn.Output, 2, 8)),
		models.TransformerConfig{Name: "stn", Size: []int{2, 2}, Spline: []int{2, 2}})
	require.NoError(t, err)
	mlp, err := models.NewMLP(stn.Output, models.MLPConfig{Name: "mlp", Hidden: []int{8}, Outputs: 3})
	require.NoError(t, err)
	own := G.NewMatrix(images.Graph(), dtype, G.WithShape(3, 3), G.WithName("fc.weight"), G.WithInit(G.Zeroes()))
	logits := G.Must(nn.Linear(mlp.Output, own, nil))
	return model{slices.Concat(cnn.Weights, stn.Weights, mlp.Weights, G.Nodes{own}), G.Nodes{stn.Points, mlp.Output, logits}}
}

// newNormalised has Gorgonia's batch norm, whose statistics 49852f0 did not store.
func newNormalised(t *testing.T, dtype tensor.Dtype) model {
	images := newImages(dtype)
	weight := func(name string) *G.Node {
		return G.NewTensor(images.Graph(), dtype, 4, G.WithShape(1, 2, 1, 1), G.WithName(name), G.WithInit(G.Zeroes()))
	}
	normal, scale, bias, _, err := G.BatchNorm(images, weight("norm.weight"), weight("norm.bias"), 0.9, 1e-5)
	require.NoError(t, err)
	mlp, err := models.NewMLP(normal, models.MLPConfig{Name: "mlp", Hidden: []int{3}, Outputs: 3})
	require.NoError(t, err)
	return model{append(G.Nodes{scale, bias}, mlp.Weights...), G.Nodes{mlp.Output}}
}

func (m model) run(t *testing.T) (outputs []any) {
	values := make([]G.Value, len(m.outputs))
	for i, n := range m.outputs {
		G.Read(n, &values[i])
	}
	runner, err := machine.New(m.outputs[0].Graph(), nil)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, runner.Close()) })
	require.NoError(t, runner.RunAll())
	for _, v := range values {
		outputs = append(outputs, v.Data())
	}
	return outputs
}

// trainer fits the last output to two labels, and with it a weight that has no name.
func (m model) trainer(t *testing.T) *train.Trainer {
	logits := m.outputs[len(m.outputs)-1]
	labels := G.NodeFromAny(logits.Graph(), tensor.New(tensor.WithBacking([]int{2, 0})), G.WithName("labels"))
	nameless := G.NewMatrix(logits.Graph(), logits.Dtype(), G.WithShape(2, 3), G.WithInit(G.Zeroes()))
	loss := G.Must(models.CrossEntropy(G.Must(G.Add(logits, nameless)), labels))
	trainer, err := train.New(loss, nil, train.Group{Weights: m.weights, Rate: 0.01, Decay: 0.1}, train.Group{Weights: G.Nodes{nameless}, Rate: 0.1})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, trainer.Close()) })
	return trainer
}

// A sequel is what two more steps give.
type sequel struct {
	Steps   int
	Losses  []float64
	Weights []any
}

func (m model) goOn(t *testing.T, trainer *train.Trainer) (s sequel) {
	for range 2 {
		loss, err := trainer.Step(0.5)
		require.NoError(t, err)
		s.Losses = append(s.Losses, loss)
	}
	require.NoError(t, trainer.Sync())
	for _, w := range m.weights {
		s.Weights = append(s.Weights, w.Value().Data())
	}
	s.Steps = trainer.Steps()
	return s
}
