package grad

import (
	"fmt"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// A replica is a new graph with the nodes that one output depends on. G.Grad works
// only once on a graph, and ExprGraph.Clone would copy its traces.
type replica struct {
	graph  *G.ExprGraph
	nodes  map[*G.Node]*G.Node // by their originals
	values map[*G.Node]G.Value // of its input nodes
	draws  map[*G.Node]G.Value
}

func replicate(out *G.Node, draws map[*G.Node]G.Value) (*replica, error) {
	r := &replica{graph: G.NewGraph(), nodes: map[*G.Node]*G.Node{}, values: map[*G.Node]G.Value{}, draws: draws}
	_, err := r.add(out)
	return r, err
}

func (r *replica) add(n *G.Node) (*G.Node, error) {
	if r.nodes[n] != nil {
		return r.nodes[n], nil
	}
	if _, constant := n.Op().(G.Valuer); constant {
		r.nodes[n] = r.graph.AddNode(n)
		return r.nodes[n], nil
	}
	var children G.Nodes
	for it := n.Graph().From(n.ID()); it.Next(); {
		child, err := r.add(it.Node().(*G.Node))
		if err != nil {
			return nil, err
		}
		children = append(children, child)
	}

	options := []G.NodeConsOpt{G.In(r.graph), G.WithType(n.Type()), G.WithShape(n.Shape()...)}
	if len(children) > 0 {
		r.nodes[n] = G.NewUniqueNode(append(options, G.WithOp(n.Op()), G.WithChildren(children))...)
		return r.nodes[n], nil
	}
	r.nodes[n] = G.NewUniqueNode(append(options, G.WithName(fmt.Sprint(n.Name(), "#", n.ID())))...)
	var err error
	r.values[r.nodes[n]], err = r.leafValue(n)
	return r.nodes[n], err
}

// leafValue returns the value of an input, or the one draw of a random node.
func (r *replica) leafValue(n *G.Node) (G.Value, error) {
	var err error
	switch {
	case n.IsVar() && n.Value() == nil:
		return nil, fmt.Errorf("%v has no value; bind one with G.Let", n)
	case n.IsVar():
		return n.Value(), nil
	case r.draws[n] == nil:
		r.draws[n], err = n.Op().Do()
	}
	return r.draws[n], err
}

// refresh binds copies of the values, because Gorgonia's ops can write into them.
func (r *replica) refresh() error {
	for n, v := range r.values {
		var err error
		// A slice's clone would keep its gaps but forget that it is a slice.
		if t, ok := v.(*tensor.Dense); ok && t.IsView() {
			v = t.Materialize()
		} else if v, err = G.CloneValue(v); err != nil {
			return err
		}
		if err := G.Let(n, v); err != nil {
			return err
		}
	}
	return nil
}
