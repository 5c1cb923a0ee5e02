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

	"github.com/gorgonia-spatial/spatial/grad"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/layer"
	"github.com/gorgonia-spatial/spatial/internal/testkit/cases"
	"github.com/gorgonia-spatial/spatial/internal/testkit/gputest"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/ops"
	"github.com/gorgonia-spatial/spatial/ops/machine"
	"github.com/gorgonia-spatial/spatial/ops/nn"
)

// deformables build an op on so many channels, and return it and then its inputs.
var deformables = map[string]func(b graphtest.Builder, channels int) G.Nodes{
	"attention": func(b graphtest.Builder, channels int) G.Nodes {
		x, at, w := b.Input("x", -1, 1, 2, 14, 2, channels), b.Input("at", -0.2, 1.2, 2, 3, 2, 2, 2, 2), b.Input("w", -1, 1, 2, 3, 2, 2, 2)
		return G.Nodes{G.Must(ops.DeformAttention(x, at, w, [][]int{{3, 4}, {2, 1}})), x, at, w}
	},
	"conv": func(b graphtest.Builder, channels int) G.Nodes {
		x, offset, w := b.Input("x", -1, 1, 1, channels, 3, 4), b.Input("offset", -2, 2, 1, 4, 3, 3), b.Input("w", -1, 1, 2, channels, 1, 2)
		return G.Nodes{G.Must(nn.DeformConv(x, offset, nil, w, nil, nn.Window{})), x, offset, w}
	},
	"conv with everything": func(b graphtest.Builder, _ int) G.Nodes {
		x, offset, mask := b.Input("x", -1, 1, 3, 6, 4, 3), b.Input("offset", -2, 2, 3, 24, 2, 3), b.Input("mask", 0, 1, 3, 12, 2, 3)
		w, bias := b.Input("w", -1, 1, 4, 3, 2, 2), b.Input("bias", -1, 1, 4)
		win := nn.Window{Stride: []int{2, 1}, Pad: []int{1, 0}, PadEnd: []int{0, 2}, Dilation: []int{1, 2}, Groups: 2}
		return G.Nodes{G.Must(nn.DeformConv(x, offset, mask, w, bias, win)), x, offset, mask, w, bias}
	},
	"splat of one image": func(b graphtest.Builder, channels int) G.Nodes {
		x, flow := b.Input("x", -1, 1, 1, channels, 3, 4), b.Input("flow", -2, 2, 2, 2, 3, 4)
		return G.Nodes{G.Must(ops.Splat(x, flow, ops.Sampling{Fill: 5})), x, flow}
	},
	"splat of volumes by one flow": func(b graphtest.Builder, _ int) G.Nodes {
		x, flow := b.Input("x", -1, 1, 2, 1, 2, 3, 2), b.Input("flow", -2, 2, 1, 3, 2, 3, 2)
		return G.Nodes{G.Must(ops.Splat(x, flow, ops.Sampling{Mode: ops.Bicubic, Padding: ops.Wrap})), x, flow}
	},
}

func TestDeformableOpsAndSplatHaveTwoDerivatives(t *testing.T) {
	for name, build := range deformables {
		t.Run(name, func(t *testing.T) {
			for _, c := range []grad.Checker{{Samples: 8}, {Samples: 8, Lisp: true}, {Samples: 4, Machine: true, Order: 2}} {
				nodes := build(graphtest.New(G.Float64, 1), 2)
				c.Check(t, nodes[0], nodes[1:]...)
			}
		})
	}
}

