package nn_test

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

	"github.com/gorgonia-spatial/spatial/cuda/gpu"
	"github.com/gorgonia-spatial/spatial/grad"
	"github.com/gorgonia-spatial/spatial/internal/cpu/window"
	"github.com/gorgonia-spatial/spatial/internal/testkit/gputest"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/internal/testkit/layerref"
	"github.com/gorgonia-spatial/spatial/ops"
	"github.com/gorgonia-spatial/spatial/ops/nn"
)

type runner func(nodes ...*G.Node) [][]float64

// onEachMachine runs a test in both types on a TapeMachine, and on ours with and without a GPU.
func onEachMachine(t *testing.T, test func(t *testing.T, run runner, dtype tensor.Dtype)) {
	inBothTypes := func(t *testing.T, run runner) {
		for _, dtype := range graphtest.Floats {
			test(t, run, dtype)
		}
	}
	t.Run("tape", func(t *testing.T) {
		inBothTypes(t, func(nodes ...*G.Node) [][]float64 { return graphtest.Run(t, nodes...) })
	})
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		inBothTypes(t, func(nodes ...*G.Node) [][]float64 { return graphtest.RunOn(t, d, nodes...) })
	})
}

func tolerance(dtype tensor.Dtype) float64 {
	if dtype == G.Float32 {
		return 1e-5
	}
	return 1e-13
}

// backward runs y, and the inputs' gradients for a random one of y's, which it returns too.
func backward(t *testing.T, run runner, b graphtest.Builder, y *G.Node, inputs ...*G.Node) (results [][]float64, dY []float64) {
	weights := b.Input("dY", -1, 1, y.Shape()...)
	gradients, err := G.Grad(G.Must(ops.Sum(G.Must(G.HadamardProd(y, weights)))), inputs...)
	require.NoError(t, err)
	return run(slices.Concat(G.Nodes{y}, gradients)...), valuesOf(t, weights)
}

func valuesOf(t *testing.T, n *G.Node) []float64 {
	if n == nil {
		return nil
	}
	return graphtest.Elements(t, n.Value())
}

func allClose(t *testing.T, got [][]float64, tol float64, what any, want ...[]float64) {
	t.Helper()
	for i := range got {
		graphtest.Close(t, want[i], got[i], tol, "result %d of %+v", i, what)
	}
}

// drawWindow returns a window over an image or a volume, with the lengths of the input and of the window.
func drawWindow(rng *rand.Rand, pool bool) (g window.Geometry, win nn.Window, in, size []int) {
	g = window.Pointwise(1+rng.IntN(3), 1+rng.IntN(5), 1+rng.IntN(6))
	first := min(1, rng.IntN(3))
	for axis := first; axis < 3; axis++ {
		side := 1 + rng.IntN(2+axis)
		mostPad := side
		if pool {
			mostPad = side / 2
		}
		pad, end := rng.IntN(mostPad+1), rng.IntN(mostPad+1)
		g.Size[axis], g.Stride[axis], g.Pad[axis] = side, 1+rng.IntN(3), pad
		g.Dilation[axis] = max(1, rng.IntN(4))
		span := (side-1)*g.Dilation[axis] + 1
		g.In[axis] = max(g.Dilation[axis], span-pad-end) + rng.IntN(3+4*axis)
		g.Out[axis] = (g.In[axis]+pad+end-span)/g.Stride[axis] + 1
		win.PadEnd = append(win.PadEnd, end)
	}
	if !pool {
		g.Groups = 1 + rng.IntN(3)
		g.Inputs, g.Outputs = g.Groups*max(1, g.Inputs-2), g.Groups*max(1, g.Outputs-2)
	}
	win.Stride, win.Pad, win.Dilation, win.Groups = g.Stride[first:], g.Pad[first:], g.Dilation[first:], g.Groups
	return g, win, g.In[first:], g.Size[first:]
}

func shape(a, b int, rest []int) []int { return slices.Concat([]int{a, b}, rest) }

