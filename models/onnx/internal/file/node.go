package file

import (
	"cmp"
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"
)

// A Node applies an operator. An input or output that is left out is nil.
type Node struct {
	Op         string // with its domain, unless that is the default
	Name       string // or else that of its first output
	In, Out    []*Value
	Reads      []*Value // its inputs, and what its branches take from outside
	Attributes []Attribute

	graph *Graph
}

func (n *Node) String() string { return fmt.Sprintf("%s %q", n.Op, n.Name) }

// An Attribute holds an int64, a float32, a slice of either, a string, a *Tensor or a *Graph.
// Its value is nil if it is of another kind.
type Attribute struct {
	Name  string
	Value any
}

// Attribute returns the value of one, or nil.
func (n *Node) Attribute(name string) any {
	for _, a := range n.Attributes {
		if a.Name == name {
			return a.Value
		}
	}
	return nil
}

// declareNode reads the names and the outputs in a NodeProto.
func (r *reader) declareNode(g *Graph, message []byte) *Node {
	n := &Node{graph: g}
	var domain, output string
	for number, f := range fields(message) {
		switch r.count(); number {
		case 2:
			var v *Value
			if name := f.text(); name != "" {
				v, output = r.declare(g, name), cmp.Or(output, name)
				v.Maker = n
			}
			n.Out = append(n.Out, v)
		case 3:
			n.Name = f.text()
		case 4:
			n.Op = f.text()
		case 7:
			domain = f.text()
		}
	}
	if n.Name = cmp.Or(n.Name, output); !isDefault(domain) {
		n.Op = domain + "." + n.Op
	}
	return n
}

// resolveNode reads its inputs and attributes.
func (r *reader) resolveNode(g *Graph, n *Node, message []byte) {
	seen := map[string]bool{}
	for number, f := range fields(message) {
		switch number {
		case 1:
			var v *Value
			if name := f.text(); name != "" {
				v = r.resolve(g, name)
				n.Reads = append(n.Reads, v)
			}
			n.In = append(n.In, v)
		case 5:
			a := r.attribute(g, f.bytes())
			if seen[a.Name] {
				fail(ErrFormat, "%v has the attribute %q twice", n, a.Name)
			}
			if branch, ok := a.Value.(*Graph); ok {
				n.Reads = append(n.Reads, branch.captured...)
			}
			n.Attributes, seen[a.Name] = append(n.Attributes, a), true
		}
	}
}

// attribute reads an AttributeProto. A writer may leave out a value that is zero or empty.
func (r *reader) attribute(g *Graph, message []byte) (a Attribute) {
	const float, integer, text, tensor, graph, floats, ints = 1, 2, 3, 4, 5, 6, 7
	values := [...]any{float: float32(0), integer: int64(0), text: "", floats: []float32{}, ints: []int64{}}
	var kind int64
	for number, f := range fields(message) {
		switch number {
		case 1:
			a.Name = f.text()
		case 2:
			values[float] = f.float()
		case 3:
			values[integer] = f.int()
		case 4:
			values[text] = f.text()
		case 5:
			r.count()
			_, values[tensor] = r.tensor(f.bytes())
		case 6:
			r.count()
			values[graph] = r.graph(f.bytes(), g)
		case 7:
			values[floats] = appendEach(r, values[floats].([]float32), f, protowire.Fixed32Type, field.float)
		case 8:
			values[ints] = appendEach(r, values[ints].([]int64), f, protowire.VarintType, field.int)
		case 20:
			kind = f.int()
		}
	}
	if kind >= 0 && kind < int64(len(values)) {
		a.Value = values[kind]
	}
	return a
}

func appendEach[T any](r *reader, list []T, f field, kind protowire.Type, value func(field) T) []T {
	for element := range f.each(kind) {
		r.count()
		list = append(list, value(element))
	}
	return list
}
