package graphtest

import (
	"testing"

	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/testkit/nearly"
	"github.com/gorgonia-spatial/spatial/ops/machine"
)

// Machine returns a machine of ours that is closed when the test ends.
func Machine(t testing.TB, g *G.ExprGraph, d machine.Device, options ...machine.Option) *machine.Machine {
	t.Helper()
	m, err := machine.New(g, d, options...)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, m.Close()) })
	return m
}

// RunOn is [Run] on a machine of ours, which trains as a TapeMachine does.
func RunOn(t testing.TB, d machine.Device, nodes ...*G.Node) [][]float64 {
	t.Helper()
	values := make([]G.Value, len(nodes))
	for i, n := range nodes {
		G.Read(n, &values[i])
	}
	m := Machine(t, nodes[0].Graph(), d, machine.Training)
	require.NoError(t, m.RunAll())
	require.NoError(t, m.Close())
	return flatten(t, nodes, values)
}

// Elements returns the elements of a value, row-major.
func Elements(t testing.TB, v G.Value) []float64 {
	t.Helper()
	require.NotNil(t, v)
	x, err := op.TensorOf(v, op.Form{Dtype: v.Dtype(), Shape: v.Shape()})
	require.NoError(t, err)
	elements := make([]float64, x.Size())
	for i := range elements {
		elements[i] = At(x, i)
	}
	return elements
}

// Close is [nearly.Equal].
var Close = nearly.Equal
