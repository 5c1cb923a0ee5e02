package grad_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/grad"
	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/ops"
)

// square is x², with a gradient that is multiplied by factor: at one place, or
// everywhere if that is -1.
type square struct {
	factor float64
	place  int
}

func (square) Run(c op.Args) error {
	graphtest.Set(c.Out[0], func(i int) float64 { return math.Pow(graphtest.At(c.In[0], i), 2) })
	return nil
}

func (k square) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	return t.Backward(i, squareGrad{square: k}, d)
}

type squareGrad struct{ square }

func (k squareGrad) Run(c op.Args) error {
	graphtest.Set(c.Out[0], func(i int) float64 {
		right := 2 * graphtest.At(c.In[0], i) * graphtest.At(c.In[1], i)
		if k.place == i || k.place == -1 {
			return k.factor * right
		}
		return right
	})
	return nil
}

func (k square) of(x *G.Node) *G.Node {
	return G.Must(gorgonia.Apply("square", k, op.Form{Dtype: x.Dtype(), Shape: x.Shape()}, x))
}

func ExampleChecker_Verify() {
	g := G.NewGraph()
	x := G.NodeFromAny(g, tensor.New(tensor.WithBacking([]float64{1, 2, 3})), G.WithName("x"))
	fmt.Println(grad.Checker{}.Verify(G.Must(G.Sum(G.Must(G.Square(x)))), x))

	wrong := square{factor: -1, place: 2}.of(x) // an op whose gradient has one wrong sign
	fmt.Println(grad.Checker{}.Verify(G.Must(G.Sum(wrong)), x))
	// Output:
	// <nil>
	// grad: x[2]: the graph's gradient is -6, but central differences give 6
}

func TestCheckerCatchesWrongGradients(t *testing.T) {
	for _, c := range []struct {
		dtype  tensor.Dtype
		factor float64
	}{
		{G.Float64, 1 + 1e-5}, {G.Float64, 0}, {G.Float64, math.NaN()}, {G.Float64, math.Inf(1)},
		{G.Float32, 1.03}, {G.Float32, -1},
	} {
		for _, lisp := range []bool{false, true} {
			x := graphtest.New(c.dtype, 1).Input("x", 1, 2, 2, 3)
			checker := grad.Checker{Lisp: lisp}
			checker.Check(t, square{factor: 1}.of(x), x)

			var m *grad.Mismatch
			require.ErrorAs(t, checker.Verify(square{c.factor, 4}.of(x), x), &m, c)
			assert.Equal(t, "x", m.Input)
			assert.Equal(t, []int{1, 1}, m.Index)
		}
	}
}

type recorder struct{ failures []string }

func (*recorder) Helper() {}
func (r *recorder) Errorf(format string, args ...any) {
	r.failures = append(r.failures, fmt.Sprintf(format, args...))
}

func TestCheckNamesEachWrongInput(t *testing.T) {
	b := graphtest.New(G.Float64, 1)
	good, bad, worse := b.Input("good", 1, 2, 3), b.Input("bad", 1, 2, 3), b.Input("worse", 1, 2, 3)
	sum := G.Must(G.ReduceAdd(G.Nodes{good, square{2, 1}.of(bad), square{0, 2}.of(worse)}))
	var r recorder
	assert.False(t, grad.Check(&r, sum, good, bad, worse))
	require.Len(t, r.failures, 1)
	assert.Regexp(t, `^grad: bad\[1\].*\ngrad: worse\[2\].*$`, r.failures[0])
	assert.True(t, grad.Check(t, sum, good))
}

// At the identity every output pixel lies on a kink of bilinear sampling.
func TestKinksNeitherFailNorHideAFault(t *testing.T) {
	for seed := range uint64(3) {
		for _, dtype := range graphtest.Floats {
			b := graphtest.New(dtype, seed)
			x := b.Input("x", -1, 1, 1, 1, 12, 12)
			theta := b.Values("theta", []float64{1, 0, 0, 0, 1, 0}, 1, 2, 3)
			checker := grad.Checker{Seed: seed}

			y := G.Must(ops.Warp(x, theta, []int{12, 12}, ops.Sampling{}))
			checker.Check(t, y, theta)
			checker.Check(t, G.Must(G.Sum(G.Must(G.Square(y)))), theta)

			var m *grad.Mismatch
			assert.ErrorAs(t, checker.Verify(square{1.3, -1}.of(y), theta), &m)
		}
	}
}

