//go:build !cuda

package ops_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/cuda/gpu"
	"github.com/gorgonia-spatial/spatial/grad"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/testkit/gputest"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/kernels/ref"
	"github.com/gorgonia-spatial/spatial/ops"
)

func gradientsOf(t *testing.T, cost *G.Node, wrt ...*G.Node) G.Nodes {
	t.Helper()
	gradients, err := grad.Of(cost, wrt...)
	require.NoError(t, err)
	return gradients
}

func dot(a, b *G.Node) *G.Node { return G.Must(ops.Sum(G.Must(G.HadamardProd(a, b)))) }

// A secondCase is a sampler's options and shapes. Any 32 in a row have every rank, mode, padding and alignment.
type secondCase struct {
	graphtest.Builder
	s                         ops.Sampling
	in, out                   []int
	sources, guides, channels int
}

func drawSecond(dtype tensor.Dtype, seed int) secondCase {
	c := secondCase{Builder: graphtest.New(dtype, uint64(seed))}
	c.s = ops.Sampling{
		Mode: []ops.Mode{ops.Bilinear, ops.Bicubic}[seed%2], Padding: ops.Padding(seed / 2 % 4),
		AlignCorners: seed/8%2 == 0, Pixels: c.Rand.IntN(3) == 0, Fill: float64(c.Rand.IntN(3)),
	}
	for range 2 + seed/16%2 {
		c.in, c.out = append(c.in, 1+c.Rand.IntN(6)), append(c.out, 1+c.Rand.IntN(3))
	}
	c.sources, c.guides, c.channels = 1+c.Rand.IntN(2), 1+c.Rand.IntN(2), 1+c.Rand.IntN(2)
	if c.Rand.IntN(5) == 0 {
		c.channels, c.s.Fills = 5, kernels.FillsOf(1, -2, 0, 3, 0.5)
	}
	return c
}

func (c secondCase) String() string {
	return fmt.Sprintf("%v %+v: %d×%d×%v by %d×%v", c.Dtype, c.s, c.sources, c.channels, c.in, c.guides, c.out)
}

func (c secondCase) source() *G.Node {
	return c.Input("x", -1, 1, slices.Concat([]int{c.sources, c.channels}, c.in)...)
}

func (c secondCase) grid() *G.Node {
	low, high := -1.6, 1.6
	if c.s.Pixels {
		low, high = -3, 8
	}
	return c.Input("grid", low, high, slices.Concat([]int{c.guides}, c.out, []int{len(c.out)})...)
}

// theta is near the identity, with so many rows.
func (c secondCase) theta(rows int, noise float64) *G.Node {
	columns := len(c.out) + 1
	values := make([]float64, c.guides*rows*columns)
	for i := range values {
		row := i / columns % rows
		if values[i] = noise * (2*c.Rand.Float64() - 1); row == len(c.out) {
			values[i] /= 4
		}
		if row == i%columns {
			values[i]++
		}
	}
	return c.Values("theta", values, c.guides, rows, columns)
}

func TestSecondDerivativesOfGridSampleEqualTheReference(t *testing.T) {
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		for seed := range 192 {
			c := drawSecond(graphtest.Floats[seed/32%2], seed)
			if seed%9 == 0 { // several spans
				c.out, c.channels, c.s.Fills = []int{1, 2, 70}[3-len(c.out):], 1, kernels.Fills{}
			}
			if seed == 32 { // too long for float32's positions
				c.in, c.sources, c.channels, c.s.Fills = []int{2, 1<<14 + 3}, 1, 1, kernels.Fills{}
			}
			x, grid := c.source(), c.grid()
			if seed >= 128 {
				spoil(t, c, x, grid)
			}
			y := G.Must(ops.GridSample(x, grid, c.s))
			dY, along := c.Input("dY", -1, 1, y.Shape()...), c.Input("along", -1, 1, grid.Shape()...)
			inputs := G.Nodes{x, grid, dY}
			view := func(n *G.Node) kernels.View[float64] {
				return kernels.ViewOf(graphtest.Elements(t, n.Value()), n.Shape()...)
			}
			want := []kernels.View[float64]{view(x), view(grid), view(dY)}
			require.NoError(t, ref.GridSampleGradGrad(want[0], want[1], want[2], view(along), view(dY), view(x), view(grid), c.s))

			first, last := 0, 3 // the machine joins those that are asked for
			if seed%5 < 3 {
				first, last = seed%5, seed%5+1
			}
			got := graphtest.RunOn(t, d, gradientsOf(t, dot(gradientsOf(t, dot(y, dY), grid)[0], along), inputs[first:last]...)...)
			for i := first; i < last; i++ {
				graphtest.Close(t, want[i].Data, got[i-first], map[tensor.Dtype]float64{G.Float32: 5e-5, G.Float64: 1e-11}[c.Dtype], "%d of seed %d, %v", i, seed, c)
			}
		}
	})
}

