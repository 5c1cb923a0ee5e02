package train_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/blas/gonum"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/cuda/gpu"
	"github.com/gorgonia-spatial/spatial/internal/testkit/gputest"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/models"
	"github.com/gorgonia-spatial/spatial/models/train"
	"github.com/gorgonia-spatial/spatial/ops"
)

func Example() {
	g := G.NewGraph()
	w := G.NodeFromAny(g, tensor.New(tensor.WithBacking([]float64{0, 0})), G.WithName("w"))
	goal := G.NodeFromAny(g, tensor.New(tensor.WithBacking([]float64{1, -2})), G.WithName("goal"))
	loss := G.Must(ops.Mean(G.Must(G.Square(G.Must(G.Sub(w, goal))))))

	trainer, err := train.New(loss, nil, train.Group{Weights: G.Nodes{w}, Rate: 0.1})
	const steps = 300
	for step := 0; step < steps && err == nil; step++ {
		_, err = trainer.Step(train.Cosine(step, steps))
	}
	if err == nil {
		err = trainer.Close()
	}
	fmt.Printf("%.3f %v\n", w.Value().Data(), err)
	// Output: [1.000 -2.000] <nil>
}

func start(t *testing.T, loss *G.Node, d *gpu.Device, groups ...train.Group) *train.Trainer {
	t.Helper()
	trainer, err := train.New(loss, d, groups...)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, trainer.Close()) })
	return trainer
}

func steps(t *testing.T, trainer *train.Trainer, n int) (losses []float64) {
	t.Helper()
	for range n {
		loss, err := trainer.Step(train.Cosine(trainer.Steps(), 20))
		require.NoError(t, err)
		losses = append(losses, loss)
	}
	return losses
}

func values(t *testing.T, nodes ...*G.Node) (all []float64) {
	for _, n := range nodes {
		all = append(all, graphtest.Elements(t, n.Value())...)
	}
	return all
}

// bowl returns Σ(v·w - 1)² + Σv², for a vector w and a scalar v.
func bowl(dtype tensor.Dtype) (loss, w, v *G.Node) {
	b := graphtest.New(dtype, 1)
	w, v = b.Values("w", []float64{0.5, -1, 2}, 3), b.Values("v", []float64{1.5})
	miss := G.Must(G.Sub(G.Must(G.Mul(v, w)), b.Values("one", []float64{1})))
	return G.Must(G.Add(G.Must(G.Sum(G.Must(G.Square(miss)))), G.Must(G.Square(v)))), w, v
}

// The values are those of torch.optim.AdamW 2.10 in float64, after 10 steps.
func TestStepsEqualPyTorchs(t *testing.T) {
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		for dtype, tol := range map[tensor.Dtype]float64{G.Float32: 1e-6, G.Float64: 1e-14} {
			loss, w, v := bowl(dtype)
			trainer := start(t, loss, d, train.Group{Weights: G.Nodes{w, w}, Rate: 0.1, Decay: 0.2}, train.Group{Weights: G.Nodes{v}, Rate: 0.03})
			losses := steps(t, trainer, 10)
			require.NoError(t, trainer.Close())
			graphtest.Close(t, []float64{0.75628372092362, -0.09610242563975284, 0.9783811617006302, 1.266723774693105}, values(t, w, v), tol)
			graphtest.Close(t, []float64{12.5625, 3.1601442923584138}, []float64{losses[0], losses[9]}, tol)
		}
	})
}

// transformer returns a small spatial transformer and classifier.
func transformer(t *testing.T, dtype tensor.Dtype) (loss *G.Node, weights G.Nodes) {
	b := graphtest.New(dtype, 1)
	images := b.Input("images", 0, 1, 4, 1, 6, 6)
	labels := G.NodeFromAny(b.Graph, tensor.New(tensor.WithBacking([]int{0, 1, 2, 1})), G.WithName("labels"))
	localiser, err := models.NewMLP(images, models.MLPConfig{Name: "localiser", Hidden: []int{5, 5, 5}})
	require.NoError(t, err)
	stn, err := models.NewTransformer(images, localiser.Output, models.TransformerConfig{Name: "stn", Size: []int{4, 4}})
	require.NoError(t, err)
	classifier, err := models.NewMLP(stn.Output, models.MLPConfig{Name: "classifier", Hidden: []int{8, 8}, Outputs: 3})
	require.NoError(t, err)
	return G.Must(models.CrossEntropy(classifier.Output, labels)), slices.Concat(localiser.Weights, stn.Weights, classifier.Weights)
}

