package grad

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
	"github.com/gorgonia-spatial/spatial/ops"
	"github.com/gorgonia-spatial/spatial/ops/machine"
)

// gradients returns those that are on trial: the graph's own, in its own types and on the machine
// that was asked for. The weights are multiplied by gain, which changes the rounding.
func (f *function) gradients(at [][]float64, gain float64) ([][]float64, error) {
	r, err := f.replicate(at)
	if err != nil {
		return nil, err
	}
	weights := make([]float64, len(f.weights))
	for k, w := range f.weights {
		weights[k] = w * gain
	}
	cost, err := weightedSum(r.Copies[f.out], weights)
	if err != nil {
		return nil, err
	}
	run := f.symbolic
	if f.Lisp {
		run = f.onLisp
	}
	values, err := run(r, cost)
	if err != nil {
		return nil, err
	}
	gradients := make([][]float64, len(values))
	for i, n := range f.inputs {
		t, err := op.TensorOf(values[i], formOf(n))
		if err != nil {
			return nil, fmt.Errorf("the gradient of %s: %w", n.Name(), err)
		}
		gradients[i] = t.Floats()
	}
	return gradients, nil
}

func (f *function) symbolic(r *gorgonia.Replica, cost *G.Node) ([]G.Value, error) {
	nodes, err := f.gradientNodes(r, cost)
	if err == nil {
		err = f.bind(r, nil) // an earlier gradient may have brought further inputs
	}
	if err != nil {
		return nil, err
	}
	values := make([]G.Value, len(nodes))
	for i, n := range nodes {
		G.Read(n, &values[i])
	}
	var vm G.VM
	switch {
	case f.ourMachine() && !f.inheritsGradients(): // which it refuses, whereas a TapeMachine shows what is lost
		vm, err = machine.New(r.Graph, f.Device, machine.Training)
	case gorgonia.TheirMachinesRunOnTheHost:
		vm = G.NewTapeMachine(r.Graph)
	default:
		vm, err = ops.NewTapeMachine(r.Graph)
	}
	if err != nil {
		return nil, err
	}
	defer vm.Close()
	return values, vm.RunAll()
}

// gradientNodes gives the replica the gradients that the user has, or would get. G.Grad leaves each
// gradient on its node and stops at those that it finds, so these depend on what it has been through.
func (f *function) gradientNodes(r *gorgonia.Replica, cost *G.Node) (G.Nodes, error) {
	inputs := f.copiesIn(r)
	switch {
	case f.Order > 0:
		return of(cost, inputs)
	case !f.followsEarlierGrad() || f.isInsideACost():
		return G.Grad(cost, inputs...)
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
	nodes, err := G.Grad(cost, inputs...)
	for i := 0; i < len(nodes) && err == nil; i++ {
		if held := f.inputs[i].Deriv(); held != nil && f.out.Deriv() != nil {
			nodes[i], err = r.Add(held)
		}
	}
	return nodes, err
}

// inheritsGradients reports whether an op on the path has the gradient of another cost, and not just an input.
func (f *function) inheritsGradients() bool {
	return slices.ContainsFunc(f.path, func(n *G.Node) bool { return !n.IsVar() && f.hasAnotherGradient(n) })
}

// hasAnotherGradient reports whether a G.Grad of another cost has been through n.
func (f *function) hasAnotherGradient(n *G.Node) bool {
	return !f.Lisp && f.Order == 0 && n.Deriv() != nil && (f.out.Deriv() == nil || f.costs.LosesTerms(n))
}

func (f *function) followsEarlierGrad() bool {
	return slices.ContainsFunc(f.path, f.hasAnotherGradient)
}

// isInsideACost reports whether G.Grad has been through the output on its way from another node.
func (f *function) isInsideACost() bool { return f.out.Deriv() != nil && !f.costs.IsCost(f.out) }

func (f *function) onLisp(r *gorgonia.Replica, _ *G.Node) ([]G.Value, error) {
	for _, n := range f.path {
		if _, ok := r.Copies[n].Op().(G.ADOp); !ok && !n.IsVar() {
			return nil, fmt.Errorf("%v (%T) has no DoDiff method, which a LispMachine needs; without Lisp, SymDiff is checked", n.Op(), n.Op())
		}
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

func formOf(n *G.Node) op.Form { return op.Form{Dtype: n.Dtype(), Shape: n.Shape()} }

// weightedSum is an op of its own so that a check leans on none of Gorgonia's.
func weightedSum(x *G.Node, weights []float64) (*G.Node, error) {
	return gorgonia.Apply("WeightedSum", summer{&weights}, op.Form{Dtype: x.Dtype()}, x)
}

// summer holds a pointer, which is quick to hash.
type summer struct{ weights *[]float64 }

func (k summer) Run(c op.Args) error {
	c.Out[0].SetFloats([]float64{floats.Dot(c.In[0].Floats(), *k.weights)})
	return nil
}

func (k summer) Derive(t *op.Term, _ int, d *op.Term) *op.Term {
	return array.Mul.Of(op.Numbers(*k.weights, t), d)
}
