package onnx

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/grad"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/models"
)

func nodesOf(g *G.ExprGraph, tensors []Tensor) (nodes G.Nodes) {
	for i, t := range tensors {
		v, _ := t.view()
		value, copied := v.Reuse(nil)
		copy(copied.Raw, v.Raw)
		nodes = append(nodes, G.NodeFromAny(g, value, G.WithName(fmt.Sprint("input ", i))))
	}
	return nodes
}

func applied(t *testing.T, folder string, inputs G.Nodes, outputs ...string) (*Network, error) {
	m, err := Load(filepath.Join(folder, "model.onnx"))
	require.NoError(t, err)
	return m.Apply(inputs, outputs...)
}

// valuesOf runs nodes on a machine that start makes.
func valuesOf(t *testing.T, nodes G.Nodes, start func(g *G.ExprGraph) G.VM) (tensors []Tensor) {
	values := make([]G.Value, len(nodes))
	for i, n := range nodes {
		G.Read(n, &values[i])
	}
	require.NoError(t, start(nodes[0].Graph()).RunAll())
	for i, n := range nodes {
		v, err := op.TensorOf(values[i], op.Form{Dtype: n.Dtype(), Shape: n.Shape()})
		require.NoError(t, err)
		tensors = append(tensors, tensorOf(v.Packed()))
	}
	return tensors
}

func TestApplyGivesTheSameValuesAndRightGradients(t *testing.T) {
	isEmpty := func(x Tensor) bool { return slices.Contains(x.Shape, 0) }
	isInteger := func(n *G.Node) bool { return n.Dtype() != G.Float32 }
	for _, folder := range casesIn(t, smallCases(t)) {
		name, trial := filepath.Base(folder), trialsOf(t, folder)[0]
		if len(trial.inputs) == 0 || slices.ContainsFunc(slices.Concat(trial.inputs, trial.outputs), isEmpty) {
			continue
		}
		t.Run(name, func(t *testing.T) {
			for _, start := range []func(g *G.ExprGraph) G.VM{
				func(g *G.ExprGraph) G.VM { return graphtest.Machine(t, g, nil) },
				func(g *G.ExprGraph) G.VM { return G.NewTapeMachine(g) },
			} {
				n, err := applied(t, folder, nodesOf(G.NewGraph(), trial.inputs))
				if operator, _, _ := strings.Cut(name, "_"); errors.Is(err, errVaries) {
					require.Contains(t, "ConstantOfShape Range NonZero NonMaxSuppression TopK two", operator)
					return
				}
				require.NoError(t, err)
				gap, err := errorOf(valuesOf(t, n.Outputs, start), trial.outputs)
				require.NoError(t, err)
				require.Less(t, gap, tolerance)
			}
			inputs := nodesOf(G.NewGraph(), trial.inputs)
			n, _ := applied(t, folder, inputs)
			if wrt := slices.DeleteFunc(append(inputs, n.Weights...), isInteger); !isInteger(n.Outputs[0]) && len(wrt) > 0 {
				grad.Checker{Samples: 4}.Check(t, n.Outputs[0], wrt...)
			}
		})
	}
}

func TestApplyNamesWeightsThatAreItsOwn(t *testing.T) {
	cases := smallCases(t)
	folder := filepath.Join(cases, "free_axes")
	trial := trialsOf(t, folder)[0]
	inputs := nodesOf(G.NewGraph(), trial.inputs)
	m, err := Load(filepath.Join(folder, "model.onnx"))
	require.NoError(t, err)
	first, err := m.Apply(inputs)
	require.NoError(t, err)
	clear(first.Weights[0].Value().Data().([]float32))
	second, err := m.Apply(inputs)
	require.NoError(t, err)
	var names []string
	for _, w := range append(first.Weights, second.Weights...) {
		names = append(names, w.Name())
	}
	assert.Equal(t, []string{"conv.weight", "conv.bias", "conv.weight#2", "conv.bias#2"}, names)
	gap, err := errorOf(valuesOf(t, second.Outputs, func(g *G.ExprGraph) G.VM { return graphtest.Machine(t, g, nil) }), trial.outputs)
	require.NoError(t, err)
	assert.Less(t, gap, tolerance)
	path := filepath.Join(t.TempDir(), "weights.safetensors")
	assert.NoError(t, errors.Join(models.SaveWeights(path, first.Weights), models.LoadWeights(path, first.Weights)))

	for name, weights := range map[string]int{"BatchNormalization_0": 2, "Resize_1": 0, "Pad_0": 0} {
		folder := filepath.Join(cases, name)
		n, err := applied(t, folder, nodesOf(G.NewGraph(), trialsOf(t, folder)[0].inputs))
		require.NoError(t, err)
		assert.Len(t, n.Weights, weights, name)
	}
}

func TestApplyStopsBeforeShapesOfTheData(t *testing.T) {
	folder, g := filepath.Join(smallCases(t), "two_stages"), G.NewGraph()
	inputs := nodesOf(g, trialsOf(t, folder)[0].inputs)
	_, err := applied(t, folder, inputs)
	assert.ErrorIs(t, err, ErrUnsupported)
	assert.ErrorContains(t, err, `NonZero "t3.0"`)
	assert.Len(t, g.AllNodes(), len(inputs), "nothing is added")
	_, err = applied(t, folder, inputs, "t1.0")
	assert.NoError(t, err)
}

func TestGridBeforeSamplerBecomesWarp(t *testing.T) {
	var steps []string
	_, err := replay(t, filepath.Join(smallCases(t), "transformer"), Options{Timed: func(step string, _ time.Duration) { steps = append(steps, step) }}, errorOf)
	require.NoError(t, err)
	assert.Contains(t, fmt.Sprint(steps), "GridSample")
	assert.NotContains(t, fmt.Sprint(steps), "AffineGrid")
}
