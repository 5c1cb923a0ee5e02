package op

import (
	"errors"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/graph/inspect"
)

// G.Grad leaves each node's gradient on it, and a later G.Grad stops at any node that has
// one. So a gradient of a gradient loses terms. Where our ops see that, they refuse.

var (
	// ErrSecondOrder is G.Grad's error for the gradient of one of its own gradients.
	ErrSecondOrder = errors.New("G.Grad would drop terms from a gradient of a gradient: use grad.Of, which does not")

	// ErrEarlierGrad is the error for a gradient that has lost terms to an earlier one.
	ErrEarlierGrad = errors.New("an earlier G.Grad went through this graph, and a second one drops terms: " +
		"use grad.Of, which can be called any number of times")
)

// FlowsTo reports whether n's gradient is passed on to its input.
func FlowsTo(n, input *G.Node) bool {
	o, ok := n.Op().(G.SDOp)
	if !ok {
		return false
	}
	inputs := inspect.Inputs(n)
	for i, passes := range o.DiffWRT(len(inputs)) {
		if passes && i < len(inputs) && inputs[i] == input {
			return true
		}
	}
	return false
}

// IsCost reports whether G.Grad has been called on n.
func IsCost(n *G.Node) bool {
	return n.Deriv() != nil && !slices.ContainsFunc(inspect.Users(n), func(user *G.Node) bool { return user.Deriv() != nil && FlowsTo(user, n) })
}

// LacksATerm reports whether n got its gradient before one of its users did, and so
// lacks that user's term. Nodes are numbered in the order in which they were made.
func LacksATerm(n *G.Node) bool {
	gradient := n.Deriv()
	if gradient == nil || len(inspect.Inputs(gradient)) == 0 { // the constant 1 serves every G.Grad
		return false
	}
	return slices.ContainsFunc(inspect.Users(n), func(user *G.Node) bool {
		return user.Deriv() != nil && gradient.ID() < max(user.ID(), user.Deriv().ID()) && FlowsTo(user, n)
	})
}

// termsLostAbove reports whether a term was lost on the way from the cost down to n.
func termsLostAbove(n *G.Node) bool {
	seen := map[*G.Node]bool{}
	var visit func(n *G.Node) bool
	visit = func(n *G.Node) bool {
		seen[n] = true
		return LacksATerm(n) || slices.ContainsFunc(inspect.Users(n), func(user *G.Node) bool {
			return !seen[user] && user.Deriv() != nil && FlowsTo(user, n) && visit(user)
		})
	}
	return visit(n)
}