func TestConvEqualsTheReference(t *testing.T) {
	onEachMachine(t, func(t *testing.T, run runner, dtype tensor.Dtype) {
		for seed := range uint64(16) {
			b := graphtest.New(dtype, seed)
			g, win, in, size := drawWindow(b.Rand, false)
			inputs := G.Nodes{b.Input("x", -1, 1, shape(g.Items, g.Inputs, in)...), b.Input("w", -1, 1, shape(g.Outputs, g.Inputs/g.Groups, size)...)}
			var bias *G.Node
			if seed%2 == 0 {
				bias = b.Input("bias", -1, 1, g.Outputs)
				inputs = append(inputs, bias)
			}
			got, dY := backward(t, run, b, G.Must(nn.Conv(inputs[0], inputs[1], bias, win)), inputs...)
			y, dX, dW, dBias := layerref.Conv(g, valuesOf(t, inputs[0]), valuesOf(t, inputs[1]), valuesOf(t, bias), dY)
			allClose(t, got, tolerance(dtype), g, y, dX, dW, dBias)
		}
	})
}

func TestConvTransposeEqualsTheReference(t *testing.T) {
	onEachMachine(t, func(t *testing.T, run runner, dtype tensor.Dtype) {
		for seed := range uint64(12) {
			b := graphtest.New(dtype, 100+seed)
			g, win, in, size := drawWindow(b.Rand, false)
			for i, length := range in {
				win.OutputPad = append(win.OutputPad, (length+win.Pad[i]+win.PadEnd[i]-(size[i]-1)*win.Dilation[i]-1)%win.Stride[i])
			}
			x, w := b.Input("x", -1, 1, shape(g.Items, g.Outputs, g.Out[3-len(in):])...), b.Input("w", -1, 1, shape(g.Outputs, g.Inputs/g.Groups, size)...)
			bias := b.Input("bias", -1, 1, g.Inputs)
			got, dY := backward(t, run, b, G.Must(nn.ConvTranspose(x, w, bias, win)), x, w)
			dX, y, dW, _ := layerref.Conv(g, dY, valuesOf(t, w), nil, valuesOf(t, x))
			for i, biases := 0, valuesOf(t, bias); i < len(y); i++ {
				y[i] += biases[i/window.Count(g.In)%g.Inputs]
			}
			allClose(t, got, tolerance(dtype), g, y, dX, dW)
		}
	})
}

func TestAvgPoolEqualsTheReference(t *testing.T) {
	onEachMachine(t, func(t *testing.T, run runner, dtype tensor.Dtype) {
		for seed := range uint64(12) {
			b := graphtest.New(dtype, seed)
			g, win, in, size := drawWindow(b.Rand, true)
			var before, after [3]int
			if win.ExcludePad = seed%2 == 0; !win.ExcludePad {
				before = g.Pad
				copy(after[3-len(in):], win.PadEnd)
			}
			x := b.Input("x", -1, 1, shape(g.Items, g.Inputs, in)...)
			got, dY := backward(t, run, b, G.Must(nn.AvgPool(x, size, win)), x)
			y, dX := layerref.AvgPool(g, before, after, valuesOf(t, x), dY)
			allClose(t, got, tolerance(dtype), g, y, dX)
		}
	})
}

func TestLinearEqualsTheReference(t *testing.T) {
	onEachMachine(t, func(t *testing.T, run runner, dtype tensor.Dtype) {
		for _, c := range []struct {
			x       []int
			outputs int
		}{{[]int{5, 19}, 7}, {[]int{1, 4}, 3}, {[]int{3, 1}, 1}, {[]int{2, 3, 4}, 5}, {[]int{6}, 2}} {
			b, inputs := graphtest.New(dtype, 1), c.x[len(c.x)-1]
			x, w, bias := b.Input("x", -1, 1, c.x...), b.Input("w", -1, 1, c.outputs, inputs), b.Input("bias", -1, 1, c.outputs)
			got, dY := backward(t, run, b, G.Must(nn.Linear(x, w, bias)), x, w, bias)
			y, dX, dW, dBias := layerref.Conv(window.Pointwise(len(dY)/c.outputs, inputs, c.outputs), valuesOf(t, x), valuesOf(t, w), valuesOf(t, bias), dY)
			allClose(t, got, tolerance(dtype), c, y, dX, dW, dBias)
		}
	})
}

