package nn_test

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
	"github.com/gorgonia-spatial/spatial/internal/testkit/gputest"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/models/train"
	"github.com/gorgonia-spatial/spatial/ops"
	"github.com/gorgonia-spatial/spatial/ops/nn"
)

// A network adds layers with random weights.
type network struct {
	graphtest.Builder
	weights G.Nodes
}

func (n *network) weight(shape ...int) *G.Node {
	bound := 1 / math.Sqrt(float64(tensor.Shape(shape).TotalSize()/shape[0]))
	n.weights = append(n.weights, n.Input(fmt.Sprint("w", len(n.weights)), -bound, bound, shape...))
	return n.weights[len(n.weights)-1]
}

func (n *network) conv(x *G.Node, outputs, side, pad int) *G.Node {
	return G.Must(nn.Conv(x, n.weight(outputs, x.Shape()[1], side, side), n.weight(outputs), nn.Window{Pad: []int{pad, pad}}))
}

func (n *network) linear(x *G.Node, outputs int) *G.Node {
	x = G.Must(nn.Flatten(x))
	return G.Must(nn.Linear(x, n.weight(outputs, x.Shape()[1]), n.weight(outputs)))
}

func pool(x *G.Node) *G.Node                 { return G.Must(nn.MaxPool(x, []int{2, 2}, nn.Window{})) }
func leaky(x *G.Node, slope float64) *G.Node { return G.Must(nn.LeakyReLU(x, slope)) }

// transformer returns the loss of the spatial transformer in PyTorch's tutorial.
func (n *network) transformer(batch int) *G.Node {
	x := n.Input("x", 0, 1, batch, 1, 28, 28)
	block := func(x *G.Node, outputs, side int) *G.Node { return leaky(pool(n.conv(x, outputs, side, 0)), 0) }
	theta := n.linear(leaky(n.linear(block(block(x, 8, 7), 10, 5), 32), 0), 6)
	seen := G.Must(ops.Warp(x, G.Must(G.Reshape(theta, tensor.Shape{batch, 2, 3})), []int{28, 28}, ops.Sampling{}))
	logits := n.linear(leaky(n.linear(block(block(seen, 10, 5), 20, 5), 50), 0), 10)
	return G.Must(nn.CrossEntropy(logits, G.NodeFromAny(n.Graph, tensor.New(tensor.WithBacking(make([]int, batch))), G.WithName("labels"))))
}

// detector returns the two outputs of YOLOv3-tiny, whose first layer has 16 channels.
func (n *network) detector(side, channels int) G.Nodes {
	x := n.Input("x", 0, 1, 1, 3, side, side)
	block := func(x *G.Node, widths, side int) *G.Node { return leaky(n.conv(x, widths*channels, side, side/2), 0.1) }
	for widths := 1; widths <= 8; widths *= 2 {
		x = pool(block(x, widths, 3))
	}
	fine := block(x, 16, 3)
	x = G.Must(nn.MaxPool(block(pool(fine), 32, 3), []int{2, 2}, nn.Window{Stride: []int{1, 1}, PadEnd: []int{1, 1}}))
	coarse := block(block(x, 64, 3), 16, 1)
	fine = G.Must(nn.Concat(1, G.Must(nn.Upsample(block(coarse, 8, 1), []int{2, 2})), fine))
	return G.Nodes{n.conv(block(coarse, 32, 3), 255, 1, 0), n.conv(block(fine, 16, 3), 255, 1, 0)}
}

func TestModelsRunWhollyOnTheDevice(t *testing.T) {
	d := gputest.Open(t)
	for name, build := range map[string]func(n *network) G.Nodes{
		"detector": func(n *network) G.Nodes { return n.detector(64, 1) },
		"transformer": func(n *network) G.Nodes {
			gradients, err := G.Grad(n.transformer(2), n.weights...)
			require.NoError(t, err)
			return gradients
		},
	} {
		newModel := func() G.Nodes { return build(&network{Builder: graphtest.New(G.Float64, 1)}) }
		outputs := newModel()
		allClose(t, graphtest.RunOn(t, d, outputs...), 1e-12, name, graphtest.RunOn(t, nil, newModel()...)...)
		assert.Empty(t, graphtest.Machine(t, outputs[0].Graph(), d).HostOps(), name)
	}
}

