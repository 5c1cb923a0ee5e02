package nn_test

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/grad"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/internal/testkit/layerref"
	"github.com/gorgonia-spatial/spatial/ops"
	"github.com/gorgonia-spatial/spatial/ops/machine"
	"github.com/gorgonia-spatial/spatial/ops/nn"
)

// A normCase is a batch norm, unless it has groups or axes.
type normCase struct {
	shape        []int
	groups, axes int
}

// build returns the norm of x, with its weight and bias.
func (c normCase) build(b graphtest.Builder, x *G.Node) (y *G.Node, n nn.Norm) {
	shape := c.shape[min(1, len(c.shape)-1):][:1]
	if c.axes > 0 {
		shape = c.shape[len(c.shape)-c.axes:]
	}
	n = nn.Norm{Weight: b.Input("w", -2, 2, shape...), Bias: b.Input("bias", -1, 1, shape...)}
	switch {
	case c.axes > 0:
		return G.Must(nn.LayerNorm(x, c.axes, n)), n
	case c.groups > 0:
		return G.Must(nn.GroupNorm(x, c.groups, n)), n
	}
	n.Mean, n.Variance = b.Input("mean", -1, 1, shape...), b.Input("variance", 1, 2, shape...)
	return G.Must(nn.BatchNorm(x, n)), n
}

func (c normCase) place(i int) (set, weight int) {
	if c.axes > 0 {
		count := tensor.ProdInts(c.shape[len(c.shape)-c.axes:])
		return i / count, i % count
	}
	plane := i / (tensor.ProdInts(c.shape) / c.shape[0] / c.shape[1])
	if c.groups > 0 {
		return plane / (c.shape[1] / c.groups), plane % c.shape[1]
	}
	return plane % c.shape[1], plane % c.shape[1]
}

// Each set starts with an outlier in some cases, which is a poor first guess at its mean.
func TestNormsEqualTheReferenceAtAnyMean(t *testing.T) {
	cases := []normCase{
		{shape: []int{3, 4, 5, 7}}, {shape: []int{70, 19}}, {shape: []int{2, 2, 2, 3, 4}}, {shape: []int{1, 1, 4200}}, {shape: []int{9, 3, 2}},
		{shape: []int{2, 6, 3, 11}, groups: 2}, {shape: []int{35, 12}, groups: 3}, {shape: []int{2, 3, 2, 2, 5}, groups: 3}, {shape: []int{1, 2, 4100}, groups: 1},
		{shape: []int{2, 17, 21}, axes: 1}, {shape: []int{2, 3, 4, 5}, axes: 3}, {shape: []int{4200}, axes: 1}, {shape: []int{5, 1}, axes: 1},
	}
	onEachMachine(t, func(t *testing.T, run runner, dtype tensor.Dtype) {
		for i, c := range cases {
			b := graphtest.New(dtype, uint64(i))
			values, offset := make([]float64, tensor.ProdInts(c.shape)), []float64{1e6, 0, -3e4}[i%3]
			for j := range values {
				values[j] = offset + b.Rand.NormFloat64()
			}
			values[0] += float64(i%2) * 100
			x := b.Values("x", values, c.shape...)
			y, n := c.build(b, x)
			got, dY := backward(t, run, b, y, x, n.Weight, n.Bias)
			want, dX, dW, dBias := layerref.Norm(valuesOf(t, x), valuesOf(t, n.Weight), valuesOf(t, n.Bias), dY, 1e-5, c.place)
			allClose(t, got, 10*tolerance(dtype), c, want, dX, dW, dBias)
			graphtest.Close(t, want, got[0], max(1e-12, tolerance(dtype)/10), c)
		}
	})
}

func TestNormsKeepANaNToItsSetAndMakeZerosOfAConstant(t *testing.T) {
	nan := math.NaN()
	onEachMachine(t, func(t *testing.T, run runner, dtype tensor.Dtype) {
		x := graphtest.New(dtype, 1).Values("x", []float64{1e30, 1e30, 1e30, 1, nan, 2, 1, 2, math.Inf(1)}, 1, 3, 3)
		want := []float64{0, 0, 0, nan, nan, nan, nan, nan, nan}
		got := run(G.Must(nn.BatchNorm(x, nn.Norm{})), G.Must(nn.GroupNorm(x, 3, nn.Norm{})), G.Must(nn.LayerNorm(x, 1, nn.Norm{})))
		allClose(t, got, 0, dtype, want, want, want)
	})
}