// awkward draws small whole numbers, which tie, and a few that are not finite.
func awkward(b graphtest.Builder, shape ...int) *G.Node {
	values := make([]float64, tensor.Shape(shape).TotalSize())
	for i := range values {
		if values[i] = float64(b.Rand.IntN(5) - 3); b.Rand.IntN(6) == 0 {
			values[i] = []float64{math.NaN(), math.Inf(1), math.Inf(-1), math.Inf(-1)}[b.Rand.IntN(4)]
		}
	}
	return b.Values("x", values, shape...)
}

func TestMaxPoolEqualsTheReference(t *testing.T) {
	onEachMachine(t, func(t *testing.T, run runner, dtype tensor.Dtype) {
		for seed := range uint64(16) {
			b := graphtest.New(dtype, seed)
			g, win, in, size := drawWindow(b.Rand, true)
			x := awkward(b, shape(g.Items, g.Inputs, in)...)
			got, dY := backward(t, run, b, G.Must(nn.MaxPool(x, size, win)), x)
			y, dX := layerref.MaxPool(g, valuesOf(t, x), dY)
			allClose(t, got, tolerance(dtype), g, y, dX)
		}
	})
}

func TestUpsampleEqualsTheReference(t *testing.T) {
	onEachMachine(t, func(t *testing.T, run runner, dtype tensor.Dtype) {
		for _, factor := range [][]int{{2, 2}, {1, 3}, {2, 3, 1}} {
			b, g, first := graphtest.New(dtype, 1), window.Pointwise(2, 3, 3), 3-len(factor)
			for i, f := range factor {
				g.Out[first+i], g.In[first+i], g.Size[first+i], g.Stride[first+i] = 2+i, (2+i)*f, f, f
			}
			x := b.Input("x", -1, 1, shape(2, 3, g.Out[first:])...)
			got, dY := backward(t, run, b, G.Must(nn.Upsample(x, factor)), x)
			y, dX := layerref.Upsample(g, valuesOf(t, x), dY)
			allClose(t, got, tolerance(dtype), factor, y, dX)
		}
	})
}

func TestActivationsEqualTheReference(t *testing.T) {
	onEachMachine(t, func(t *testing.T, run runner, dtype tensor.Dtype) {
		for _, slope := range []float64{0, 0.1, -2, 1} {
			b := graphtest.New(dtype, 1)
			x := awkward(b, 3, 29)
			got, dY := backward(t, run, b, G.Must(nn.LeakyReLU(x, slope)), x)
			y, dX := layerref.Activate(slope, valuesOf(t, x), dY)
			allClose(t, got, tolerance(dtype), slope, y, dX)
		}
	})
}

func TestSlicesConcatenateToTheWhole(t *testing.T) {
	onEachMachine(t, func(t *testing.T, run runner, dtype tensor.Dtype) {
		for axis := -5; axis < 5; axis++ {
			b := graphtest.New(dtype, 1)
			x := b.Input("x", -1, 1, 3, 3, 4, 3, 5)
			last := x.Shape()[(axis+5)%5]
			y := G.Must(nn.Concat(axis, G.Must(nn.Slice(x, axis, 0, 1)), G.Must(nn.Slice(x, axis, 1, 2)), G.Must(nn.Slice(x, axis, 2, last))))
			got, dY := backward(t, run, b, y, x)
			allClose(t, got, 0, axis, valuesOf(t, x), dY)
		}
	})
}