// spoil puts a NaN in the source, and odd and whole coordinates in the grid.
func spoil(tb testing.TB, c secondCase, x, grid *G.Node) {
	set := func(n *G.Node, value float64) {
		at := c.Rand.IntN(n.Shape().TotalSize())
		t, _ := op.TensorOf(n.Value(), op.Form{Dtype: n.Dtype(), Shape: n.Shape()})
		values := graphtest.Elements(tb, n.Value())
		values[at] = value
		graphtest.Set(t, func(i int) float64 { return values[i] })
	}
	if c.s.Mode == ops.Bilinear && c.Rand.IntN(2) == 0 {
		set(x, math.NaN())
	}
	for _, value := range []float64{-1, 0, 1, math.Inf(-1), math.Inf(1), 0x1p100, math.NaN()} {
		set(grid, value)
	}
}

// secondSamplers each return a result and the guide that it depends on.
var secondSamplers = map[string]func(c secondCase, x *G.Node) (y, guide *G.Node){
	"GridSample": func(c secondCase, x *G.Node) (y, grid *G.Node) {
		grid = c.grid()
		return G.Must(ops.GridSample(x, grid, c.s)), grid
	},
	"Warp": func(c secondCase, x *G.Node) (y, theta *G.Node) {
		theta = c.theta(len(c.out), 0.7)
		return G.Must(ops.Warp(x, theta, c.out, c.s)), theta
	},
	"Warp by three rows": func(c secondCase, x *G.Node) (y, theta *G.Node) {
		theta = c.theta(3, 0.5)
		return G.Must(ops.Warp(x, theta, c.out, c.s)), theta
	},
	"AffineGrid": func(c secondCase, x *G.Node) (y, theta *G.Node) {
		theta = c.theta(max(len(c.out), 2+c.Rand.IntN(2)), 0.5)
		return G.Must(ops.GridSample(x, G.Must(ops.AffineGrid(theta, c.out, c.s)), c.s)), theta
	},
	"Displace": func(c secondCase, x *G.Node) (y, flow *G.Node) {
		flow = c.Input("flow", -2, 3, slices.Concat([]int{c.guides, len(c.out)}, c.out)...)
		return G.Must(ops.Displace(x, flow, c.s)), flow
	},
	"Patches": func(c secondCase, x *G.Node) (y, keypoints *G.Node) {
		if len(c.out) == 3 {
			return nil, nil
		}
		keypoints = c.Input("keypoints", 1, 4, max(c.sources, c.guides), 4)
		return G.Must(ops.Patches(x, keypoints, 3, 1.5, c.s)), keypoints
	},
	"SplineWarp": func(c secondCase, x *G.Node) (y, points *G.Node) {
		if len(c.out) == 3 {
			return nil, nil
		}
		points = c.Input("points", -1, 1.5, c.guides, 4, 2)
		return G.Must(ops.SplineWarp(x, points, [][]float64{{-1, -1}, {1, -1}, {-1, 1}, {1, 0.5}}, c.out, c.s)), points
	},
}

func TestSecondDerivativesOfSamplersEqualDifferences(t *testing.T) {
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		for name, sampler := range secondSamplers {
			for seed := range 32 {
				if n := seed + len(name); n%3 != 0 || d != nil && n%9 != 0 {
					continue
				}
				c := drawSecond(G.Float64, seed+32*len(name))
				x := c.source()
				if y, guide := sampler(c, x); y != nil {
					checker := grad.Checker{Order: 2, Samples: 4, Machine: seed%5 > 0, Seed: uint64(seed)}
					if d != nil {
						checker.Device = d
					}
					assert.NoError(t, checker.Verify(y, x, guide), "%s %v", name, c)
				}
			}
		}
	})
}

