//go:build !cuda

package grad_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/grad"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/models"
	"github.com/gorgonia-spatial/spatial/ops"
)

func of(t *testing.T, cost *G.Node, wrt ...*G.Node) G.Nodes {
	t.Helper()
	gradients, err := grad.Of(cost, wrt...)
	require.NoError(t, err)
	return gradients
}

func sum(x *G.Node) *G.Node { return G.Must(ops.Sum(x)) }

type runner func(t *testing.T, nodes ...*G.Node) [][]float64

func onBothMachines(t *testing.T, test func(t *testing.T, run runner)) {
	t.Run("tape", func(t *testing.T) {
		test(t, func(t *testing.T, nodes ...*G.Node) [][]float64 { return graphtest.Run(t, nodes...) })
	})
	t.Run("ours", func(t *testing.T) {
		test(t, func(t *testing.T, nodes ...*G.Node) [][]float64 { return graphtest.RunOn(t, nil, nodes...) })
	})
}

func TestOfGivesEveryOrderOfAPower(t *testing.T) {
	onBothMachines(t, func(t *testing.T, run runner) {
		x := graphtest.New(G.Float64, 1).Values("x", []float64{0, -2, 3}, 3)
		orders := G.Nodes{G.Must(G.Pow(x, G.NewConstant(3.0)))}
		for i := range 5 {
			orders = append(orders, of(t, sum(orders[i]), x)...)
		}
		assert.Equal(t, [][]float64{{0, 12, 27}, {0, -12, 18}, {6, 6, 6}, {0, 0, 0}, {0, 0, 0}}, run(t, orders[1:]...))
	})
}

func TestOfGivesZerosWhereTheDerivativeIsZero(t *testing.T) {
	onBothMachines(t, func(t *testing.T, run runner) {
		b := graphtest.New(G.Float32, 1)
		x, s := b.Input("x", 1, 2, 2, 1, 2), b.Input("s", 1, 2)
		linear := G.Must(G.Add(sum(G.Must(G.Add(x, G.Must(G.Floor(x))))), s))
		first := of(t, linear, x, s, x)
		second := of(t, sum(first[0]), x, s)
		assert.Equal(t, x.Shape(), second[0].Shape())
		assert.True(t, second[1].IsScalar())
		assert.Equal(t, [][]float64{{1, 1, 1, 1}, {1}, {1, 1, 1, 1}, {0, 0, 0, 0}, {0}}, run(t, append(first, second...)...))
	})
}

func TestOfAndGradLeaveEachOtherRight(t *testing.T) {
	shift := []float64{1, 0, 0.3, 0, 1, 0.2}
	build := func() (costs [2]*G.Node, inputs G.Nodes) {
		b := graphtest.New(G.Float64, 1)
		x, theta, w := b.Input("x", 0, 1, 1, 1, 4, 4), b.Values("theta", shift, 1, 2, 3), b.Input("w", -1, 1, 1, 1, 2, 2)
		y := G.Must(G.Tanh(G.Must(ops.Warp(x, theta, []int{4, 4}, ops.Sampling{}))))
		y = G.Must(G.Conv2d(y, w, tensor.Shape{2, 2}, []int{0, 0}, []int{1, 1}, []int{1, 1}))
		return [2]*G.Node{sum(G.Must(G.Square(y))), sum(G.Must(G.Sin(y)))}, G.Nodes{x, theta, w}
	}
	onBothMachines(t, func(t *testing.T, run runner) {
		var want [][]float64
		for i := range 2 {
			costs, inputs := build()
			gradients, err := G.Grad(costs[i], inputs...)
			require.NoError(t, err)
			want = append(want, graphtest.RunOn(t, nil, gradients...)...)
		}
		costs, inputs := build()
		before := of(t, costs[1], inputs...)
		theirs, err := G.Grad(costs[0], inputs...)
		require.NoError(t, err)
		after := append(of(t, costs[0], inputs...), of(t, costs[1], inputs...)...)
		assert.Same(t, theirs[1], inputs[1].Deriv())
		for i, got := range run(t, append(append(theirs, before...), after...)...) {
			graphtest.Close(t, want[i%6], got, 1e-12, i)
		}
	})
}

