//go:build !cuda

package machine_test

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	G "gorgonia.org/gorgonia"

	"github.com/stretchr/testify/assert"

	"github.com/gorgonia-spatial/spatial/cuda/gpu"
	"github.com/gorgonia-spatial/spatial/grad"
	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/testkit/gputest"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/ops"
	"github.com/gorgonia-spatial/spatial/ops/machine"
)

// A verdict is what came of one use, forward or backward.
type verdict string

const (
	right       verdict = "right"
	wrong       verdict = "wrong"
	unbuildable verdict = "cannot be built"
	refused     verdict = "is an error"
)

// A runner runs a graph once.
type runner func(g *G.ExprGraph) error

func ourRunner(d *gpu.Device) runner {
	return func(g *G.ExprGraph) error {
		m, err := machine.New(g, d, machine.Training)
		if err != nil {
			return err
		}
		defer m.Close()
		return m.RunAll()
	}
}

// onTape runs a TapeMachine's instructions on this goroutine, where their panics can be caught.
func onTape(g *G.ExprGraph) (err error) {
	defer op.Recover("tape", &err)
	m := G.NewTapeMachine(g)
	defer m.Close()
	instructions := reflect.ValueOf(m.Prog()).Elem().FieldByName("instructions")
	results := reflect.ValueOf(m.Run).Call([]reflect.Value{reflect.NewAt(instructions.Type(), instructions.Addr().UnsafePointer()).Elem()})
	// That comes after the last instruction, from binding values that G.Read has no need of.
	if err, _ := results[0].Interface().(error); err != nil && !strings.Contains(err.Error(), "TapeMachine.Run") {
		return err
	}
	return nil
}

// A reversePass is G.Grad or grad.Of.
type reversePass func(cost *G.Node, wrt ...*G.Node) (G.Nodes, error)

func (u use) inputs(b graphtest.Builder) (in G.Nodes) {
	for i, shape := range u.shapes {
		in = append(in, b.Input(fmt.Sprint("in", i), 0.2*u.scale, 0.9*u.scale, shape...))
	}
	return in
}

// try compares a use's value, or its gradients, with the plain loops'.
func (u use) try(t *testing.T, run runner, reverse reversePass, gradients bool) verdict {
	b := graphtest.New(G.Float64, 1)
	in := u.inputs(b)
	var values []plain
	for i, shape := range u.shapes {
		values = append(values, plain{shape, graphtest.Elements(t, in[i].Value())})
	}
	want := [][]float64{u.want(values).data}
	var nodes G.Nodes
	err := func() (err error) {
		defer op.Recover("building", &err)
		nodes = G.Nodes{G.Must(u.build(in))}
		if gradients {
			weights := b.Input("weights", -1, 1, len(want[0]))
			if want = *u.gradients; want == nil {
				want = u.differences(values, graphtest.Elements(t, weights.Value()))
				*u.gradients = want
			}
			nodes, err = reverse(G.Must(ops.Sum(G.Must(G.HadamardProd(G.Must(gorgonia.Reshape(nodes[0], nodes[0].Shape().TotalSize())), weights)))), in...)
		}
		return err
	}()
	if err != nil {
		return unbuildable
	}
	got := make([]G.Value, len(nodes))
	for i, n := range nodes {
		G.Read(n, &got[i])
	}
	if err := run(b.Graph); err != nil {
		return refused
	}
	for i := range got {
		if !slices.EqualFunc(want[i], graphtest.Elements(t, got[i]), func(a, b float64) bool { return math.Abs(a-b) <= 1e-5*max(1, math.Abs(a)) }) {
			t.Log(u.op, u.how, "is wrong; gradients:", gradients)
			return wrong
		}
	}
	return right
}

