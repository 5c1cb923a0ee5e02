package gorgonia

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
)

// foreign is the kernel of a user's own G.Op, which runs on the host. The op gets copies,
// because some write into their inputs or change their shapes.
//
// An op in a gradient may hand over further gradients by writing into nodes of G.Iop. Those are further outputs.
// It may also rely on state that its forward op has left, so it takes that op's result as one more input.
type foreign struct {
	node    *G.Node
	written []int
}

func (c call) foreign() []*op.Term {
	if c.l.outputs[c.node] != nil {
		return c.l.outputs[c.node]
	}
	k, inputs, forms := foreign{node: c.node}, slices.Clone(Inputs(c.node)), []op.Form{c.out}
	for i, n := range inputs {
		if KindOf(n) == "Iop" && c.l.after != nil {
			inputs[i], k.written, forms = Inputs(n)[0], append(k.written, i), append(forms, formOf(n))
		}
	}
	in := c.l.Terms(inputs)
	if c.l.after != nil {
		in = append(in, c.l.after)
	}
	if k.written == nil {
		return []*op.Term{op.Call(c.String(), k, c.out, in...)}
	}
	c.l.outputs[c.node] = op.CallAll(c.String(), k, forms, in...)
	return c.l.outputs[c.node]
}

// identity is G.Iop: its input, after what the one op that takes it in a gradient has written there.
func (c call) identity() (*op.Term, error) {
	writers := slices.DeleteFunc(slices.Clone(Users(c.node)), func(n *G.Node) bool { return KindOf(n) != "" || operatorOf(n) != nil })
	switch writers = slices.Compact(writers); {
	case c.l.after == nil || len(writers) == 0:
		return c.in(0).Alias(), nil
	case len(writers) > 1:
		return nil, errors.New("several ops may write into it, in no known order; give each gradient an op of its own")
	}
	writer := writers[0]
	outputs := call{paramsOf(writer.Op()), c.l, writer, formOf(writer)}.foreign()
	return outputs[1+slices.Index(outputs[0].Kernel.(foreign).written, slices.Index(Inputs(writer), c.node))], nil
}

func (foreign) Needs([]op.Form) op.Needs { return op.Needs{Impure: true} }

func (k foreign) Run(c op.Args) error {
	values := make([]G.Value, len(Inputs(k.node)))
	for i := range values {
		var to op.Tensor
		values[i], to = c.In[i].Reuse(nil)
		c.In[i].PackInto(to.Raw)
		if t, ok := values[i].(*tensor.Dense); ok {
			tensor.WithEngine(G.StandardEngine{})(t) // as Gorgonia's machines do
		}
	}
	result, err := k.node.Op().Do(values...)
	if err != nil {
		return fmt.Errorf("%v: %w", k.node.Op(), err)
	}
	for i, out := range c.Out {
		if i > 0 {
			result = values[k.written[i-1]]
		}
		t, err := op.TensorOf(result, out.Form)
		if err != nil {
			return fmt.Errorf("%v: the result does not suit its node: %w", k.node.Op(), err)
		}
		t.PackInto(out.Raw)
	}
	return nil
}

func (k foreign) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	arity := len(Inputs(k.node))
	o, ok := k.node.Op().(G.SDOp)
	switch {
	case i == arity:
		return nil
	case !ok || t.Output > 0 || i >= len(o.DiffWRT(arity)) || !o.DiffWRT(arity)[i]:
		return t.LacksDerivative(i)
	}
	return UsersGradient(t, i, d, func(in G.Nodes, out, dOut *G.Node) (*G.Node, error) {
		gradients, err := o.SymDiff(in[:arity], out, dOut)
		if err == nil && (i >= len(gradients) || gradients[i] == nil) {
			err = fmt.Errorf("SymDiff gives no gradient for input %d: %w", i, op.ErrNoDerivative)
		}
		if err != nil {
			return nil, err
		}
		return gradients[i], nil
	})
}

// UsersGradient returns the gradient of t's input i as a user's function builds it from nodes, which is nil for 0.
//
// The function builds in a graph of its own. If it fails there, as it does when it uses a node from
// elsewhere in the user's graph, it gets that graph.
func UsersGradient(t *op.Term, i int, d *op.Term, build func(in G.Nodes, out, dOut *G.Node) (*G.Node, error)) *op.Term {
	terms := append(slices.Clone(t.In), t, d)
	g, nodes := G.NewGraph(), make(G.Nodes, len(terms))
	for i, term := range terms {
		nodes[i] = G.NewTensor(g, term.Dtype, len(term.Shape), G.WithShape(term.Shape...), G.WithName(fmt.Sprint(term.Name, " ", i)))
	}
	l := NewLowering(func(G.Op) Mode { return Evaluation })
	l.after = t
	gradient, err := l.lowerBuilt(terms, nodes, build)
	if err != nil && t.Node != nil {
		l = NewLowering(l.modeOf)
		var errThere error
		if nodes, errThere = GradientNodes(terms...); errThere == nil {
			gradient, errThere = l.lowerBuilt(terms, nodes, build)
		}
		if errThere == nil {
			err = nil
		}
	}
	if err != nil {
		return t.Refuse(t.In[i].Form, err)
	}
	return gradient
}

func (l *Lowering) lowerBuilt(terms []*op.Term, nodes G.Nodes, build func(in G.Nodes, out, dOut *G.Node) (*G.Node, error)) (_ *op.Term, err error) {
	defer op.Recover("its gradient panicked", &err)
	l.terms, l.outputs = map[*G.Node]*op.Term{}, map[*G.Node][]*op.Term{}
	for i, n := range nodes {
		l.terms[n] = terms[i]
	}
	last := len(nodes) - 1
	gradient, err := build(nodes[:last-1:last-1], nodes[last-1], nodes[last])
	if gradient == nil || err != nil {
		return nil, err
	}
	if g := nodes[0].Graph(); cmp.Or(gradient.Graph(), g) != g {
		return nil, fmt.Errorf("%w: the gradient is %v, want a node in the op's graph", op.ErrShape, gradient)
	}
	return l.Term(gradient), nil
}
