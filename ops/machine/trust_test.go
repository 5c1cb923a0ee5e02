package machine_test

import (
	"fmt"
	"hash"
	"math"
	"slices"
	"testing"

	"github.com/chewxy/hm"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/cuda/gpu"
	"github.com/gorgonia-spatial/spatial/grad"
	"github.com/gorgonia-spatial/spatial/internal/testkit/gputest"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/ops"
	"github.com/gorgonia-spatial/spatial/ops/machine"
	"github.com/gorgonia-spatial/spatial/ops/nn"
)

var must = G.Must

func number(v float64) *G.Node { return G.NewConstant(v) }

func gradients(cost *G.Node, wrt ...*G.Node) G.Nodes {
	nodes, err := G.Grad(cost, wrt...)
	if err != nil {
		panic(err)
	}
	return nodes
}

func of(cost *G.Node, wrt ...*G.Node) G.Nodes {
	nodes, err := grad.Of(cost, wrt...)
	if err != nil {
		panic(err)
	}
	return nodes
}

func integers(b graphtest.Builder, name string, values []int, shape ...int) *G.Node {
	return G.NodeFromAny(b.Graph, dense(values, shape...), G.WithName(name))
}

// onEachMachine gives test a way to make each of our machines.
func onEachMachine(t *testing.T, test func(t *testing.T, newMachine func(g *G.ExprGraph) (G.VM, error))) {
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		test(t, func(g *G.ExprGraph) (G.VM, error) { return machine.New(g, d) })
	})
	t.Run("tape", func(t *testing.T) { test(t, func(g *G.ExprGraph) (G.VM, error) { return ops.NewTapeMachine(g) }) })
}

// middle returns a 28×28 constant that is 0 but for its middle.
func middle(value float64, shape ...int) *G.Node {
	data := make([]float64, 28*28)
	data[14*28+14] = value
	return G.NewConstant(dense(data, shape...))
}