// differences returns, for each input, the gradient of the outputs' weighted sum.
func (u use) differences(in []plain, weights []float64) (gradients [][]float64) {
	step := 1e-6 * math.Sqrt(u.scale)
	for _, p := range in {
		gradient := make([]float64, len(p.data))
		for i, v := range p.data {
			for _, sign := range []float64{1, -1} {
				p.data[i] = v + sign*step
				for k, y := range u.want(in).data {
					gradient[i] += sign * weights[k] * y / (2 * step)
				}
			}
			p.data[i] = v
		}
		gradients = append(gradients, gradient)
	}
	return gradients
}

// sweep returns, for each verdict, the ops that earned it at least once.
func sweep(t *testing.T, every int, reverse reversePass, runners ...runner) []map[verdict][]string {
	found := make([]map[verdict][]string, len(runners))
	for i := range found {
		found[i] = map[verdict][]string{}
	}
	for i, u := range allUses() {
		if i%every != 0 {
			continue
		}
		u.gradients = new([][]float64)
		for r, run := range runners {
			for _, gradients := range []bool{false, true} {
				v, name := u.try(t, run, reverse, gradients), u.op
				if gradients {
					name += "'"
				}
				found[r][v] = append(found[r][v], name)
			}
		}
	}
	for _, verdicts := range found {
		for v, names := range verdicts {
			names = slices.DeleteFunc(slices.Clone(names), func(name string) bool {
				return strings.HasSuffix(name, "'") && slices.Contains(names, strings.TrimSuffix(name, "'"))
			})
			verdicts[v] = slices.Compact(slices.Sorted(slices.Values(names)))
		}
	}
	return found
}

// A prime marks an op of which only the gradient is meant. docs/gorgonia.md has both lists.
func TestMachineIsRightOrRefusesWhereTheTapeIsWrong(t *testing.T) {
	found := sweep(t, 1, G.Grad, ourRunner(nil), onTape)
	ours, tape := found[0], found[1]
	assert.Empty(t, ours[wrong])
	assert.Equal(t, strings.Fields("AveragePool2D LogSumExp OuterProd' Slice"), ours[refused])
	assert.Equal(t, strings.Fields(`AveragePool2D BroadcastHadamardProd' BroadcastSub' ByIndices InverseSqrt' Log2' LogSoftMax
		LogSumExp Max Mean Norm OuterProd' Slice SoftMax Sum`), tape[wrong])
}

func TestDeviceIsRightOrRefusesOnGorgoniasOps(t *testing.T) {
	found := sweep(t, 5, G.Grad, ourRunner(gputest.Open(t)))[0]
	assert.Empty(t, found[wrong])
	assert.Subset(t, strings.Fields("AveragePool2D LogSumExp OuterProd' Slice"), found[refused])
	assert.Greater(t, len(found[right]), 30)
}

func TestOfIsRightWhereTheOpItselfIs(t *testing.T) {
	found := sweep(t, 1, grad.Of, ourRunner(nil), onTape)
	ours, tape := found[0], found[1]
	assert.Empty(t, ours[wrong])
	assert.Equal(t, strings.Fields("AveragePool2D LogSumExp Slice"), ours[refused])
	assert.Equal(t, strings.Fields("AveragePool2D ByIndices LogSoftMax LogSumExp Max Mean Norm Slice SoftMax Sum"), tape[wrong])
}

func TestOfGivesGorgoniasOpsASecondDerivative(t *testing.T) {
	seen := map[string]int{}
	for i, u := range allUses() {
		if seen[u.op]++; seen[u.op]%7 != 1 {
			continue
		}
		b := graphtest.New(G.Float64, 1)
		in := u.inputs(b)
		out, err := func() (_ *G.Node, err error) {
			defer op.Recover("building", &err)
			return u.build(in)
		}()
		if err != nil || u.scale != 1 || u.try(t, ourRunner(nil), nil, false) != right {
			continue
		}
		assert.NoError(t, grad.Checker{Order: 2, Machine: true, Samples: 2, Seed: uint64(i)}.Verify(out, in...), "%s %s", u.op, u.how)
	}
}
