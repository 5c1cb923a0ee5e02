// Package reverse is the reverse pass over terms. It keeps nothing on the nodes, so it can
// go through a graph any number of times.
package reverse

import (
	"errors"
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
)

var errOnlyConstant = errors.New("the op has no gradient, and no other way leads to the node whose gradient is wanted")

// Gradients returns those of the terms wrt, given d, that of root. One that is 0 is nil.
func Gradients(root, d *op.Term, wrt []*op.Term) []*op.Term { return run(root, d, wrt, nil) }

// Through returns the gradient of in[i], given d, that of f(in). With it, a kernel's rule
// is a formula for the kernel's value.
func Through(in []*op.Term, i int, d *op.Term, f func(in []*op.Term) *op.Term) *op.Term {
	ends := make([]*op.Term, len(in))
	for j, t := range in {
		ends[j] = t.Alias()
	}
	return run(f(ends), d, ends[i:i+1], ends)[0]
}

func run(root, d *op.Term, wrt, ends []*op.Term) []*op.Term {
	order, leads := paths(root, wrt, ends)
	sums := map[*op.Term]*op.Term{root: d.As(root.Form)}
	stoppedBy := map[*op.Term]*op.Term{} // an op above the term that holds it constant
	for _, t := range slices.Backward(order) {
		for i, in := range t.In {
			switch {
			case !leads[in]:
			case sums[t] == nil:
				if stoppedBy[t] != nil {
					stoppedBy[in] = stoppedBy[t]
				}
			case t.HoldsConstant(i):
				stoppedBy[in] = t
			default:
				sums[in] = add(sums[in], t.Gradient(i, sums[t]))
			}
		}
	}
	gradients := make([]*op.Term, len(wrt))
	for i, t := range wrt {
		if gradients[i] = sums[t]; sums[t] == nil && stoppedBy[t] != nil {
			gradients[i] = stoppedBy[t].Refuse(t.Form, errOnlyConstant)
		}
	}
	return gradients
}

// paths finds the terms that lead from root to one of wrt, and lists them after their inputs.
func paths(root *op.Term, wrt, ends []*op.Term) (order []*op.Term, leads map[*op.Term]bool) {
	leads = map[*op.Term]bool{}
	var visit func(t *op.Term) bool
	visit = func(t *op.Term) bool {
		if known, seen := leads[t]; seen {
			return known
		}
		found := slices.Contains(wrt, t)
		if variesWithInputs(t) && !slices.Contains(ends, t) {
			for _, in := range t.In {
				found = visit(in) || found
			}
			if found {
				order = append(order, t)
			}
		}
		leads[t] = found
		return found
	}
	visit(root)
	return order, leads
}

// variesWithInputs reports whether a small change of t's inputs can change it.
func variesWithInputs(t *op.Term) bool {
	switch t.Kernel.(type) {
	case op.Constant:
		return false
	case op.Bundle: // whose bytes may be floats
		return true
	}
	return t.IsFloat()
}

func add(sum, term *op.Term) *op.Term {
	switch {
	case sum == nil:
		return term
	case term == nil:
		return sum
	}
	return array.Add.Of(sum, term)
}