// Gorgonia gets each of these wrong, and gives no error.
var mended = map[string]struct {
	build func(b graphtest.Builder) G.Nodes
	want  []float64
}{
	"an entropy": {func(b graphtest.Builder) G.Nodes {
		p := must(G.SoftMax(b.Values("x", []float64{0, 0}, 2)))
		return G.Nodes{must(G.Neg(must(G.Sum(must(G.HadamardProd(p, must(G.Log(p))))))))}
	}, []float64{math.Ln2}},
	"a focal loss after BinaryXent": {func(b graphtest.Builder) G.Nodes {
		p := b.Values("p", []float64{0.25}, 1)
		must(G.BinaryXent(p, b.Values("y", []float64{1}, 1)))
		q := must(G.Sub(number(1), p))
		weighed := func(w, x *G.Node) *G.Node { return must(G.HadamardProd(must(G.Square(w)), must(G.Log(x)))) }
		return G.Nodes{must(G.Add(weighed(q, p), weighed(p, q))), weighed(q, q)}
	}, []float64{0.5625*math.Log(0.25) + 0.0625*math.Log(0.75), 0.5625 * math.Log(0.75)}},
	"logarithms of large inputs": {func(b graphtest.Builder) G.Nodes {
		x := b.Values("x", []float64{-1000, 1000}, 2)
		p, s := must(G.Sigmoid(x)), must(G.SoftMax(x))
		logs := G.Nodes{must(G.Log(p)), must(G.Log(must(G.Sub(number(1), p)))), must(G.Log(s)), must(G.Log(must(G.Mul(s, number(1)))))}
		return append(logs, gradients(must(G.Sum(must(G.Add(logs[0], logs[2])))), x)...)
	}, []float64{-1000, 0, 0, -1000, -2000, 0, -2000, 0, 2, -1}},
	"the logarithm of our softmax": {func(b graphtest.Builder) G.Nodes {
		return G.Nodes{must(G.Log(must(nn.Softmax(b.Values("x", []float64{-1000, 1000}, 2, 1), 0))))}
	}, []float64{-2000, 0}},
	"the gradient of a node that a rewrite passes by": {func(b graphtest.Builder) G.Nodes {
		x := b.Values("x", []float64{0}, 1)
		p := must(G.Sigmoid(x))
		return of(must(G.Sum(must(G.Add(p, must(G.Log(p)))))), p, x)
	}, []float64{3, 0.75}},
	"odd norms": {func(b graphtest.Builder) G.Nodes {
		x := b.Values("x", []float64{3, -4}, 2)
		return G.Nodes{must(G.Norm(x, 0, 1)), must(G.Norm(x, 0, 3)), must(G.Sum(must(G.Pow(x, number(3)))))}
	}, []float64{7, math.Cbrt(91), -37}},
	"equal maxima": {func(b graphtest.Builder) G.Nodes {
		x := b.Values("x", []float64{2, 7, 7, 7}, 4)
		return gradients(must(G.Max(x)), x)
	}, []float64{0, 1. / 3, 1. / 3, 1. / 3}},
	"a gradient through At": {func(b graphtest.Builder) G.Nodes {
		x := b.Values("x", []float64{2, 3}, 2)
		return gradients(must(G.Add(must(G.Sum(x)), must(G.At(x, 1)))), x)
	}, []float64{1, 2}},
	"the padding of a CTC loss": {func(b graphtest.Builder) G.Nodes {
		x := b.Values("x", slices.Repeat([]float64{-math.Ln2}, 8), 2, 2, 2)
		loss := must(G.CTCLoss(x, integers(b, "targets", []int{1, 1}, 2, 1), integers(b, "in", []int{2, 1}, 2), integers(b, "out", []int{1, 1}, 2), G.ReductionSum))
		return append(gradients(loss, x), loss)
	}, []float64{1. / 6, -1. / 6, 0.5, -0.5, 1. / 6, -1. / 6, 0, 0, -math.Log(0.375)}},
	"constants that differ in the middle": {func(b graphtest.Builder) (sums G.Nodes) {
		theta, x := b.Values("theta", []float64{1, 0, 0, 0, 1, 0}, 1, 2, 3), b.Input("x", 1, 1, 28, 28)
		for _, value := range []float64{1, 2} {
			sums = append(sums, must(ops.Sum(must(ops.Warp(middle(value, 1, 1, 28, 28), theta, []int{28, 28}, ops.Sampling{Pixels: true})))),
				must(G.Sum(must(G.HadamardProd(x, middle(value, 28, 28))))))
		}
		return sums
	}, []float64{1, 1, 2, 2}},
	"constants of one name": {func(b graphtest.Builder) G.Nodes {
		x := b.Values("x", []float64{1}, 1)
		return G.Nodes{must(G.Add(x, G.NewConstant(2.0, G.WithName("c")))), must(G.Add(x, G.NewConstant(3.0, G.WithName("c"))))}
	}, []float64{3, 4}},
	"a sum along an inner axis": {func(b graphtest.Builder) G.Nodes {
		return G.Nodes{must(G.Sum(b.Values("x", []float64{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}, 1, 2, 3, 2), 2))}
	}, []float64{6, 9, 24, 27}},
	"a sum into a reshaped input": {func(b graphtest.Builder) G.Nodes {
		x := b.Values("x", []float64{1, 2}, 1, 2)
		return G.Nodes{must(G.Add(must(G.Reshape(x, tensor.Shape{2})), b.Values("y", []float64{10, 10}, 2))), x}
	}, []float64{11, 12, 1, 2}},
	"a gradient that is handed over through Iop": {func(b graphtest.Builder) G.Nodes {
		x, y := b.Values("x", []float64{1, 2}, 2), b.Values("y", []float64{3, 4}, 2)
		cost := must(G.Sum(must(G.ApplyOp(product{}, x, y))))
		return append(gradients(cost, x, y), of(cost, y)...)
	}, []float64{3, 4, 1, 2, 1, 2}},
	"harmless repeats": {func(b graphtest.Builder) (nodes G.Nodes) {
		for range 2 {
			x := b.Values("x", []float64{1, 2, 3}, 3)
			nodes = append(nodes, must(G.Mean(must(G.Square(must(G.Slice(x, G.S(0, 2))))))))
		}
		return nodes
	}, []float64{2.5, 2.5}},
	"repeats that Gorgonia's hashes do not tell apart": {func(b graphtest.Builder) (nodes G.Nodes) {
		x := b.Values("x", []float64{0, 0}, 1, 1, 1, 2)
		for range 3 {
			y := must(G.Cos(x)) // whose repeats leave a node in Gorgonia's pool
			nodes = append(nodes, must(G.SoftMax(y)), must(G.LogSoftMax(y)), must(G.MaxPool1D(must(G.Cos(x)), 2, 0, 2)))
		}
		return nodes
	}, slices.Repeat([]float64{0.5, 0.5, -math.Ln2, -math.Ln2, 1}, 3)},
	"two strided convolutions of one input": {func(b graphtest.Builder) G.Nodes {
		x := b.Values("x", []float64{1, 2, 3, 4}, 1, 1, 1, 4)
		return G.Nodes{must(G.Conv1d(x, b.Input("v", 1, 1, 1, 1, 1, 2), 2, 0, 2, 1)), must(G.Conv1d(x, b.Input("w", 2, 2, 1, 1, 1, 2), 2, 0, 2, 1))}
	}, []float64{3, 7, 6, 14}},
	"the gradients of parts that lie 256 apart": {func(b graphtest.Builder) (nodes G.Nodes) {
		x, y := b.Input("x", 1, 1, 256), b.Input("y", 2, 2, 256)
		for _, gradient := range gradients(must(G.Sum(must(G.Square(must(G.Concat(0, x, y)))))), x, y) {
			nodes = append(nodes, must(ops.Mean(gradient)))
		}
		return nodes
	}, []float64{2, 4}},
	"large constants with several uses": {func(b graphtest.Builder) (sums G.Nodes) {
		x, y, first, second := b.Input("x", 1, 1, 28), b.Input("y", 3, 3, 28), middle(1, 28, 28), middle(2, 28, 28)
		for _, n := range []*G.Node{must(G.Mul(first, x)), must(G.Mul(second, x)), must(G.Mul(first, y)), must(G.Concat(0, first, second, b.Input("z", 0, 0, 1, 28)))} {
			sums = append(sums, must(G.Sum(n)))
		}
		return sums
	}, []float64{1, 2, 3, 3}},
	"two costs that share only an input": {func(b graphtest.Builder) G.Nodes {
		x := b.Values("x", []float64{1, 2}, 2)
		return append(gradients(must(G.Sum(must(G.Square(x)))), x), gradients(must(G.Sum(must(G.Cube(x)))), x)...)
	}, []float64{2, 4, 3, 12}},
	"a custom gradient that uses a node from outside": {func(b graphtest.Builder) G.Nodes {
		x, factor := b.Values("x", []float64{1, 2}, 2), b.Values("factor", []float64{5, 6}, 2)
		copied := ops.Custom[float64]{Name: "Copy", Forward: copyFirst,
			Gradient: func(_ int, _ G.Nodes, _, d *G.Node) (*G.Node, error) { return G.HadamardProd(d, factor) }}
		return gradients(must(G.Sum(must(copied.Apply(x.Shape(), x)))), x)
	}, []float64{5, 6}},
}

