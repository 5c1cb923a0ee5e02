package ops_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/ops"
)

func sumOfSquares(x *G.Node) *G.Node { return G.Must(G.Sum(G.Must(G.Square(x)))) }

func TestGradOfAGradientIsAnErrorWithAWayOut(t *testing.T) {
	s := ops.Sampling{Pixels: true}
	for name, apply := range map[string]func(x, theta *G.Node) (*G.Node, error){
		"Warp": func(x, theta *G.Node) (*G.Node, error) { return ops.Warp(x, theta, []int{1, 2}, s) },
		"GridSample": func(x, theta *G.Node) (*G.Node, error) {
			return ops.GridSample(x, G.Must(ops.AffineGrid(theta, []int{1, 2}, s)), s)
		},
		"Reshape": func(x, _ *G.Node) (*G.Node, error) { return ops.Reshape(x, 1, 2) },
		"Mean":    func(x, _ *G.Node) (*G.Node, error) { return ops.Mean(x, 0) },
	} {
		b := graphtest.New(G.Float64, 1)
		x := b.Values("x", []float64{1, 2}, 1, 1, 1, 2)
		y := G.Must(apply(x, b.Values("theta", []float64{1, 0, 0, 0, 1, 0}, 1, 2, 3)))
		w := b.Values("w", []float64{3, 4}, y.Shape()...)
		dx, err := G.Grad(G.Must(G.Sum(G.Must(G.HadamardProd(w, y)))), x)
		require.NoError(t, err)
		_, err = G.Grad(G.Must(G.Add(sumOfSquares(w), sumOfSquares(dx[0]))), w)
		assert.ErrorContains(t, err, "a gradient of a gradient", name)
		assert.ErrorContains(t, err, "use grad.Of", name)
	}
}

// The first gradient stops above the warp, so none of our backward ops is in the second cost.
func TestGradRefusesTermsLostAboveOurOp(t *testing.T) {
	b := graphtest.New(G.Float64, 1)
	theta, z := b.Input("theta", -1, 1, 1, 2, 3), b.Input("z", 1, 2, 1, 1, 2, 2)
	y := G.Must(ops.Warp(b.Input("x", 0, 1, 1, 1, 3, 3), theta, []int{2, 2}, ops.Sampling{}))
	dz, err := G.Grad(sumOfSquares(G.Must(G.HadamardProd(y, z))), z)
	require.NoError(t, err)
	_, err = G.Grad(sumOfSquares(dz[0]), theta)
	assert.ErrorContains(t, err, "an earlier G.Grad")
}

func TestGradServesTwoModelsOfOneGraph(t *testing.T) {
	b := graphtest.New(G.Float64, 1)
	x := b.Input("x", 0, 1, 1, 1, 3, 3)
	for _, name := range []string{"first", "second"} {
		theta := b.Input(name, -1, 1, 1, 2, 3)
		_, err := G.Grad(sumOfSquares(G.Must(ops.Warp(x, theta, []int{2, 2}, ops.Sampling{}))), theta)
		assert.NoError(t, err)
	}
}

// By Gorgonia's hash alone, step 191 of this chain is step 175.
func TestNodesNeverMergeByChance(t *testing.T) {
	b := graphtest.New(G.Float64, 1)
	x, theta := b.Input("x119", 0, 1, 1, 1, 1, 4096), b.Values("theta", []float64{1, 0, 1, 0, 1, 0}, 1, 2, 3)
	hashes := map[uint32]bool{}
	for range 300 {
		x = G.Must(ops.Warp(x, theta, []int{1, 4096}, ops.Sampling{Pixels: true}))
		hashes[x.Hashcode()] = true
	}
	assert.Len(t, hashes, 300)
}
