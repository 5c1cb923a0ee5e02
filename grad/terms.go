package grad

import (
	"errors"
	"fmt"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/graph/inspect"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
	"github.com/gorgonia-spatial/spatial/internal/graph/plan"
)

// terms holds the nodes of a graph as the reverse pass sees them.
type terms map[*G.Node]*op.Term

func (all terms) of(n *G.Node) *op.Term {
	if all[n] != nil {
		return all[n]
	}
	t := op.TermOf(n, all.of)
	if t == nil {
		t = op.Leaf(n)
		if len(inspect.Inputs(n)) > 0 {
			var inputs G.Nodes
			t.Name = n.Op().String()
			t.Kernel, inputs = ruleOf(n)
			for _, input := range inputs {
				t.In = append(t.In, all.of(input))
			}
		}
	} else if _, fenced := t.Kernel.(fence); fenced {
		t.Kernel = op.Copy{}
	}
	all[n] = t
	return t
}

// ruleOf returns the rule for a node that is not ours, and the inputs that the rule knows.
func ruleOf(n *G.Node) (any, G.Nodes) {
	rule, inputs := plan.RuleOf(n)
	if rule != nil {
		return rule, inputs
	}
	o := inspect.OpOf(n)
	own, differentiable := n.Op().(G.SDOp)
	switch {
	case o.Kind == "minBetween" || o.Kind == "maxBetween":
		return choice{}, inputs
	case o.Kind == "col2imOp" || o.Kind == "upsampleDiffOp":
		return transposed{o.Forward()}, inputs[len(inputs)-1:]
	case o.IsBackward() || !differentiable:
		return op.Refusal{Err: op.ErrNoDerivative}, inputs
	}
	return &symbolic{op: own, node: n}, inputs
}

// choice is the rule of G.MinBetween and G.MaxBetween. As in G.Grad, a tie goes to the first.
type choice struct{}

func (choice) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	each := array.Mul.Of(d, [...]array.Binary{array.Equal, array.NotEqual}[i].Of(t.In[0], t))
	if t.In[i].Size() < t.Size() {
		return array.Sum.Of(each)
	}
	return each
}

// transposed is the rule of Gorgonia's gradient of a linear op, whose own gradient is that op.
type transposed struct{ forward G.Op }

func (k transposed) Derive(t *op.Term, _ int, d *op.Term) *op.Term {
	made, err := foreignNodes(d, func(d *G.Node) (G.Nodes, error) {
		n, err := G.ApplyOp(k.forward, d)
		return G.Nodes{n}, err
	})
	if err != nil {
		return t.Refuse(t.In[0].Form, err)
	}
	return op.Leaf(made[0])
}

// symbolic is the rule of any other op: its SymDiff, which gives all gradients at once.
type symbolic struct {
	op   G.SDOp
	node *G.Node
	made G.Nodes
	err  error
}

// HoldsConstant believes DiffWRT, except of gradients and of Gorgonia's ops such as At, which
// claim to have no derivative where they only lack one.
func (k *symbolic) HoldsConstant(i int) bool {
	return !k.passes(i) && !inspect.IsGradient(k.node) && inspect.OpOf(k.node).Kind == ""
}

func (k *symbolic) passes(i int) bool {
	passes := k.op.DiffWRT(len(inspect.Inputs(k.node)))
	return i < len(passes) && passes[i]
}

func (k *symbolic) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	if !k.passes(i) {
		return t.Refuse(t.In[i].Form, op.ErrNoDerivative)
	}
	if k.made == nil && k.err == nil {
		k.made, k.err = foreignNodes(d, func(d *G.Node) (G.Nodes, error) { return k.op.SymDiff(inspect.Inputs(k.node), k.node, d) })
	}
	if k.err == nil && (i >= len(k.made) || k.made[i] == nil) {
		k.err = fmt.Errorf("SymDiff gives no gradient for input %d: %w", i, op.ErrNoDerivative)
	}
	if k.err != nil {
		return t.Refuse(t.In[i].Form, k.err)
	}
	made := op.Leaf(k.made[i])
	if inspect.OpOf(k.made[i]).IsBackward() {
		return op.Call(t.Name+"'s gradient", fence{}, made.Form, made)
	}
	return made
}

// A fence copies one of Gorgonia's gradient ops, which G.Grad differentiates wrongly or takes
// for a constant. G.Grad gets an error from it, and [Of] passes through.
type fence struct{ op.Copy }

func (fence) Derive(t *op.Term, i int, _ *op.Term) *op.Term {
	return t.Refuse(t.In[i].Form, fmt.Errorf("%w in G.Grad: use grad.Of or train.New, or the layers of ops/nn", op.ErrNoDerivative))
}

// foreignNodes lets code that is not ours build gradients from d, and marks its nodes as such.
func foreignNodes(d *op.Term, build func(d *G.Node) (G.Nodes, error)) (made G.Nodes, err error) {
	defer op.Recover("its gradient panicked", &err)
	nodes, err := op.Nodes(d)
	if err != nil {
		return nil, err
	}
	g := nodes[0].Graph()
	before := len(g.AllNodes())
	made, err = build(nodes[0])
	// G.Grad refuses a graph in which an op that it cannot differentiate is a node's only user.
	user := op.Number(0, d)
	for _, n := range g.AllNodes()[min(before, len(g.AllNodes())):] {
		inspect.MarkGradient(n)
		for _, input := range inspect.Inputs(n) {
			user.In = append(user.In, op.Leaf(input))
		}
	}
	_, errUser := op.Nodes(user)
	return made, errors.Join(err, errUser)
}
