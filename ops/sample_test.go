package ops_test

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
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/kernels/ref"
	"github.com/gorgonia-spatial/spatial/ops"
)

type view = kernels.View[float64]

// A call is one way to sample, in a graph and by the reference.
type call struct {
	name      string
	source    []int     // without the batch
	guide     []int     // without the batch
	centre    []float64 // about which the guide's values lie
	spread    float64
	antialias bool // is allowed
	graph     func(x, guide *G.Node, s ops.Sampling) (*G.Node, error)
	reference func(dst, src, guide view, s ops.Sampling) error
}

func samplerCalls() []call {
	patches := call{
		name: "Patches", source: []int{2, 4, 5}, guide: []int{4}, centre: []float64{2, 2, 3, 30}, spread: 1.5, antialias: true,
		graph:     func(x, k *G.Node, s ops.Sampling) (*G.Node, error) { return ops.Patches(x, k, 3, 1.5, s) },
		reference: func(dst, src, k view, s ops.Sampling) error { return ref.Patches(dst, src, k, 1.5, s) },
	}
	return slices.Concat(
		[]call{
			patches,
			{"GridSample", []int{2, 4, 5}, []int{3, 2, 2}, []float64{0}, 2, false, ops.GridSample, ref.GridSample[float64, float64, float64]},
			{"Displace", []int{2, 4, 5}, []int{2, 4, 5}, []float64{0}, 3, false, ops.Displace, ref.Displace[float64, float64, float64]},
			{"Displace/volume", []int{2, 3, 4, 5}, []int{3, 2, 1, 3}, []float64{0}, 3, false, ops.Displace, ref.Displace[float64, float64, float64]},
			{"GridSample/volume", []int{2, 3, 4, 5}, []int{2, 1, 3, 3}, []float64{0}, 1.5, false, ops.GridSample, ref.GridSample[float64, float64, float64]},
		},
		thetaCalls("affine", []int{2, 4, 5}, []int{3, 2}, []float64{1.2, 0.3, 0, -0.3, 1.2, 0}),
		thetaCalls("homography", []int{2, 4, 5}, []int{2, 3}, []float64{4, 1, 0, -1, 4, 0, 0.2, 0.3, 3}),
		thetaCalls("volume", []int{1, 3, 4, 5}, []int{2, 2, 3}, []float64{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0}),
		thetaCalls("thin", []int{1, 1, 5}, []int{1, 1}, []float64{1, 0, 0, 0, 1, 0}),
	)
}

// thetaCalls returns Warp and its equal in two steps.
func thetaCalls(name string, source, size []int, theta []float64) []call {
	shape := []int{len(theta) / (len(size) + 1), len(size) + 1}
	warp := func(x, theta *G.Node, s ops.Sampling) (*G.Node, error) { return ops.Warp(x, theta, size, s) }
	twoSteps := func(x, theta *G.Node, s ops.Sampling) (*G.Node, error) {
		return ops.GridSample(x, G.Must(ops.AffineGrid(theta, size, s)), s)
	}
	return []call{
		{"Warp/" + name, source, shape, theta, 0.3, true, warp, ref.Warp[float64, float64, float64]},
		{"AffineGrid/" + name, source, shape, theta, 0.3, false, twoSteps, ref.Warp[float64, float64, float64]},
	}
}

func (c call) inputs(b graphtest.Builder, sources, guides int) (x, guide *G.Node) {
	shape := append([]int{guides}, c.guide...)
	values := make([]float64, tensor.Shape(shape).TotalSize())
	for i := range values {
		values[i] = c.centre[i%len(c.centre)] + c.spread*(2*b.Rand.Float64()-1)
	}
	return b.Input("x", -1, 1, append([]int{sources}, c.source...)...), b.Values("guide", values, shape...)
}

// options lists every combination.
func (c call) options() []ops.Sampling {
	var all []ops.Sampling
	for _, mode := range []ops.Mode{ops.Bilinear, ops.Nearest, ops.Bicubic} {
		for _, padding := range []ops.Padding{ops.Zeros, ops.Border, ops.Reflection, ops.Wrap} {
			for bits := range 8 {
				s := ops.Sampling{Mode: mode, Padding: padding, Fill: 0.5, AlignCorners: bits&1 > 0, Pixels: bits&2 > 0, Antialias: bits&4 > 0}
				if c.antialias || !s.Antialias {
					all = append(all, s)
				}
			}
		}
	}
	return all
}

