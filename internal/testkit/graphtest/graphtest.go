// Package graphtest makes seeded input nodes and runs graphs, for tests.
package graphtest

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/ops"
)

// Floats lists the types that have gradients.
var Floats = []tensor.Dtype{G.Float32, G.Float64}

// A Builder adds input nodes of one type to a graph.
type Builder struct {
	Graph *G.ExprGraph
	Dtype tensor.Dtype
	Rand  *rand.Rand
}

// New starts a graph.
func New(dtype tensor.Dtype, seed uint64) Builder {
	return Builder{G.NewGraph(), dtype, rand.New(rand.NewPCG(seed, 0))}
}

// Input adds a node with values uniform from low to high.
func (b Builder) Input(name string, low, high float64, shape ...int) *G.Node {
	return b.node(name, shape, func(int) float64 { return low + (high-low)*b.Rand.Float64() })
}

// Values adds a node with the given values.
func (b Builder) Values(name string, values []float64, shape ...int) *G.Node {
	return b.node(name, shape, func(i int) float64 { return values[i] })
}

func (b Builder) node(name string, shape []int, value func(i int) float64) *G.Node {
	form := op.Form{Dtype: b.Dtype, Shape: shape}
	v := form.New()
	t, err := op.TensorOf(v, form)
	if err != nil {
		panic(err)
	}
	Set(t, value)
	return G.NodeFromAny(b.Graph, v, G.WithName(name))
}

// At returns element i of a tensor of floats or ints, in row-major order.
func At(t op.Tensor, i int) float64 {
	switch t.Dtype {
	case G.Float32:
		return float64(op.Flat[float32](t)[i])
	case G.Int:
		return float64(op.Flat[int](t)[i])
	}
	return op.Flat[float64](t)[i]
}

// Set gives each element of a floating-point tensor a value.
func Set(t op.Tensor, value func(i int) float64) {
	for i, at := range t.Offsets() {
		if t.Dtype == G.Float32 {
			op.Data[float32](t)[at] = float32(value(i))
		} else {
			op.Data[float64](t)[at] = value(i)
		}
	}
}

// Tape returns Gorgonia's own TapeMachine, or under the cuda tag ours, which the caller closes.
func Tape(t testing.TB, g *G.ExprGraph, opts ...G.VMOpt) G.VM {
	t.Helper()
	if gorgonia.TheirMachinesRunOnTheHost {
		return G.NewTapeMachine(g, opts...)
	}
	machine, err := ops.NewTapeMachine(g, opts...)
	require.NoError(t, err)
	return machine
}

// Run runs the nodes' graph on a TapeMachine and returns their values, row-major.
func Run(t testing.TB, nodes ...*G.Node) [][]float64 {
	t.Helper()
	values := make([]G.Value, len(nodes))
	for i, n := range nodes {
		G.Read(n, &values[i])
	}
	machine := Tape(t, nodes[0].Graph())
	defer machine.Close()
	require.NoError(t, machine.RunAll())
	return flatten(t, nodes, values)
}

func flatten(t testing.TB, nodes []*G.Node, values []G.Value) [][]float64 {
	t.Helper()
	results := make([][]float64, len(nodes))
	for i, n := range nodes {
		x, err := op.TensorOf(values[i], op.Form{Dtype: n.Dtype(), Shape: n.Shape()})
		require.NoError(t, err)
		for k := range x.Size() {
			results[i] = append(results[i], At(x, k))
		}
	}
	return results
}
