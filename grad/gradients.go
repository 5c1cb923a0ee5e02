package grad

import (
	"fmt"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
	"github.com/gorgonia-spatial/spatial/ops"
	"github.com/gorgonia-spatial/spatial/ops/machine"
)

// gradients returns the graph's own gradients of the weighted sum of the outputs.
func (f *function) gradients(at [][]float64) ([][]float64, error) {
	r, err := replicate(f.out, f.draws)
	if err != nil {
		return nil, err
	}
	run := f.symbolic
	if f.Lisp {
		run = f.onLisp
	}
	values, err := run(r, at)
	if err != nil {
		return nil, err
	}
	gradients := make([][]float64, len(values))
	for i, n := range f.inputs {
		if gradients[i], err = read(values[i], n); err != nil {
			return nil, fmt.Errorf("the gradient of %w", err)
		}
	}
	return gradients, nil
}

// newMachine returns a machine for a graph, and has it read the nodes.
func (f *function) newMachine(nodes G.Nodes, into []G.Value) (G.VM, error) {
	for i, n := range nodes {
		G.Read(n, &into[i])
	}
	if f.ourMachine() {
		return machine.New(nodes[0].Graph(), f.Device, machine.Training)
	}
	if gorgonia.TheirMachinesRunOnTheHost {
		return G.NewTapeMachine(nodes[0].Graph()), nil
	}
	return ops.NewTapeMachine(nodes[0].Graph())
}

func (f *function) symbolic(r replica, at [][]float64) ([]G.Value, error) {
	nodes, err := f.gradientNodes(r)
	if err == nil {
		err = f.bind(r, at)
	}
	if err != nil {
		return nil, err
	}
	values := make([]G.Value, len(nodes))
	vm, err := f.newMachine(nodes, values)
	if err != nil {
		return nil, err
	}
	defer vm.Close()
	return values, vm.RunAll()
}

// gradientNodes gives the replica the gradients that the user has, or would get. G.Grad
// leaves each gradient on its node and stops at those that it finds, so these depend on
// what has been differentiated before.
func (f *function) gradientNodes(r replica) (nodes G.Nodes, err error) {
	if f.Order > 0 {
		return f.gradientsOf(r, r.Copies[f.out])
	}
	if f.out.Deriv() == nil {
		for _, n := range f.path {
			if n.Deriv() == nil {
				continue
			}
			earlier, err := r.Add(n.Deriv())
			if err != nil {
				return nil, err
			}
			G.SetDerivOf(earlier, r.Copies[n])
		}
	}
	var wanted G.Nodes
	isKnown := func(n *G.Node) bool { return isCost(f.out) && f.out.IsScalar() && n.Deriv() != nil }
	for _, n := range f.inputs {
		if !isKnown(n) {
			wanted = append(wanted, r.Copies[n])
		}
	}
	var fresh G.Nodes
	if len(wanted) > 0 {
		cost, err := weightedSum(r.Copies[f.out], f.weights)
		if err == nil {
			fresh, err = G.Grad(cost, wanted...)
		}
		if err != nil {
			return nil, err
		}
	}
	nodes = make(G.Nodes, len(f.inputs))
	for i := 0; i < len(nodes) && err == nil; i++ {
		if n := f.inputs[i]; isKnown(n) {
			nodes[i], err = r.Add(n.Deriv())
		} else {
			nodes[i], fresh = fresh[0], fresh[1:]
		}
	}
	return nodes, err
}

// followsEarlierGrad reports whether a G.Grad of another cost has been through the graph.
func (f *function) followsEarlierGrad() bool {
	l := gorgonia.NewLowering(nil)
	return !f.Lisp && f.Order == 0 && slices.ContainsFunc(f.path, func(n *G.Node) bool {
		return f.out.Deriv() == nil && n.Deriv() != nil || l.LosesTerms(n)
	})
}

func (f *function) onLisp(r replica, at [][]float64) ([]G.Value, error) {
	for _, n := range f.path {
		if _, ok := n.Op().(G.ADOp); !ok && !n.IsVar() {
			return nil, fmt.Errorf("%v (%T) has no DoDiff method, which a LispMachine needs; without Lisp, SymDiff is checked", n.Op(), n.Op())
		}
	}
	_, err := weightedSum(r.Copies[f.out], f.weights)
	if err == nil {
		err = f.bind(r, at)
	}
	if err != nil {
		return nil, err
	}
	vm, err := gorgonia.NewLispMachine(r.Graph)
	if err != nil {
		return nil, err
	}
	defer vm.Close()
	err = vm.RunAll()
	values := make([]G.Value, len(f.inputs))
	for i := 0; i < len(values) && err == nil; i++ {
		values[i], err = r.Copies[f.inputs[i]].Grad()
	}
	return values, err
}

// pathOf returns the nodes that a gradient passes on its way from out to the inputs.
func pathOf(out *G.Node, inputs G.Nodes) (path G.Nodes) {
	leads := map[*G.Node]bool{}
	var visit func(n *G.Node) bool
	visit = func(n *G.Node) bool {
		if _, seen := leads[n]; seen {
			return leads[n]
		}
		leads[n] = inputs.Contains(n)
		for _, input := range gorgonia.Inputs(n) {
			if flowsTo(n, input) && visit(input) {
				leads[n] = true
			}
		}
		if leads[n] {
			path = append(path, n)
		}
		return leads[n]
	}
	visit(out)
	return path
}

func isCost(n *G.Node) bool { return gorgonia.NewLowering(nil).IsCost(n) }

// flowsTo reports whether n's gradient is passed on to its input.
func flowsTo(n, input *G.Node) bool {
	o, ok := n.Op().(G.SDOp)
	inputs := gorgonia.Inputs(n)
	for i := 0; ok && i < len(inputs); i++ {
		if passes := o.DiffWRT(len(inputs)); i < len(passes) && passes[i] && inputs[i] == input {
			return true
		}
	}
	return false
}
