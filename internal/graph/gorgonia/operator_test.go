package gorgonia_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// product multiplies two tensors and a factor, and counts its backward runs.
type product struct {
	factor float64
	runs   *[2]int
}

func (p product) Run(c op.Args) error {
	a, b, to := op.Flat[float64](c.In[0]), op.Flat[float64](c.In[1]), op.Flat[float64](c.Out[0])
	for i := range to {
		to[i] = p.factor * a[i] * b[i]
	}
	return nil
}

func (p product) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	return t.Backward(i, productGrad{forward: p, of: i}, d)
}

type productGrad struct {
	op.NoDerivative
	forward product
	of      int
}

func (p productGrad) Run(c op.Args) error {
	p.forward.runs[p.of]++
	return p.forward.Run(c.With(c.Out[0], c.In[1-p.of], c.In[2]))
}

type broken struct{ op.NoDerivative }

func (broken) Run(op.Args) error { panic("out of range") }

var square = op.Form{Dtype: G.Float64, Shape: []int{2, 2}}

func matrix(g *G.ExprGraph, name string, values ...float64) *G.Node {
	return G.NodeFromAny(g, tensor.New(tensor.WithShape(2, 2), tensor.WithBacking(values)), G.WithName(name))
}

func flat(t *testing.T, v G.Value, shape ...int) []float64 {
	t.Helper()
	x, err := op.TensorOf(v, op.Form{Dtype: G.Float64, Shape: shape})
	require.NoError(t, err)
	return op.Flat[float64](x)
}

func TestNodesMergeOnlyWhenParametersAreEqual(t *testing.T) {
	a := matrix(G.NewGraph(), "a", 1, 2, 3, 4)
	apply := func(factor float64) *G.Node {
		return G.Must(gorgonia.Apply("product", product{factor: factor}, square, a, a))
	}
	first := apply(1)
	assert.Same(t, first, apply(1))
	assert.NotSame(t, first, apply(1+1e-15))
}

func TestTapeSkipsGradientsThatNobodyAskedFor(t *testing.T) {
	g := G.NewGraph()
	a, b := matrix(g, "a", 1, 2, 3, 4), matrix(g, "b", 5, 6, 7, 8)
	var runs [2]int
	y := G.Must(gorgonia.Apply("product", product{2, &runs}, square, G.Must(G.Neg(a)), b))
	grads, err := G.Grad(G.Must(G.Sum(y)), b)
	require.NoError(t, err)
	var db G.Value
	G.Read(grads[0], &db)

	vm := graphtest.Tape(t, g)
	defer vm.Close()
	require.NoError(t, vm.RunAll())
	assert.Equal(t, [2]int{0, 1}, runs)
	assert.Equal(t, []float64{-2, -4, -6, -8}, db.Data())
}

func TestLispMachineAddsUpGradientsByStrides(t *testing.T) {
	g := G.NewGraph()
	a := matrix(g, "a", 1, 2, 3, 4)
	require.NoError(t, a.Value().(*tensor.Dense).T())
	G.Must(G.Sum(G.Must(gorgonia.Apply("product", product{1, new([2]int)}, square, a, a))))

	vm, err := gorgonia.NewLispMachine(g)
	require.NoError(t, err)
	defer vm.Close()
	require.NoError(t, vm.RunAll())
	da, err := a.Grad()
	require.NoError(t, err)
	assert.Equal(t, []float64{2, 6, 4, 8}, flat(t, da, 2, 2))
}

func TestResultOfOneElementKeepsItsAxes(t *testing.T) {
	one := G.NodeFromAny(G.NewGraph(), tensor.New(tensor.WithShape(1, 1), tensor.WithBacking([]float64{3})), G.WithName("one"))
	y := G.Must(gorgonia.Apply("product", product{factor: 1}, op.Form{Dtype: G.Float64, Shape: []int{1, 1}}, one, one))
	value, err := y.Op().Do(one.Value(), one.Value())
	require.NoError(t, err)
	assert.Equal(t, tensor.Shape{1, 1}, value.Shape())
}

func TestLimitOnSizeIsExact(t *testing.T) {
	require.NoError(t, op.Form{Shape: []int{1, op.MaxElements}}.Check("x"))
	assert.ErrorIs(t, op.Form{Shape: []int{2, op.MaxElements/2 + 1}}.Check("x"), kernels.ErrSize)
}

func TestPanicBecomesAnError(t *testing.T) {
	g := G.NewGraph()
	G.Must(gorgonia.Apply("broken", broken{}, square, matrix(g, "a", 1, 2, 3, 4)))
	vm := graphtest.Tape(t, g)
	defer vm.Close()
	assert.ErrorContains(t, vm.RunAll(), "broken: out of range")
}

func TestApplyRefusesBadNodes(t *testing.T) {
	g := G.NewGraph()
	a := matrix(g, "a", 1, 2, 3, 4)
	for name, n := range map[string]*G.Node{
		"nil":       nil,
		"zero":      {},
		"shapeless": G.NewMatrix(g, G.Float64, G.WithName("shapeless")),
		"empty":     G.NewMatrix(g, G.Float64, G.WithName("empty"), G.WithShape(0, 2)),
	} {
		_, err := gorgonia.Apply("broken", broken{}, square, a, n)
		assert.ErrorIs(t, err, kernels.ErrShape, name)
	}
	_, err := gorgonia.Apply("broken", broken{}, op.Form{Dtype: G.Float32, Shape: []int{1 << 20, 1 << 20}}, a)
	require.ErrorIs(t, err, kernels.ErrSize)
	_, err = gorgonia.Apply("broken", broken{}, square, a, matrix(G.NewGraph(), "b", 1, 2, 3, 4))
	assert.ErrorContains(t, err, "same graph")
}

func TestTensorOfGoesByStrides(t *testing.T) {
	counting := func(options ...tensor.ConsOpt) *tensor.Dense {
		return tensor.New(append(options, tensor.WithBacking([]float64{0, 1, 2, 3, 4, 5}))...)
	}
	slice := func(slices ...tensor.Slice) G.Value {
		view, err := counting(tensor.WithShape(2, 3)).Slice(slices...)
		require.NoError(t, err)
		return view
	}
	assert.Equal(t, []float64{1, 2, 4, 5}, flat(t, slice(nil, G.S(1, 3)), 2, 2))
	assert.Equal(t, []float64{1, 4}, flat(t, slice(nil, G.S(1)), 1, 2, 1), "a slice of width 1 loses its axis")
	assert.Equal(t, []float64{5}, flat(t, slice(G.S(1), G.S(2)), 1, 1))
	assert.Equal(t, []float64{0, 2, 4, 1, 3, 5}, flat(t, counting(tensor.WithShape(2, 3), tensor.AsFortran(nil)), 2, 3))
	assert.Equal(t, []float64{0, 1, 2, 3, 4, 5}, flat(t, counting(tensor.WithShape(1, 6), tensor.AsFortran(nil)), 1, 6))
	assert.Equal(t, []float64{7}, flat(t, G.NewF64(7)))

	for _, shape := range [][]int{{3, 2}, {6}, {2}, {2, 3, 2}} {
		_, err := op.TensorOf(counting(tensor.WithShape(2, 3)), op.Form{Dtype: G.Float64, Shape: shape})
		assert.ErrorIs(t, err, kernels.ErrShape, shape)
	}
	_, err := op.TensorOf(counting(), op.Form{Dtype: G.Float32, Shape: []int{6}})
	assert.ErrorIs(t, err, kernels.ErrType)
}
