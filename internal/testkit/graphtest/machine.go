package graphtest

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/ops/machine"
)

// Machine returns a machine of ours that is closed when the test ends.
func Machine(t testing.TB, g *G.ExprGraph, d machine.Device) *machine.Machine {
	t.Helper()
	m, err := machine.New(g, d)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, m.Close()) })
	return m
}

// RunOn is [Run] on a machine of ours.
func RunOn(t testing.TB, d machine.Device, nodes ...*G.Node) [][]float64 {
	t.Helper()
	values := make([]G.Value, len(nodes))
	for i, n := range nodes {
		G.Read(n, &values[i])
	}
	m := Machine(t, nodes[0].Graph(), d)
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

// Close fails unless the lists agree within tol of want's greatest magnitude, or of 1.
func Close(t testing.TB, want, got []float64, tol float64, what ...any) {
	t.Helper()
	require.Len(t, got, len(want), what...)
	scale := 1.0
	for _, v := range want {
		if !math.IsInf(v, 0) && math.Abs(v) > scale {
			scale = math.Abs(v)
		}
	}
	for i, w := range want {
		if !(math.Abs(got[i]-w) <= tol*scale) && got[i] != w && !(math.IsNaN(w) && math.IsNaN(got[i])) {
			require.Fail(t, fmt.Sprintf("element %d is %v, want %v", i, got[i], w), what...)
		}
	}
}