func TestNormsGiveTheSameBitsOnAnyThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, c := range []normCase{{shape: []int{40, 6, 1100}}, {shape: []int{2000, 130}}, {shape: []int{2000, 130}, axes: 1}} {
		var results [2][][]float64
		for i := range results {
			runtime.GOMAXPROCS(1 + 4*i)
			b := graphtest.New(G.Float32, 1)
			x := b.Input("x", -1, 3, c.shape...)
			y, n := c.build(b, x)
			results[i], _ = backward(t, func(nodes ...*G.Node) [][]float64 { return graphtest.RunOn(t, nil, nodes...) }, b, y, x, n.Weight)
		}
		assert.True(t, slices.EqualFunc(results[0], results[1], slices.Equal), c)
	}
}

func TestBatchNormFollowsTheModeOfTheRun(t *testing.T) {
	b := graphtest.New(G.Float64, 1)
	x := b.Values("x", []float64{1, 3}, 2, 1)
	unset := func(name string) *G.Node { return G.NewVector(x.Graph(), G.Float64, G.WithName(name), G.WithShape(1)) }
	n := nn.Norm{Mean: unset("mean"), Variance: unset("variance"), Eps: 1e-30, Momentum: 0.5}
	y := G.Must(nn.BatchNorm(x, n))
	n.Frozen = true
	frozen := G.Must(nn.BatchNorm(x, n))
	run := func(n *G.Node, options ...machine.Option) []float64 {
		require.NoError(t, graphtest.Machine(t, n.Graph().SubgraphRoots(n), nil, options...).RunAll())
		return valuesOf(t, n)
	}
	statistics := func() []float64 { return slices.Concat(valuesOf(t, n.Mean), valuesOf(t, n.Variance)) }

	assert.Equal(t, []float64{1, 3}, run(y))
	assert.Equal(t, []float64{1, 3}, run(frozen, machine.Training))
	assert.Equal(t, []float64{0, 1}, statistics())
	assert.Equal(t, []float64{-1, 1}, run(y, machine.Training))
	assert.Equal(t, []float64{1, 1.5}, statistics())
	graphtest.Close(t, []float64{0, 2 / math.Sqrt(1.5)}, run(y), 1e-15)

	require.NoError(t, graphtest.Tape(t, x.Graph().SubgraphRoots(y)).RunAll())
	assert.Equal(t, []float64{1.5, 1.75}, statistics())

	_, err := grad.Of(G.Must(ops.Sum(frozen)), x)
	require.NoError(t, err)
	gradients, err := grad.Of(G.Must(ops.Sum(y)), x)
	require.NoError(t, err)
	require.ErrorContains(t, graphtest.Machine(t, x.Graph(), nil).RunAll(), "machine.Training")
	graphtest.Close(t, []float64{1 / math.Sqrt(1.75), 1 / math.Sqrt(1.75)}, run(gradients[0], machine.Evaluation), 1e-15)
}

func TestBatchNormEvaluatesButDoesNotTrainOnOneValue(t *testing.T) {
	b := graphtest.New(G.Float32, 1)
	x := b.Input("x", -1, 1, 1, 3)
	y, _ := normCase{shape: x.Shape()}.build(b, x)
	_, err := G.Grad(G.Must(ops.Sum(y)), x)
	require.NoError(t, err)
	require.NoError(t, graphtest.Machine(t, x.Graph(), nil, machine.Evaluation).RunAll())
	_, err = machine.New(x.Graph(), nil, machine.Training)
	assert.ErrorContains(t, err, "more than one value in each channel")
}

func TestNormsNameBadArguments(t *testing.T) {
	b := graphtest.New(G.Float32, 1)
	x, four, three := b.Input("x", 0, 1, 2, 4, 3), b.Input("four", 0, 1, 4), b.Input("three", 0, 1, 3)
	double := G.NewVector(x.Graph(), G.Float64, G.WithName("double"), G.WithShape(4))
	second := func(_ *G.Node, err error) error { return err }
	for want, err := range map[string]error{
		"x is [4], want (N,C,...)":  second(nn.BatchNorm(four, nn.Norm{})),
		"Weight is [3], want [4]":   second(nn.BatchNorm(x, nn.Norm{Weight: three})),
		"Bias is float64":           second(nn.GroupNorm(x, 2, nn.Norm{Bias: double})),
		"Variance <nil>":            second(nn.BatchNorm(x, nn.Norm{Mean: four})),
		"Mean is <nil>":             second(nn.BatchNorm(x, nn.Norm{Frozen: true})),
		"different names":           second(nn.BatchNorm(x, nn.Norm{Mean: four, Variance: four})),
		"Momentum 2":                second(nn.BatchNorm(x, nn.Norm{Momentum: 2})),
		"Eps is NaN":                second(nn.LayerNorm(x, 1, nn.Norm{Eps: math.NaN()})),
		"groups is 3":               second(nn.GroupNorm(x, 3, nn.Norm{})),
		"axes is 4":                 second(nn.LayerNorm(x, 4, nn.Norm{})),
		"Weight is [3], want [4 3]": second(nn.LayerNorm(x, 2, nn.Norm{Weight: three})),
		"only BatchNorm":            second(nn.GroupNorm(x, 1, nn.Norm{Frozen: true})),
		"x is nil":                  second(nn.Dropout(nil, 0.5)),
		"p is 1.5":                  second(nn.Dropout(x, 1.5)),
	} {
		assert.ErrorContains(t, err, want)
	}
}

