package vm

import (
	"slices"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
)

// A result is a value that a run hands to the user.
type result struct {
	node  *G.Node // that stands for it
	term  *op.Term
	value G.Value // of the latest run

	into       *G.Value // where G.Read wants it, or nil
	gradientOf *G.Node  // or nil
	bind       bool     // node's Value becomes it
}

// resultsOf lists the results of a graph, as package machine describes them, or with everything all that has a value.
func resultsOf(l *gorgonia.Lowering, nodes G.Nodes, everything bool) []*result {
	inGraph, isRead := map[*G.Node]bool{}, map[*G.Node]bool{}
	for _, n := range nodes {
		inGraph[n] = true
	}
	var reads, values, gradients []*result
	for _, n := range nodes {
		switch into := gorgonia.ReadTarget(n); {
		case into != nil:
			source := gorgonia.Inputs(n)[0]
			reads, isRead[source] = append(reads, &result{node: source, term: l.Term(source), into: into}), true
		case n.IsVar() && inGraph[n.Deriv()]:
			gradient := l.Gradient(n)
			if isComputed(n.Deriv()) { // which the user holds too, so it must not be refused
				gradient = l.Term(n.Deriv()).As(gradient.Form)
			}
			gradients = append(gradients, &result{node: n.Deriv(), term: gradient, gradientOf: n})
		}
	}
	for _, n := range nodes {
		if isComputed(n) && !isRead[n] && (l.IsCost(n) || gorgonia.IsAskedFor(n) || (everything || len(reads) == 0) && isUnused(n, inGraph)) {
			values, isRead[n] = append(values, &result{node: n, term: l.Term(n)}), true
		}
	}
	if everything {
		values = append(values, between(l, nodes, isRead)...)
	}

	// Solvers write into gradients, so each has memory of its own, and the first
	// claim on its node. Node.Grad gives the value of that.
	all, bound := slices.Concat(gradients, reads, values), map[*G.Node]bool{}
	for _, r := range all {
		// Gorgonia's gradients may lack an axis of length 1.
		r.bind = isComputed(r.node) && !bound[r.node] && slices.Equal(r.node.Shape(), r.term.Shape)
		bound[r.node] = bound[r.node] || r.bind
		if isComputed(r.node) && !bound[r.node] {
			all, bound[r.node] = append(all, &result{node: r.node, term: l.Term(r.node), bind: true}), true
		}
	}
	return all
}

// between returns the results for the user's other nodes, and for their gradients.
func between(l *gorgonia.Lowering, nodes G.Nodes, known map[*G.Node]bool) (results []*result) {
	// A node of the user's is marked as a gradient's if G.Grad has built the same again.
	firstCost := slices.IndexFunc(nodes, l.IsCost)
	for i, n := range nodes {
		isGradient := len(n.DerivOf()) > 0 && !slices.ContainsFunc(n.DerivOf(), func(of *G.Node) bool { return l.Lowered(of) == nil })
		if isComputed(n) && !known[n] && (l.Lowered(n) != nil || isGradient || i < firstCost && gorgonia.IsGradient(n)) {
			results = append(results, &result{node: n, term: l.Term(n)})
		}
	}
	return results
}

// isComputed reports whether n is neither an input, a constant nor a statement.
func isComputed(n *G.Node) bool {
	_, constant := n.Op().(G.Valuer)
	return n.Op() != nil && !constant && n.Type() != nil
}

// isUnused reports whether n is one of the user's nodes that no other takes. Each output
// of an op with several counts, though NMS goes on to gather by one of them.
func isUnused(n *G.Node, inGraph map[*G.Node]bool) bool {
	isSink := func(n *G.Node) bool {
		_, sink := gorgonia.KernelOf(n).(gorgonia.Sink)
		return sink
	}
	return !gorgonia.IsGradient(n) && !isSink(n) &&
		(gorgonia.IsPart(n) || !slices.ContainsFunc(gorgonia.Users(n), func(user *G.Node) bool { return inGraph[user] && !isSink(user) }))
}

// destination returns the memory that the run is to fill. Like a TapeMachine, it reuses
// a value that G.Read's variable already holds.
func (r *result) destination() (t op.Tensor) {
	if r.into != nil {
		r.value = *r.into
	}
	r.value, t = r.term.Reuse(r.value)
	return t
}

func (r *result) publish() error {
	if r.into != nil {
		*r.into = r.value
	}
	if r.bind {
		if err := G.UnsafeLet(r.node, r.value); err != nil {
			return err
		}
	}
	if r.gradientOf == nil || r.gradientOf.Value() == nil {
		return nil
	}
	// The gradient's node serves several inputs, or another machine has given this one a dual value.
	if given, err := r.gradientOf.Grad(); err != nil || given != r.value {
		gradient, bound := r.value, r.gradientOf.Value()
		if t, ok := gradient.(*tensor.Dense); ok && t.Dims() != bound.Shape().Dims() { // G.Let takes (3) for (3,1)
			t = t.ShallowClone()
			if err := t.Reshape(bound.Shape()...); err != nil {
				return err
			}
			gradient = t
		}
		G.WithGrad(gradient)(r.gradientOf)
	}
	return nil
}