func TestCheckerFindsTheFewPixelsThatAreRead(t *testing.T) {
	b := graphtest.New(G.Float64, 1)
	x := b.Input("x", 1, 2, 1, 1, 200, 200)
	y := G.Must(ops.GridSample(x, b.Input("grid", -1, 1, 1, 1, 1, 2), ops.Sampling{}))
	checker := grad.Checker{Samples: 2}
	checker.Check(t, y, x)
	first := checker.Verify(square{2, -1}.of(y), x)
	require.Error(t, first)
	assert.Equal(t, first, checker.Verify(square{2, -1}.of(y), x), "one seed gives one result")
}

func TestCheckerPassesGorgoniasOwnOps(t *testing.T) {
	for _, dtype := range graphtest.Floats {
		b := graphtest.New(dtype, 2)
		x, filter := b.Input("x", -1, 1, 2, 2, 6, 6), b.Input("filter", -1, 1, 3, 2, 3, 3)
		y := G.Must(G.Conv2d(x, filter, tensor.Shape{3, 3}, []int{1, 1}, []int{1, 1}, []int{1, 1}))
		y = G.Must(G.MaxPool2D(G.Must(G.Rectify(y)), tensor.Shape{2, 2}, []int{0, 0}, []int{2, 2}))
		gain := b.Input("gain", 1, 2)
		loss := G.Must(G.Mul(G.Must(G.Mean(G.Must(G.Square(y)))), gain))
		grad.Check(t, loss, x, filter, gain)
	}
}

func TestInputsMayRepeatOrShareAGradient(t *testing.T) {
	b := graphtest.New(G.Float64, 1)
	x, y := b.Input("x", -1, 1, 3), b.Input("y", -1, 1, 3)
	grad.Check(t, G.Must(G.Add(x, y)), x, y, x)
}

func TestCheckerPassesAGradientOfZeroAmidRoundingNoise(t *testing.T) {
	for _, dtype := range graphtest.Floats {
		b := graphtest.New(dtype, 1)
		x, shift := b.Input("x", 1, 2, 20), b.Input("shift", 1, 2, 20)
		sum := G.Must(G.Add(G.Must(G.Log(G.Must(G.Exp(shift)))), x))
		grad.Check(t, G.Must(G.Sub(sum, shift)), x, shift)
	}
}

func TestCheckerPassesASmallGradientOfALargeLoss(t *testing.T) {
	b := graphtest.New(G.Float32, 1)
	x := b.Input("x", 1, 2, 30)
	grad.Check(t, G.Must(G.Add(G.Must(G.Mean(G.Must(G.Square(x)))), b.Input("offset", 1000, 1001))), x)
}

func TestCheckerLeavesTheGraphAlone(t *testing.T) {
	b := graphtest.New(G.Float64, 1)
	x := b.Input("x", 1, 2, 4)
	noisy := G.Must(G.Add(x, G.GaussianRandomNode(b.Graph, G.Float64, 0, 1, 4)))
	loss := G.Must(G.Sum(G.Must(G.Square(noisy))))
	_, err := G.Grad(loss, x)
	require.NoError(t, err)
	nodes, values := len(b.Graph.AllNodes()), slices.Clone(x.Value().Data().([]float64))

	grad.Check(t, loss, x)
	assert.Len(t, b.Graph.AllNodes(), nodes)
	assert.Equal(t, values, x.Value().Data())
}

type noise struct{ square }

func (noise) Run(c op.Args) error {
	graphtest.Set(c.Out[0], func(int) float64 { return rand.Float64() })
	return nil
}

func TestCheckerRefusesWhatItCannotRun(t *testing.T) {
	b := graphtest.New(G.Float64, 1)
	x, unused := b.Input("x", -2, -1, 3), b.Input("unused", 1, 2, 3)
	unbound := G.NewVector(b.Graph, G.Float64, G.WithName("unbound"), G.WithShape(3))
	y := G.Must(G.Square(x))
	var c grad.Checker
	for want, err := range map[string]error{
		"out is nil":       c.Verify(nil, x),
		"inputs[0] is nil": c.Verify(y, nil),
		"no input":         c.Verify(y),
		"out depends on":   c.Verify(y, unused),
		"an input node":    c.Verify(y, y),
		"has no value":     c.Verify(G.Must(G.Add(x, unbound)), x),
		"holds NaN":        c.Verify(G.Must(G.Log(x)), x),
		"from run to run":  c.Verify(G.Must(gorgonia.Apply("noise", noise{}, op.Form{Dtype: G.Float64, Shape: []int{3}}, x)), x),
		"none below 0":     grad.Checker{Samples: -1}.Verify(y, x),
	} {
		assert.ErrorContains(t, err, want)
	}
}