func TestDropoutDropsTheSameInItsGradient(t *testing.T) {
	const size = 5000
	onEachMachine(t, func(t *testing.T, run runner, dtype tensor.Dtype) {
		b := graphtest.New(dtype, 1)
		x, zeros := b.Input("x", 1, 2, size), b.Values("zeros", make([]float64, size), size)
		y, again := G.Must(nn.Dropout(x, 0.75)), G.Must(nn.Dropout(x, 0.75))
		gradients, err := G.Grad(G.Must(ops.Sum(G.Must(G.Add(y, G.Must(nn.Dropout(zeros, 0.75)))))), x, zeros)
		require.NoError(t, err)
		got := run(y, again, gradients[0], gradients[1], G.Must(nn.Dropout(x, 0)), G.Must(nn.Dropout(x, 1)))
		kept := 0.0
		for i, v := range valuesOf(t, x) {
			require.Contains(t, []float64{0, 4}, got[2][i])
			require.Equal(t, v*got[2][i], got[0][i])
			kept += got[3][i] / 4
		}
		assert.InDelta(t, size/4, kept, 200) // over 6 deviations
		assert.NotEqual(t, got[0], got[1])
		allClose(t, got[4:], 0, dtype, valuesOf(t, x), valuesOf(t, zeros))
	})
}

func ExampleBatchNorm() {
	g := G.NewGraph()
	x := G.NodeFromAny(g, tensor.New(tensor.WithShape(2, 1), tensor.WithBacking([]float32{9, 11})), G.WithName("x"))
	statistic := func(name string) *G.Node { return G.NewVector(g, G.Float32, G.WithShape(1), G.WithName(name)) }
	n := nn.Norm{Mean: statistic("bn.running_mean"), Variance: statistic("bn.running_var")}
	y := G.Must(nn.BatchNorm(x, n))

	m, _ := machine.New(g, nil, machine.Training)
	defer m.Close()
	fmt.Printf("%v %.2f %.2f %.2f\n", m.RunAll(), y.Value().Data(), n.Mean.Value().Data(), n.Variance.Value().Data())
	// Output: <nil> [-1.00 1.00] [1.00] [1.10]
}

func ExampleGroupNorm() {
	x := G.NodeFromAny(G.NewGraph(), tensor.New(tensor.WithShape(1, 4), tensor.WithBacking([]float32{1, 3, 70, 50})), G.WithName("x"))
	y := G.Must(nn.GroupNorm(x, 2, nn.Norm{}))

	m, _ := machine.New(x.Graph(), nil)
	defer m.Close()
	fmt.Printf("%v %.2f\n", m.RunAll(), y.Value().Data())
	// Output: <nil> [-1.00 1.00 1.00 -1.00]
}

func ExampleLayerNorm() {
	x := G.NodeFromAny(G.NewGraph(), tensor.New(tensor.WithShape(1, 3), tensor.WithBacking([]float32{1e7, 1e7 + 1, 1e7 + 2})), G.WithName("x"))
	y := G.Must(nn.LayerNorm(x, 1, nn.Norm{}))

	m, _ := machine.New(x.Graph(), nil)
	defer m.Close()
	fmt.Printf("%v %.3f\n", m.RunAll(), y.Value().Data())
	// Output: <nil> [-1.225 0.000 1.225]
}

func ExampleDropout() {
	x := G.NodeFromAny(G.NewGraph(), tensor.New(tensor.WithBacking([]float32{1, 2, 3})), G.WithName("x"))
	y := G.Must(nn.Dropout(x, 1))

	for _, mode := range []machine.Option{machine.Training, machine.Evaluation} {
		m, _ := machine.New(x.Graph(), nil, mode)
		fmt.Println(m.RunAll(), y.Value(), m.Close())
	}
	// Output:
	// <nil> [0  0  0] <nil>
	// <nil> [1  2  3] <nil>
}
