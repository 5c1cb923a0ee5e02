package file

import (
	"slices"

	"github.com/gorgonia-spatial/spatial/kernels"
)

// A Graph is a model's, or a branch of a node.
type Graph struct {
	Inputs  []*Value // without those that have an initializer
	Outputs []*Value
	Nodes   []*Node // each after the makers of what it reads
	Named   map[string]*Value

	outer    *Graph
	depth    int
	captured []*Value // of the graphs round it
}

// graph reads a GraphProto. Nodes may come in any order, so all names are declared before any is resolved.
func (r *reader) graph(message []byte, outer *Graph) *Graph {
	g := &Graph{Named: map[string]*Value{}, outer: outer}
	if outer != nil {
		if g.depth = outer.depth + 1; g.depth > MaxDepth {
			fail(kernels.ErrSize, "graphs are nested more than %d deep", MaxDepth)
		}
	}
	var nodes, inputs, outputs [][]byte
	for number, f := range fields(message) {
		switch r.count(); number {
		case 1:
			nodes = append(nodes, f.bytes())
			g.Nodes = append(g.Nodes, r.declareNode(g, f.bytes()))
		case 5:
			name, t := r.tensor(f.bytes())
			r.declare(g, name).Data = t
		case 11:
			inputs = append(inputs, f.bytes())
		case 12:
			outputs = append(outputs, f.bytes())
		case 15:
			r.declare(g, sparseName(f.bytes())).Data = &Tensor{Type: sparse}
		}
	}
	for _, message := range inputs {
		if name, t, shape := valueInfo(message); g.Named[name] == nil || g.Named[name].Data == nil {
			v := r.declare(g, name)
			v.Type, v.Shape, g.Inputs = t, shape, append(g.Inputs, v)
		}
	}
	for i, n := range g.Nodes {
		r.resolveNode(g, n, nodes[i])
	}
	for _, message := range outputs {
		name, t, shape := valueInfo(message)
		v := r.resolve(g, name)
		if g.Outputs = append(g.Outputs, v); v.Type == 0 {
			v.Type, v.Shape = t, shape
		}
	}
	g.Nodes = g.sorted(g.Nodes)
	return g
}

func (r *reader) declare(g *Graph, name string) *Value {
	if name == "" || g.Named[name] != nil {
		fail(ErrFormat, "the name %q is empty, or is given to two tensors", name)
	}
	v := &Value{ID: len(r.Values), Name: name}
	g.Named[name], r.Values = v, append(r.Values, v)
	return v
}

func (r *reader) resolve(g *Graph, name string) *Value {
	if r.count(); g == nil {
		fail(ErrFormat, "the tensor %q is read, but nothing makes it", name)
	}
	v := g.Named[name]
	if v == nil {
		v = r.resolve(g.outer, name)
		g.captured = append(g.captured, v)
	}
	return v
}

// Needed returns those of g's nodes that some values are computed from, in order.
func (g *Graph) Needed(values []*Value) []*Node {
	var makers []*Node
	for _, v := range values {
		if v.Maker != nil && v.Maker.graph == g {
			makers = append(makers, v.Maker)
		}
	}
	return g.sorted(makers)
}

// sorted returns nodes with all of g's that they need, each after those. It refuses a cycle.
func (g *Graph) sorted(nodes []*Node) (order []*Node) {
	done := map[*Node]bool{} // false while its inputs are visited
	var visit func(n *Node)
	visit = func(n *Node) {
		if finished, seen := done[n]; seen && !finished {
			fail(ErrFormat, "%v is part of a cycle", n)
		} else if seen || n == nil || n.graph != g {
			return
		}
		done[n] = false
		for _, v := range n.Reads {
			visit(v.Maker)
		}
		done[n], order = true, append(order, n)
	}
	for _, n := range nodes {
		visit(n)
	}
	return slices.Clip(order)
}
