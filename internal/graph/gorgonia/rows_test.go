package gorgonia_test

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/cuda/gpu"
	"github.com/gorgonia-spatial/spatial/grad"
	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/testkit/gputest"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/ops"
	"github.com/gorgonia-spatial/spatial/ops/machine"
)

func recordings(t *testing.T) (all []recording) {
	file, err := os.Open("testdata/rows.json.gz")
	require.NoError(t, err)
	defer file.Close()
	text, err := gzip.NewReader(file)
	require.NoError(t, err)
	for lines := json.NewDecoder(text); lines.More(); {
		var r recording
		require.NoError(t, lines.Decode(&r))
		all = append(all, r)
	}
	return all
}

func (r recording) String() string {
	text := r.Op
	for _, in := range r.Inputs {
		text += fmt.Sprint(map[bool]string{true: " int", false: " "}[in.Int], in.Shape)
	}
	return fmt.Sprint(text, " ", r.Axis, r.Count, r.Flag, r.Lists, r.Evaluates)
}

// build returns the result, and the inputs that have gradients.
func (r recording) build(b graphtest.Builder) (y *G.Node, wrt G.Nodes) {
	var inputs G.Nodes
	for i, in := range r.Inputs {
		name := fmt.Sprint("x", i)
		if in.Int {
			value := tensor.New(tensor.WithShape(in.Shape...), tensor.WithBacking(converted[int](in.Values)))
			inputs = append(inputs, G.NodeFromAny(b.Graph, value, G.WithName(name)))
			continue
		}
		inputs = append(inputs, b.Values(name, in.Values, in.Shape...))
		wrt = append(wrt, inputs[i])
	}
	return must(r.call(inputs)), wrt
}

// weighed returns Σ cos(i)·x[i].
func weighed(b graphtest.Builder, x *G.Node) *G.Node {
	weights := make([]float64, op.Form{Shape: x.Shape()}.Size())
	for i := range weights {
		weights[i] = math.Cos(float64(i))
	}
	return must(ops.Sum(must(G.HadamardProd(x, b.Values(fmt.Sprint("w", x.ID()), weights, x.Shape()...)))))
}

// A route is one way to get a recording's values.
type route struct {
	dtype   tensor.Dtype
	reverse func(cost *G.Node, wrt ...*G.Node) (G.Nodes, error)
	order   int // of the derivatives
	machine func(g *G.ExprGraph, evaluates bool) (G.VM, error)
}

func ourMachine(d *gpu.Device) func(*G.ExprGraph, bool) (G.VM, error) {
	return func(g *G.ExprGraph, evaluates bool) (G.VM, error) {
		return machine.New(g, d, map[bool]machine.Mode{true: machine.Evaluation, false: machine.Training}[evaluates])
	}
}

func ourTape(g *G.ExprGraph, evaluates bool) (G.VM, error) {
	if evaluates {
		return ops.NewTapeMachine(g, G.EvalMode())
	}
	return ops.NewTapeMachine(g)
}

// nodes returns those of the result and its derivatives, with their recorded values.
func (way route) nodes(r recording) (nodes G.Nodes, want [][]float64, err error) {
	defer op.Recover("building", &err)
	b := graphtest.New(way.dtype, 1)
	y, wrt := r.build(b)
	if way.order == 0 || r.First == nil {
		return G.Nodes{y}, [][]float64{r.Y}, nil
	}
	flat := must(gorgonia.Reshape(y, len(r.Y)))
	first, err := way.reverse(weighed(b, must(G.Add(flat, must(G.Div(must(G.Square(flat)), number(y, 4)))))), wrt...)
	if nodes, want = append(G.Nodes{y}, first...), append([][]float64{r.Y}, r.First...); err != nil || way.order == 1 || r.Second == nil {
		return nodes, want, err
	}
	var sums G.Nodes
	for _, gradient := range first {
		sums = append(sums, weighed(b, gradient))
	}
	second, err := way.reverse(must(G.ReduceAdd(sums)), wrt...)
	return append(nodes, second...), append(want, r.Second...), err
}

// run reports an error, or a difference from the recorded values.
func (way route) run(r recording, nodes G.Nodes, want [][]float64) (difference string, err error) {
	values := make([]G.Value, len(nodes))
	for i, n := range nodes {
		G.Read(n, &values[i])
	}
	m, err := way.machine(nodes[0].Graph(), r.Evaluates)
	if err != nil {
		return "", err
	}
	defer m.Close()
	if err := m.RunAll(); err != nil {
		return "", err
	}
	tolerance := map[tensor.Dtype]float64{G.Float32: 2e-5, G.Float64: 1e-9}[way.dtype]
	switch {
	case r.Draws:
		tolerance = 0.15
	case r.Op == "ConvType":
		tolerance = max(tolerance, 1e-7) // its gradient passes through a float32
	}
	for i, value := range values {
		got, err := elements(value)
		if err != nil {
			return "", err
		}
		limit := tolerance * max(1, slices.Max(want[i]), -slices.Min(want[i]))
		if !slices.EqualFunc(want[i], got, func(a, b float64) bool { return math.Abs(a-b) <= limit }) {
			return fmt.Sprintf("%v: result %d is %.6g, want %.6g", r, i, got, want[i]), nil
		}
	}
	return "", nil
}

func elements(v G.Value) ([]float64, error) {
	x, err := op.TensorOf(v, op.Form{Dtype: v.Dtype(), Shape: v.Shape()})
	if err != nil {
		return nil, err
	}
	list := make([]float64, x.Size())
	for i := range list {
		if x.Dtype != G.Bool {
			list[i] = graphtest.At(x, i)
		} else if x.Packed().Raw[i] != 0 {
			list[i] = 1
		}
	}
	return list, nil
}

// check returns the ops of which some case cannot be built, or is refused.
func (way route) check(t *testing.T) []string {
	failed := map[string]bool{}
	for _, r := range recordings(t) {
		nodes, want, err := way.nodes(r)
		if err == nil {
			var difference string
			difference, err = way.run(r, nodes, want)
			assert.Empty(t, difference)
		}
		if err != nil {
			failed[r.Op] = true
			t.Logf("%v: %.200q", r, err)
		}
	}
	return slices.Sorted(maps.Keys(failed))
}

func TestEveryRowHasARecording(t *testing.T) {
	seen := map[string]bool{}
	for _, r := range recordings(t) {
		if nodes, _, err := (route{dtype: G.Float64}).nodes(r); err == nil {
			for _, n := range gorgonia.Below(nodes[0]) {
				for _, name := range gorgonia.RunnableOf(n) {
					seen[name] = true
				}
			}
		}
	}
	for _, name := range gorgonia.Runnable() {
		assert.True(t, seen[name], name)
	}
}

func TestRowsEqualPyTorchByOf(t *testing.T) {
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		assert.Empty(t, route{G.Float32, grad.Of, 1, ourMachine(d)}.check(t))
		if d == nil || !testing.Short() {
			assert.Empty(t, route{G.Float64, grad.Of, 2, ourMachine(d)}.check(t))
		}
	})
}

func TestRowsEqualPyTorchByGrad(t *testing.T) {
	// G.Grad itself fails on these, except for OuterProd, whose gradients it gives the wrong shapes.
	failing := strings.Fields("At Ceil DiagFlat Floor GlobalAveragePool2D Iop OuterProd Sign YOLOv3")
	assert.Equal(t, failing, route{G.Float64, G.Grad, 1, ourMachine(nil)}.check(t))
	assert.Equal(t, failing, route{G.Float32, G.Grad, 1, ourTape}.check(t))
}