func TestOfAndGradDifferentiateEachOthersGradients(t *testing.T) {
	type pass func(*G.Node, ...*G.Node) (G.Nodes, error)
	penalty := func(first, second pass) []float64 {
		b := graphtest.New(G.Float64, 1)
		x, theta := b.Input("x", 0, 1, 1, 2, 4, 4), b.Input("theta", -1, 1, 1, 3, 3)
		y := G.Must(ops.Warp(x, theta, []int{3, 3}, ops.Sampling{Mode: ops.Bicubic, Padding: ops.Wrap}))
		y = G.Must(G.SoftMax(G.Must(G.Slice(G.Must(ops.Reshape(y, 6, 3)), G.S(1, 5)))))
		gradients, err := first(G.Must(G.Mean(G.Must(G.Square(y)))), theta)
		require.NoError(t, err)
		cost := sumOfSquares(gradients[0])
		grad.Checker{Order: 1, Machine: true, Samples: 8}.Check(t, cost, x, theta)
		gradients, err = second(cost, theta)
		require.NoError(t, err)
		return graphtest.RunOn(t, nil, gradients...)[0]
	}
	want := penalty(grad.Of, grad.Of)
	graphtest.Close(t, want, penalty(G.Grad, grad.Of), 1e-10)
	graphtest.Close(t, want, penalty(grad.Of, G.Grad), 1e-10)
}

func TestGradRefusesOfsGradientsAfterAnotherGrad(t *testing.T) {
	x := graphtest.New(G.Float64, 1).Input("x", 0, 1, 3)
	cost := sum(G.Must(G.Tanh(x)))
	_, err := G.Grad(cost, x)
	require.NoError(t, err)
	_, err = G.Grad(sumOfSquares(of(t, cost, x)[0]), x)
	assert.ErrorContains(t, err, "use grad.Of")
}

func TestOfBuildsOnlyWhatIsAskedFor(t *testing.T) {
	b := graphtest.New(G.Float64, 1)
	x, theta := b.Input("x", 0, 1, 1, 1, 4, 4), b.Input("theta", -1, 1, 1, 2, 3)
	cost := sum(G.Must(ops.Warp(G.Must(G.Tanh(x)), theta, []int{3, 3}, ops.Sampling{})))
	before := len(b.Graph.AllNodes())
	first := of(t, cost, theta)
	assert.Equal(t, first, of(t, cost, theta), "the same nodes")
	var names []string
	for _, n := range b.Graph.AllNodes()[before:] {
		if name := n.Op().String(); name != "FromHost" && name[:3] != "Scr" { // which the cuda tag adds
			names = append(names, name)
		}
	}
	assert.Equal(t, []string{"Seed", "Reshape", "Spread", "WarpGrad[1]"}, names)
}

func TestOfTakesNodesThatAreNotInputs(t *testing.T) {
	x := graphtest.New(G.Float64, 1).Values("x", []float64{1, 2}, 2)
	y := G.Must(G.Square(x))
	cost := G.Must(ops.Reshape(sumOfSquares(y), 1, 1))
	assert.Equal(t, [][]float64{{2, 8}, {4, 32}, {1}}, graphtest.RunOn(t, nil, of(t, cost, y, x, cost)...))
}

func TestOfsCostAndGradientsGetValues(t *testing.T) {
	x := graphtest.New(G.Float64, 1).Values("x", []float64{1, 2}, 2)
	cost := sum(G.Must(G.Cube(x)))
	first := of(t, cost, x)[0]
	second := of(t, sum(first), x)[0]
	G.Read(x, new(G.Value))
	require.NoError(t, graphtest.Machine(t, x.Graph(), nil).RunAll())
	assert.Equal(t, []any{9.0, []float64{3, 12}, []float64{6, 12}}, []any{cost.Value().Data(), first.Value().Data(), second.Value().Data()})
}

