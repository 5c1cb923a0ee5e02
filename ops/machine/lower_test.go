package machine_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/cuda/gpu"
	"github.com/gorgonia-spatial/spatial/internal/testkit/gputest"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
)

var edges = []float64{-800, -2.5, -1, -0.3, 0, 0.3, 1, 2.5, 20, math.Inf(1), math.Inf(-1), math.NaN()}

func tolerance(dtype tensor.Dtype) float64 {
	if dtype == G.Float32 {
		return 1e-6
	}
	return 1e-14
}

func TestUnaryOpsEqualPackageMath(t *testing.T) {
	cases := []struct {
		op   func(*G.Node) (*G.Node, error)
		want func(float64) float64
	}{
		{G.Abs, math.Abs}, {G.Ceil, math.Ceil}, {G.Floor, math.Floor}, {G.Sin, math.Sin}, {G.Cos, math.Cos}, {G.Exp, math.Exp},
		{G.Log, math.Log}, {G.Log2, math.Log2}, {G.Sqrt, math.Sqrt}, {G.Tanh, math.Tanh}, {G.Log1p, math.Log1p}, {G.Expm1, math.Expm1},
		{G.Sign, func(x float64) float64 { return max(-1, min(1, 100*x)) }},
		{G.Neg, func(x float64) float64 { return -x }},
		{G.Square, func(x float64) float64 { return x * x }},
		{G.Cube, func(x float64) float64 { return x * x * x }},
		{G.Inverse, func(x float64) float64 { return 1 / x }},
		{G.InverseSqrt, func(x float64) float64 { return 1 / math.Sqrt(x) }},
		{G.Sigmoid, func(x float64) float64 { return (1 + math.Tanh(x/2)) / 2 }},
		{G.Softplus, func(x float64) float64 { return math.Log(1 + math.Exp(x)) }},
	}
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		for _, dtype := range graphtest.Floats {
			for _, c := range cases {
				y := G.Must(c.op(graphtest.New(dtype, 1).Values("x", edges, len(edges))))
				for i, got := range graphtest.RunOn(t, d, y)[0] {
					graphtest.Close(t, []float64{c.want(edges[i])}, []float64{got}, tolerance(dtype), "%v of %v", y.Op(), edges[i])
				}
			}
		}
	})
}

func TestBinaryOpsEqualGoOnEveryPairAndForm(t *testing.T) {
	type binary = func(a, b *G.Node) (*G.Node, error)
	type function = func(a, b float64) float64
	compare := func(op func(a, b *G.Node, same bool) (*G.Node, error), holds func(a, b float64) bool) (binary, function) {
		return func(a, b *G.Node) (*G.Node, error) { return op(a, b, true) },
			func(a, b float64) float64 { return map[bool]float64{true: 1}[holds(a, b)] }
	}
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		check := func(op binary, want function) {
			var left, right []float64
			var pairs, first, second []float64
			for _, a := range edges {
				for _, b := range edges {
					left, right = append(left, a), append(right, b)
					pairs, first, second = append(pairs, want(a, b)), append(first, want(2.5, b)), append(second, want(a, 2.5))
				}
			}
			b := graphtest.New(G.Float64, 1)
			x, y, s := b.Values("x", left, len(left)), b.Values("y", right, len(right)), G.NodeFromAny(b.Graph, 2.5, G.WithName("s"))
			got := graphtest.RunOn(t, d, G.Must(op(x, y)), G.Must(op(s, y)), G.Must(op(x, s)), G.Must(op(s, s)))
			for form, want := range [][]float64{pairs, first, second, {want(2.5, 2.5)}} {
				for i := range want {
					graphtest.Close(t, want[i:i+1], got[form][i:i+1], 1e-13, "%v, form %d, pair %d", G.Must(op(x, y)).Op(), form, i)
				}
			}
		}
		check(G.Add, func(a, b float64) float64 { return a + b })
		check(G.Sub, func(a, b float64) float64 { return a - b })
		check(G.HadamardProd, func(a, b float64) float64 { return a * b })
		check(G.HadamardDiv, func(a, b float64) float64 { return a / b })
		check(G.Pow, math.Pow)
		check(compare(G.Lt, func(a, b float64) bool { return a < b }))
		check(compare(G.Gt, func(a, b float64) bool { return a > b }))
		check(compare(G.Lte, func(a, b float64) bool { return a <= b }))
		check(compare(G.Gte, func(a, b float64) bool { return a >= b }))
		check(compare(G.Eq, func(a, b float64) bool { return a == b }))
		check(compare(G.Ne, func(a, b float64) bool { return a != b }))
	})
}