// layers has a small use of each, by its name.
var layers = map[string]func(b graphtest.Builder, x *G.Node) (*G.Node, error){
	"Conv": func(b graphtest.Builder, x *G.Node) (*G.Node, error) {
		return nn.Conv(x, b.Input("w", -1, 1, 2, 3, 2, 3), b.Input("bias", -1, 1, 2), nn.Window{Stride: []int{1, 2}, Pad: []int{1, 1}})
	},
	"ConvTranspose": func(b graphtest.Builder, x *G.Node) (*G.Node, error) {
		win := nn.Window{Stride: []int{1, 2}, Pad: []int{1, 1}, Dilation: []int{2, 1}, Groups: 3}
		return nn.ConvTranspose(x, b.Input("w", -1, 1, 3, 2, 2, 3), b.Input("bias", -1, 1, 6), win)
	},
	"AvgPool": func(_ graphtest.Builder, x *G.Node) (*G.Node, error) {
		return nn.AvgPool(x, []int{3, 2}, nn.Window{Pad: []int{1, 0}, Ceil: true})
	},
	"Linear": func(b graphtest.Builder, x *G.Node) (*G.Node, error) {
		return nn.Linear(x, b.Input("w", -1, 1, 2, 5), nil)
	},
	"AddBias":   func(b graphtest.Builder, x *G.Node) (*G.Node, error) { return nn.AddBias(x, b.Input("bias", -1, 1, 3)) },
	"MaxPool":   func(_ graphtest.Builder, x *G.Node) (*G.Node, error) { return nn.MaxPool(x, []int{2, 2}, nn.Window{}) },
	"ReLU":      func(_ graphtest.Builder, x *G.Node) (*G.Node, error) { return nn.ReLU(x) },
	"LeakyReLU": func(_ graphtest.Builder, x *G.Node) (*G.Node, error) { return nn.LeakyReLU(x, 0.2) },
	"Upsample":  func(_ graphtest.Builder, x *G.Node) (*G.Node, error) { return nn.Upsample(x, []int{2, 3}) },
	"Flatten":   func(_ graphtest.Builder, x *G.Node) (*G.Node, error) { return nn.Flatten(x) },
	"Concat":    func(_ graphtest.Builder, x *G.Node) (*G.Node, error) { return nn.Concat(2, x, x) },
	"Slice":     func(_ graphtest.Builder, x *G.Node) (*G.Node, error) { return nn.Slice(x, 3, 1, 4) },
}

func TestLayersHaveTheirGradientsOnEveryMachine(t *testing.T) {
	for name, layer := range layers {
		for _, checker := range []grad.Checker{{Samples: 8}, {Samples: 8, Lisp: true}, {Samples: 8, Machine: true}} {
			t.Run(fmt.Sprint(name, checker.Lisp, checker.Machine), func(t *testing.T) {
				b := graphtest.New(G.Float64, 1)
				y := G.Must(layer(b, b.Input("x", -1, 1, 2, 3, 4, 5)))
				checker.Check(t, y, b.Graph.Inputs()...)
			})
		}
	}
}

func TestLayersHaveSecondDerivatives(t *testing.T) {
	for name, layer := range layers {
		t.Run(name, func(t *testing.T) {
			b := graphtest.New(G.Float64, 1)
			y := G.Must(layer(b, b.Input("x", -1, 1, 2, 3, 4, 5)))
			inputs := b.Graph.Inputs()
			gradients, err := grad.Of(G.Must(ops.Sum(G.Must(G.Square(y)))), inputs...)
			require.NoError(t, err)
			for _, gradient := range gradients {
				grad.Checker{Samples: 4, Machine: true}.Check(t, gradient, inputs...)
			}
		})
	}
}

func TestLayersGoByTheStridesOfABoundTensor(t *testing.T) {
	onEachMachine(t, func(t *testing.T, run runner, dtype tensor.Dtype) {
		for name, layer := range layers {
			turned := graphtest.New(dtype, 2).Input("x", -1, 1, 2, 3, 5, 4).Value().(*tensor.Dense)
			require.NoError(t, turned.T(0, 1, 3, 2))
			a, b := graphtest.New(dtype, 1), graphtest.New(dtype, 1)
			want := run(G.Must(layer(a, a.Values("x", graphtest.Elements(t, turned), 2, 3, 4, 5))))
			allClose(t, run(G.Must(layer(b, G.NodeFromAny(b.Graph, turned, G.WithName("x"))))), 0, name, want...)
		}
	})
}

// PyTorch's max_pool2d(x, 3, ceil_mode=True) takes 7 columns to 3.
func TestMaxPoolPadsItsEndAsCeilModeDoes(t *testing.T) {
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		x := graphtest.New(G.Float32, 1).Values("x", []float64{1, 3, 2, 6, 5, 4, -7}, 1, 1, 1, 7)
		y := G.Must(nn.MaxPool(x, []int{1, 3}, nn.Window{PadEnd: []int{0, 2}}))
		dX, err := G.Grad(G.Must(G.Sum(y)), x)
		require.NoError(t, err)
		assert.Equal(t, [][]float64{{3, 6, -7}, {0, 1, 0, 1, 0, 0, 1}}, graphtest.RunOn(t, d, y, dX[0]))
	})
}
