// Package reverse is the reverse pass over terms. It keeps nothing on them, so it can go
// through a graph any number of times.
package reverse

import (
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
)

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
	for _, t := range slices.Backward(order) {
		for i, in := range t.In {
			if leads[in] && sums[t] != nil {
				sums[in] = add(sums[in], t.Gradient(i, sums[t]))
			}
		}
	}
	gradients := make([]*op.Term, len(wrt))
	for i, t := range wrt {
		gradients[i] = sums[t]
	}
	return gradients
}

// paths finds the terms that lead from root to one of wrt, and lists them after their inputs.
// Integers and booleans lead nowhere, as no small change of their inputs changes them.
func paths(root *op.Term, wrt, ends []*op.Term) (order []*op.Term, leads map[*op.Term]bool) {
	leads = map[*op.Term]bool{}
	wanted := map[*op.Term]bool{}
	for _, t := range wrt {
		wanted[t] = true
	}
	var visit func(t *op.Term) bool
	visit = func(t *op.Term) bool {
		if known, seen := leads[t]; seen {
			return known
		}
		found := false
		if t.IsFloat() && !slices.Contains(ends, t) {
			for _, in := range t.Read() {
				found = visit(in) || found
			}
		}
		if found {
			order = append(order, t)
		}
		leads[t] = found || wanted[t]
		return leads[t]
	}
	visit(root)
	return order, leads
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
