package op

import (
	"fmt"
	"slices"

	G "gorgonia.org/gorgonia"
)

// backward returns the op for the gradient of input i, or nil if it has none.
func (o *operator) backward(i int) *operator {
	d, ok := o.kernel.(Differentiable)
	if !ok || o.isBackward() || o.derived || !o.in[i].IsFloat() || !o.out.IsFloat() {
		return nil
	}
	k := d.Backward(i)
	if k == nil {
		return nil
	}
	return &operator{
		name:   gradientName(o.name, i),
		kernel: k,
		in:     append(slices.Clone(o.in), o.out),
		out:    o.in[i],
	}
}

func gradientName(name string, i int) string { return fmt.Sprintf("%sGrad[%d]", name, i) }

// byRule reports whether G.Grad gets the gradient of input i from [Term.Gradient].
func (o *operator) byRule(i int) bool {
	_, constant := o.kernel.(Constant)
	_, derives := o.kernel.(Deriver)
	return (o.derived && !constant || derives && o.backward(i) == nil) && o.in[i].IsFloat() && o.out.IsFloat()
}

func (o *operator) isBackward() bool { return o.gradOf != nil }

// withoutScratch leaves out the node of scratch memory that an op may have under the cuda tag.
func (o *operator) withoutScratch(inputs G.Nodes) G.Nodes { return inputs[:len(o.in)] }

// unwanted reports whether o computes a gradient that nothing reads. G.Grad demands
// a node for every differentiable input and the tape runs them all, but it records
// only those that lead to a node that the user asked about.
func (o *operator) unwanted() bool {
	return o.isBackward() && o.gradOf.Deriv() == nil
}

// DiffWRT has an entry for each input even when all are false, or G.Grad would fail
// on any graph that merely contains the op. A backward op claims gradients that it
// lacks, so that G.Grad asks for them and gets an error, and does not take them for 0.
func (o *operator) DiffWRT(int) []bool {
	diff := make([]bool, o.Arity())
	for i := range o.in {
		diff[i] = o.backward(i) != nil || o.byRule(i) || o.isBackward() && o.in[i].IsFloat()
	}
	return diff
}

// SymDiff adds the backward nodes, for G.Grad and the TapeMachine.
func (o *operator) SymDiff(inputs G.Nodes, output, dOut *G.Node) (G.Nodes, error) {
	switch {
	case o.isBackward():
		return nil, fmt.Errorf("%s: %w", o.name, ErrSecondOrder)
	case termsLostAbove(output) || o.derived && slices.ContainsFunc(inputs, hasGradient):
		return nil, fmt.Errorf("%s: %w", o.name, ErrEarlierGrad)
	}
	grads := make(G.Nodes, len(inputs))
	inputs = o.withoutScratch(inputs)
	for i, input := range inputs {
		var err error
		if back := o.backward(i); back != nil {
			back.gradOf = input
			grads[i], err = back.apply(append(slices.Clone(inputs), dOut))
		} else if o.byRule(i) {
			grads[i], err = gradientByRule(TermOf(output, Leaf), i, Leaf(dOut))
		}
		if err != nil {
			return nil, err
		}
	}
	return grads, nil
}

func hasGradient(n *G.Node) bool { return n.Deriv() != nil }

func gradientByRule(t *Term, i int, d *Term) (*G.Node, error) {
	gradient := t.Gradient(i, d.As(t.Form))
	if gradient == nil {
		gradient = Zeros(t.In[i].Form, d)
	}
	nodes, err := Nodes(gradient)
	if err != nil {
		return nil, fmt.Errorf("%w; grad.Of asks an op only for the gradients that are needed", err)
	}
	return nodes[0], nil
}

// DoDiff adds to the inputs' gradients, for the LispMachine.
func (o *operator) DoDiff(_ G.ExecutionContext, inputs G.Nodes, output *G.Node) (err error) {
	defer Recover(o.name, &err)
	if o.isBackward() {
		return fmt.Errorf("%s: %w", o.name, ErrSecondOrder)
	}
	for i := range o.in {
		if o.byRule(i) {
			return fmt.Errorf("%s: a LispMachine cannot differentiate it; use grad.Of, on a TapeMachine or on package machine's", o.name)
		}
	}
	inputs = o.withoutScratch(inputs)
	values := make([]G.Value, len(inputs)+1)
	for i, input := range inputs {
		values[i] = input.Value()
	}
	if values[len(inputs)], err = output.Grad(); err != nil {
		return err
	}
	for i, input := range inputs {
		if back := o.backward(i); back != nil {
			if err := back.addTo(input, values); err != nil {
				return err
			}
		}
	}
	return nil
}

// addTo runs a backward op and adds the result to the gradient that n holds.
func (o *operator) addTo(n *G.Node, values []G.Value) error {
	held, err := n.Grad()
	if err != nil {
		return err
	}
	sum, err := TensorOf(held, o.out)
	if err != nil {
		return err
	}
	result, err := o.Do(values...)
	if err != nil {
		return err
	}
	term, err := TensorOf(result, o.out)
	if err != nil {
		return err
	}
	ByType(sum, add[float32], add[float64])(sum, term)
	return nil
}

// add adds a row-major term to a sum of any strides.
func add[T float32 | float64](sum, term Tensor) {
	to, from := Data[T](sum), Data[T](term)
	for i, at := range sum.Offsets() {
		to[at] += from[i]
	}
}