func TestDeformableOpsAndSplatOnADeviceEqualTheCPUs(t *testing.T) {
	d := gputest.Open(t)
	defer d.SetDeterministic(false)
	defer func(most int) { layer.MostColumnBytes = most }(layer.MostColumnBytes)
	layer.MostColumnBytes = 1200 // two items of the largest convolution in float32, and one in float64
	for name, build := range deformables {
		for i, channels := range []int{1, 5, 133, 3} {
			run := func(on machine.Device) [][]float64 {
				b := graphtest.New(graphtest.Floats[i%2], 1)
				nodes := build(b, channels)
				if positions, ok := nodes[2].Value().Data().([]float64); ok {
					copy(positions, []float64{math.Inf(1), 0, 1, -1e30, 0.5, math.NaN()}[:channels+1])
				}
				gradients, err := G.Backpropagate(nodes[:1], G.Nodes{b.Input("dY", -1, 1, nodes[0].Shape()...)}, nodes[1+i/3:])
				require.NoError(t, err)
				if on != nil {
					require.Empty(t, graphtest.Machine(t, b.Graph, on).HostOps())
				}
				return graphtest.RunOn(t, on, append(gradients, nodes[0])...)
			}
			d.SetDeterministic(i == 0 || i == 1)
			want := run(nil)
			for j, got := range run(d) {
				graphtest.Close(t, want[j], got, []float64{4e-6, 1e-13}[i%2], "%s of %d channels, output %d", name, channels, j)
			}
		}
	}
}

func TestSplatIsTheAdjointOfDisplace(t *testing.T) {
	for _, mode := range cases.Modes() {
		for _, padding := range cases.Paddings() {
			b, s := graphtest.New(G.Float64, 1), ops.Sampling{Mode: mode, Padding: padding}
			x, y, flow := b.Input("x", -1, 1, 1, 2, 4, 5), b.Input("y", -1, 1, 1, 2, 4, 5), b.Input("flow", -6, 6, 1, 2, 4, 5)
			dot := func(a, b *G.Node) *G.Node { return G.Must(ops.Sum(G.Must(G.HadamardProd(a, b)))) }
			got := graphtest.Run(t, dot(G.Must(ops.Splat(x, flow, s)), y), dot(x, G.Must(ops.Displace(y, flow, s))))
			graphtest.Close(t, got[1], got[0], 1e-13, s)
		}
	}
}

func TestSplatTakesBytes(t *testing.T) {
	b := graphtest.New(G.Float32, 1)
	x := G.NodeFromAny(b.Graph, tensor.New(tensor.WithShape(1, 1, 1, 2), tensor.WithBacking([]uint8{200, 250})), G.WithName("x"))
	flow := b.Values("flow", []float64{0.5, 0, 0, 0}, 1, 2, 1, 2)
	y := G.Must(ops.Splat(x, flow, ops.Sampling{}))
	gradients, err := G.Backpropagate(G.Nodes{y}, G.Nodes{b.Values("dY", []float64{0, 1}, 1, 1, 1, 2)}, G.Nodes{flow})
	require.NoError(t, err)
	assert.Equal(t, [][]float64{{100, 350}, {200, -250, -100, -250}}, graphtest.Run(t, y, gradients[0]))
}

