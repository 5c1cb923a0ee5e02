package models_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/grad"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/models"
	"github.com/gorgonia-spatial/spatial/ops"
)

func ExampleCrossEntropy() {
	g := G.NewGraph()
	logits := G.NodeFromAny(g, tensor.New(tensor.WithShape(2, 3), tensor.WithBacking([]float32{0, 0, 0, 100, 2, 3})), G.WithName("logits"))
	labels := G.NodeFromAny(g, tensor.New(tensor.WithBacking([]int{0, 2})), G.WithName("labels"))
	var loss G.Value
	G.Read(G.Must(models.CrossEntropy(logits, labels)), &loss)

	machine, err := ops.NewTapeMachine(g)
	if err != nil {
		panic(err)
	}
	defer machine.Close()
	if err := machine.RunAll(); err != nil {
		panic(err)
	}
	fmt.Printf("%.3f\n", loss.Data()) // (log 3 + 97) / 2
	// Output: 49.049
}

func labelNode(b graphtest.Builder, labels ...int) *G.Node {
	return G.NodeFromAny(b.Graph, tensor.New(tensor.WithShape(len(labels)), tensor.WithBacking(labels)), G.WithName(fmt.Sprint(labels)))
}

func mlp(t *testing.T, x *G.Node, c models.MLPConfig) *models.MLP {
	t.Helper()
	m, err := models.NewMLP(x, c)
	require.NoError(t, err)
	return m
}

func TestMLPRectifiesAllButItsOutputs(t *testing.T) {
	b := graphtest.New(G.Float32, 1)
	m := mlp(t, b.Values("x", []float64{1, 2, 3, -4}, 2, 1, 2), models.MLPConfig{Name: "m", Hidden: []int{2}, Outputs: 1})
	for i, values := range [][]float64{{1, 0, 0, 1}, {1, -1}, {-1, 10}, {0.5}} {
		require.NoError(t, G.Let(m.Weights[i], b.Values(fmt.Sprint(i), values, m.Weights[i].Shape()...).Value()))
	}
	assert.Equal(t, []float64{-2 + 10 + 0.5, -4 + 0 + 0.5}, graphtest.Run(t, m.Output)[0])
}

func TestUnitAtExactlyZeroHasNoGradient(t *testing.T) {
	b := graphtest.New(G.Float32, 1)
	m := mlp(t, b.Input("blank", 0, 0, 2, 3), models.MLPConfig{Name: "m", Hidden: []int{2}})
	grads, err := G.Grad(G.Must(G.Sum(m.Output)), m.Weights[1])
	require.NoError(t, err)
	assert.Equal(t, []float64{0, 0}, graphtest.Run(t, grads[0])[0])
}

func TestClassifierGradients(t *testing.T) {
	for _, dtype := range graphtest.Floats {
		for _, labels := range [][]int{{2}, {0, 2, 1, 2}} {
			for _, hidden := range [][]int{nil, {1}, {6, 5}} {
				b := graphtest.New(dtype, 1)
				x := b.Input("x", -2, 2, len(labels), 2, 3)
				m := mlp(t, x, models.MLPConfig{Name: "m", Hidden: hidden, Outputs: 3})
				loss := G.Must(models.CrossEntropy(m.Output, labelNode(b, labels...)))
				grad.Checker{Samples: 10}.Check(t, G.Must(G.Square(loss)), append(m.Weights, x)...)
			}
		}
	}
}

func TestInitialWeightsFollowNameAndSeed(t *testing.T) {
	first := func(name string, seed uint64) []float32 {
		x := graphtest.New(G.Float32, 1).Input("x", 0, 1, 2, 100)
		return mlp(t, x, models.MLPConfig{Name: name, Outputs: 3, Seed: seed}).Weights[0].Value().Data().([]float32)
	}
	assert.Equal(t, first("a", 1), first("a", 1))
	assert.NotEqual(t, first("a", 1), first("a", 2))
	assert.NotEqual(t, first("a", 1), first("b", 1))
	assert.InDeltaSlice(t, make([]float32, 300), first("a", 1), 0.1)
}

func TestOneNameSharesWeightsOrIsRefused(t *testing.T) {
	b := graphtest.New(G.Float32, 1)
	c := models.MLPConfig{Name: "m", Outputs: 3}
	training, single := mlp(t, b.Input("batch", 0, 1, 8, 5), c), mlp(t, b.Input("one", 0, 1, 1, 5), c)
	assert.Same(t, training.Weights[0], single.Weights[0])

	_, err := models.NewMLP(b.Input("wider", 0, 1, 8, 6), c)
	assert.ErrorContains(t, err, `"m.0.weight" of float32 [5 3], want float32 [6 3]`)
}

