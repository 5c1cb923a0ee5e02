package gorgonia

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
	"github.com/gorgonia-spatial/spatial/internal/graph/reverse"
)

// This file derives Gorgonia's two ways to differentiate an op from its kernel's one rule.

// DiffWRT also claims the gradients that the op lacks, so that G.Grad asks for them and gets
// an error, and does not take them for 0.
func (o *operator) DiffWRT(int) []bool {
	passes := make([]bool, len(o.in))
	for i, f := range o.in {
		switch k := o.kernel.(type) {
		case op.Detach:
		case rewritten:
			passes[i] = i == 0
		case bundle, part:
			passes[i] = o.derived
		case op.Demander:
			passes[i] = f.IsFloat() && o.out.IsFloat() && k.Needs(o.in).Reads != op.Unread
		default:
			passes[i] = f.IsFloat() && o.out.IsFloat()
		}
	}
	return passes
}

// gradients returns one for each input that has any. Neither of Gorgonia's machines says which are
// wanted, so it is an error only if all are refused.
func (o *operator) gradients(t, d *op.Term, in []*op.Term) ([]*op.Term, error) {
	gradients := reverse.Gradients(t, d, in)
	var refusal error
	possible := false
	for i, passes := range o.DiffWRT(len(in)) {
		switch {
		case !passes:
			gradients[i] = nil
			continue
		case !in[i].IsFloat() || !t.IsFloat():
			return nil, fmt.Errorf("%s: %w", o.name, ErrSecondOrder)
		case gradients[i] == nil:
			gradients[i] = op.Zeros(in[i].Form, d)
		}
		err := op.Refused(gradients[i])
		refusal, possible = cmp.Or(refusal, err), possible || err == nil
	}
	if possible {
		refusal = nil
	}
	return gradients, refusal
}

// SymDiff adds the backward nodes, for G.Grad.
func (o *operator) SymDiff(inputs G.Nodes, output, dOut *G.Node) (_ G.Nodes, err error) {
	defer op.Recover(o.name, &err)
	switch {
	case o.gradOf != nil:
		return nil, fmt.Errorf("%s: %w", o.name, ErrSecondOrder)
	case termsLostAbove(output) || o.derived && slices.ContainsFunc(inputs, func(n *G.Node) bool { return n.Deriv() != nil }):
		return nil, fmt.Errorf("%s: %w", o.name, ErrEarlierGrad)
	}
	in := make([]*op.Term, len(inputs))
	for i, n := range inputs {
		in[i] = Leaf(n).As(o.in[i])
	}
	t := o.call(NewLowering(nil), in)
	if t.Node == nil {
		t.Node = output
	}
	gradients, err := o.gradients(t, Leaf(dOut), in)
	nodes := make(G.Nodes, len(inputs))
	for i := 0; i < len(gradients) && err == nil; i++ {
		if gradients[i] != nil {
			nodes[i], err = gradientNode(gradients[i], in[i], inputs[i])
		}
	}
	return nodes, err
}

// gradientNode returns a node that only runs if G.Grad turns out to want the gradient of an input.
func gradientNode(gradient, in *op.Term, input *G.Node) (*G.Node, error) {
	last := *gradient // other gradients may need it, whether this one is wanted or not
	if err := op.Refused(gradient); err != nil {
		last = *op.Call("Refusal", op.Refusal{Err: err}, in.Form, in)
	} else if gradient.Node != nil {
		last = *op.Call("Gradient", op.Copy{}, in.Form, gradient)
	}
	nodes, err := maker{derived: true, gradOf: input}.nodes([]*op.Term{&last})
	if err != nil {
		return nil, err
	}
	return nodes[0], nil
}

// DoDiff adds to the inputs' gradients, for a LispMachine. That wants them all, so one that the op lacks is NaN.
func (o *operator) DoDiff(_ G.ExecutionContext, inputs G.Nodes, output *G.Node) (err error) {
	defer op.Recover(o.name, &err)
	if !slices.Contains(o.DiffWRT(len(inputs)), true) {
		return nil
	}
	values := make([]G.Value, len(inputs))
	for i, input := range inputs {
		values[i] = input.Value()
	}
	in, err := o.inputs(values)
	if err != nil {
		return err
	}
	d, err := gradientHeldBy(output, o.out)
	if err != nil {
		return err
	}
	gradients, err := o.gradients(o.call(o.alone(), in), op.Fixed(o.name, d), in)
	for i := 0; i < len(gradients) && err == nil; i++ {
		if gradient := gradients[i]; gradient != nil {
			if op.Refused(gradient) != nil {
				gradient = op.Number(math.NaN(), gradient)
			}
			err = AddToGradient(inputs[i], o.in[i], gradient)
		}
	}
	return err
}

func gradientHeldBy(n *G.Node, f op.Form) (op.Tensor, error) {
	held, err := n.Grad()
	if err != nil {
		return op.Tensor{}, err
	}
	return op.TensorOf(held, f)
}

// AddToGradient adds a term to the gradient that n holds.
func AddToGradient(n *G.Node, f op.Form, term *op.Term) error {
	held, err := gradientHeldBy(n, f)
	if err != nil {
		return err
	}
	sum, err := op.Evaluate(array.Add.Of(op.Fixed(n.Name(), held), term))
	if err == nil {
		held.UnpackFrom(sum[0].Raw)
	}
	return err
}