func copyFirst(out kernels.View[float64], in []kernels.View[float64]) error {
	copy(out.Data, in[0].Data)
	return nil
}

func TestMachinesMendWhatGorgoniaGetsWrong(t *testing.T) {
	onEachMachine(t, func(t *testing.T, newMachine func(g *G.ExprGraph) (G.VM, error)) {
		for name, c := range mended {
			b := graphtest.New(G.Float64, 1)
			var values []*G.Value
			for _, n := range c.build(b) {
				values = append(values, read(n))
			}
			m, err := newMachine(b.Graph)
			require.NoError(t, err, name)
			require.NoError(t, m.RunAll(), name)
			require.NoError(t, m.Close())
			var got []float64
			for _, v := range values {
				got = append(got, graphtest.Elements(t, *v)...)
			}
			graphtest.Close(t, c.want, got, 1e-12, name)
		}
	})
}

// These are keyed by words of their errors.
var refusedGraphs = map[string]func(b graphtest.Builder) G.Nodes{
	"have no names": func(b graphtest.Builder) G.Nodes {
		return G.Nodes{must(G.Sub(G.NodeFromAny(b.Graph, dense([]float64{5, 7}, 2)), G.NodeFromAny(b.Graph, dense([]float64{1, 2}, 2))))}
	},
	"two random nodes": func(b graphtest.Builder) G.Nodes {
		return G.Nodes{must(G.Sub(G.UniformRandomNode(b.Graph, G.Float64, 0, 1, 3), G.GaussianRandomNode(b.Graph, G.Float64, 0, 1, 3)))}
	},
	"two such ops": func(b graphtest.Builder) G.Nodes {
		x := b.Input("x", 0, 1, 512)
		return G.Nodes{must(G.Slice(x, G.S(0, 256))), must(G.Slice(x, G.S(256, 512)))}
	},
	"large constants": func(b graphtest.Builder) G.Nodes {
		x, first := b.Input("x", 0, 1, 28), b.Graph.AddNode(middle(1, 28, 28))
		return G.Nodes{must(G.Mul(first, x)), must(G.Mul(b.Graph.AddNode(middle(2, 28, 28)), x))}
	},
	"as it does after G.OuterProd": func(b graphtest.Builder) G.Nodes {
		x := b.Input("x", 0, 1, 2)
		return gradients(must(G.Sum(must(G.OuterProd(x, b.Input("y", 0, 1, 3))))), x)
	},
	"G.AveragePool2D": func(b graphtest.Builder) G.Nodes {
		return G.Nodes{must(G.AveragePool2D(b.Input("x", 0, 1, 1, 1, 4, 4), tensor.Shape{2, 2}, []int{0, 0}, []int{2, 2}))}
	},
	"G.LogSumExp":            func(b graphtest.Builder) G.Nodes { return G.Nodes{must(G.LogSumExp(b.Input("x", 0, 1, 1, 4), 0))} },
	"a multiple of its step": func(b graphtest.Builder) G.Nodes { return G.Nodes{must(G.Slice(b.Input("x", 0, 1, 5), G.S(0, 5, 2)))} },
	"this one has several uses": func(b graphtest.Builder) G.Nodes {
		return G.Nodes{must(ops.Sum(b.Graph.AddNode(middle(1, 784)))), must(ops.Sum(b.Graph.AddNode(middle(2, 784))))}
	},
	"passes G.At": func(b graphtest.Builder) G.Nodes {
		x, y := b.Input("x", 0, 1, 2), b.Input("y", 0, 1, 2)
		return gradients(must(G.Add(must(G.Sum(must(G.Add(x, y)))), must(G.At(x, 1)))), x, y)
	},
	"does not compare all their parameters": func(b graphtest.Builder) G.Nodes {
		x, w := b.Input("x", 0, 1, 1, 1, 1, 8), b.Input("w", 0, 1, 1, 1, 1, 2)
		return G.Nodes{must(G.Conv1d(x, w, 2, 0, 4, 2)), must(G.Conv1d(x, w, 2, 0, 4, 1))}
	},
	"an earlier G.Grad": func(b graphtest.Builder) G.Nodes {
		x := b.Input("x", 1, 2, 2)
		shared := must(G.Rectify(x))
		first, second := must(G.Sum(shared)), must(G.Sum(must(G.Mul(shared, number(6)))))
		return append(gradients(first, x), gradients(second, x)...)
	},
	"a second one drops terms": func(b graphtest.Builder) G.Nodes {
		x := b.Input("x", 1, 2, 2)
		return append(gradients(must(G.Sum(x)), x), gradients(must(G.Mean(x)), x)...)
	},
	"G.AveragePool1D": func(b graphtest.Builder) G.Nodes {
		return G.Nodes{must(G.AveragePool1D(b.Input("x", 0, 1, 1, 1, 1, 4), 2, 0, 2))}
	},
	"unequal pads": func(b graphtest.Builder) G.Nodes {
		return G.Nodes{must(G.MaxPool2D(b.Input("x", 0, 1, 1, 1, 4, 4), tensor.Shape{2, 2}, []int{0, 1, 0, 1}, []int{1, 1}))}
	},
	"a cycle": func(b graphtest.Builder) G.Nodes {
		first := must(G.Sin(b.Input("x", 0, 1, 2)))
		second := must(G.Cos(first))
		G.WithChildren(G.Nodes{second})(first)
		return G.Nodes{second}
	},
	"want an input node": func(b graphtest.Builder) G.Nodes {
		x := b.Input("x", 0, 1, 2)
		G.Set(must(G.Neg(x)), x)
		return G.Nodes{x}
	},
}

