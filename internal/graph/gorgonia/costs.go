package gorgonia

import (
	"errors"
	"fmt"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/reverse"
)

// G.Grad leaves each node's gradient on it, as Node.Deriv. We take those nodes for names only: each
// gets the value that our own reverse pass gives, for the cost from which G.Grad came to it.
//
// A later G.Grad stops at any node that has a gradient. So where two costs meet, terms are lost.

var (
	// ErrSecondOrder is G.Grad's error for the gradient of one of its own gradients.
	ErrSecondOrder = errors.New("G.Grad would drop terms from a gradient of a gradient: use grad.Of, which does not")

	// ErrEarlierGrad is the error for a gradient that has lost terms to an earlier one.
	ErrEarlierGrad = errors.New("an earlier G.Grad went through this graph, and a second one drops terms: " +
		"use grad.Of, which can be called any number of times")
)

// costs says, for each node that has a gradient, what that is the gradient of.
type costs struct {
	reach     map[*G.Node]*reach
	gradients map[*G.Node]*op.Term
	first     *G.Node // of the costs
}

// A reach is the ways by which G.Grad came to a node.
type reach struct {
	edges map[*G.Node]int // by cost
	lost  bool
}

// cost returns the only one, or nil.
func (r *reach) cost() *G.Node {
	for cost := range r.edges {
		if len(r.edges) == 1 && !r.lost {
			return cost
		}
	}
	return nil
}

// passesTo yields the inputs to which G.Grad has passed n's gradient.
func passesTo(n *G.Node) (inputs G.Nodes) {
	if o, ok := n.Op().(G.SDOp); ok && n.Deriv() != nil && len(Inputs(n)) > 0 {
		for i, passes := range o.DiffWRT(len(Inputs(n))) {
			if passes && i < len(Inputs(n)) && Inputs(n)[i].Deriv() != nil {
				inputs = append(inputs, Inputs(n)[i])
			}
		}
	}
	return inputs
}

func costsIn(g *G.ExprGraph) costs {
	c := costs{reach: map[*G.Node]*reach{}, gradients: map[*G.Node]*op.Term{}}
	for _, n := range slices.Backward(g.AllNodes()) {
		if n.Deriv() == nil {
			continue
		}
		if c.reach[n] == nil {
			c.reach[n] = &reach{edges: map[*G.Node]int{n: 1}}
		}
		if c.reach[n].edges[n] > 0 {
			c.first = n
		}
		cost := c.reach[n].cost()
		for _, input := range passesTo(n) {
			if c.reach[input] == nil {
				c.reach[input] = &reach{edges: map[*G.Node]int{}}
			}
			r := c.reach[input]
			r.edges[cost]++
			if wasCostBefore(input, n) {
				r.edges[input]++
			}
			r.lost = r.lost || cost == nil
		}
	}
	return c
}

// wasCostBefore reports whether n got G.Grad's first gradient, the constant 1, from a call of its own and not from its user.
func wasCostBefore(n, user *G.Node) bool {
	one := n.Deriv()
	return KindOf(one) == "constantScalar" && (user.Deriv() != one || slices.Index(one.DerivOf(), n) < slices.Index(one.DerivOf(), user))
}

// IsCost reports whether G.Grad has been called on n.
func (l *Lowering) IsCost(n *G.Node) bool {
	return n.Deriv() != nil && l.surveyOf(n.Graph()).reach[n].edges[n] > 0
}

// LosesTerms reports whether more than one G.Grad has come to n, or to a node above it.
func (l *Lowering) LosesTerms(n *G.Node) bool {
	return n.Deriv() != nil && l.surveyOf(n.Graph()).reach[n].cost() == nil
}

// Gradient returns the right value of the gradient that G.Grad has given n.
func (l *Lowering) Gradient(n *G.Node) *op.Term {
	s := l.surveyOf(n.Graph())
	r, t := s.reach[n], l.Term(n)
	cost := r.cost()
	switch {
	case cost == nil && r.meetsHarmlessly(n):
		return l.Term(n.Deriv()).As(t.Form)
	case cost == nil:
		return t.Refuse(t.Form, ErrEarlierGrad)
	case s.gradients[cost] == nil:
		root, seed := l.Term(cost), l.Term(cost.Deriv())
		all := Below(cost)
		below := slices.DeleteFunc(slices.Clone(all), func(n *G.Node) bool { return n.Deriv() == nil || l.Lowered(n) == nil || s.reach[n].cost() != cost })
		for i, gradient := range reverse.Gradients(root, seed, l.Terms(below)) {
			s.gradients[below[i]] = gradient
		}
		for input := range overlooked(all) {
			for _, owner := range input.Deriv().DerivOf() {
				s.gradients[owner] = l.Term(input).Refuse(formOf(owner), errOverlooked)
			}
		}
	}
	if s.gradients[n] == nil {
		return op.Zeros(t.Form, t)
	}
	return s.gradients[n]
}

