package train_test

import (
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/cuda/gpu"
	"github.com/gorgonia-spatial/spatial/internal/testkit/gputest"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/models"
	"github.com/gorgonia-spatial/spatial/models/train"
	"github.com/gorgonia-spatial/spatial/ops"
	"github.com/gorgonia-spatial/spatial/ops/nn"
)

// A normed model has a batch norm and a dropout, and a second branch for testing with the same weights.
type normed struct {
	x, loss, test *G.Node
	weights       G.Nodes
	norm          *G.BatchNormOp
}

func newNormed(t *testing.T) (m normed) {
	b := graphtest.New(G.Float32, 1)
	m.x, m.weights = b.Input("x", 90, 110, 8, 2), G.Nodes{b.Input("bn.weight", 1, 1, 1, 2), b.Input("bn.bias", 0, 0, 1, 2)}
	branch := func(x *G.Node) *G.Node {
		y, _, _, norm, err := G.BatchNorm(x, m.weights[0], m.weights[1], 0.5, 1e-5)
		require.NoError(t, err)
		m.norm = norm
		return G.Must(G.Dropout(y, 0.3))
	}
	m.test = branch(b.Input("test", 100, 100, 3, 2))
	m.loss = G.Must(ops.Mean(G.Must(G.Square(G.Must(G.Sub(branch(m.x), b.Input("target", 0, 1, 8, 2)))))))
	return m
}

func trainerOf(t *testing.T, loss *G.Node, d *gpu.Device, weights ...*G.Node) *train.Trainer {
	trainer, err := train.New(loss, d, train.Group{Weights: weights, Rate: 0.1})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, trainer.Close()) })
	return trainer
}

func fullSteps(t *testing.T, trainer *train.Trainer, n int) {
	for range n {
		_, err := trainer.Step(1)
		require.NoError(t, err)
	}
}

func evaluate(t *testing.T, y *G.Node, d *gpu.Device) []float64 {
	require.NoError(t, graphtest.Machine(t, y.Graph().SubgraphRoots(y), d).RunAll())
	return graphtest.Elements(t, y.Value())
}

func TestSaveWeightsRefusesToLeaveStatisticsOut(t *testing.T) {
	for wayOut, normalise := range map[string]func(b graphtest.Builder, x, scale *G.Node) *G.Node{
		`list "bn.weight"`: func(b graphtest.Builder, x, scale *G.Node) *G.Node {
			y, _, _, _, err := G.BatchNorm(x, scale, b.Input("bn.bias", 0, 0, 1, 2), 0.5, 1e-5)
			return G.Must(y, err)
		},
		"list its Weight": func(b graphtest.Builder, x, scale *G.Node) *G.Node {
			return G.Must(nn.BatchNorm(x, nn.Norm{Weight: G.Must(G.Reshape(scale, []int{2})), Mean: b.Input("mean", 0, 0, 2), Variance: b.Input("variance", 1, 1, 2)}))
		},
	} {
		b, path := graphtest.New(G.Float32, 1), filepath.Join(t.TempDir(), "weights.npz")
		first, scale, last := b.Input("first", -1, 1, 2, 2), b.Input("bn.weight", 1, 1, 1, 2), b.Input("last", -1, 1, 2, 2)
		loss := G.Must(ops.Mean(G.Must(G.Mul(normalise(b, G.Must(G.Mul(b.Input("x", 0, 1, 8, 2), first)), scale), last))))
		fullSteps(t, trainerOf(t, loss, nil, first, last), 1)
		_, err := G.Grad(loss, first, last) // whose nodes use the weights too
		require.NoError(t, err)
		require.ErrorContains(t, models.SaveWeights(path, G.Nodes{first, last}), wayOut)
		assert.NoFileExists(t, path)
		for _, part := range []G.Nodes{{first}, {last}, {first, scale, last}} {
			require.NoError(t, models.SaveWeights(path, part))
		}
	}
}

func TestSaveWeightsRefusesToLeaveOutANormOfTheData(t *testing.T) {
	b, path := graphtest.New(G.Float32, 1), filepath.Join(t.TempDir(), "weights.npz")
	n, w := nn.Norm{Mean: b.Input("mean", 0, 0, 2), Variance: b.Input("variance", 1, 1, 2)}, b.Input("w", -1, 1, 2, 2)
	G.Must(G.Mul(G.Must(nn.BatchNorm(b.Input("x", 0, 1, 8, 2), n)), w))
	require.ErrorContains(t, models.SaveWeights(path, G.Nodes{w}), "list its Mean and Variance")
	require.NoError(t, models.SaveWeights(path, G.Nodes{w, n.Mean, n.Variance}))
}

func TestStateTravelsWithWeightsAndCheckpoints(t *testing.T) {
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		m, folder := newNormed(t), t.TempDir()
		trainer := trainerOf(t, m.loss, d, m.weights...)
		fullSteps(t, trainer, 12)
		want := evaluate(t, m.test, d)
		assert.InDelta(t, 0, want[0], 2, "the testing branch has the statistics")
		for _, name := range []string{"weights.npz", "weights.safetensors"} {
			require.NoError(t, models.SaveWeights(filepath.Join(folder, name), m.weights))
			fresh := newNormed(t)
			require.NoError(t, models.LoadWeights(filepath.Join(folder, name), fresh.weights))
			assert.Equal(t, want, evaluate(t, fresh.test, d))
		}

		require.NoError(t, trainer.Save(filepath.Join(folder, "checkpoint.npz")))
		fresh := newNormed(t)
		resumed := trainerOf(t, fresh.loss, d, fresh.weights...)
		require.NoError(t, resumed.Load(filepath.Join(folder, "checkpoint.npz")))
		assert.Equal(t, want, evaluate(t, fresh.test, d))
		require.NoError(t, fresh.norm.SetTraining(false), "which a trainer ignores")
		fullSteps(t, trainer, 3)
		fullSteps(t, resumed, 3)
		assert.Equal(t, evaluate(t, m.test, d), evaluate(t, fresh.test, d))
	})
}