// The sides cross the edges of a device's tiles.
func TestProductsEqualPlainLoops(t *testing.T) {
	const m, k, n = 67, 19, 70
	product := func(a, b []float64, batch, m, k, n int) []float64 {
		c := make([]float64, batch*m*n)
		for i := range c {
			for j := range k {
				c[i] += a[i/n*k+j] * b[i/(m*n)*k*n+j*n+i%n]
			}
		}
		return c
	}
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		for _, dtype := range graphtest.Floats {
			b := graphtest.New(dtype, 1)
			x, y, v, w := b.Input("x", -1, 1, m, k), b.Input("y", -1, 1, k, n), b.Input("v", -1, 1, k), b.Input("w", -1, 1, k)
			xs, ys := b.Input("xs", -1, 1, 3, 5, k), b.Input("ys", -1, 1, 3, k, 4)
			turned := func(n *G.Node) *G.Node { return G.Must(G.Transpose(n, 0, 2, 1)) }
			of := func(n *G.Node) []float64 { return graphtest.Elements(t, n.Value()) }
			got := graphtest.RunOn(t, d, G.Must(G.Mul(x, y)), G.Must(G.Mul(x, v)), G.Must(G.Mul(v, y)), G.Must(G.Mul(v, w)),
				G.Must(G.OuterProd(v, w)), G.Must(G.BatchedMatMul(xs, ys)), G.Must(G.BatchedMatMul(turned(xs), turned(ys), true, true)))
			for i, want := range [][]float64{
				product(of(x), of(y), 1, m, k, n), product(of(x), of(v), 1, m, k, 1), product(of(v), of(y), 1, 1, k, n), product(of(v), of(w), 1, 1, k, 1),
				product(of(v), of(w), 1, k, 1, k), product(of(xs), of(ys), 3, 5, k, 4), product(of(xs), of(ys), 3, 5, k, 4),
			} {
				graphtest.Close(t, want, got[i], tolerance(dtype), "product %d", i)
			}
		}
	})
}

func TestTransposeEqualsTensorsAtAnyRank(t *testing.T) {
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		for seed, shape := range [][]int{{70, 45}, {3, 40, 37}, {2, 3, 1, 5}, {2, 3, 2, 2, 3}, {2, 2, 3, 2, 2, 2}} {
			b := graphtest.New(G.Float32, uint64(seed))
			x := b.Input("x", -1, 1, shape...)
			for range 4 {
				pattern := b.Rand.Perm(len(shape))
				want := x.Value().(*tensor.Dense).ShallowClone()
				require.NoError(t, want.T(slices.Clone(pattern)...))
				assert.Equal(t, graphtest.Elements(t, want), graphtest.RunOn(t, d, G.Must(G.Transpose(x, pattern...)))[0], "%v %v", shape, pattern)
			}
		}
	})
}

func TestDropoutsGradientIsItsMask(t *testing.T) {
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		for chance, kept := range map[float64]float64{0: 1, 0.2: 1.25} {
			b := graphtest.New(G.Float64, 1)
			x := b.Values("x", slices.Repeat([]float64{0, 2}, 200), 400)
			y := G.Must(G.Dropout(x, chance))
			gradients, err := G.Grad(G.Must(G.Sum(y)), x)
			require.NoError(t, err)
			got := graphtest.RunOn(t, d, y, gradients[0])
			for i := 1; i < 400; i += 2 {
				assert.Equal(t, 2*got[1][i], got[0][i])
			}
			assert.Equal(t, kept, slices.Max(got[1]))
			assert.InDelta(t, 400, sum(got[1]), 80, "an input of 0 has its gradient too")

			require.NoError(t, y.Op().(G.TrainModeOp).SetTraining(false))
			require.NoError(t, graphtest.Machine(t, b.Graph, d).RunAll())
			assert.Equal(t, slices.Repeat([]float64{1}, 400), graphtest.Elements(t, gradients[0].Value()))
		}
	})
}

func sum(terms []float64) (total float64) {
	for _, v := range terms {
		total += v
	}
	return total
}
