//go:build cuda

package ops_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/grad"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/ops"
)

// assertSameOnCPU builds a graph twice, and runs it on the device and on the CPU.
func assertSameOnCPU(t *testing.T, name string, build func(b graphtest.Builder) *G.Node) {
	t.Helper()
	for dtype, tolerance := range map[tensor.Dtype]float64{G.Float32: 1e-4, G.Float64: 1e-12} {
		want := graphtest.RunOnCPU(t, build(graphtest.New(dtype, 1)))
		assert.InDeltaSlice(t, want[0], graphtest.Run(t, build(graphtest.New(dtype, 1)))[0], tolerance, "%s of %v", name, dtype)
	}
}

func TestGorgoniasUnaryOpsNeedNoSetUp(t *testing.T) {
	type table = map[string]func(*G.Node) (*G.Node, error)
	for least, functions := range map[float64]table{
		-3: {
			"Abs": G.Abs, "Sign": G.Sign, "Ceil": G.Ceil, "Floor": G.Floor, "Sin": G.Sin, "Cos": G.Cos, "Exp": G.Exp, "Neg": G.Neg,
			"Square": G.Square, "Cube": G.Cube, "Tanh": G.Tanh, "Sigmoid": G.Sigmoid, "Expm1": G.Expm1, "Softplus": G.Softplus,
		},
		0.1: {"Log": G.Log, "Log2": G.Log2, "Sqrt": G.Sqrt, "Inverse": G.Inverse, "InverseSqrt": G.InverseSqrt, "Log1p": G.Log1p},
	} {
		for name, f := range functions {
			assertSameOnCPU(t, name, func(b graphtest.Builder) *G.Node { return G.Must(f(b.Input("x", least, 3, 3, 400))) })
		}
	}
	assertSameOnCPU(t, "Sign of 0", func(b graphtest.Builder) *G.Node { return G.Must(G.Sign(b.Values("x", []float64{0, 1}, 2))) })
}

func TestGorgoniasBinaryOpsNeedNoSetUp(t *testing.T) {
	type binary = func(a, b *G.Node) (*G.Node, error)
	floats := func(f func(a, b *G.Node, same bool) (*G.Node, error)) binary {
		return func(a, b *G.Node) (*G.Node, error) { return f(a, b, true) }
	}
	for name, f := range map[string]binary{
		"Add": G.Add, "Sub": G.Sub, "HadamardProd": G.HadamardProd, "HadamardDiv": G.HadamardDiv, "Pow": G.Pow,
		"Lt": floats(G.Lt), "Gt": floats(G.Gt), "Lte": floats(G.Lte), "Gte": floats(G.Gte), "Eq": floats(G.Eq), "Ne": floats(G.Ne),
	} {
		for _, shapes := range [][2][]int{{{3}, {3}}, {{3}, nil}, {nil, {3}}, {nil, nil}} {
			assertSameOnCPU(t, name, func(b graphtest.Builder) *G.Node {
				return G.Must(f(b.Values("a", []float64{2, 1, 3}, shapes[0]...), b.Values("b", []float64{3, 1, 2}, shapes[1]...)))
			})
		}
	}
}

func TestAMatrixTimesAVector(t *testing.T) {
	assertSameOnCPU(t, "Mul", func(b graphtest.Builder) *G.Node {
		return G.Must(G.Mul(b.Input("a", -1, 1, 3, 4), b.Input("x", -1, 1, 4)))
	})
}

func warped(b graphtest.Builder, x *G.Node, side int) *G.Node {
	return G.Must(ops.Warp(x, b.Values("theta", []float64{0.9, 0.1, 0, -0.1, 0.9, 0}, 1, 2, 3), []int{side, side}, ops.Sampling{}))
}

func TestConstantsAreUploaded(t *testing.T) {
	b := graphtest.New(G.Float64, 1)
	x := G.NewConstant(tensor.New(tensor.WithShape(1, 1, 1, 2), tensor.WithBacking([]float64{1, 2})))
	y := G.Must(ops.Warp(x, b.Values("mirror", []float64{-1, 0, 0, 0, 1, 0}, 1, 2, 3), []int{1, 2}, ops.Sampling{}))
	assert.Equal(t, []float64{2, 1}, graphtest.Run(t, y)[0])
}

// The check hangs if it closes a machine too early.
func TestGradientsAreCheckedWhileCuBLASIsSlowToOpen(t *testing.T) {
	t.Setenv("SPATIAL_EMULATOR_BLAS_MS", "100")
	b := graphtest.New(G.Float64, 1)
	x := b.Input("x", -1, 1, 1, 1, 3, 3)
	grad.Checker{Lisp: true}.Check(t, warped(b, x, 2), x)
}

// Gorgonia's own CUDA machine gets each of these wrong, or crashes.
func TestTapeMachineMendsTheFaultsOfGorgoniasOnADevice(t *testing.T) {
	start := func() (*G.ExprGraph, *G.Node) {
		g := G.NewGraph()
		return g, input(g, "w", []float64{1, 2, 3, 4}, 2, 2)
	}
	for _, dual := range []bool{false, true} {
		g, w := start()
		_, err := G.Grad(G.Must(G.Sum(G.Must(G.Square(w)))), w)
		require.NoError(t, err)
		machine := graphtest.Tape(t, g, map[bool][]G.VMOpt{true: {G.BindDualValues(w)}}[dual]...)
		require.NoError(t, machine.RunAll())
		require.NoError(t, G.NewVanillaSolver(G.WithLearnRate(1)).Step(G.NodesToValueGrads(G.Nodes{w})))
		assert.Equal(t, []float64{-1, -2, -3, -4}, w.Value().Data())
		require.NoError(t, machine.Close())
	}

	_, w := start()
	require.NoError(t, w.Value().(*tensor.Dense).T())
	assert.Equal(t, []float64{-1, -3, -2, -4}, graphtest.Run(t, G.Must(G.Neg(w)))[0])

	_, w = start()
	y := G.Must(G.Neg(w))
	assert.Equal(t, []float64{-11, -22, -33, -44}, graphtest.Run(t, G.Must(G.Add(y, G.Must(G.Mul(w, G.Must(G.Sum(G.Must(G.Reshape(y, tensor.Shape{4})))))))))[0])

	_, w = start()
	assert.Equal(t, []float64{10}, graphtest.Run(t, G.Must(G.Sum(w)))[0])

	_, w = start()
	x := w
	for range 300 {
		x = G.Must(G.Add(G.Must(G.Neg(x)), w))
	}
	assert.Equal(t, []float64{1, 2, 3, 4}, graphtest.Run(t, x)[0])
}
