package gorgonia

import (
	"bytes"
	"errors"
	"fmt"
	"hash/fnv"
	"strings"

	G "gorgonia.org/gorgonia"
)

// Gorgonia gives a new node up for an old one whose hash is equal, and some hashes leave things out.
// All that is left of the new one is that the old one is listed again.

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
		return fmt.Errorf("Gorgonia has merged two inputs of %v that have no names; give each its own G.WithName", c.out)
	case repeated && c.kind == "randomOp":
		return errors.New("Gorgonia has merged two random nodes of one type and shape; draw both in one larger node, and slice that")
	case repeated && mayDiffer != nil && mayDiffer(c):
		return errors.New("Gorgonia has merged two such ops on one input, and does not compare all their parameters; " +
			"if they are the same, use the first node again, and else give one of them ops.Reshape of the input")
	case c.kind == "constantTensor" && mayHideAnother(n):
		return errors.New("Gorgonia takes large constants for one if their ends agree, and this one has several uses; " +
			"make it an input, by G.NodeFromAny with G.WithName")
	}
	return nil
}

// A constant leaves no trace when it is merged. So those that our ops and Gorgonia's elementwise ops
// take get a name and a hash from all their elements, which begins with this mark.
const vouched = " #"

// printsInPart reports whether Gorgonia's name and hash for a constant leave out some elements.
func printsInPart(n *G.Node) bool {
	if strings.Contains(n.Name(), vouched) || n.Shape().TotalSize() < 8 {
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
	return uses > 1 && printsInPart(constant)
}

// adopt returns n if it is in a graph. For a constant it returns a node of g that has that very value.
func adopt(g *G.ExprGraph, n *G.Node) *G.Node {
	if n.Graph() != nil {
		return n
	}
	value, err := ValueOf(n)
	if err != nil {
		return g.AddNode(n) // which is refused when it is lowered
	}
	elements := value.Packed().Raw[:value.Bytes()]
	if !printsInPart(n) {
		found := g.AddNode(n)
		if held, err := ValueOf(found); err == nil && held.Equal(value.Form) && bytes.Equal(held.Packed().Raw[:held.Bytes()], elements) {
			*nodeHash(found), *nodeHashed(found) = n.Hashcode(), true
			return found
		}
	}
	h := fnv.New64a()
	_, _ = fmt.Fprintf(h, "%v%s", value.Form, elements) // a hash takes any write
	*nodeName(n) += fmt.Sprintf("%s%x", vouched, h.Sum64())
	*nodeHash(n), *nodeHashed(n) = uint32(h.Sum64()), true
	found := g.AddNode(n)
	*nodeHash(found), *nodeHashed(found) = n.Hashcode(), true
	return found
}