// The identity puts pixels on kinks, where rounding chooses a side. Theta's gradient is linear in
// x on either side, so x times the gradient of that gives it back, if both take the same.
func TestSecondDerivativesTakeTheFirstOnesSideOfAKink(t *testing.T) {
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		for seed := range 48 {
			c := drawSecond(graphtest.Floats[seed%2], 2*seed)
			c.s.Fill, c.s.Fills = 0, kernels.Fills{}
			for i := range c.in {
				c.out[i] = 3 + c.Rand.IntN(12)
				c.in[i] = c.out[i] * (1 + 2*c.Rand.IntN(2))
			}
			x, theta := c.source(), c.theta(max(len(c.out), 2+seed%3/2), 0)
			y, guide := G.Must(ops.Warp(x, theta, c.out, c.s)), theta
			if seed%4 < 2 {
				guide = G.Must(ops.AffineGrid(theta, c.out, c.s))
				y = G.Must(ops.GridSample(x, guide, c.s))
			}
			cost := dot(gradientsOf(t, dot(y, c.Input("dY", -1, 1, y.Shape()...)), guide)[0], c.Input("along", -1, 1, guide.Shape()...))
			got := graphtest.RunOn(t, d, cost, dot(gradientsOf(t, cost, x)[0], x))
			graphtest.Close(t, got[0], got[1], 1e-3, "%v", c)
		}
	})
}

func TestSecondDerivativesOfAHomographyAreFiniteOnItsHorizon(t *testing.T) {
	b := graphtest.New(G.Float64, 1)
	x, theta := b.Input("x", 0, 1, 1, 1, 5, 5), b.Values("theta", []float64{0.9, 0.1, 0.3, 0.2, 0.7, 0.4, -0.5, 0, 1}, 1, 3, 3)
	y := G.Must(ops.Warp(x, theta, []int{3, 3}, ops.Sampling{Pixels: true, Mode: ops.Bicubic}))
	for _, second := range graphtest.RunOn(t, nil, gradientsOf(t, sumOfSquares(gradientsOf(t, sumOfSquares(y), theta)[0]), x, theta)...) {
		assert.NotZero(t, slices.Max(second))
		assert.Less(t, slices.Max(second)-slices.Min(second), 1e6)
	}
}

func TestSecondDerivativesReadBytesAndAnyStrides(t *testing.T) {
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		second := func(pixels any, transposed bool) []float64 {
			b, value := graphtest.New(G.Float32, 1), tensor.New(tensor.WithShape(1, 1, 2, 2), tensor.WithBacking(pixels))
			if transposed {
				require.NoError(t, value.T(0, 1, 3, 2))
			}
			x, grid := G.NodeFromAny(b.Graph, value, G.WithName("x")), b.Input("grid", -1, 1, 1, 2, 3, 2)
			y := G.Must(ops.GridSample(x, grid, ops.Sampling{}))
			return graphtest.RunOn(t, d, gradientsOf(t, sumOfSquares(gradientsOf(t, sumOfSquares(y), grid)[0]), grid)...)[0]
		}
		want := second([]float32{1, 2, 7, 4}, false)
		graphtest.Close(t, want, second([]uint8{1, 2, 7, 4}, false), 1e-5)
		graphtest.Close(t, want, second([]float32{1, 7, 2, 4}, true), 1e-5)
	})
}

