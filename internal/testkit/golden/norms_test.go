package golden

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/cuda/gpu"
	"github.com/gorgonia-spatial/spatial/grad"
	"github.com/gorgonia-spatial/spatial/imageview/npy"
	"github.com/gorgonia-spatial/spatial/internal/testkit/gputest"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/models"
	"github.com/gorgonia-spatial/spatial/models/train"
	"github.com/gorgonia-spatial/spatial/ops"
	"github.com/gorgonia-spatial/spatial/ops/nn"
)

// norms are those of record_norms.py.
var norms = map[string]func(b graphtest.Builder, x G.Nodes) (*G.Node, error){
	"batch": batchNorm, "batch-rows": batchNorm, "batch-volume": batchNorm,
	"frozen": func(b graphtest.Builder, x G.Nodes) (*G.Node, error) {
		mean, variance := b.Values("mean", []float64{1, -2, 0.5}, 3), b.Values("variance", []float64{0.25, 4, 1}, 3)
		return nn.BatchNorm(x[0], nn.Norm{Weight: x[1], Bias: x[2], Mean: mean, Variance: variance, Eps: 0.01, Frozen: true})
	},
	"group": func(_ graphtest.Builder, x G.Nodes) (*G.Node, error) {
		return nn.GroupNorm(x[0], 2, nn.Norm{Weight: x[1], Bias: x[2]})
	},
	"instance": func(_ graphtest.Builder, x G.Nodes) (*G.Node, error) { return nn.GroupNorm(x[0], 2, nn.Norm{}) },
	"layer": func(_ graphtest.Builder, x G.Nodes) (*G.Node, error) {
		return nn.LayerNorm(x[0], 2, nn.Norm{Weight: x[1], Eps: 0.01})
	},
	"entropy": crossEntropy, "entropy-pixels": crossEntropy,
}

func batchNorm(b graphtest.Builder, x G.Nodes) (*G.Node, error) {
	return nn.BatchNorm(x[0], nn.Norm{Weight: x[1], Bias: x[2], Mean: b.Input("mean", 0, 1, 3), Variance: b.Input("variance", 1, 2, 3)})
}

func crossEntropy(b graphtest.Builder, x G.Nodes) (*G.Node, error) {
	labels := []int{2, nn.Ignore, 0, 1, 1, nn.Ignore, 2, 0, 0, 2, 1, 1}
	return nn.CrossEntropy(x[0], labelsFor(b, x[0], labels))
}

func labelsFor(b graphtest.Builder, logits *G.Node, labels []int) *G.Node {
	shape := append([]int{logits.Shape()[0]}, logits.Shape()[2:]...)
	return G.NodeFromAny(b.Graph, tensor.New(tensor.WithShape(shape...), tensor.WithBacking(labels)), G.WithName("labels"))
}

// normArrays holds norms.npz.
type normArrays map[string]npy.Array

func loadNorms(t *testing.T) normArrays {
	arrays, err := npy.LoadArchive("testdata/norms.npz")
	require.NoError(t, err)
	return arrays
}

// values returns zeros for a second gradient that PyTorch has left out.
func (a normArrays) values(name string, size int) []float64 {
	if values, ok := a[name].Data.([]float64); ok {
		return values
	}
	return make([]float64, size)
}

func (a normArrays) input(b graphtest.Builder, name string) *G.Node {
	return b.Values(name, a[name].Data.([]float64), a[name].Shape...)
}

func TestNormsAndTheirTwoGradientsEqualPyTorchs(t *testing.T) {
	arrays := loadNorms(t)
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		for dtype, tolerance := range map[tensor.Dtype]float64{G.Float32: 4e-6, G.Float64: 1e-11} {
			for name, layer := range norms {
				b := graphtest.New(dtype, 1)
				var x, squares G.Nodes
				for i := 0; arrays[fmt.Sprint(name, " x", i)].Data != nil; i++ {
					x = append(x, arrays.input(b, fmt.Sprint(name, " x", i)))
				}
				y := G.Must(layer(b, x))
				first, err := grad.Of(G.Must(ops.Sum(G.Must(G.HadamardProd(y, arrays.input(b, name+" dy"))))), x...)
				require.NoError(t, err)
				for _, gradient := range first {
					squares = append(squares, G.Must(ops.Sum(G.Must(G.Square(gradient)))))
				}
				second, err := grad.Of(G.Must(G.ReduceAdd(squares)), x...)
				require.NoError(t, err)
				nodes, names := G.Nodes{y}, []string{name + " y"}
				for i := range x {
					nodes, names = append(nodes, first[i], second[i]), append(names, fmt.Sprint(name, " dx", i), fmt.Sprint(name, " ddx", i))
				}
				for i, got := range graphtest.RunOn(t, d, nodes...) {
					graphtest.Close(t, arrays.values(names[i], len(got)), got, tolerance, names[i])
				}
			}
		}
	})
}

// normedNetwork is that of record_training, with its input and labels. Its last norm has no weights.
func normedNetwork(t *testing.T, arrays normArrays) (y, loss *G.Node, weights G.Nodes) {
	b, initial := graphtest.New(G.Float64, 1), models.NewInitialiser(1, "")
	x := arrays.input(b, "trained x")
	first, second := G.Must(initial.Weight(x, "0.weight", 3, 1, 2, 2)), G.Must(initial.Weight(x, "2.weight", 2, 3, 2, 2))
	x = G.Must(nn.Conv(x, first, nil, nn.Window{}))
	n, err := initial.BatchNorm(x, "1")
	require.NoError(t, err)
	n.Momentum = 0.3
	x = G.Must(nn.Conv(G.Must(nn.BatchNorm(x, n)), second, nil, nn.Window{}))
	y = G.Must(nn.BatchNorm(x, nn.Norm{Mean: b.Input("3.running_mean", 0, 1, 2), Variance: b.Input("3.running_var", 1, 2, 2)}))
	var labels []int
	for _, label := range arrays.values("trained labels", 0) {
		labels = append(labels, int(label))
	}
	return y, G.Must(nn.CrossEntropy(y, labelsFor(b, y, labels))), G.Nodes{first, n.Weight, n.Bias, second}
}

// Each step is taken by a new graph, from a checkpoint. The last graph gets only the file of weights.
func TestStateDictTrainsWithClippingAsInPyTorch(t *testing.T) {
	arrays := loadNorms(t)
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		checkpoint, saved := filepath.Join(t.TempDir(), "checkpoint.npz"), filepath.Join(t.TempDir(), "weights.safetensors")
		for step := range 3 {
			_, loss, weights := normedNetwork(t, arrays)
			trainer, err := train.New(loss, d, train.Group{Weights: weights, Rate: 0.1})
			require.NoError(t, err)
			if step == 0 {
				require.NoError(t, models.LoadWeights("testdata/norms.safetensors", weights))
			} else {
				require.NoError(t, trainer.Load(checkpoint))
			}
			require.NoError(t, trainer.Clip(0.1))
			_, err = trainer.Step(1)
			require.NoError(t, err)
			require.Empty(t, trainer.HostOps())
			require.NoError(t, trainer.Save(checkpoint))
			require.NoError(t, models.SaveWeights(saved, weights))
			require.NoError(t, trainer.Close())
		}
		y, _, weights := normedNetwork(t, arrays)
		require.NoError(t, models.LoadWeights(saved, weights))
		require.NoError(t, graphtest.Machine(t, y.Graph().SubgraphRoots(y), d).RunAll())
		graphtest.Close(t, arrays.values("trained y", 0), graphtest.Elements(t, y.Value()), 1e-10)
	})
}
