package gorgonia

import (
	"bytes"
	"errors"
	"fmt"
	"hash/fnv"
	"slices"
	"strings"

	G "gorgonia.org/gorgonia"
)

// This file finds the merges that apart.go cannot prevent. All that is left of a node that
// Gorgonia has given up for an old one is that the old one is listed again.

// A survey is what a lowering has found out about a whole graph.
type survey struct {
	repeated map[*G.Node]bool
	costs
}

func (l *Lowering) surveyOf(g *G.ExprGraph) *survey {
	if l.graphs[g] == nil {
		if l.graphs == nil {
			l.graphs = map[*G.ExprGraph]*survey{}
		}
		l.graphs[g] = &survey{repeated: repeatsIn(g), costs: costsIn(g)}
	}
	return l.graphs[g]
}

func repeatsIn(g *G.ExprGraph) map[*G.Node]bool {
	repeated, listings := map[*G.Node]bool{}, map[*G.Node]int{}
	for _, leaf := range *graphLeaves(g) {
		listings[leaf]++
	}
	for _, users := range *graphUsers(g) {
		for _, n := range users {
			listings[n]++
		}
	}
	for n, count := range listings {
		repeated[n] = count > max(1, len(Inputs(n)))
	}
	return repeated
}

// checkMerges refuses a node that may stand for two different ones.
func (c call) checkMerges() error {
	n := c.node
	if n.Graph() == nil {
		return nil
	}
	repeated, mayDiffer := c.l.surveyOf(n.Graph()).repeated[n], table[c.kind].mayDiffer
	switch {
	case repeated && n.IsVar() && *nodeName(n) == "":
		return fmt.Errorf("two inputs of %v have no names, so Gorgonia has merged them; give each its own G.WithName", c.out)
	case repeated && c.kind == "randomOp":
		return errors.New("two random nodes have one type and shape, so Gorgonia has merged them; draw both in one larger node, and slice that")
	case repeated && mayDiffer != nil && mayDiffer(c):
		return errors.New("two such ops take one input, and Gorgonia has merged them, as it does not compare all their parameters; " +
			"if they are the same, use the first node again, and else use package nn's, such as nn.Slice or nn.Conv")
	case repeated && slices.ContainsFunc(Inputs(n), sharesItsHash):
		return errors.New("the hash of its input is by chance another node's, so Gorgonia may have merged their users; rename an input of the graph")
	case c.kind == "constantTensor" && mayHideAnother(n):
		return errors.New("large constants are one to Gorgonia if their ends agree, and this one has several uses; " +
			"make it an input, by G.NodeFromAny with G.WithName")
	}
	return nil
}

func sharesItsHash(n *G.Node) bool {
	return slices.ContainsFunc((*graphCollisions(n.Graph()))[n.Hashcode()], func(other *G.Node) bool { return other != n && formOf(other).Equal(formOf(n)) })
}

// A constant leaves no trace when it is merged. So one that Gorgonia may take for another gets a
// hash from all its elements, and a name that ends with this mark and that hash.
const vouched = " #"

func isVouched(n *G.Node) bool { return strings.Contains(n.Name(), vouched) }

func vouch(n *G.Node) {
	if value, err := ValueOf(n); err == nil { // or else it is refused when it is lowered
		h := fnv.New64a()
		_, _ = fmt.Fprintf(h, "%v%s", value.Form, value.Packed().Raw[:value.Bytes()]) // a hash takes any write
		*nodeName(n) += fmt.Sprintf("%s%x", vouched, h.Sum64())
		*nodeHash(n), *nodeHashed(n) = uint32(h.Sum64()), true
	}
}

// printsInPart reports whether Gorgonia's name and hash for a constant leave out some elements.
func printsInPart(n *G.Node) bool {
	if n.Shape().TotalSize() < 8 {
		return false
	}
	text := fmt.Sprint(n.Value())
	return strings.Contains(text, "...") || strings.Contains(text, "⋮")
}

func mayHideAnother(constant *G.Node) bool {
	uses := 0
	for _, user := range Users(constant) {
		if KindOf(user) != "sizeOp" && !IsGradient(user) {
			uses++
		}
	}
	if uses < 2 {
		return false
	}
	theirs := fnv.New32a()
	constant.WriteHash(theirs)
	return (!isVouched(constant) || constant.Hashcode() == theirs.Sum32()) && printsInPart(constant)
}

// adopt returns n if it is in a graph. For a constant it returns a node of g that has that very value.
func adopt(g *G.ExprGraph, n *G.Node) *G.Node {
	if n.Graph() != nil {
		return n
	}
	if !isVouched(n) && printsInPart(n) {
		vouch(n)
	}
	found := g.AddNode(n)
	if !haveOneValue(n, found) {
		vouch(n)
		found = g.AddNode(n)
	}
	if !*nodeHashed(found) {
		*nodeHash(found), *nodeHashed(found) = n.Hashcode(), true
	}
	return found
}

func haveOneValue(a, b *G.Node) bool {
	x, errA := ValueOf(a)
	y, errB := ValueOf(b)
	return errA == nil && errB == nil && x.Equal(y.Form) && bytes.Equal(x.Packed().Raw[:x.Bytes()], y.Packed().Raw[:y.Bytes()])
}