func TestDeviceTrainsAsTheCPUDoes(t *testing.T) {
	var runs [2][]float64
	for i, d := range []*gpu.Device{nil, gputest.Open(t)} {
		loss, weights := transformer(t, G.Float64)
		trainer := start(t, loss, d, train.Group{Weights: weights, Rate: 0.02, Decay: 0.1})
		assert.Empty(t, trainer.HostOps())
		runs[i] = steps(t, trainer, 8)
		require.NoError(t, trainer.Sync())
		runs[i] = append(runs[i], values(t, weights...)...)
	}
	assert.Less(t, runs[0][7], runs[0][0])
	graphtest.Close(t, runs[0], runs[1], 1e-9)
}

func TestCheckpointResumesToTheSameBits(t *testing.T) {
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		for _, dtype := range graphtest.Floats {
			path := filepath.Join(t.TempDir(), "checkpoint.npz")
			run := func(before func(*train.Trainer)) []float64 {
				loss, weights := transformer(t, dtype)
				trainer := start(t, loss, d, train.Group{Weights: weights, Rate: 0.02, Decay: 0.1})
				before(trainer)
				losses := steps(t, trainer, 3)
				assert.Equal(t, 6, trainer.Steps())
				require.NoError(t, trainer.Close())
				return append(losses, values(t, weights...)...)
			}
			want := run(func(trainer *train.Trainer) {
				steps(t, trainer, 3)
				require.NoError(t, trainer.Save(path))
			})
			got := run(func(trainer *train.Trainer) {
				steps(t, trainer, 1)
				require.NoError(t, trainer.Load(path))
			})
			if d == nil {
				assert.Equal(t, want, got)
			}
			graphtest.Close(t, want, got, 1e-5) // a device adds with atomics
		}
	})
}

func TestLoadRefusesAnotherFileAndChangesNothing(t *testing.T) {
	dir := t.TempDir()
	loss, w, v := bowl(G.Float32)
	both, one := start(t, loss, nil, train.Group{Weights: G.Nodes{w, v}, Rate: 1}), start(t, loss, nil, train.Group{Weights: G.Nodes{w}, Rate: 1})
	require.NoError(t, both.Save(filepath.Join(dir, "both")))
	require.NoError(t, one.Save(filepath.Join(dir, "one")))
	require.NoError(t, models.SaveWeights(filepath.Join(dir, "weights"), G.Nodes{w}))
	whole, err := os.ReadFile(filepath.Join(dir, "one"))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "cut"), whole[:len(whole)/2], 0o600))

	steps(t, one, 1)
	before := values(t, w, v)
	assert.ErrorContains(t, both.Load(filepath.Join(dir, "one")), `no array "mean/v"`)
	for file, want := range map[string]string{"both": `"mean/v" is of no weight`, "weights": "LoadWeights", "cut": "truncated", "missing": "missing"} {
		assert.ErrorContains(t, one.Load(filepath.Join(dir, file)), want)
	}
	assert.Equal(t, before, values(t, w, v))
	assert.Equal(t, 1, one.Steps())
}

func TestStepThatDivergesMovesNothing(t *testing.T) {
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		run := func(spoil bool) []float64 {
			loss, w, v := bowl(G.Float64)
			trainer := start(t, loss, d, train.Group{Weights: G.Nodes{w}, Rate: 0.1, Decay: 1})
			steps(t, trainer, 2)
			if spoil {
				require.NoError(t, G.Let(v, math.NaN()))
				_, err := trainer.Step(1)
				require.ErrorIs(t, err, train.ErrDiverged)
				require.NoError(t, G.Let(v, 1.5))
			}
			return steps(t, trainer, 3)
		}
		assert.Equal(t, run(false), run(true))
	})
}

