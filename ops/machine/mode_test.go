package machine_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/cuda/gpu"
	"github.com/gorgonia-spatial/spatial/internal/testkit/gputest"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/ops"
	"github.com/gorgonia-spatial/spatial/ops/machine"
)

// normalised has a mean of 3 and a variance of 3.5, or of 14/3 without bias. Its momentum is 1/2.
func normalised(t *testing.T) (x, y *G.Node, norm *G.BatchNormOp) {
	b := graphtest.New(G.Float64, 1)
	x = b.Values("x", []float64{1, 2, 3, 6}, 2, 1, 1, 2)
	y, _, _, norm, err := G.BatchNorm(x, b.Values("scale", []float64{1}, 1, 1, 1, 1), b.Values("bias", []float64{0}, 1, 1, 1, 1), 0.5, 0)
	require.NoError(t, err)
	return x, y, norm
}

func statistics(t *testing.T, norm *G.BatchNormOp) []float64 {
	mean, variance := norm.Stats()
	return append(graphtest.Elements(t, mean), graphtest.Elements(t, variance)...)
}

func TestModeBelongsToTheRun(t *testing.T) {
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		_, y, norm := normalised(t)
		value := read(y)
		first := func(m G.VM) float64 {
			require.NoError(t, m.RunAll())
			return graphtest.Elements(t, *value)[0]
		}
		trains, evaluates := graphtest.Machine(t, y.Graph(), d, machine.Training), graphtest.Machine(t, y.Graph(), d)
		assert.InDelta(t, 1, first(evaluates), 1e-12)
		assert.InDelta(t, -2/math.Sqrt(3.5), first(trains), 1e-12)
		want := []float64{1.5, 17. / 6}
		for _, training := range []bool{false, true, true} {
			require.NoError(t, norm.SetTraining(training))
			assert.InDelta(t, -0.5/math.Sqrt(want[1]), first(evaluates), 1e-12)
			graphtest.Close(t, want, statistics(t, norm), 1e-12)
		}

		tape, err := ops.NewTapeMachine(y.Graph())
		require.NoError(t, err)
		defer tape.Close()
		evaluation, err := ops.NewTapeMachine(y.Graph(), G.EvalMode())
		require.NoError(t, err)
		defer evaluation.Close()
		assert.InDelta(t, -0.5/math.Sqrt(want[1]), first(evaluation), 1e-12)
		assert.InDelta(t, -2/math.Sqrt(3.5), first(tape), 1e-12)
		graphtest.Close(t, []float64{2.25, 3.75}, statistics(t, norm), 1e-12)

		require.NoError(t, norm.SetStats(dense([]float64{-1}, 1), dense([]float64{4}, 1)))
		assert.InDelta(t, 1, first(evaluates), 1e-12)
	})
}

func TestMachineWithGradientsMustBeToldItsMode(t *testing.T) {
	for _, reverse := range []func(*G.Node, ...*G.Node) G.Nodes{gradients, of} {
		x, y, norm := normalised(t)
		gradient := reverse(must(G.Sum(y)), x)[0]
		m := graphtest.Machine(t, x.Graph(), nil)
		assert.ErrorContains(t, m.RunAll(), "machine.Training or machine.Evaluation")
		for _, c := range []struct {
			training bool
			want     float64
		}{{false, 1}, {true, 0}} {
			require.NoError(t, norm.SetTraining(c.training))
			require.NoError(t, m.RunAll())
			graphtest.Close(t, slices.Repeat([]float64{c.want}, 4), graphtest.Elements(t, gradient.Value()), 1e-12)
		}
	}
}

func TestDropoutIsOffWithoutGradients(t *testing.T) {
	x := graphtest.New(G.Float32, 1).Input("x", 1, 1, 100)
	y := must(G.Dropout(x, 0.5))
	require.NoError(t, graphtest.Machine(t, x.Graph(), nil).RunAll())
	assert.Equal(t, x.Value().Data(), y.Value().Data())
}

func TestTapeMachineKeepsGorgoniasConventions(t *testing.T) {
	w := graphtest.New(G.Float64, 1).Values("w", []float64{1, 2}, 2)
	squares := must(G.Square(w))
	gradients(must(G.Sum(squares)), w)
	m, err := ops.NewTapeMachine(w.Graph(), G.BindDualValues(w), G.WithNaNWatch())
	require.NoError(t, err)
	defer m.Close()
	for _, want := range [][]float64{{2, 4}, {4, 8}} {
		require.NoError(t, m.RunAll())
		m.Reset()
		sum, err := w.Grad()
		require.NoError(t, err)
		assert.Equal(t, want, sum.Data())
	}
	inner, err := squares.Grad()
	require.NoError(t, err)
	assert.Equal(t, []any{[]float64{1, 4}, []float64{1, 1}}, []any{squares.Value().Data(), inner.Data()})

	require.NoError(t, G.Let(w, dense([]float64{1, math.NaN()}, 2)))
	assert.ErrorContains(t, m.RunAll(), "NaN found")
}