var errOverlooked = errors.New("G.Grad has dropped a term that passes G.At, or an op without a gradient; use grad.Of")

// overlooked returns the inputs to which G.Grad has missed a way, and whose gradient has no node of its own to put right.
func overlooked(nodes G.Nodes) map[*G.Node]bool {
	missed, inputs := map[*G.Node]bool{}, map[*G.Node]bool{}
	for _, n := range slices.Backward(nodes) {
		mayHide := KindOf(n) == "atOp" || KindOf(n) == "" && operatorOf(n) == nil
		for _, input := range Inputs(n) {
			missed[input] = missed[input] || missed[n] || mayHide && !slices.Contains(passesTo(n), input)
		}
		if gradient := n.Deriv(); missed[n] && n.IsVar() && gradient != nil &&
			(len(Inputs(gradient)) == 0 || slices.ContainsFunc(gradient.DerivOf(), func(other *G.Node) bool { return other != n && other.IsVar() })) {
			inputs[n] = true
		}
	}
	return inputs
}

// meetsHarmlessly reports whether n is an input at which costs meet without loss. G.Grad adds up
// the terms of the first cost that it is asked about, and returns just one term for each later one.
func (r *reach) meetsHarmlessly(n *G.Node) bool {
	sums := 0
	for _, edges := range r.edges {
		sums += min(1, edges-1)
	}
	return n.IsVar() && !r.lost && (sums == 0 || sums == 1 && functionOf(n.Deriv()) == "add")
}

// asGradient returns the term of a node that G.Grad has made, or nil if it stands for just what it says.
func (l *Lowering) asGradient(n *G.Node) *op.Term {
	if len(Inputs(n)) == 0 || len(n.DerivOf()) == 0 && !IsGradient(n) {
		return nil
	}
	s, f := l.surveyOf(n.Graph()), formOf(n)
	refuse := func(err error) *op.Term { return op.Call(nameOf(n), op.Refusal{Err: err}, f) }
	owners := slices.Clone(n.DerivOf())
	if inputs := slices.DeleteFunc(slices.Clone(owners), func(n *G.Node) bool { return !n.IsVar() }); len(inputs) > 0 {
		owners = inputs
	}
	switch {
	case s.first == nil || n.ID() <= s.first.ID() || slices.ContainsFunc(n.DerivOf(), l.IsCost):
		return nil
	case len(owners) > 0:
		if r := s.reach[owners[0]]; r.cost() != nil && n.ID() > r.cost().ID() || r.cost() == nil && !r.meetsHarmlessly(owners[0]) {
			if gradient := l.Gradient(owners[0]); gradient.Size() == f.Size() {
				return gradient.As(f)
			}
			return refuse(fmt.Errorf("G.Grad gives the gradient of %s the shape %v, as it does after G.OuterProd; use grad.Of", nameOf(owners[0]), f.Shape))
		}
	}
	if forward := untrustedAbove(n, s.first.ID()); forward != nil {
		return refuse(fmt.Errorf("the gradient that G.Grad builds for %s is not verified; use grad.Of", nameOf(forward)))
	}
	return nil
}

// untrustedAbove returns an op whose gradient n is a part of, if Gorgonia may have built that wrongly.
func untrustedAbove(n *G.Node, firstCost int64) *G.Node {
	if operatorOf(n) != nil {
		return nil
	}
	for _, input := range Inputs(n) {
		for _, forward := range input.DerivOf() {
			kind := KindOf(forward)
			if kind != "" && !table[kind].ownGradient || slices.Contains([]string{"log2", "invSqrt", "outer"}, functionOf(forward)) {
				return forward
			}
		}
		if len(input.DerivOf()) == 0 && input.ID() > firstCost && !IsGradient(input) {
			if forward := untrustedAbove(input, firstCost); forward != nil {
				return forward
			}
		}
	}
	return nil
}

// termsLostAbove reports, while G.Grad is at work, whether a term was lost on the way from the cost down to n.
// A node then got its gradient before one of its users did. Nodes are numbered as they are made.
func termsLostAbove(n *G.Node) bool {
	seen := map[*G.Node]bool{}
	var visit func(n *G.Node) bool
	visit = func(n *G.Node) bool {
		seen[n] = true
		gradient := n.Deriv()
		return slices.ContainsFunc(Users(n), func(user *G.Node) bool {
			return slices.Contains(passesTo(user), n) &&
				(len(Inputs(gradient)) > 0 && gradient.ID() < max(user.ID(), user.Deriv().ID()) || !seen[user] && visit(user))
		})
	}
	return visit(n)
}