func TestDeformableOpsAndSplatRefuseBadInput(t *testing.T) {
	b, count := graphtest.New(G.Float32, 1), 0
	of := func(dtype tensor.Dtype, shape ...int) *G.Node {
		count++
		return G.NewTensor(b.Graph, dtype, len(shape), G.WithShape(shape...), G.WithName(fmt.Sprint(count)))
	}
	f := func(shape ...int) *G.Node { return of(G.Float32, shape...) }
	failure := func(_ *G.Node, err error) error { return err }
	x, at, weights, levels := f(1, 6, 2, 4), f(1, 3, 2, 1, 4, 2), f(1, 3, 2, 1, 4), [][]int{{2, 3}}
	image, offset, w := f(1, 4, 5, 5), f(1, 18, 3, 3), f(2, 4, 3, 3)
	for want, err := range map[string]error{
		"DeformAttention: bad shape: x is [1 6 2 4], want (N,4,heads,C)":      failure(ops.DeformAttention(x, at, weights, [][]int{{2, 2}})),
		"DeformAttention: bad shape: levels is [[6]]":                         failure(ops.DeformAttention(x, at, weights, [][]int{{6}})),
		"DeformAttention: too large: a level":                                 failure(ops.DeformAttention(x, at, weights, [][]int{{1, 1 << 25}})),
		"DeformAttention: bad shape: positions is [1 3 2 1 4], want (1,Q,2,1": failure(ops.DeformAttention(x, weights, weights, levels)),
		"DeformAttention: bad shape: weights is [1 3 2 4], want [1 3 2 1 4]":  failure(ops.DeformAttention(x, at, f(1, 3, 2, 4), levels)),
		"DeformAttention: bad element type: weights is float64":               failure(ops.DeformAttention(x, at, of(G.Float64, 1, 3, 2, 1, 4), levels)),
		"positions is nil": failure(ops.DeformAttention(x, nil, weights, levels)),
		"offset is nil":    failure(nn.DeformConv(image, nil, nil, w, nil, nn.Window{})),
		"DeformConv: bad shape: x is [1 4 5 5 5], want (N,C,H,W)":        failure(nn.DeformConv(f(1, 4, 5, 5, 5), offset, nil, w, nil, nn.Window{})),
		"DeformConv: bad shape: offset is [1 54 3 3], want (1,18·G,3,3)": failure(nn.DeformConv(image, f(1, 54, 3, 3), nil, w, nil, nn.Window{})),
		"DeformConv: bad shape: mask is [1 18 3 3], want [1 9 3 3]":      failure(nn.DeformConv(image, offset, offset, w, nil, nn.Window{})),
		"DeformConv: bad shape: bias is [3], want [2]":                   failure(nn.DeformConv(image, offset, nil, w, f(3), nn.Window{})),
		"DeformConv: bad shape: w is [2 4 3 3], want (out,2,H,W)":        failure(nn.DeformConv(image, offset, nil, w, nil, nn.Window{Groups: 2})),
		"DeformConv: bad shape: the window is [3 3], want one that fits": failure(nn.DeformConv(image, offset, nil, w, nil, nn.Window{Dilation: []int{3, 1}})),
		"DeformConv: bad option: Groups is 3":                            failure(nn.DeformConv(image, offset, nil, w, nil, nn.Window{Groups: 3})),
		"DeformConv: bad option: Stride is [0 1]":                        failure(nn.DeformConv(image, offset, nil, w, nil, nn.Window{Stride: []int{0, 1}})),
		"DeformConv: bad option: Ceil":                                   failure(nn.DeformConv(image, offset, nil, w, nil, nn.Window{Ceil: true})),
		"DeformConv: bad element type: mask is float64":                  failure(nn.DeformConv(image, offset, of(G.Float64, 1, 9, 3, 3), w, nil, nn.Window{})),
		"Splat: bad shape: flow is [1 2 5 4], want [1 2 5 5]":            failure(ops.Splat(image, f(1, 2, 5, 4), ops.Sampling{})),
		"Splat: bad option: Antialias":                                   failure(ops.Splat(image, f(1, 2, 5, 5), ops.Sampling{Antialias: true})),
	} {
		assert.ErrorContains(t, err, want)
	}
}

// printValue runs a node's graph.
func printValue(n *G.Node, err error) {
	if err == nil {
		var m *machine.Machine
		if m, err = machine.New(n.Graph(), nil); err == nil {
			defer m.Close()
			err = m.RunAll()
		}
	}
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(n.Value().Data())
}

func filled(g *G.ExprGraph, name string, shape []int, values ...float32) *G.Node {
	return G.NodeFromAny(g, tensor.New(tensor.WithShape(shape...), tensor.WithBacking(slices.Clone(values))), G.WithName(name))
}

func ExampleSplat() {
	g := G.NewGraph()
	x := filled(g, "x", []int{1, 1, 1, 4}, 10, 20, 30, 40)
	flow := filled(g, "flow", []int{1, 2, 1, 4}, 1, 0.5, 0, 9, 0, 0, 0, 0) // along x, and then along y
	printValue(ops.Splat(x, flow, ops.Sampling{}))
	// Output: [0 20 40 0]
}

func ExampleDeformAttention() {
	g := G.NewGraph()
	x := filled(g, "x", []int{1, 3, 1, 2}, 10, 1, 20, 2, 100, 10) // of two channels: a level of 1×2, and one of 1×1
	positions := filled(g, "positions", []int{1, 1, 1, 2, 1, 2}, 0.5, 0.5, 0.5, 0.5)
	weights := filled(g, "weights", []int{1, 1, 1, 2, 1}, 1, 0.5)
	printValue(ops.DeformAttention(x, positions, weights, [][]int{{1, 2}, {1, 1}}))
	// Output: [65 6.5]
}
