//go:build cuda

package ops_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/grad"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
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

// Nearly every block of the arena is freed here, which makes it merge them.
func TestALongChainKeepsItsMemoryApart(t *testing.T) {
	assertSameOnCPU(t, "chain", func(b graphtest.Builder) *G.Node {
		x := b.Input("x", -1, 1, 1, 1, 9, 9)
		for range 60 {
			x = warped(b, x, 4+b.Rand.IntN(20))
		}
		return x
	})
}

func TestOurOpsKeepTheirTurnAmongGorgonias(t *testing.T) {
	assertSameOnCPU(t, "mixed", func(b graphtest.Builder) *G.Node {
		x := b.Input("x", -1, 1, 1, 1, 6, 6)
		for i := range 8 {
			for range i {
				x = G.Must(G.Sin(x))
			}
			x = warped(b, x, 6)
		}
		return x
	})
}

// Gorgonia's queue holds 21 of its ops, and any of ours empties it.
func TestAReshapeBreaksUpALongRunOfGorgoniasOps(t *testing.T) {
	assertSameOnCPU(t, "long", func(b graphtest.Builder) *G.Node {
		w := b.Input("w", -1, 1, 3)
		x := w
		for range 15 {
			for range 10 {
				x = G.Must(G.Add(G.Must(G.Sin(x)), w))
			}
			x = G.Must(ops.Reshape(x, 3))
		}
		return x
	})
}

func TestConstantsAreUploaded(t *testing.T) {
	b := graphtest.New(G.Float64, 1)
	x := G.NewConstant(tensor.New(tensor.WithShape(1, 1, 1, 2), tensor.WithBacking([]float64{1, 2})))
	y := G.Must(ops.Warp(x, b.Values("mirror", []float64{-1, 0, 0, 0, 1, 0}, 1, 2, 3), []int{1, 2}, ops.Sampling{}))
	assert.Equal(t, []float64{2, 1}, graphtest.Run(t, y)[0])
}

// Nothing here makes the machine wait, so our op must.
func TestAResultIsCompleteWhenRunAllReturns(t *testing.T) {
	b := graphtest.New(G.Float64, 1)
	grid := G.Must(ops.AffineGrid(b.Values("theta", []float64{1, 0, 0, 0, 1, 0}, 1, 2, 3), []int{1, 2}, ops.Sampling{}))
	machine := graphtest.Tape(t, b.Graph)
	defer machine.Close()
	require.NoError(t, machine.RunAll())
	assert.Equal(t, []float64{-0.5, 0, 0.5, 0}, grid.Value().Data())
}

func TestAnInputThatGorgoniaReshapedIsRefused(t *testing.T) {
	b := graphtest.New(G.Float64, 1)
	y := warped(b, b.Input("x", -1, 1, 1, 1, 3, 3), 2)
	theta := G.Must(G.Concat(0, G.Must(G.Reshape(y, tensor.Shape{4})), b.Input("rest", 0, 1, 2)))
	G.Must(ops.Warp(y, G.Must(ops.Reshape(theta, 1, 2, 3)), []int{2, 2}, ops.Sampling{}))
	machine := graphtest.Tape(t, b.Graph)
	defer machine.Close()
	assert.ErrorContains(t, machine.RunAll(), "use ops.Reshape")
}

// The check hangs if it closes a machine too early.
func TestGradientsAreCheckedWhileCuBLASIsSlowToOpen(t *testing.T) {
	t.Setenv("SPATIAL_EMULATOR_BLAS_MS", "100")
	b := graphtest.New(G.Float64, 1)
	x := b.Input("x", -1, 1, 1, 1, 3, 3)
	grad.Checker{Lisp: true}.Check(t, warped(b, x, 2), x)
}

func TestALispMachineIsToldToForceTheCPU(t *testing.T) {
	b := graphtest.New(G.Float64, 1)
	warped(b, b.Input("x", -1, 1, 1, 1, 3, 3), 2)
	machine, err := op.Start(func() G.VM { return G.NewLispMachine(b.Graph, G.ExecuteFwdOnly()) })
	require.NoError(t, err)
	defer machine.Close()
	assert.ErrorContains(t, machine.RunAll(), "call its ForceCPU")
}