// Each combination of options gets one of the batches, types and machines at random.
func TestSamplerValuesAndGradients(t *testing.T) {
	for k, c := range samplerCalls() {
		for i, s := range c.options() {
			if graphtest.CostlyMachines && i%17 != k {
				continue // package cuda tries the kernels' options, in one context
			}
			t.Run(fmt.Sprint(c.name, s), func(t *testing.T) {
				b := graphtest.New(G.Float64, uint64(i))
				b.Dtype = graphtest.Floats[min(b.Rand.IntN(3), 1)]
				x, guide := c.inputs(b, 1+b.Rand.IntN(2), 1+b.Rand.IntN(2))
				y := G.Must(c.graph(x, guide, s))
				grad.Checker{Seed: uint64(i), Samples: 8, Lisp: b.Rand.IntN(2) == 0}.Check(t, y, x, guide)

				got := graphtest.Run(t, y, x, guide)
				want := kernels.ViewOf(make([]float64, len(got[0])), y.Shape()...)
				require.NoError(t, c.reference(want, kernels.ViewOf(got[1], x.Shape()...), kernels.ViewOf(got[2], guide.Shape()...), s))
				assert.InDeltaSlice(t, want.Data, got[0], 1e-4)
			})
		}
	}
}

// layouts make a tensor of a shape whose strides are not row-major.
var layouts = map[string]func(t *testing.T, shape []int) *tensor.Dense{
	"column-major": func(_ *testing.T, shape []int) *tensor.Dense {
		return tensor.New(tensor.Of(G.Float64), tensor.WithShape(shape...), tensor.AsFortran(nil))
	},
	"transposed": func(t *testing.T, shape []int) *tensor.Dense {
		slices.Reverse(shape)
		d := tensor.New(tensor.Of(G.Float64), tensor.WithShape(shape...))
		require.NoError(t, d.T())
		return d
	},
	"sliced": func(t *testing.T, shape []int) *tensor.Dense {
		last := len(shape) - 1
		cuts := append(make([]tensor.Slice, last), G.S(1, 1+2*shape[last], 2))
		shape[last] = 2*shape[last] + 3
		whole := tensor.New(tensor.Of(G.Float64), tensor.WithShape(shape...))
		require.NoError(t, whole.Memset(math.NaN()))
		part, err := whole.Slice(cuts...)
		require.NoError(t, err)
		return part.(*tensor.Dense)
	},
}

func TestSamplersTakeAnyLayout(t *testing.T) {
	results := func(t *testing.T, c call, layout string) [][]float64 {
		x, guide := c.inputs(graphtest.New(G.Float64, 1), 2, 2)
		y := G.Must(c.graph(x, guide, ops.Sampling{}))
		if layout != "" {
			for _, n := range []*G.Node{x, guide} {
				values, d := n.Value().Data().([]float64), layouts[layout](t, n.Shape())
				laid, err := op.TensorOf(d, op.Form{Dtype: G.Float64, Shape: n.Shape()})
				require.NoError(t, err)
				graphtest.Set(laid, func(i int) float64 { return values[i] })
				require.NoError(t, G.Let(n, d))
			}
			grad.Checker{Samples: 8, Lisp: true}.Check(t, y, x, guide)
		}
		grads, err := G.Grad(G.Must(G.Sum(G.Must(G.Square(y)))), x, guide)
		require.NoError(t, err)
		return graphtest.Run(t, grads...)
	}
	for _, c := range samplerCalls() {
		for layout := range layouts {
			t.Run(c.name+"/"+layout, func(t *testing.T) {
				want, got := results(t, c, ""), results(t, c, layout)
				assert.InDeltaSlice(t, want[0], got[0], 1e-12)
				assert.InDeltaSlice(t, want[1], got[1], 1e-12)
			})
		}
	}
}