func TestWeightsWithoutStatisticsLoadButCannotEvaluate(t *testing.T) {
	path, b := filepath.Join(t.TempDir(), "old.npz"), graphtest.New(G.Float32, 1)
	require.NoError(t, models.SaveWeights(path, G.Nodes{b.Input("bn.weight", 1, 2, 1, 2), b.Input("bn.bias", 0, 1, 1, 2)}))
	m := newNormed(t)
	require.NoError(t, models.LoadWeights(path, m.weights))
	assert.ErrorContains(t, graphtest.Machine(t, m.test.Graph().SubgraphRoots(m.test), nil).RunAll(), "without running statistics")
	fullSteps(t, trainerOf(t, m.loss, nil, m.weights...), 12)
	assert.InDelta(t, 0, evaluate(t, m.test, nil)[0], 3)
}

func TestStepWithAGradientThatIsNotFiniteMovesNothing(t *testing.T) {
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		m := newNormed(t)
		w := G.NodeFromAny(m.x.Graph(), tensor.Ones(G.Float32, 2), G.WithName("w"))
		distance := G.Must(G.Sqrt(G.Must(G.Sum(G.Must(G.Square(G.Must(G.Sub(w, G.NewConstant(float32(1))))))))))
		trainer := trainerOf(t, G.Must(G.Add(m.loss, distance)), d, append(m.weights, w)...)
		before := evaluate(t, m.test, d)
		_, err := trainer.Step(1)
		assert.ErrorIs(t, err, train.ErrDiverged)
		assert.Equal(t, []any{0, []float32{1, 1}, before}, []any{trainer.Steps(), w.Value().Data(), evaluate(t, m.test, d)})
	})
}

func TestWeightsAreReadAndChangedInPlaceBetweenSteps(t *testing.T) {
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		g, base := G.NewGraph(), tensor.New(tensor.WithShape(2, 2), tensor.WithBacking([]float64{1, 2, 3, 4}))
		view := base.ShallowClone()
		require.NoError(t, view.T())
		w := G.NodeFromAny(g, view, G.WithName("w"))
		trainer := trainerOf(t, G.Must(ops.Sum(w)), d, w)
		fullSteps(t, trainer, 2)
		graphtest.Close(t, []float64{0.8, 1.8, 2.8, 3.8}, base.Float64s(), 1e-6)
		base.Float64s()[1] = 0
		fullSteps(t, trainer, 1)
		graphtest.Close(t, []float64{0.7, -0.1, 2.7, 3.7}, base.Float64s(), 1e-6)

		other := G.NodeFromAny(g, base, G.WithName("other"))
		_, err := trainerOf(t, G.Must(ops.Sum(G.Must(G.Add(w, other)))), d, w, other).Step(1)
		assert.ErrorIs(t, err, kernels.ErrOverlap)
	})
}

// The filter is too large to be compared whole in each run, and the step changes only one element.
func TestKeptWeightFollowsATrainer(t *testing.T) {
	b := graphtest.New(G.Float64, 1)
	w := b.Input("w", 1, 1, 128, 128, 3, 3)
	y := G.Must(ops.Sum(G.Must(nn.Conv(b.Input("x", 1, 1, 1, 128, 14, 14), w, nil, nn.Window{}))))
	m := graphtest.Machine(t, b.Graph, nil)
	require.NoError(t, m.Keep(w))
	require.NoError(t, m.RunAll())
	before := y.Value().Data().(float64)
	fullSteps(t, trainerOf(t, G.Must(G.At(w, 0, 5, 1, 1)), nil, w), 1)
	require.NoError(t, m.RunAll())
	assert.InDelta(t, before-14.4, y.Value().Data(), 1e-4)
}

func TestStepServesAReadThatIsSetLater(t *testing.T) {
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		w := graphtest.New(G.Float64, 1).Values("w", []float64{1}, 1)
		trainer := trainerOf(t, G.Must(ops.Sum(w)), d, w)
		fullSteps(t, trainer, 1)
		var value G.Value
		G.Read(G.Must(G.Neg(w)), &value)
		fullSteps(t, trainer, 2)
		graphtest.Close(t, []float64{-0.8, 0.7}, slices.Concat(graphtest.Elements(t, value), graphtest.Elements(t, w.Value())), 1e-6)
	})
}

func TestDroppedTrainerIsCollected(t *testing.T) {
	memory := func() weak.Pointer[float32] {
		m := newNormed(t)
		trainer, err := train.New(m.loss, nil, train.Group{Weights: m.weights, Rate: 0.1})
		require.NoError(t, err)
		fullSteps(t, trainer, 1)
		return weak.Make(&m.x.Value().Data().([]float32)[0])
	}()
	for range 4 { // pools and finalisers hold on for a round each
		runtime.GC()
	}
	assert.Nil(t, memory.Value())
}
