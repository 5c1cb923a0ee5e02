package gorgonia

import (
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
)

// IsGradient reports whether a reverse pass made n, or G.Grad took it, for a gradient or a part of one.
func IsGradient(n *G.Node) bool {
	o, group := operatorOf(n), *nodeGroup(n)
	return o != nil && o.derived || group == "gradients" || group == "undifferentiated nodes"
}

// IsSeed reports whether a call of grad.Of starts from n.
func IsSeed(n *G.Node) bool {
	_, seeds := KernelOf(n).(seed)
	return seeds
}

// Seed returns the 1 with which grad.Of starts. Gorgonia's machines make it after the cost, and so
// leave the other terms unchanged until then.
func Seed(cost *op.Term, others ...*op.Term) *op.Term {
	return op.Call("Seed", seed{op.Scalar{Value: 1}}, op.Form{Dtype: cost.Dtype}, append([]*op.Term{cost}, others...)...)
}

type seed struct{ op.Scalar }

// askedFor is the group of the nodes that grad.Of has returned.
const askedFor = "gradients asked for"

// MarkAskedFor records that a user has been given n, which is one of our nodes, as a gradient.
func MarkAskedFor(n *G.Node) { *nodeGroup(n) = askedFor }

// IsAskedFor reports whether n is the cost of grad.Of, or a gradient that it has returned.
func IsAskedFor(n *G.Node) bool {
	return *nodeGroup(n) == askedFor || slices.ContainsFunc(Users(n), func(user *G.Node) bool { return IsSeed(user) && Inputs(user)[0] == n })
}
