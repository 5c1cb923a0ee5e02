package grad_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/grad"
	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
)

func sumOfSquares(x *G.Node) *G.Node { return G.Must(G.Sum(G.Must(G.Square(x)))) }

func penalty(t *testing.T) (cost, w *G.Node) {
	b, ones := graphtest.New(G.Float64, 1), []float64{1, 1, 1, 1}
	x, w := b.Values("x", ones, 1, 1, 2, 2), b.Values("w", ones, 1, 1, 2, 2)
	dx, err := G.Grad(sumOfSquares(G.Must(G.HadamardProd(x, w))), x)
	require.NoError(t, err)
	return sumOfSquares(dx[0]), w
}

func TestCheckerSeesTermsLostToAnEarlierGrad(t *testing.T) {
	for _, c := range []grad.Checker{{}, {Machine: true}} {
		cost, w := penalty(t)
		for range 2 { // before the second G.Grad, and after it
			err := c.Verify(cost, w)
			if gorgonia.TheirMachinesRunOnTheHost { // ours gives no wrong value to show
				var m *grad.Mismatch
				require.ErrorAs(t, err, &m)
				assert.InDeltaSlice(t, []float64{8, 16}, []float64{m.Analytic, m.Numeric}, 1e-4)
			}
			assert.ErrorContains(t, err, "an earlier G.Grad")
			_, err = G.Grad(cost, w)
			require.NoError(t, err)
		}

		cost, w = penalty(t)
		_, err := G.Grad(G.Must(G.Add(cost, sumOfSquares(w))), w)
		require.NoError(t, err)
		assert.ErrorContains(t, c.Verify(cost, w), "an earlier G.Grad", "a term of a larger cost")
	}
}

func TestCheckerSeesAGradientThatIsAnotherCosts(t *testing.T) {
	x := graphtest.New(G.Float64, 1).Input("x", 1, 2, 3)
	shared := G.Must(G.Tanh(x))
	first, second := G.Must(G.Sum(shared)), sumOfSquares(shared)
	_, err := G.Grad(first, x)
	require.NoError(t, err)
	grad.Check(t, first, x)
	grad.Check(t, shared, x)
	assert.ErrorContains(t, grad.Checker{}.Verify(second, x), "an earlier G.Grad")
}

// symbolicOnly hides an op's DoDiff.
type symbolicOnly struct{ G.SDOp }

func TestCheckerNamesAMissingDoDiff(t *testing.T) {
	x := graphtest.New(G.Float64, 1).Input("x", 1, 2, 3)
	y := G.Must(G.ApplyOp(symbolicOnly{G.Must(G.Square(graphtest.New(G.Float64, 1).Input("x", 1, 2, 3))).Op().(G.SDOp)}, x))
	assert.ErrorContains(t, grad.Checker{Lisp: true}.Verify(y, x), "has no DoDiff method")
	grad.Checker{Machine: true}.Check(t, y, x)
}