func TestMachinesRefuseWhatTheyCannotMend(t *testing.T) {
	onEachMachine(t, func(t *testing.T, newMachine func(g *G.ExprGraph) (G.VM, error)) {
		for words, build := range refusedGraphs {
			b := graphtest.New(G.Float64, 1)
			for _, n := range build(b) {
				read(n)
			}
			_, err := newMachine(b.Graph)
			assert.ErrorContains(t, err, words, words)
		}
	})
}

func TestSetAssignsAfterEachRun(t *testing.T) {
	onEachMachine(t, func(t *testing.T, newMachine func(g *G.ExprGraph) (G.VM, error)) {
		b := graphtest.New(G.Float64, 1)
		x, y, z := b.Values("x", []float64{1, 2}, 2), b.Values("y", []float64{3}), b.Values("z", []float64{4})
		G.Set(x, must(G.Add(x, x)))
		G.Set(y, z)
		G.Set(z, y)
		m, err := newMachine(b.Graph)
		require.NoError(t, err)
		for range 3 {
			require.NoError(t, m.RunAll())
		}
		require.NoError(t, m.Close())
		assert.Equal(t, []any{[]float64{8, 16}, 4.0, 3.0}, []any{x.Value().Data(), y.Value().Data(), z.Value().Data()})
	})
}

