package gorgonia

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// A Lowering gives the terms of nodes, each once. It leaves the graph as it is. A node that
// cannot be trusted gets a term that is an op.Refusal.
type Lowering struct {
	// Key gives each run the number from which all its random numbers follow.
	Key func() uint64
	// Exact is a node that no rewrite may pass by, because its gradient is wanted.
	Exact *G.Node
	// State lists the statistics that the terms so far keep from run to run.
	State []State

	modeOf   func(layer G.Op) Mode
	onTheirs bool     // the terms serve one of our ops on a machine of Gorgonia's
	after    *op.Term // for a user's gradient: the op whose gradient it is

	terms   map[*G.Node]*op.Term // nil while one is being made
	outputs map[*G.Node][]*op.Term
	graphs  map[*G.ExprGraph]*survey
	keys    map[any]*op.Term
	watches []func() (changed bool)
}

// NewLowering starts one for runs in which modeOf gives the mode of each layer. It gets Gorgonia's op,
// or nil for a layer of ours. Without modeOf the terms suit any run, once they have become nodes.
func NewLowering(modeOf func(layer G.Op) Mode) *Lowering {
	return &Lowering{Key: rand.Uint64, modeOf: modeOf}
}

// A Formula is a kernel that stands for other terms, which may depend on the run.
type Formula interface {
	op.Kernel
	// Expand returns those terms, or nil to leave t as it is while the run is not known.
	Expand(l *Lowering, t *op.Term) *op.Term
}

// Expanded is embedded in a [Formula], which never runs as it is.
type Expanded struct{ op.NoDerivative }

// Run implements [op.Kernel].
func (Expanded) Run(op.Args) error { return errors.New("a formula was not expanded") }

func (l *Lowering) expand(t *op.Term) *op.Term {
	if k, ok := t.Kernel.(Formula); ok {
		if expanded := k.Expand(l, t); expanded != nil {
			return expanded.As(t.Form)
		}
	}
	return t
}

// Stale reports whether a mode or a slice has changed, so that the terms no longer fit their nodes.
func (l *Lowering) Stale() bool {
	return slices.ContainsFunc(l.watches, func(changed func() bool) bool { return changed() })
}

// Lowered returns n's term if it has been needed, and else nil.
func (l *Lowering) Lowered(n *G.Node) *op.Term { return l.terms[n] }

var errCycle = errors.New("the node is computed from itself, which is a cycle")

// Term returns the term of a node.
func (l *Lowering) Term(n *G.Node) *op.Term {
	if t, seen := l.terms[n]; t != nil {
		return t
	} else if seen {
		return op.Call(nameOf(n), op.Refusal{Err: errCycle}, formOf(n))
	}
	if l.terms == nil {
		l.terms, l.outputs = map[*G.Node]*op.Term{}, map[*G.Node][]*op.Term{}
	}
	l.terms[n] = nil
	f := formOf(n)
	t, err := l.lower(n, f)
	if err == nil && t.Size() != f.Size() {
		err = fmt.Errorf("%w: Gorgonia gives the result the shape %v, want %d elements", op.ErrShape, f.Shape, t.Size())
	}
	if err != nil {
		t = op.Call(nameOf(n), op.Refusal{Err: err}, f, l.Terms(Inputs(n))...)
	}
	if t = t.As(f); l.after == nil {
		if t.Node != nil && t.Node != n {
			t = t.Alias()
		}
		t.Node = n
	}
	l.terms[n] = t
	return t
}

// Terms is [Lowering.Term] for each node.
func (l *Lowering) Terms(nodes G.Nodes) []*op.Term {
	terms := make([]*op.Term, len(nodes))
	for i, n := range nodes {
		terms[i] = l.Term(n)
	}
	return terms
}

func (l *Lowering) lower(n *G.Node, f op.Form) (*op.Term, error) {
	switch {
	case !array.IsNumeric(f.Dtype):
		return nil, fmt.Errorf("%w: it is %v, want real numbers or booleans", op.ErrType, f.Dtype)
	case n.IsVar() && len(f.Shape) == 0 && !n.IsScalar():
		return nil, fmt.Errorf("%w: it has no shape, want one from G.WithShape", op.ErrShape)
	}
	if err := f.Check("it"); err != nil {
		return nil, err
	}
	if gradient := l.asGradient(n); gradient != nil {
		return gradient.Alias(), nil
	}
	c := call{paramsOf(n.Op()), l, n, f}
	if err := c.checkMerges(); err != nil {
		return nil, err
	}
	o := operatorOf(n)
	switch {
	case n.IsVar():
		return c.bound(false)
	case IsPart(n):
		return l.bundled(Inputs(n)[0])[o.kernel.(part).index], nil
	case o != nil:
		return o.call(l, l.Terms(Inputs(n))), nil
	case c.kind == "":
		return c.foreign()[0], nil
	}
	return c.byTable()
}

func (l *Lowering) bundled(n *G.Node) []*op.Term {
	if l.outputs[n] == nil {
		t := operatorOf(n).call(l, l.Terms(Inputs(n)))
		l.outputs[n] = op.CallAll(t.Name, t.Kernel.(bundle).Kernel, t.Kernel.(bundle).Forms, t.In...)
	}
	return l.outputs[n]
}

// A call is a node that is being lowered.
type call struct {
	params
	l    *Lowering
	node *G.Node
	out  op.Form
}

func (c call) in(i int) *op.Term { return c.l.Term(Inputs(c.node)[i]) }

// bound returns the term of an input or a constant.
func (c call) bound(constant bool) (*op.Term, error) {
	if c.l.after != nil || constant && c.out.Size() == 1 {
		value, err := ValueOf(c.node)
		if err != nil {
			return nil, err
		}
		if c.l.after != nil {
			return op.Literal(value, c.l.after), nil
		}
		return op.Literal(value), nil
	}
	n := c.node
	t := op.NewInput(nameOf(n), c.out, func() (op.Tensor, error) { return valueOf(n, c.out) })
	t.Input.Kept = constant
	return t, nil
}

// ValueOf returns the memory of a node's value.
func ValueOf(n *G.Node) (op.Tensor, error) { return valueOf(n, formOf(n)) }

func valueOf(n *G.Node, f op.Form) (op.Tensor, error) {
	if n.Value() == nil {
		return op.Tensor{}, fmt.Errorf("%w: %s has no value, want one from G.Let", kernels.ErrOption, n.Name())
	}
	t, err := op.TensorOf(n.Value(), f)
	if err != nil {
		return t, fmt.Errorf("%s: %w", n.Name(), err)
	}
	return t, nil
}

// Assignment returns the effect of a node from G.Set. ok is false for any other.
func (l *Lowering) Assignment(n *G.Node) (e op.Effect, ok bool) {
	if KindOf(n) != "letOp" {
		return e, false
	}
	target, f := Inputs(n)[0], formOf(Inputs(n)[0])
	if e.Value = l.Term(Inputs(n)[1]).As(f); !target.IsVar() {
		e.Value = e.Value.Refuse(f, fmt.Errorf("%w: G.Set assigns it to %v, want an input node", op.ErrOption, target))
	}
	e.Store = func(value op.Tensor) error {
		bound, to := f.Reuse(target.Value())
		to.UnpackFrom(value.Raw)
		return G.Let(target, bound)
	}
	return e, true
}
