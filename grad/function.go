package grad

import (
	"errors"
	"fmt"
	"math/rand/v2"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/op"
)

// A function is the user's graph, seen as a map from the checked inputs to the output.
// Values are row-major float64.
type function struct {
	out     *G.Node
	inputs  G.Nodes
	start   [][]float64 // the inputs' values
	weights []float64   // of the outputs, in the sum that is differentiated
	single  bool        // some node is float32
	lisp    bool

	draws   map[*G.Node]G.Value // what the random nodes gave, once for all runs
	forward *replica
	machine G.VM
	result  G.Value
}

func newFunction(out *G.Node, inputs G.Nodes, lisp bool, rng *rand.Rand) (*function, error) {
	form, err := op.FloatFormOf("out", out)
	if err != nil {
		return nil, err
	}
	if len(inputs) == 0 {
		return nil, errors.New("no input to check")
	}
	f := &function{out: out, lisp: lisp, weights: []float64{1}, draws: map[*G.Node]G.Value{}}
	if form.Size() > 1 {
		f.weights = make([]float64, form.Size())
		for k := range f.weights {
			f.weights[k] = float64(float32(0.5+rng.Float64())) * float64(2*rng.IntN(2)-1)
		}
	}
	if f.forward, err = replicate(out, f.draws); err != nil {
		return nil, err
	}
	for n := range f.forward.nodes {
		f.single = f.single || n.Dtype() == G.Float32
	}
	for i, n := range inputs {
		if _, err := op.FloatFormOf(fmt.Sprintf("inputs[%d]", i), n); err != nil {
			return nil, err
		}
		if !n.IsVar() || f.forward.nodes[n] == nil {
			return nil, fmt.Errorf("inputs[%d] is %v, want an input node that out depends on", i, n)
		}
		if f.inputs.Contains(n) {
			continue // shared weights are often listed twice
		}
		values, err := read(n.Value(), n)
		if err != nil {
			return nil, err
		}
		f.inputs, f.start = append(f.inputs, n), append(f.start, values)
	}
	if err := op.Read(f.forward.nodes[out], &f.result); err != nil {
		return nil, err
	}
	f.machine, err = op.NewTapeMachine(f.forward.graph)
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
func (f *function) bind(r *replica, at [][]float64) error {
	if err := r.refresh(); err != nil {
		return err
	}
	for i, n := range f.inputs {
		if err := write(r.nodes[n].Value(), n, at[i]); err != nil {
			return err
		}
	}
	return nil
}

func (f *function) evaluate(at [][]float64) ([]float64, error) {
	if err := f.bind(f.forward, at); err != nil {
		return nil, err
	}
	f.result = nil
	defer f.machine.Reset()
	if err := f.machine.RunAll(); err != nil {
		return nil, err
	}
	return read(f.result, f.out)
}

// gradients returns the graph's own gradients of the weighted sum of the outputs.
func (f *function) gradients(at [][]float64) ([][]float64, error) {
	r, err := replicate(f.out, f.draws)
	if err != nil {
		return nil, err
	}
	if err := f.bind(r, at); err != nil {
		return nil, err
	}
	cost, err := weightedSum(r.nodes[f.out], f.weights)
	if err != nil {
		return nil, err
	}
	inputs := make(G.Nodes, len(f.inputs))
	for i, n := range f.inputs {
		inputs[i] = r.nodes[n]
	}
	run := onTape
	if f.lisp {
		run = onLisp
	}
	values, err := run(cost, inputs)
	if err != nil {
		return nil, err
	}
	gradients := make([][]float64, len(inputs))
	for i, n := range f.inputs {
		if gradients[i], err = read(values[i], n); err != nil {
			return nil, fmt.Errorf("the gradient of %w", err)
		}
	}
	return gradients, nil
}

func onTape(cost *G.Node, inputs G.Nodes) ([]G.Value, error) {
	nodes, err := G.Grad(cost, inputs...)
	if err != nil {
		return nil, err
	}
	values := make([]G.Value, len(nodes))
	for i, n := range nodes {
		if err := op.Read(n, &values[i]); err != nil {
			return nil, err
		}
	}
	machine, err := op.NewTapeMachine(cost.Graph())
	if err != nil {
		return nil, err
	}
	defer machine.Close()
	return values, machine.RunAll()
}

func onLisp(cost *G.Node, inputs G.Nodes) ([]G.Value, error) {
	machine, err := op.NewLispMachine(cost.Graph())
	if err != nil {
		return nil, err
	}
	defer machine.Close()
	err = machine.RunAll()
	values := make([]G.Value, len(inputs))
	for i := 0; i < len(inputs) && err == nil; i++ {
		values[i], err = inputs[i].Grad()
	}
	return values, err
}
