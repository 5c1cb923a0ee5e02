package grad_test

import (
	"cmp"
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/grad"
	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/ops"
	"github.com/gorgonia-spatial/spatial/ops/machine"
	"github.com/gorgonia-spatial/spatial/ops/nn"
)

// eachType runs a test for both types, and for a quarter as many seeds as the test of power has.
func eachType(t *testing.T, test func(t *testing.T, b graphtest.Builder, c grad.Checker)) {
	for _, dtype := range graphtest.Floats {
		for seed := range max(1, *seeds/4) {
			t.Run(fmt.Sprint(dtype, "/", seed), func(t *testing.T) { test(t, graphtest.New(dtype, seed), grad.Checker{Seed: seed}) })
		}
	}
}

func mismatchOf(t *testing.T, err error, about ...any) grad.Mismatch {
	t.Helper()
	m := new(grad.Mismatch)
	assert.ErrorAs(t, err, &m, about...)
	return *m
}

// usersOp applies f to each element, in x's type, and claims that its derivative is slope.
func usersOp(x *G.Node, f, slope func(float64) float64) *G.Node {
	if x.Dtype() == G.Float32 {
		return usersOpIn[float32](x, f, slope)
	}
	return usersOpIn[float64](x, f, slope)
}

func usersOpIn[T kernels.Float](x *G.Node, f, slope func(float64) float64) *G.Node {
	return G.Must(ops.Custom[T]{
		Name: "Own",
		Forward: func(out kernels.View[T], in []kernels.View[T]) error {
			for i, v := range in[0].Data {
				out.Data[i] = T(f(float64(v)))
			}
			return nil
		},
		Backward: func(_ int, dIn kernels.View[T], in []kernels.View[T], dOut kernels.View[T]) error {
			for i, v := range in[0].Data {
				dIn.Data[i] = dOut.Data[i] * T(slope(float64(v)))
			}
			return nil
		},
	}.Apply(x.Shape(), x))
}

func always(v float64) func(float64) float64 { return func(float64) float64 { return v } }
func relu(x float64) float64                 { return max(x, 0) }

// slopes is one slope below 0, one at it and one above.
func slopes(below, at, above float64) func(float64) float64 {
	return func(x float64) float64 { return [...]float64{below, at, above}[1+cmp.Compare(x, 0)] }
}

func TestCheckerNamesOneWrongElementOfMany(t *testing.T) {
	eachType(t, func(t *testing.T, b graphtest.Builder, c grad.Checker) {
		x := b.Input("x", -1, 1, 28, 28)
		missesTheLast := func(g, _ []float64) { g[len(g)-1] = 0 }
		assert.Equal(t, []int{27, 27}, mismatchOf(t, c.Verify(plant(x, missesTheLast, true), x)).Index)

		c.Samples = 8
		large, at := b.Input("large", 1, 2, 20_000), b.Rand.IntN(20_000)
		for _, users := range []bool{false, true} {
			y := plant(large, func(g, _ []float64) { g[at] *= 1.01 }, users)
			assert.Equal(t, []int{at}, mismatchOf(t, c.Verify(y, large)).Index)
			assert.Equal(t, []int{at}, mismatchOf(t, c.Verify(sumOfSquares(y), large)).Index)
		}
	})
}

func TestCheckerSeesASmallElementBesideAHugeOne(t *testing.T) {
	eachType(t, func(t *testing.T, b graphtest.Builder, c grad.Checker) {
		x := b.Values("x", []float64{1, 2, 1e6, 3, 4}, 5)
		c.Check(t, square{factor: 1}.of(x), x)
		assert.Equal(t, []int{1}, mismatchOf(t, c.Verify(square{1.01, 1}.of(x), x)).Index)
	})
}

func TestCheckerIsSharpOnALargeFloat32Warp(t *testing.T) {
	for seed := range max(1, *seeds/4) {
		b, c := graphtest.New(G.Float32, seed), grad.Checker{Seed: seed}
		x, theta := b.Input("x", 0, 1, 1, 1, 256, 256), samplers["Warp"].guide(b, seed%3 == 2)
		for _, users := range []bool{false, true} {
			warped := func(factor float64) *G.Node {
				return G.Must(ops.Warp(x, plant(theta, scaled(factor), users), []int{256, 256}, ops.Sampling{}))
			}
			assert.NoError(t, c.Verify(warped(1), theta), seed, users)
			mismatchOf(t, c.Verify(warped(1.01), theta), seed, users)
		}
	}
}