func TestNewMLPRefusesBadInput(t *testing.T) {
	b := graphtest.New(G.Float32, 1)
	x := b.Input("x", 0, 1, 2, 3)
	for _, c := range []struct {
		x      *G.Node
		config models.MLPConfig
		want   error
	}{
		{x, models.MLPConfig{Outputs: 1}, ops.ErrOption},
		{x, models.MLPConfig{Name: "m"}, ops.ErrOption},
		{x, models.MLPConfig{Name: "m", Hidden: []int{0}}, ops.ErrShape},
		{x, models.MLPConfig{Name: "m", Outputs: -1}, ops.ErrShape},
		{x, models.MLPConfig{Name: "m", Outputs: math.MaxInt}, ops.ErrSize},
		{nil, models.MLPConfig{Name: "m", Outputs: 1}, ops.ErrShape},
		{labelNode(b, 1, 2), models.MLPConfig{Name: "m", Outputs: 1}, ops.ErrType},
		{G.NewConstant(x.Value()), models.MLPConfig{Name: "m", Outputs: 1}, ops.ErrOption},
	} {
		_, err := models.NewMLP(c.x, c.config)
		assert.ErrorIs(t, err, c.want, c.config)
	}
}

func TestCrossEntropyOfExtremeLogits(t *testing.T) {
	b := graphtest.New(G.Float32, 1)
	logits := b.Values("logits", []float64{1e30, 1e30, math.Inf(-1), 95, 0, 0}, 2, 3)
	loss := G.Must(models.CrossEntropy(logits, labelNode(b, 0, 1)))
	grads, err := G.Grad(loss, logits)
	require.NoError(t, err)
	values := graphtest.Run(t, loss, grads[0])
	assert.InDelta(t, (math.Ln2+95)/2, values[0][0], 1e-5)
	assert.Equal(t, []float64{-0.25, 0.25, 0, 0.5, -0.5, 0}, values[1])
}

func TestNaNLogitShowsInTheLossAndItsRow(t *testing.T) {
	b := graphtest.New(G.Float32, 1)
	logits := b.Values("logits", []float64{0, math.NaN(), 0, 0}, 2, 2)
	loss := G.Must(models.CrossEntropy(logits, labelNode(b, 0, 1)))
	grads, err := G.Grad(loss, logits)
	require.NoError(t, err)
	assert.Equal(t, "[[NaN] [NaN NaN 0.25 -0.25]]", fmt.Sprint(graphtest.Run(t, loss, grads[0])))
}

func TestCrossEntropyRefusesBadLabels(t *testing.T) {
	for _, label := range []int{-1, 3} {
		b := graphtest.New(G.Float32, 1)
		logits := b.Input("logits", 0, 1, 2, 3)
		_, err := models.CrossEntropy(logits, labelNode(b, 0, 1, 2))
		require.ErrorIs(t, err, ops.ErrShape)
		_, err = models.CrossEntropy(b.Input("vector", 0, 1, 2), labelNode(b, 0, 1))
		require.ErrorIs(t, err, ops.ErrShape)
		_, err = models.CrossEntropy(logits, b.Input("floats", 0, 1, 2))
		require.ErrorIs(t, err, ops.ErrType)

		G.Must(models.CrossEntropy(logits, labelNode(b, 0, label)))
		machine := graphtest.Tape(t, b.Graph)
		assert.ErrorContains(t, machine.RunAll(), fmt.Sprintf("labels[1] is %d, want 0 to 2", label))
		require.NoError(t, machine.Close())
	}
}

func TestMLPTakesAnyLayoutAndLeavesItAlone(t *testing.T) {
	counting := func(options ...tensor.ConsOpt) *tensor.Dense {
		return tensor.New(append(options, tensor.WithBacking(tensor.Range(G.Float64, 0, 24)))...)
	}
	transposed := counting(tensor.WithShape(4, 3, 2))
	require.NoError(t, transposed.T())
	sliced, err := counting(tensor.WithShape(4, 6)).Slice(nil, G.S(1, 4))
	require.NoError(t, err)

	for name, value := range map[string]G.Value{
		"transposed":   transposed,
		"sliced":       sliced,
		"column-major": counting(tensor.WithShape(2, 3, 4), tensor.AsFortran(nil)),
	} {
		b := graphtest.New(G.Float64, 1)
		laid, err := op.TensorOf(value, op.Form{Dtype: G.Float64, Shape: value.Shape()})
		require.NoError(t, err)
		before, c := op.Flat[float64](laid), models.MLPConfig{Name: "m", Outputs: 2}
		want := mlp(t, b.Values("plain", before, value.Shape()...), c)
		got := mlp(t, G.NodeFromAny(b.Graph, value, G.WithName("x")), c)
		outputs := graphtest.Run(t, want.Output, got.Output)
		assert.Equal(t, outputs[0], outputs[1], name)
		assert.Equal(t, before, op.Flat[float64](laid), name)
	}
}