func TestGradientThroughAnOpWithoutOneIsAnError(t *testing.T) {
	build := func(wrap func(*G.Node) (*G.Node, error)) (cost, x *G.Node) {
		x = graphtest.New(G.Float64, 1).Values("x", []float64{1, 2}, 2)
		y := must(ops.Custom[float64]{Name: "Opaque", Forward: copyFirst}.Apply(x.Shape(), must(wrap(x))))
		return must(G.Sum(must(G.HadamardProd(x, y)))), x
	}
	for _, reverse := range []func(*G.Node, ...*G.Node) (G.Nodes, error){G.Grad, grad.Of} {
		_, err := reverse(build(G.Abs))
		assert.ErrorContains(t, err, "Opaque: the op has no derivative")
		nodes, err := reverse(build(ops.Detach))
		require.NoError(t, err)
		assert.Equal(t, []float64{1, 2}, graphtest.RunOn(t, nil, nodes...)[0])
	}
}

func TestGatherChecksIndicesThatWereMadeOnTheDevice(t *testing.T) {
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		b := graphtest.New(G.Float64, 1)
		found, err := ops.NMS(b.Values("boxes", []float64{0, 0, 1, 1, 2, 2, 3, 3}, 1, 2, 4), b.Values("scores", []float64{1, 2}, 1, 2), 0.5, ops.Suppression{})
		require.NoError(t, err)
		read(must(ops.Gather(b.Input("short", 0, 1, 1, 1, 3), found.Indices)))
		assert.ErrorContains(t, graphtest.Machine(t, b.Graph, d).RunAll(), "indices[0,0] is 1, want -1 to 0")
	})
}

// product multiplies two vectors. Its backward op returns the first's gradient, and writes the second's into an input.
type product struct{ backward bool }

func (o product) Arity() int { return map[bool]int{false: 2, true: 4}[o.backward] }
func (o product) Type() hm.Type {
	return hm.NewFnType(slices.Repeat([]hm.Type{hm.TypeVariable('a')}, o.Arity()+1)...)
}
func (product) InferShape(in ...G.DimSizer) (tensor.Shape, error) {
	return in[0].(tensor.Shape).Clone(), nil
}
func (product) ReturnsPtr() bool        { return false }
func (product) CallsExtern() bool       { return false }
func (product) OverwritesInput() int    { return -1 }
func (o product) WriteHash(h hash.Hash) { _, _ = fmt.Fprint(h, o) }
func (o product) Hashcode() uint32      { return uint32(o.Arity()) }
func (o product) String() string        { return fmt.Sprint("product ", o.backward) }
func (product) DiffWRT(n int) []bool    { return slices.Repeat([]bool{true}, n) }

func (o product) Do(in ...G.Value) (G.Value, error) {
	if !o.backward {
		return tensor.Mul(in[0], in[1])
	}
	if _, err := tensor.Mul(in[0], in[2], tensor.WithReuse(in[3].(tensor.Tensor))); err != nil {
		return nil, err
	}
	return tensor.Mul(in[1], in[2])
}

func (product) SymDiff(in G.Nodes, _, d *G.Node) (G.Nodes, error) {
	second := must(G.ApplyOp(G.Iop{}, in[1]))
	first, err := G.ApplyOp(product{true}, in[0], in[1], d, second)
	return G.Nodes{first, second}, err
}