func TestCheckerExcusesOnlyWhatLiesBetweenAKinksSlopes(t *testing.T) {
	eachType(t, func(t *testing.T, b graphtest.Builder, c grad.Checker) {
		for _, x := range (G.Nodes{b.Values("x", []float64{-1, 0, 2, 0, 0, 0, 0}, 7), b.Values("zero", []float64{0})}) {
			for _, at := range []float64{0, 0.3, 0.5, 1} {
				c.Check(t, usersOp(x, relu, slopes(0, at, 1)), x)
			}
			for _, wrong := range [][3]float64{{0, 1000, 1}, {0, 1.1, 1}, {0, -0.1, 1}, {0, 0, 2}, {0, 2, 2}, {1, 1, 1}, {0, 0, 0}} {
				mismatchOf(t, c.Verify(usersOp(x, relu, slopes(wrong[0], wrong[1], wrong[2])), x), wrong)
			}
			for _, at := range []float64{1000, 0, 1.01} {
				m := mismatchOf(t, c.Verify(usersOp(x, func(x float64) float64 { return x }, slopes(1, at, 1)), x), at)
				assert.InDelta(t, at, m.Analytic/m.Numeric, 1e-3*max(1, at))
			}
		}
	})
}

func TestCheckerPassesTiesAndDeadUnits(t *testing.T) {
	eachType(t, func(t *testing.T, b graphtest.Builder, c grad.Checker) {
		pixels := make([]float64, 2*8*8)
		for i := range pixels {
			pixels[i] = float64(b.Rand.IntN(2) * (i / 80))
		}
		x, w := b.Values("x", pixels, 1, 2, 8, 8), b.Input("w", -1, 1, 2, 2, 3, 3)
		bias, mix := b.Values("bias", []float64{0, 0}, 2), b.Input("mix", -1, 1, 1, 2, 6, 6)
		pooled := func(x *G.Node) *G.Node {
			return G.Must(nn.MaxPool(x, []int{3, 3}, nn.Window{Stride: []int{1, 1}}))
		}
		layer := func(x *G.Node) *G.Node {
			return G.Must(nn.ReLU(G.Must(nn.Conv(x, w, bias, nn.Window{Pad: []int{1, 1}}))))
		}
		loss := func(y *G.Node) *G.Node { return G.Must(ops.Sum(G.Must(G.HadamardProd(y, mix)))) }
		c.Check(t, pooled(x), x)
		c.Check(t, loss(pooled(x)), x)
		c.Check(t, loss(pooled(layer(x))), x, w, bias)
		c.Check(t, pooled(layer(layer(x))), w, bias)

		many := b.Input("many", -1, 1, 4000)
		c.Check(t, usersOp(many, relu, slopes(0, 0, 1)), many)
	})
}

func TestCheckerFindsTheScaleByItself(t *testing.T) {
	eachType(t, func(t *testing.T, b graphtest.Builder, c grad.Checker) {
		for _, scale := range []float64{1e-12, 1e-4, 1, 1e4, 1e12} {
			x := b.Input(fmt.Sprint("x", scale), scale, 2*scale, 5)
			graphs := G.Nodes{usersOp(x, math.Log, func(x float64) float64 { return 1 / x }), G.Must(G.Sqrt(x)), sumOfSquares(x)}
			if scale <= 1e4 {
				graphs = append(graphs, G.Must(G.Cos(G.Must(G.Add(x, b.Input(fmt.Sprint("phase", scale), 1, 2, 5))))))
			}
			for i, y := range graphs {
				assert.NoError(t, c.Verify(y, x), "%d at %g", i, scale)
				mismatchOf(t, c.Verify(plant(y, scaled(1.01), false), x), "%d at %g", i, scale)
			}
		}
		values := make([]float64, 200)
		for i := range values {
			values[i] = math.Exp(40*b.Rand.Float64() - 20)
		}
		mixed := b.Values("mixed", values, len(values))
		c.Check(t, G.Must(G.Log(mixed)), mixed)
	})
}

func TestCheckerTellsAGradientOfZeroFromOneThatIsLost(t *testing.T) {
	eachType(t, func(t *testing.T, b graphtest.Builder, c grad.Checker) {
		x, bias, shift := b.Input("x", -1, 1, 4, 3, 2, 2), b.Input("bias", -1, 1, 3), b.Input("shift", 1, 2)
		c.Check(t, G.Must(nn.LayerNorm(G.Must(G.Add(x, shift)), 3, nn.Norm{})), shift)
		c.Check(t, sumOfSquares(G.Must(G.Tanh(G.Must(nn.GroupNorm(G.Must(nn.AddBias(x, bias)), 3, nn.Norm{}))))), bias)
		grid := b.Input("grid", -1, 1, 4, 5, 5, 2)
		c.Check(t, G.Must(ops.GridSample(x, grid, ops.Sampling{Mode: ops.Nearest})), x, grid)
		c.Check(t, usersOp(x, math.Floor, always(0)), x)
		c.Check(t, usersOp(x, always(3), always(0)), x)
		target := b.Values("target", graphtest.Elements(t, x.Value()), x.Shape()...)
		c.Check(t, sumOfSquares(G.Must(G.Sub(x, target))), x)

		mismatchOf(t, c.Verify(usersOp(x, math.Floor, always(1)), x))
		mismatchOf(t, c.Verify(usersOp(x, math.Sin, always(0)), x))
		assert.Error(t, c.Verify(usersOp(x, func(x float64) float64 { return 1e4 + x/1e3 }, always(0)), x))
	})
}