// A TapeMachine would let the Sub overwrite the sigmoid, through the Reshape.
func TestOfIsRightWhereGorgoniaSharesMemory(t *testing.T) {
	b := graphtest.New(G.Float64, 1)
	x := b.Input("x", -1, 1, 1, 2)
	flat := G.Must(G.Reshape(G.Must(G.Sigmoid(x)), tensor.Shape{2}))
	grad.Checker{Order: 2}.Check(t, G.Must(G.Sub(flat, b.Input("y", 1, 2, 2))), x)
}

func TestOfFollowsASliceThatMoves(t *testing.T) {
	x := graphtest.New(G.Float64, 1).Values("x", []float64{1, 2, 3, 4}, 4)
	part := G.Must(G.Slice(x, G.S(0, 2)))
	second := of(t, sumOfSquares(of(t, sumOfSquares(part), x)[0]), x)[0]
	m := graphtest.Machine(t, x.Graph(), nil)
	for start, want := range [][]float64{{8, 16, 0, 0}, {0, 16, 24, 0}} {
		require.NoError(t, G.UnsafeLet(part, G.S(start, start+2)))
		require.NoError(t, m.RunAll())
		assert.Equal(t, want, graphtest.Elements(t, second.Value()))
	}
}

func TestOfUsesDropoutsMaskAtEveryOrder(t *testing.T) {
	onBothMachines(t, func(t *testing.T, run runner) {
		x := graphtest.New(G.Float64, 1).Input("x", 1, 2, 200)
		y := G.Must(G.Dropout(x, 0.2))
		first := of(t, sumOfSquares(y), x)[0]
		got := run(t, y, first, of(t, sum(first), x)[0])
		assert.Contains(t, got[0], 0.0)
		for i, y := range got[0] {
			assert.InDeltaSlice(t, []float64{2 * y / 0.8, 2 / 0.64 * math.Ceil(y/10)}, []float64{got[1][i], got[2][i]}, 1e-12)
		}
	})
}

func TestOfGivesAnMLPsSecondDerivatives(t *testing.T) {
	b := graphtest.New(G.Float64, 1)
	x, labels := b.Input("x", -1, 1, 3, 2, 2), tensor.New(tensor.WithBacking([]int{2, 0, 1}))
	m, err := models.NewMLP(x, models.MLPConfig{Name: "m", Hidden: []int{5, 4}, Outputs: 3})
	require.NoError(t, err)
	loss := G.Must(models.CrossEntropy(m.Output, G.NodeFromAny(b.Graph, labels, G.WithName("labels"))))
	for _, ours := range []bool{false, true} {
		grad.Checker{Order: 2, Samples: 2, Machine: ours}.Check(t, loss, append(G.Nodes{x}, m.Weights...)...)
	}
}

func TestOfRefusesBadArguments(t *testing.T) {
	b := graphtest.New(G.Float64, 1)
	x, unused := b.Input("x", 0, 1, 3), b.Input("unused", 0, 1, 3)
	counts := G.NodeFromAny(b.Graph, tensor.New(tensor.WithBacking([]int{1, 2})), G.WithName("counts"))
	for _, c := range []struct {
		cost, wrt *G.Node
		kind      error
		text      string
	}{
		{nil, x, kernels.ErrShape, "cost is nil"},
		{x, x, kernels.ErrShape, "want a scalar"},
		{G.NewConstant(1.0), x, kernels.ErrOption, "cost is a constant"},
		{sum(x), nil, kernels.ErrShape, "wrt[0] is nil"},
		{sum(x), counts, kernels.ErrType, "wrt[0] is int"},
		{sum(x), unused, kernels.ErrOption, "wrt[0] is unused"},
		{sum(x), graphtest.New(G.Float64, 1).Input("x", 0, 1, 3), kernels.ErrOption, "that the cost depends on"},
	} {
		_, err := grad.Of(c.cost, c.wrt)
		assert.ErrorIs(t, err, c.kind, c.text)
		assert.ErrorContains(t, err, c.text)
	}
}

