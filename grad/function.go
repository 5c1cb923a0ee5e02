package grad

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
)

// A function is the user's graph, seen as a map from the checked inputs to a weighted sum of the outputs.
// Values are row-major float64.
type function struct {
	Checker
	out     *G.Node
	inputs  G.Nodes
	start   [][]float64 // the inputs' values
	weights []float64
	path    G.Nodes            // between the inputs and the output, those included
	costs   *gorgonia.Lowering // knows what G.Grad has been through
}

func newFunction(c Checker, out *G.Node, inputs G.Nodes, rng *rand.Rand) (*function, error) {
	form, err := op.FloatFormOf("out", out)
	if err != nil {
		return nil, err
	}
	if len(inputs) == 0 {
		return nil, errors.New("no input to check")
	}
	f := &function{Checker: c, out: out, weights: []float64{1}, costs: gorgonia.NewLowering(nil)}
	if form.Size() > 1 {
		f.weights = make([]float64, form.Size())
		for k := range f.weights {
			f.weights[k] = float64(float32(0.5+rng.Float64())) * randomSign(rng)
		}
	}
	below := gorgonia.Below(out)
	if slices.ContainsFunc(below, gorgonia.IsSeed) && !c.Lisp {
		f.Order = max(f.Order, 1)
	}
	for i, n := range inputs {
		if _, err := op.FloatFormOf(fmt.Sprintf("inputs[%d]", i), n); err != nil {
			return nil, err
		}
		if !n.IsVar() || !below.Contains(n) {
			return nil, fmt.Errorf("inputs[%d] is %v, want an input node that out depends on", i, n)
		}
		value, err := gorgonia.ValueOf(n)
		if err != nil {
			return nil, err
		}
		if !f.inputs.Contains(n) { // shared weights are often listed twice
			f.inputs, f.start = append(f.inputs, n), append(f.start, value.Floats())
		}
	}
	f.path = pathOf(below, f.inputs)
	return f, nil
}

// replicate returns a new copy of the graph, with values. All copies draw the same random numbers.
func (f *function) replicate(at [][]float64) (*gorgonia.Replica, error) {
	r := gorgonia.NewReplica(gorgonia.Mode(f.Mode), f.Seed)
	r.Rederive = f.Order > 0
	if _, err := r.Add(f.out); err != nil {
		return nil, err
	}
	return r, f.bind(r, at)
}

// bind gives values to a replica's inputs that have none: at, or else the user's. They are copies,
// because Gorgonia's ops can write into them.
func (f *function) bind(r *gorgonia.Replica, at [][]float64) error {
	for _, n := range r.Inputs {
		if r.Copies[n].Value() != nil {
			continue
		}
		users, err := gorgonia.ValueOf(n)
		if err != nil {
			return err
		}
		value, own := users.Reuse(nil)
		if i := slices.Index(f.inputs, n); i >= 0 {
			own.SetFloats(at[i])
		} else {
			users.PackInto(own.Raw)
		}
		if err := G.Let(r.Copies[n], value); err != nil {
			return err
		}
	}
	return nil
}

func (f *function) copiesIn(r *gorgonia.Replica) (inputs G.Nodes) {
	for _, n := range f.inputs {
		inputs = append(inputs, r.Copies[n])
	}
	return inputs
}

// pathOf returns the nodes that a gradient passes on its way from the last of below to the inputs.
func pathOf(below, inputs G.Nodes) G.Nodes {
	reached, leads := map[*G.Node]bool{below[len(below)-1]: true}, map[*G.Node]bool{}
	for _, n := range below {
		leads[n] = inputs.Contains(n) || slices.ContainsFunc(differentiable(n), func(input *G.Node) bool { return leads[input] })
	}
	for _, n := range slices.Backward(below) {
		for _, input := range differentiable(n) {
			reached[input] = reached[input] || reached[n]
		}
	}
	return slices.DeleteFunc(below, func(n *G.Node) bool { return !reached[n] || !leads[n] })
}

// differentiable returns the inputs to which n passes its gradient on.
func differentiable(n *G.Node) (inputs G.Nodes) {
	if strings.HasSuffix(gorgonia.KindOf(n), "DiffOp") { // whose DiffWRT may panic
		return gorgonia.Inputs(n)
	}
	if o, ok := n.Op().(G.SDOp); ok && len(gorgonia.Inputs(n)) > 0 {
		passes := o.DiffWRT(len(gorgonia.Inputs(n)))
		for i, input := range gorgonia.Inputs(n) {
			if i < len(passes) && passes[i] {
				inputs = append(inputs, input)
			}
		}
	}
	return inputs
}