func TestCheckerSaysWhenItCannotJudge(t *testing.T) {
	for dtype, offset := range map[tensor.Dtype]float64{G.Float32: 1e6, G.Float64: 1e15} {
		x := graphtest.New(dtype, 1).Input("x", -1, 1, 5)
		for _, factor := range []float64{1, 1.02} {
			y := usersOp(x, func(x float64) float64 { return offset + math.Sin(x) }, func(x float64) float64 { return factor * math.Cos(x) })
			err := grad.Checker{}.Verify(y, x)
			assert.ErrorIs(t, err, grad.ErrCannotJudge, dtype)
			assert.ErrorContains(t, err, "x[0]: cannot judge")
		}
	}
}

func TestCheckerLeavesModesAndStatisticsAlone(t *testing.T) {
	eachType(t, func(t *testing.T, b graphtest.Builder, _ grad.Checker) {
		x, scale, bias := b.Input("x", 90, 110, 4, 2, 2, 2), b.Input("scale", 1, 2, 1, 2, 1, 1), b.Input("bias", 1, 2, 1, 2, 1, 1)
		y, _, _, norm, err := G.BatchNorm(x, scale, bias, 0.1, 1e-5)
		require.NoError(t, err)
		mean, variance := b.Values("mean", []float64{1, 2}, 2), b.Values("variance", []float64{3, 4}, 2)
		dropped := G.Must(G.Dropout(G.Must(G.Tanh(y)), 0.3))
		y = G.Must(nn.Dropout(G.Must(nn.BatchNorm(dropped, nn.Norm{Mean: mean, Variance: variance})), 0.2))
		loss := sumOfSquares(G.Must(G.Sin(y)))
		stats := func(name string, v float64) tensor.Tensor {
			return b.Values(name, []float64{v, v}, 2).Value().(tensor.Tensor)
		}
		require.NoError(t, norm.SetStats(stats("m", 100), stats("v", 25)))
		state := func() string {
			m, v := norm.Stats()
			return fmt.Sprint(m, v, mean.Value(), variance.Value(), gorgonia.Told(norm), gorgonia.Told(dropped.Op()), len(b.Graph.AllNodes()))
		}
		for _, then := range []func(){
			func() {},
			func() { require.NoError(t, norm.SetTraining(false)) },
			func() {
				_, err := G.Grad(loss, x, scale)
				require.NoError(t, err)
			},
		} {
			then()
			before := state()
			for _, c := range []grad.Checker{{}, {Machine: true}, {Mode: machine.Evaluation}, {Order: 2, Samples: 4}} {
				assert.NoError(t, c.Verify(loss, x, scale), "%+v", c)
			}
			assert.Equal(t, before, state())
		}
		mismatchOf(t, grad.Checker{Order: 1}.Verify(plant(y, scaled(1.01), true), x))
	})
}

func TestCheckerKeepsTheModeThatALayerIsIn(t *testing.T) {
	b := graphtest.New(G.Float64, 1)
	x := b.Input("x", 1, 2, 3)
	dropped := G.Must(G.Dropout(plant(x, scaled(2), true), 1))
	grad.Check(t, dropped, x) // nothing is left of the fault
	grad.Checker{Lisp: true}.Check(t, dropped, x)
	mismatchOf(t, grad.Checker{Mode: machine.Evaluation}.Verify(dropped, x))
	require.NoError(t, dropped.Op().(G.TrainModeOp).SetTraining(false))
	mismatchOf(t, grad.Checker{}.Verify(dropped, x))
	grad.Checker{Mode: machine.Training}.Check(t, dropped, x)
}

// moded is a user's own G.Op that has a mode.
type moded struct {
	G.SDOp
	told *int
}

func (o moded) SetTraining(bool) error {
	*o.told++
	return nil
}

func TestCheckerRunsAUsersGorgoniaOpInItsOwnTypeAndMode(t *testing.T) {
	eachType(t, func(t *testing.T, b graphtest.Builder, c grad.Checker) {
		x, told := b.Input("x", 1, 2, 3), 0
		cube := G.Must(G.Cube(graphtest.New(b.Dtype, 1).Input("x", 1, 2, 3))).Op().(G.SDOp)
		y := G.Must(G.ApplyOp(moded{cube, &told}, x))
		c.Check(t, y, x)
		mismatchOf(t, c.Verify(plant(y, scaled(1.01), false), x))
		assert.Zero(t, told)
	})
}

func TestCheckerSeesWhatOnlyTheMachineGetsWrong(t *testing.T) {
	if !gorgonia.TheirMachinesRunOnTheHost {
		t.Skip("the TapeMachine is ours")
	}
	eachType(t, func(t *testing.T, b graphtest.Builder, c grad.Checker) {
		x := b.Input("x", -1, 1, 1, 2)
		loss := G.Must(G.Sum(G.Must(G.Sub(G.Must(G.Reshape(G.Must(G.Sigmoid(x)), tensor.Shape{2})), b.Input("y", 1, 2, 2)))))
		assert.False(t, mismatchOf(t, c.Verify(loss, x)).Nearby)
		c.Machine = true
		c.Check(t, loss, x)
	})
}
