package op

import (
	"fmt"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/graph/inspect"
)

// add makes the node, or finds the one that it equals. as is o, or an op that wraps it.
//
// Gorgonia takes nodes for equal when their 32-bit hashes are, and hashes a node's inputs
// by their hashes in turn. So o is salted until no other node of the graph has its hash.
func (o *operator) add(as G.Op, inputs []*G.Node) (*G.Node, error) {
	for _, n := range inputs {
		o.types = append(o.types, n.Type())
	}
	o.identity = fmt.Sprintf("%s %#v %v %v", o.name, o.kernel, o.in, o.out)
	if o.derived { // its twin from G.Grad may be one that is never run
		o.identity += " derived"
	}
	all := inputs[0].Graph().AllNodes()
	for ; ; o.salt++ {
		hash := o.hashOfNode(as, inputs)
		i := slices.IndexFunc(all, func(n *G.Node) bool { return n.Hashcode() == hash })
		if i < 0 {
			return G.ApplyOp(as, inputs...)
		}
		if twin := operatorOf(all[i]); twin != nil && twin.identity == o.identity && slices.Equal(inspect.Inputs(all[i]), inputs) {
			return all[i], nil
		}
	}
}

// hashOfNode returns the hash that the node would have.
func (o *operator) hashOfNode(as G.Op, inputs []*G.Node) uint32 {
	var n G.Node
	for _, set := range []G.NodeConsOpt{G.WithShape(o.out.Shape...), G.WithType(o.out.nodeType()), G.WithOp(as), G.WithChildren(inputs)} {
		set(&n)
	}
	return n.Hashcode()
}

// inOneGraph replaces each constant, which has no graph until an op takes it, by its
// node in the graph of the others.
func inOneGraph(inputs []*G.Node) []*G.Node {
	inputs = slices.Clone(inputs)
	g := inputs[slices.IndexFunc(inputs, func(n *G.Node) bool { return n.Graph() != nil })].Graph()
	for i, n := range inputs {
		if n.Graph() == nil {
			inputs[i] = g.AddNode(n)
		}
	}
	return inputs
}
