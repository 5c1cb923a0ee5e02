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

func warped(b graphtest.Builder, x *G.Node, side int) *G.Node {
	return G.Must(ops.Warp(x, b.Values("theta", []float64{0.9, 0.1, 0, -0.1, 0.9, 0}, 1, 2, 3), []int{side, side}, ops.Sampling{}))
}

func TestTapeMachineUploadsConstants(t *testing.T) {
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
