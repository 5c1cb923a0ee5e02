package grad

import (
	"errors"
	"fmt"
	"math/rand/v2"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
)

// A function is the user's graph, seen as a map from the checked inputs to the output.
// Values are row-major float64.
type function struct {
	Checker
	out     *G.Node
	inputs  G.Nodes
	start   [][]float64 // the inputs' values
	weights []float64   // of the outputs, in the sum that is differentiated
	single  bool        // some node is float32
	path    G.Nodes     // between the inputs and the output, those included

	draws   map[*G.Node]G.Value // what the random nodes gave, once for all runs
	forward replica
	machine G.VM
	result  [1]G.Value
}

func newFunction(c Checker, out *G.Node, inputs G.Nodes, rng *rand.Rand) (*function, error) {
	form, err := op.FloatFormOf("out", out)
	if err != nil {
		return nil, err
	}
	if len(inputs) == 0 {
		return nil, errors.New("no input to check")
	}
	f := &function{Checker: c, out: out, weights: []float64{1}, draws: map[*G.Node]G.Value{}}
	if form.Size() > 1 {
		f.weights = make([]float64, form.Size())
		for k := range f.weights {
			f.weights[k] = float64(float32(0.5+rng.Float64())) * float64(2*rng.IntN(2)-1)
		}
	}
	if f.forward, err = replicate(out, f.draws); err != nil {
		return nil, err
	}
	for n := range f.forward.Copies {
		f.single = f.single || n.Dtype() == G.Float32
		if gorgonia.IsSeed(n) && !c.Lisp {
			f.Order = max(f.Order, 1)
		}
	}
	for i, n := range inputs {
		if _, err := op.FloatFormOf(fmt.Sprintf("inputs[%d]", i), n); err != nil {
			return nil, err
		}
		if !n.IsVar() || f.forward.Copies[n] == nil {
			return nil, fmt.Errorf("inputs[%d] is %v, want an input node that out depends on", i, n)
		}
		if f.inputs.Contains(n) {
			continue // shared weights are often listed twice
		}
		v, err := f.forward.valueOf(n)
		if err != nil {
			return nil, err
		}
		values, err := read(v, n)
		if err != nil {
			return nil, err
		}
		f.inputs, f.start = append(f.inputs, n), append(f.start, values)
	}
	f.path = pathOf(out, f.inputs)
	if err := f.forward.refresh(); err != nil {
		return nil, err
	}
	f.machine, err = f.newMachine(G.Nodes{f.forward.Copies[out]}, f.result[:])
	return f, err
}

func (f *function) close() { _ = f.machine.Close() }

// round returns x as input i can hold it.
func (f *function) round(i int, x float64) float64 {
	if f.inputs[i].Dtype() == G.Float32 {
		return float64(float32(x))
	}
	return x
}

// bind gives a replica's input nodes fresh values: the user's, or at for those checked.
func (f *function) bind(r replica, at [][]float64) error {
	if err := r.refresh(); err != nil {
		return err
	}
	for i, n := range f.inputs {
		if err := write(r.Copies[n].Value(), n, at[i]); err != nil {
			return err
		}
	}
	return nil
}

func (f *function) evaluate(at [][]float64) ([]float64, error) {
	if err := f.bind(f.forward, at); err != nil {
		return nil, err
	}
	f.result[0] = nil
	defer f.machine.Reset()
	if err := f.machine.RunAll(); err != nil {
		return nil, err
	}
	return read(f.result[0], f.out)
}