// On a device, each of these would otherwise see or keep an old value.
func TestWeightsAreNeverStale(t *testing.T) {
	run := func(d *gpu.Device) (seen []float64) {
		loss, w, v := bowl(G.Float64)
		var before G.Value
		G.Read(w, &before)
		first, second := start(t, loss, d, train.Group{Weights: G.Nodes{w}, Rate: 0.1}), start(t, loss, d, train.Group{Weights: G.Nodes{w, v}, Rate: 0.1})
		for range 2 {
			seen = slices.Concat(seen, steps(t, first, 2), steps(t, second, 2), graphtest.Elements(t, before))
		}
		seen = append(seen, graphtest.RunOn(t, nil, G.Must(G.Neg(G.NodeFromAny(G.NewGraph(), w.Value(), G.WithName("shared")))))[0]...)

		path := filepath.Join(t.TempDir(), "weights.npz")
		steps(t, first, 1)
		require.NoError(t, models.SaveWeights(path, G.Nodes{w}))
		steps(t, first, 2)
		require.NoError(t, models.LoadWeights(path, G.Nodes{w}))
		seen = append(seen, steps(t, first, 2)...)

		require.NoError(t, first.Save(path))
		steps(t, second, 2)
		require.NoError(t, first.Load(path))
		seen = append(seen, steps(t, second, 1)...)

		require.NoError(t, second.Sync())
		w.Value().(*tensor.Dense).Zero()
		seen = append(seen, steps(t, second, 2)...)

		tail, err := w.Value().(*tensor.Dense).Slice(G.S(1, 3))
		require.NoError(t, err)
		return append(seen, graphtest.RunOn(t, nil, G.Must(G.Neg(G.NodeFromAny(G.NewGraph(), tail, G.WithName("tail")))))[0]...)
	}
	graphtest.Close(t, run(nil), run(gputest.Open(t)), 1e-12)
}

func TestTrainerFeedsItsWeightsToOpsOnTheHost(t *testing.T) {
	run := func(d *gpu.Device) []float64 {
		b := graphtest.New(G.Float64, 1)
		w := b.Input("w", 0, 1, 1, 1, 4, 4)
		pooled := G.Must(G.MaxPool2D(w, tensor.Shape{2, 2}, []int{0, 0}, []int{2, 2}))
		return steps(t, start(t, G.Must(ops.Sum(G.Must(G.Square(pooled)))), d, train.Group{Weights: G.Nodes{w}, Rate: 0.1}), 6)
	}
	graphtest.Close(t, run(nil), run(gputest.Open(t)), 1e-12)
}

func TestNewIgnoresAnEarlierGradAndLeavesTheGraph(t *testing.T) {
	run := func(differentiate bool) []float64 {
		loss, w, v := bowl(G.Float64)
		if differentiate {
			_, err := G.Grad(G.Must(G.Sum(w)), w)
			require.NoError(t, err)
		}
		nodes := len(loss.Graph().AllNodes())
		losses := steps(t, start(t, loss, nil, train.Group{Weights: G.Nodes{w, v}, Rate: 0.1}), 4)
		assert.Len(t, loss.Graph().AllNodes(), nodes)
		return losses
	}
	assert.Equal(t, run(false), run(true))
}

func TestStepTrainsAWeightOfAnyStrides(t *testing.T) {
	loss, w, _ := bowl(G.Float64)
	want := steps(t, start(t, loss, nil, train.Group{Weights: G.Nodes{w}, Rate: 0.1}), 3)
	column, err := tensor.New(tensor.WithShape(3, 2), tensor.WithBacking([]float64{0.5, 9, -1, 9, 2, 9})).Slice(nil, G.S(0))
	require.NoError(t, err)
	require.NoError(t, G.Let(w, column))
	assert.Equal(t, want, steps(t, start(t, loss, nil, train.Group{Weights: G.Nodes{w}, Rate: 0.1}), 3))
}

func TestNewNamesWhatIsWrong(t *testing.T) {
	loss, w, _ := bowl(G.Float64)
	other := G.NewVector(loss.Graph(), G.Float64, G.WithName("other"), G.WithShape(3))
	refusal := func(loss *G.Node, groups ...train.Group) error {
		_, err := train.New(loss, nil, groups...)
		return err
	}
	of := func(weights ...*G.Node) train.Group { return train.Group{Weights: weights, Rate: 1} }
	for want, err := range map[string]error{
		"loss is nil":                 refusal(nil, of(w)),
		"want a scalar":               refusal(w, of(w)),
		"no weights":                  refusal(loss),
		"Weights[1] is nil":           refusal(loss, of(w, nil)),
		"that the loss depends on":    refusal(loss, of(other)),
		"want an input node":          refusal(loss, of(loss)),
		"each weight in one group":    refusal(loss, of(w), of(w)),
		"groups[0] has Rate NaN":      refusal(loss, train.Group{Weights: G.Nodes{w}, Rate: math.NaN()}),
		"and Decay -1, want finite n": refusal(loss, train.Group{Weights: G.Nodes{w}, Decay: -1}),
	} {
		assert.ErrorContains(t, err, want)
	}
	trainer := start(t, G.Must(G.Mul(w, other)), nil, of(w))
	_, err := trainer.Step(-1)
	assert.ErrorContains(t, err, "fraction is -1")
	_, err = trainer.Step(1)
	assert.ErrorContains(t, err, "other has no value")
}