func TestSamplersTakeNodesThatGorgoniaSlicedOrTransposed(t *testing.T) {
	b := graphtest.New(G.Float64, 1)
	interleaved, thetas := b.Input("x", -1, 1, 2, 4, 5, 3), b.Input("thetas", -1, 1, 2, 3, 3)
	x, theta := G.Must(G.Transpose(interleaved, 0, 3, 1, 2)), G.Must(G.Slice(thetas, nil, G.S(1, 3)))
	y := G.Must(ops.Warp(x, theta, []int{3, 3}, ops.Sampling{}))
	grad.Check(t, y, interleaved, thetas)
	grad.Check(t, G.Must(G.Transpose(y, 0, 2, 3, 1)), interleaved, thetas)
}

func TestIntegersGiveTheGuidesTypeAndItsGradient(t *testing.T) {
	checkIntegers[uint8](t, 0)
	checkIntegers[uint16](t, 200)
	checkIntegers[int16](t, -128)
}

func checkIntegers[E uint8 | uint16 | int16](t *testing.T, least int) {
	for _, c := range samplerCalls() {
		for i, dtype := range graphtest.Floats {
			b := graphtest.New(dtype, 1)
			like, guide := c.inputs(b, 2, 2)
			bytes, floats := make([]E, like.DataSize()), make([]float64, like.DataSize())
			for k := range bytes {
				bytes[k] = E(least + b.Rand.IntN(256))
				floats[k] = float64(bytes[k])
			}
			y := G.Must(c.graph(input(b.Graph, "bytes", bytes, like.Shape()...), guide, ops.Sampling{}))
			assert.Equal(t, dtype, y.Dtype())
			grad.Checker{Samples: 8, Lisp: i == 0}.Check(t, y, guide)

			values := graphtest.Run(t, y, G.Must(c.graph(b.Values("floats", floats, like.Shape()...), guide, ops.Sampling{})))
			assert.InDeltaSlice(t, values[1], values[0], 1e-2, c.name)
		}
	}
}

func TestOneNodeCanFeedSeveralSamplers(t *testing.T) {
	b := graphtest.New(G.Float64, 1)
	x, theta := b.Input("x", -1, 1, 2, 1, 4, 4), b.Input("theta", -1, 1, 2, 2, 3)
	once := G.Must(ops.Warp(x, theta, []int{4, 4}, ops.Sampling{}))
	filled := G.Must(ops.Warp(x, theta, []int{4, 4}, ops.Sampling{Fill: 1}))
	require.NotSame(t, once, filled)
	twice := G.Must(ops.Warp(once, theta, []int{4, 4}, ops.Sampling{Padding: ops.Wrap}))
	y := G.Must(G.HadamardProd(twice, filled))
	grad.Check(t, y, x, theta)
	grad.Checker{Lisp: true}.Check(t, y, x, theta)
}

func TestTrainingThetaDoesNotPayForTheImage(t *testing.T) {
	const side = 1024
	g := G.NewGraph()
	x := input(g, "x", make([]float32, side*side), 1, 1, side, side)
	theta := input(g, "theta", []float32{1, 0, 0, 0, 1, 0}, 1, 2, 3)
	_, err := G.Grad(G.Must(G.Sum(G.Must(ops.Warp(x, theta, []int{8, 8}, ops.Sampling{})))), theta)
	require.NoError(t, err)
	machine := graphtest.Tape(t, g, G.BindDualValues(theta))
	defer machine.Close()

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	require.NoError(t, machine.RunAll())
	runtime.ReadMemStats(&after)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(2*side*side), "half of the image's gradient")
}