// withSymDiff is an op from outside, whose gradient is an op that claims to have none.
type withSymDiff struct {
	G.SDOp
	isGradient bool
}

func (o withSymDiff) String() string     { return fmt.Sprint("outside ", o.isGradient) }
func (o withSymDiff) DiffWRT(int) []bool { return []bool{!o.isGradient} }
func (o withSymDiff) SymDiff(_ G.Nodes, _, d *G.Node) (G.Nodes, error) {
	n, err := G.ApplyOp(withSymDiff{o.SDOp, true}, d)
	return G.Nodes{n}, err
}

func TestOfNeverTakesAGradientForAConstant(t *testing.T) {
	x := graphtest.New(G.Float64, 1).Input("x", 1, 2, 3)
	neg := G.Must(G.Neg(graphtest.New(G.Float64, 1).Input("x", 1, 2, 3))).Op().(G.SDOp)
	cost := sumOfSquares(G.Must(G.ApplyOp(withSymDiff{SDOp: neg}, x)))
	grad.Checker{Order: 1, Machine: true}.Check(t, cost, x)
	_, err := grad.Of(G.Must(G.Add(cost, sumOfSquares(of(t, cost, x)[0]))), x)
	assert.ErrorIs(t, err, grad.ErrNoDerivative)
	assert.ErrorContains(t, err, "outside true")
}

func TestCheckerFindsAWrongSecondDerivative(t *testing.T) {
	square := func(out kernels.View[float64], in []kernels.View[float64]) error {
		out.Data[0] = in[0].Data[0] * in[0].Data[0]
		return nil
	}
	// The gradient has the right value, but its own is lost in a constant.
	f := ops.Custom[float64]{Name: "Cube", Forward: func(out kernels.View[float64], in []kernels.View[float64]) error {
		x := in[0].Data[0]
		out.Data[0] = x * x * x / 3
		return nil
	}, Gradient: func(_ int, in G.Nodes, _, dOut *G.Node) (*G.Node, error) {
		return G.Mul(dOut, G.Must(ops.Detach(G.Must(ops.Custom[float64]{Name: "Square", Forward: square}.Apply(nil, in...)))))
	}}
	x := graphtest.New(G.Float64, 1).Input("x", 1, 2)
	y := G.Must(f.Apply(nil, x))
	assert.NoError(t, grad.Checker{Order: 1}.Verify(y, x))
	err := grad.Checker{Order: 2}.Verify(y, x)
	assert.ErrorContains(t, err, "grad: x[]: the graph's gradient of the gradient of x is")
	assert.ErrorContains(t, grad.Checker{Order: 2, Lisp: true}.Verify(y, x), "Lisp is set with Order")
}

func TestGGradDifferentiatesAGradientThroughGorgoniasConvolution(t *testing.T) {
	b := graphtest.New(G.Float64, 1)
	x, w := b.Input("x", -1, 1, 2, 2, 4, 4), b.Input("w", -1, 1, 2, 2, 1, 1)
	y := G.Must(G.Conv2d(x, w, tensor.Shape{1, 1}, []int{0, 0}, []int{1, 1}, []int{1, 1}))
	cost := sum(G.Must(G.Square(y)))
	loss := G.Must(G.Add(cost, sum(G.Must(G.Square(of(t, cost, x)[0])))))
	grad.Checker{Order: 1, Samples: 4}.Check(t, loss, w)
	want := of(t, loss, w)[0]
	got, err := G.Grad(loss, w)
	require.NoError(t, err)
	values := graphtest.Run(t, want, got[0])
	graphtest.Close(t, values[0], values[1], 1e-12)
}