func TestCosineRisesAndFalls(t *testing.T) {
	assert.InDeltaSlice(t, []float64{0.02, 0.994, 0.5, 0, 0},
		[]float64{train.Cosine(0, 1000), train.Cosine(49, 1000), train.Cosine(500, 1000), train.Cosine(999, 1000), train.Cosine(0, 0)}, 1e-3)
}

func TestFastBLASGivesTheTapeTheSameProducts(t *testing.T) {
	defer G.Use(gonum.Implementation{})
	for _, dtype := range graphtest.Floats {
		run := func() []float64 {
			b := graphtest.New(dtype, 1)
			x, y := b.Input("x", -1, 1, 7, 19), b.Input("y", -1, 1, 19, 21)
			gradients, err := G.Grad(G.Must(G.Sum(G.Must(G.Square(G.Must(G.Mul(x, y)))))), x, y)
			require.NoError(t, err)
			return slices.Concat(graphtest.Run(t, gradients...)...)
		}
		G.Use(gonum.Implementation{})
		want := run()
		train.UseFastBLAS()
		graphtest.Close(t, want, run(), 1e-5)
	}
}

func TestNewTakesAGradientInTheLoss(t *testing.T) {
	penalty := func(through func(*G.Node) (*G.Node, error)) (*train.Trainer, *G.Node, error) {
		b := graphtest.New(G.Float64, 1)
		x, w := b.Values("x", []float64{1, 1, 1}, 3), b.Values("w", []float64{1, 1, 1}, 3)
		dx, err := G.Grad(G.Must(G.Sum(G.Must(G.Square(G.Must(through(G.Must(G.HadamardProd(x, w)))))))), x)
		require.NoError(t, err)
		// The penalty's gradient is 16, of which a second G.Grad finds 8.
		loss := G.Must(G.Sub(G.Must(G.Sum(G.Must(G.Square(dx[0])))), G.Must(G.Mul(G.Must(G.Sum(w)), G.NewConstant(12.0)))))
		trainer, err := train.New(loss, nil, train.Group{Weights: G.Nodes{w}, Rate: 0.1})
		return trainer, w, err
	}
	for name, through := range map[string]func(x *G.Node) (*G.Node, error){
		"Neg":     G.Neg,
		"Slice":   func(x *G.Node) (*G.Node, error) { return G.Slice(x, G.S(0, 3)) },
		"Reshape": func(x *G.Node) (*G.Node, error) { return ops.Reshape(x, 1, 3) },
	} {
		trainer, w, err := penalty(through)
		require.NoError(t, err, name)
		steps(t, trainer, 1)
		graphtest.Close(t, []float64{0.9, 0.9, 0.9}, values(t, w), 1e-6, name)
	}
}

func TestMomentsLostWithTheDeviceAreNeverSaved(t *testing.T) {
	gputest.Open(t)
	d, err := gpu.Open(0)
	require.NoError(t, err)
	loss, w, _ := bowl(G.Float64)
	group, path := train.Group{Weights: G.Nodes{w}, Rate: 0.1}, filepath.Join(t.TempDir(), "checkpoint.npz")
	trainer, err := train.New(loss, d, group)
	require.NoError(t, err)
	steps(t, trainer, 1)
	require.NoError(t, trainer.Save(path))
	want := steps(t, trainer, 2)
	require.NoError(t, d.Close())
	for _, err := range []error{trainer.Close(), trainer.Sync(), trainer.Save(path)} {
		assert.ErrorIs(t, err, gpu.ErrClosed)
	}

	again := start(t, loss, nil, group)
	require.NoError(t, again.Load(path))
	graphtest.Close(t, want, steps(t, again, 2), 1e-12)
}

func TestStepFillsReadsThatNeedNoOtherInput(t *testing.T) {
	loss, w, _ := bowl(G.Float64)
	var metric, other G.Value
	G.Read(G.Must(ops.Max(w)), &metric)
	G.Read(G.Must(G.Add(w, G.NewVector(w.Graph(), G.Float64, G.WithName("unbound"), G.WithShape(3)))), &other)
	steps(t, start(t, loss, nil, train.Group{Weights: G.Nodes{w}, Rate: 0.1}), 1)
	assert.Equal(t, 2.0, metric.Data())
	assert.Nil(t, other)
}