func TestBadSamplersAreRefusedWhenTheGraphIsBuilt(t *testing.T) {
	b := graphtest.New(G.Float32, 1)
	x, theta, grid := b.Input("x", 0, 1, 2, 1, 4, 4), b.Input("theta", 0, 1, 2, 2, 3), b.Input("grid", 0, 1, 2, 3, 3, 2)
	keypoints, size := b.Input("keypoints", 0, 1, 2, 4), []int{3, 3}
	doubles := input(b.Graph, "doubles", make([]float64, 12), 2, 2, 3)
	ints := input(b.Graph, "ints", make([]int, 12), 2, 2, 3)
	nodes := len(b.Graph.AllNodes())

	refused := func(kind error, text string) func(*G.Node, error) {
		return func(n *G.Node, err error) {
			assert.Nil(t, n, text)
			assert.ErrorIs(t, err, kind, text)
			assert.ErrorContains(t, err, text)
		}
	}
	var s ops.Sampling
	refused(ops.ErrShape, "AffineGrid: bad shape: theta is nil")(ops.AffineGrid(nil, size, s))
	refused(ops.ErrShape, "theta is [2 4]")(ops.AffineGrid(keypoints, size, s))
	refused(ops.ErrShape, "size is [3 3 3]")(ops.AffineGrid(theta, []int{3, 3, 3}, s))
	refused(ops.ErrType, "theta is int")(ops.AffineGrid(ints, size, s))
	refused(ops.ErrOption, "every input is a constant")(ops.AffineGrid(G.NewConstant(theta.Value()), size, s))
	refused(ops.ErrOption, "Mode is 9")(ops.AffineGrid(theta, size, ops.Sampling{Mode: 9}))
	refused(ops.ErrShape, "GridSample: bad shape: x is nil")(ops.GridSample(nil, grid, s))
	refused(ops.ErrShape, "grid is [2 2 3]")(ops.GridSample(x, theta, s))
	refused(ops.ErrOption, "Antialias")(ops.GridSample(x, grid, ops.Sampling{Antialias: true}))
	refused(ops.ErrShape, "Warp: bad shape: x is [2 2 3]")(ops.Warp(theta, theta, size, s))
	refused(ops.ErrShape, "size is []")(ops.Warp(x, theta, nil, s))
	refused(ops.ErrShape, "size is [3 -1]")(ops.Warp(x, theta, []int{3, -1}, s))
	refused(ops.ErrSize, "the result is")(ops.Warp(x, theta, []int{1 << 20, 1 << 20}, s))
	refused(ops.ErrType, "x is float32, want uint8, uint16, int16, or float64 like theta")(ops.Warp(x, doubles, size, s))
	refused(ops.ErrOption, "Padding is -1")(ops.Warp(x, theta, size, ops.Sampling{Padding: -1}))
	refused(ops.ErrShape, "Patches: bad shape: keypoints is [2 2 3]")(ops.Patches(x, theta, 3, 1, s))
	refused(ops.ErrShape, "size is [0 0]")(ops.Patches(x, keypoints, 0, 1, s))
	refused(ops.ErrOption, "magnification is NaN")(ops.Patches(x, keypoints, 3, math.NaN(), s))
	assert.Len(t, b.Graph.AllNodes(), nodes)
}

func TestAValueOfTheWrongShapeIsAnError(t *testing.T) {
	b := graphtest.New(G.Float32, 1)
	small := tensor.New(tensor.Of(G.Float32), tensor.WithShape(1, 1, 2, 2))
	x := G.NewTensor(b.Graph, G.Float32, 4, G.WithName("x"), G.WithShape(1, 1, 4, 4), G.WithValue(small))
	G.Must(ops.Warp(x, b.Input("theta", 0, 1, 1, 2, 3), []int{4, 4}, ops.Sampling{}))
	machine := graphtest.Tape(t, b.Graph)
	defer machine.Close()
	assert.ErrorContains(t, machine.RunAll(), "the value is [1 1 2 2], want [1 1 4 4]")
}

// G.Reshape shares memory and G.Sub writes into its left operand, which would
// otherwise overwrite the grid that the sampler has yet to read.
func TestARegulariserMayReshapeTheGrid(t *testing.T) {
	b := graphtest.New(G.Float64, 1)
	x, theta := b.Input("x", -1, 1, 2, 1, 4, 4), b.Input("theta", -1, 1, 2, 2, 3)
	grid := G.Must(ops.AffineGrid(theta, []int{3, 3}, ops.Sampling{}))
	y := G.Must(ops.GridSample(x, grid, ops.Sampling{}))
	var flat *G.Node
	if G.CUDA { // where nothing can make G.Reshape safe
		flat = G.Must(ops.Reshape(grid, 36))
	} else {
		flat = G.Must(G.Reshape(grid, tensor.Shape{36}))
	}
	drift := G.Must(G.Sub(flat, b.Input("rest", -1, 1, 36)))
	penalty, fit := G.Must(G.Sum(G.Must(G.Square(drift)))), G.Must(G.Sum(y))
	grad.Check(t, G.Must(G.Add(fit, penalty)), x, theta)
	grad.Check(t, G.Must(G.Add(penalty, fit)), x, theta)
}