func TestSecondDerivativesOfOtherOpsEqualDifferences(t *testing.T) {
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		for name, apply := range map[string]func(x *G.Node) (*G.Node, error){
			"Sum":               func(x *G.Node) (*G.Node, error) { return ops.Sum(x, 0, 2) },
			"Mean":              func(x *G.Node) (*G.Node, error) { return ops.Mean(x) },
			"Max":               func(x *G.Node) (*G.Node, error) { return ops.Max(x, 1, -1) },
			"Reshape":           func(x *G.Node) (*G.Node, error) { return ops.Reshape(x, 6, 8) },
			"SmoothnessPenalty": ops.SmoothnessPenalty,
			"Gather": func(x *G.Node) (*G.Node, error) {
				picks := tensor.New(tensor.WithShape(2, 3), tensor.WithBacking([]int{1, 1, -1, 0, 1, 0}))
				return ops.Gather(x, G.NodeFromAny(x.Graph(), picks, G.WithName("picks")))
			},
			"RoIAlign": func(x *G.Node) (*G.Node, error) {
				boxes := graphtest.Builder{Graph: x.Graph(), Dtype: x.Dtype()}.Values("boxes", []float64{0.2, 0.4, 2.5, 2, 1, 0, 3, 2.2}, 2, 1, 4)
				return ops.RoIAlign(x, boxes, nil, []int{2, 2}, ops.Pooling{})
			},
		} {
			x := graphtest.New(G.Float64, 1).Input("x", -1, 1, 2, 2, 3, 4)
			checker := grad.Checker{Order: 3, Samples: 6}
			if d != nil {
				checker.Device = d
			}
			assert.NoError(t, checker.Verify(G.Must(apply(x)), x), name)
		}
	})
}

func TestSecondDerivativesThatAreMissingAreNamed(t *testing.T) {
	b := graphtest.New(G.Float64, 1)
	x, theta, boxes := b.Input("x", 0, 1, 1, 1, 4, 4), b.Input("theta", -1, 1, 1, 2, 3), b.Values("boxes", []float64{0, 0, 2, 3}, 1, 1, 4)
	smooth := G.Must(ops.Warp(x, theta, []int{2, 2}, ops.Sampling{Antialias: true}))
	for name, c := range map[string][2]*G.Node{
		"Antialias": {smooth, theta},
		"RoIAlign":  {G.Must(ops.RoIAlign(x, boxes, nil, []int{2, 2}, ops.Pooling{})), boxes},
		"IoULoss":   {G.Must(ops.IoULoss(boxes, b.Values("other", []float64{1, 1, 3, 4}, 1, 1, 4), 0, 0)), boxes},
		"WarpGrad":  {gradientsOf(t, sumOfSquares(G.Must(ops.Warp(x, theta, []int{2, 2}, ops.Sampling{}))), theta)[0], theta},
	} {
		cost := sumOfSquares(gradientsOf(t, sumOfSquares(c[0]), c[1])[0])
		before := len(b.Graph.AllNodes())
		_, err := grad.Of(cost, c[1])
		assert.ErrorIs(t, err, grad.ErrNoDerivative, name)
		assert.ErrorContains(t, err, name)
		assert.Len(t, b.Graph.AllNodes(), before, name)
	}
	grad.Checker{Machine: true}.Check(t, gradientsOf(t, sumOfSquares(smooth), x)[0], x, theta)
}

func TestSecondDerivativesThroughNearestAreZerosOrLinear(t *testing.T) {
	for _, mode := range []ops.Mode{ops.Nearest, ops.NearestHalfUp} {
		b := graphtest.New(G.Float64, 1)
		x, theta := b.Input("x", 0, 1, 1, 1, 4, 4), b.Input("theta", -1, 1, 1, 2, 3)
		y := G.Must(ops.Warp(x, theta, []int{2, 2}, ops.Sampling{Mode: mode, Fill: 2}))
		grad.Checker{Order: 2, Samples: 6}.Check(t, y, x, theta)
		second := gradientsOf(t, G.Must(ops.Sum(gradientsOf(t, sumOfSquares(y), theta)[0])), x, theta)
		assert.Equal(t, [][]float64{make([]float64, 16), make([]float64, 6)}, graphtest.Run(t, second...))
	}
}