func TestFusedStepsEqualSeparateOnes(t *testing.T) {
	// Each chain returns its result, and perhaps values on the way that are wanted too.
	chains := map[string]func(y *G.Node, slope float64) G.Nodes{
		"activation":         func(y *G.Node, s float64) G.Nodes { return G.Nodes{leaky(y, s)} },
		"two activations":    func(y *G.Node, s float64) G.Nodes { return G.Nodes{leaky(leaky(y, s), 0.5)} },
		"then a pool":        func(y *G.Node, s float64) G.Nodes { return G.Nodes{pool(leaky(y, s))} },
		"after two pools":    func(y *G.Node, s float64) G.Nodes { return G.Nodes{leaky(pool(pool(y)), s)} },
		"after a pool":       func(y *G.Node, s float64) G.Nodes { return G.Nodes{leaky(pool(y), s)} },
		"around a pool":      func(y *G.Node, s float64) G.Nodes { return G.Nodes{leaky(pool(leaky(y, s)), 0.5)} },
		"twice after a pool": func(y *G.Node, s float64) G.Nodes { return G.Nodes{leaky(leaky(pool(y), s), 0.5)} },
		"overlapping pool": func(y *G.Node, s float64) G.Nodes {
			return G.Nodes{G.Must(nn.MaxPool(leaky(y, s), []int{3, 2}, nn.Window{Stride: []int{1, 1}}))}
		},
		"flattened":        func(y *G.Node, s float64) G.Nodes { return G.Nodes{leaky(G.Must(nn.Flatten(y)), s)} },
		"sum is a result":  func(y *G.Node, s float64) G.Nodes { return G.Nodes{leaky(y, s), y} },
		"sum is used":      func(y *G.Node, s float64) G.Nodes { return G.Nodes{G.Must(nn.Concat(1, leaky(y, s), y))} },
		"two branches":     func(y *G.Node, s float64) G.Nodes { return G.Nodes{G.Must(nn.Concat(1, leaky(y, s), leaky(y, 0.5)))} },
		"unpooled is used": func(y *G.Node, s float64) G.Nodes { return G.Nodes{pool(leaky(y, s)), leaky(y, s)} },
	}
	layers := []func(n *network, x *G.Node) *G.Node{
		func(n *network, x *G.Node) *G.Node { return n.conv(x, 3, 3, 1) },
		func(n *network, x *G.Node) *G.Node { return G.Must(nn.Linear(x, n.weight(4, 5), n.weight(4))) },
		func(n *network, x *G.Node) *G.Node { return G.Must(nn.AddBias(x, n.weight(2))) },
	}
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		for name, chain := range chains {
			for i := range 3 * len(layers) * 2 {
				slope, layer, training := []float64{0, 0.1, -1}[i%3], layers[i/3%len(layers)], i >= 3*len(layers)
				build := func() G.Nodes {
					n := &network{Builder: graphtest.New(G.Float64, 1)}
					nodes := chain(layer(n, n.Input("x", -1, 1, 2, 2, 4, 5)), slope)
					if !training {
						return nodes
					}
					gradients, err := G.Grad(G.Must(ops.Sum(G.Must(G.Sin(nodes[0])))), n.weights...)
					require.NoError(t, err)
					return append(nodes, gradients...)
				}
				allClose(t, graphtest.RunOn(t, d, build()...), 1e-13, fmt.Sprint(name, i), graphtest.RunOnCPU(t, build()...)...)
			}
		}
	})
}

func TestConvSeesChangedWeightsThoughTheyAreKept(t *testing.T) {
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		b := graphtest.New(G.Float32, 1)
		w := b.Input("w", 1, 1, 16, 16, 3, 3)
		var y G.Value
		G.Read(G.Must(nn.Conv(b.Input("x", 1, 1, 1, 16, 14, 14), w, nil, nn.Window{})), &y)
		m := graphtest.Machine(t, b.Graph, d)
		set := func(value float32) { require.NoError(t, w.Value().(*tensor.Dense).Memset(value)) }
		expect := func(weight float64, why string) {
			require.NoError(t, m.RunAll())
			assert.InDelta(t, weight, graphtest.Elements(t, y)[0]/144, 1e-4, why)
		}
		expect(1, "at first")
		set(2)
		expect(2, "changed in place")
		set(3)
		require.NoError(t, m.Keep(w))
		expect(3, "changed before Keep")
		set(4)
		expect(4, "kept")
		require.NoError(t, m.Keep(w))
		expect(4, "kept again")
		require.NoError(t, G.Let(w, tensor.Ones(G.Float32, 16, 16, 3, 3)))
		expect(1, "another tensor")
	})
}

func TestConvTakesConstantWeights(t *testing.T) {
	onEachMachine(t, func(t *testing.T, run runner, dtype tensor.Dtype) {
		x := graphtest.New(dtype, 1).Input("x", 1, 1, 1, 16, 14, 14)
		y := G.Must(nn.Conv(x, G.NewConstant(tensor.Ones(dtype, 16, 16, 3, 3)), nil, nn.Window{}))
		graphtest.Close(t, slices.Repeat([]float64{144}, 16*12*12), run(y)[0], tolerance(dtype))
	})
}

func BenchmarkTransformerStep(b *testing.B) {
	n := &network{Builder: graphtest.New(G.Float32, 1)}
	loss := n.transformer(64)
	trainer, err := train.New(loss, nil, train.Group{Weights: n.weights, Rate: 1e-6})
	require.NoError(b, err)
	defer trainer.Close()
	b.ReportAllocs()
	for b.Loop() {
		_, err = trainer.Step(1)
	}
	require.NoError(b, err)
}

func BenchmarkDetector(b *testing.B) {
	for _, kept := range []bool{true, false} {
		b.Run(fmt.Sprint("kept=", kept), func(b *testing.B) {
			n := &network{Builder: graphtest.New(G.Float32, 1)}
			n.detector(416, 16)
			m := graphtest.Machine(b, n.Graph, nil)
			if kept {
				require.NoError(b, m.Keep(n.weights...))
			}
			require.NoError(b, m.RunAll())
			b.ReportAllocs()
			for b.Loop() {
				require.NoError(b, m.RunAll())
			}
		})
	}
}
