package machine

import (
	"slices"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/internal/graph/inspect"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/plan"
)

// A result is a value that a run hands to the user.
type result struct {
	node  *G.Node // that computes it
	form  op.Form
	value G.Value // of the latest run

	into       *G.Value // where G.Read wants it, or nil
	gradientOf *G.Node  // or nil
	bind       bool     // node's Value becomes it
}

// resultsOf lists the results of a graph, as the package's comment describes them.
func resultsOf(g *G.ExprGraph) ([]*result, error) {
	nodes, inGraph := g.AllNodes(), map[*G.Node]bool{}
	for _, n := range nodes {
		inGraph[n] = true
	}
	var reads, values, gradients []*result
	for _, n := range nodes {
		switch into := inspect.ReadTarget(n); {
		case into != nil:
			reads = append(reads, &result{node: inspect.Inputs(n)[0], into: into})
		case n.IsVar() && inGraph[n.Deriv()]:
			gradients = append(gradients, &result{node: n.Deriv(), gradientOf: n})
		}
	}
	for _, n := range nodes {
		isRead := func(r *result) bool { return r.node == n }
		if isComputed(n) && (op.IsCost(n) || op.IsAskedFor(n) || len(reads) == 0 && isUnused(n, inGraph)) && !slices.ContainsFunc(reads, isRead) {
			values = append(values, &result{node: n})
		}
	}

	// Solvers write into gradients, so each has memory of its own, and the first
	// claim on its node. Node.Grad gives the value of that.
	all, bound := slices.Concat(gradients, reads, values), map[*G.Node]bool{}
	for _, r := range all {
		var err error
		if r.form, err = plan.FormOf(r.node); err != nil {
			return nil, err
		}
		r.bind = isComputed(r.node) && !bound[r.node]
		if r.gradientOf != nil {
			// Gorgonia's gradients may lack an axis of length 1.
			if shape := r.gradientOf.Shape(); shape.TotalSize() == r.form.Size() && !slices.Equal(shape, r.form.Shape) {
				r.form.Shape, r.bind = shape, false
			}
		}
		bound[r.node] = bound[r.node] || r.bind
	}
	return all, nil
}

// isComputed reports whether n is neither an input, a constant nor a statement.
func isComputed(n *G.Node) bool {
	_, constant := n.Op().(G.Valuer)
	return n.Op() != nil && !constant && n.Type() != nil
}

// isUnused reports whether n is one of the user's nodes that no other takes. Each output
// of an op with several counts, though NMS goes on to gather by one of them.
func isUnused(n *G.Node, inGraph map[*G.Node]bool) bool {
	switch k, _ := op.KernelOf(n); k.(type) {
	case op.Part:
		return true
	case op.Sink:
		return false
	}
	return !inspect.IsGradient(n) && !op.IsDerived(n) && !slices.ContainsFunc(inspect.Users(n), func(user *G.Node) bool {
		k, _ := op.KernelOf(user)
		_, sink := k.(op.Sink)
		return inGraph[user] && !sink
	})
}

// destination returns the memory that the run is to fill. Like a TapeMachine, it reuses
// a value that G.Read's variable already holds.
func (r *result) destination() (t op.Tensor) {
	if r.into != nil {
		r.value = *r.into
	}
	r.value, t = r.form.Reuse(r.value)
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