func TestCustomHasTheDerivativesOfItsGradient(t *testing.T) {
	exp := ops.Custom[float64]{
		Name: "MyExp",
		Forward: func(out kernels.View[float64], in []kernels.View[float64]) error {
			for i, v := range in[0].Data {
				out.Data[i] = math.Exp(v)
			}
			return nil
		},
		Gradient: func(_ int, _ G.Nodes, out, dOut *G.Node) (*G.Node, error) { return G.HadamardProd(out, dOut) },
	}
	x := graphtest.New(G.Float64, 1).Input("x", -1, 1, 2, 3)
	y := G.Must(exp.Apply(x.Shape(), x))
	grad.Check(t, y, x)
	grad.Checker{Order: 3, Machine: true}.Check(t, y, x)

	exp.Gradient = func(_ int, _ G.Nodes, _, dOut *G.Node) (*G.Node, error) { return ops.Sum(dOut) }
	_, err := grad.Of(sumOfSquares(G.Must(exp.Apply(x.Shape(), x))), x)
	assert.ErrorIs(t, err, ops.ErrShape)

	exp.Gradient = nil
	_, err = grad.Of(sumOfSquares(G.Must(exp.Apply(x.Shape(), x))), x)
	assert.ErrorContains(t, err, "MyExp: the op has no derivative")

	exp.Backward = func(int, kernels.View[float64], []kernels.View[float64], kernels.View[float64]) error { return nil }
	_, err = grad.Of(dot(x, gradientsOf(t, sumOfSquares(G.Must(exp.Apply(x.Shape(), x))), x)[0]), x)
	assert.ErrorIs(t, err, grad.ErrNoDerivative)
	assert.ErrorContains(t, err, "MyExp")
}

func TestBoxesHaveGradientsOfEveryOrderUnlessTheyAreRotated(t *testing.T) {
	b := graphtest.New(G.Float64, 1)
	for format, numbers := range map[ops.BoxFormat]int{ops.XYXY: 4, ops.XYWH: 4, ops.CXCYWH: 4, ops.XYZXYZ: 6} {
		first, second := b.Input(fmt.Sprint("a", format), 1, 4, 2, 3, numbers), b.Input(fmt.Sprint("b", format), 1, 4, 2, 4, numbers)
		grad.Checker{Order: 2, Samples: 8, Machine: true}.Check(t, G.Must(ops.IoU(first, second, format)), first, second)
	}
	boxes, scores := b.Values("boxes", []float64{0, 0, 2, 2, 1, 1, 3, 3}, 1, 2, 4), b.Values("scores", []float64{0.9, 0.8}, 1, 2)
	hard, err := ops.NMS(boxes, scores, 0.5, ops.Suppression{})
	require.NoError(t, err)
	grad.Checker{Order: 3, Samples: 3, Machine: true}.Check(t, hard.Boxes, boxes)

	rotated := b.Input("rotated", 1, 4, 1, 2, 5)
	soft, err := ops.SoftNMS(rotated, scores, nil, ops.Decay{Sigma: 0.5}, ops.Suppression{Format: ops.CXCYWHA})
	require.NoError(t, err)
	for _, y := range (G.Nodes{soft.Scores, G.Must(ops.IoU(rotated, rotated, ops.CXCYWHA))}) {
		_, err := grad.Of(G.Must(G.Add(sumOfSquares(y), sumOfSquares(rotated))), rotated)
		assert.ErrorIs(t, err, grad.ErrNoDerivative)
		assert.ErrorContains(t, err, "ops.Detach")
		_, err = grad.Of(G.Must(G.Add(sumOfSquares(G.Must(ops.Detach(y))), sumOfSquares(rotated))), rotated)
		assert.NoError(t, err)
	}
}

func TestSecondDerivativesRepeatOnADeterministicDevice(t *testing.T) {
	d := gputest.Open(t)
	b := graphtest.New(G.Float32, 1)
	x, grid := b.Input("x", 0, 1, 1, 2, 3, 3), b.Input("grid", -1, 1, 3, 20, 40, 2)
	second := gradientsOf(t, sumOfSquares(gradientsOf(t, sumOfSquares(G.Must(ops.GridSample(x, grid, ops.Sampling{}))), grid)[0]), x, grid)
	m := graphtest.Machine(t, b.Graph, d)
	run := func() []float64 {
		require.NoError(t, m.RunAll())
		return append(graphtest.Elements(t, second[0].Value()), graphtest.Elements(t, second[1].Value())...)
	}
	usual := run()
	d.SetDeterministic(true)
	defer d.SetDeterministic(false)
	want := run()
	graphtest.Close(t, usual, want, 1e-5)
	for range 3 {
		require.Equal(t, want, run())
	}
}
