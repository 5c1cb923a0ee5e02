package gorgonia

import (
	"cmp"
	"fmt"
	"slices"

	G "gorgonia.org/gorgonia"

	"errors"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
)

// Apply adds a node to the inputs' graph that runs k and has the form out.
func Apply(name string, k op.Kernel, out op.Form, inputs ...*G.Node) (*G.Node, error) {
	nodes, err := Add(name, inputs, func(in []*op.Term) []*op.Term { return []*op.Term{op.Call(name, k, out, in...)} })
	if err != nil {
		return nil, err
	}
	return nodes[0], nil
}

// Add adds the terms that build makes of the inputs to their graph, as an op of the user's.
func Add(name string, inputs G.Nodes, build func(in []*op.Term) []*op.Term) (_ G.Nodes, err error) {
	defer op.Recover(name, &err)
	in := make([]*op.Term, len(inputs))
	for i, n := range inputs {
		if _, err := op.FormOf(fmt.Sprint("input ", i), n); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	inputs = slices.Clone(inputs)
	if err := inOneGraph(inputs); err != nil && len(inputs) > 0 { // now, as a term may read only constants
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	for i, n := range inputs {
		in[i] = Leaf(n)
	}
	terms := build(in)
	if err := op.Refused(terms...); err != nil {
		return nil, fmt.Errorf("%s: %w", name, errors.Unwrap(err))
	}
	return maker{}.nodes(terms)
}

// Reshape is G.Reshape by a copy. On Gorgonia's machines, G.Reshape shares memory that later ops
// overwrite, rearranges a transposed input, and misreads a column-major one.
func Reshape(n *G.Node, shape ...int) (*G.Node, error) {
	return Apply("Reshape", op.Copy{}, op.Form{Dtype: n.Dtype(), Shape: shape}, n)
}

// Leaf returns the term of a node, without its inputs.
func Leaf(n *G.Node) *op.Term { return &op.Term{Form: formOf(n), Name: nameOf(n), Node: n} }

func formOf(n *G.Node) op.Form { return op.Form{Dtype: n.Dtype(), Shape: n.Shape()} }

func nameOf(n *G.Node) string {
	if n.Op() == nil {
		return cmp.Or(*nodeName(n), "an input")
	}
	return n.Op().String()
}

// GradientNodes adds terms that a reverse pass has made to the graph, with all that they need.
// If one is refused it adds nothing.
func GradientNodes(terms ...*op.Term) (G.Nodes, error) {
	return maker{derived: true}.checkedNodes(terms)
}

// A maker gives terms their nodes.
type maker struct {
	derived bool    // they are parts of gradients
	gradOf  *G.Node // see the operator's
}

func (m maker) checkedNodes(terms []*op.Term) (G.Nodes, error) {
	if err := op.Refused(terms...); err != nil {
		return nil, err
	}
	return m.nodes(terms)
}

func (m maker) nodes(terms []*op.Term) (G.Nodes, error) {
	nodes := make(G.Nodes, len(terms))
	for i, t := range terms {
		if t.Node == nil {
			inputs, err := maker{derived: m.derived}.nodes(t.In)
			if err != nil {
				return nil, err
			}
			if t.Node, err = m.node(t, inputs); err != nil {
				return nil, fmt.Errorf("%s: %w", t.Name, err)
			}
		}
		nodes[i] = t.Node
	}
	return nodes, nil
}

func (m maker) node(t *op.Term, inputs G.Nodes) (*G.Node, error) {
	if err := t.Check("the result"); err != nil {
		return nil, err
	}
	if err := inOneGraph(inputs); err != nil {
		return nil, err
	}
	o := operator{name: t.Name, kernel: t.Kernel, port: t.Port, out: t.Form, derived: m.derived, gradOf: m.gradOf}
	for _, in := range t.In {
		o.in = append(o.in, in.Form)
	}
	if t.Outputs == nil || t.Outputs[t.Output].Absent() {
		return o.add(inputs), nil
	}
	whole, offsets := o, offsetsOf(t.Outputs)
	whole.kernel, whole.port, whole.out, whole.gradOf = bundle{Kernel: t.Kernel, Forms: t.Outputs}, op.Port{}, op.Bytes(offsets[len(t.Outputs)]), nil
	o.name, o.kernel, o.port, o.in = fmt.Sprintf("%s[%d]", t.Name, t.Output), part{index: t.Output, offset: offsets[t.Output]}, op.Port{}, []op.Form{whole.out}
	return o.add(G.Nodes{whole.add(inputs)}), nil
}

// inOneGraph replaces each constant, which has no graph until an op takes it, by its node in that of the others.
func inOneGraph(inputs G.Nodes) error {
	i := slices.IndexFunc(inputs, func(n *G.Node) bool { return n.Graph() != nil })
	if i < 0 {
		return fmt.Errorf("%w: every input is a constant, which has no graph; want one from G.NodeFromAny with G.WithName", op.ErrOption)
	}
	g := inputs[i].Graph()
	for i, n := range inputs {
		if inputs[i] = adopt(g, n); inputs[i].Graph() != g {
			return fmt.Errorf("%w: %v is in another graph, want all inputs in the same graph", op.ErrOption, n)
		}
	}
	return nil
}

// add makes o's node, or finds the one that it equals.
//
// Gorgonia takes nodes for equal when their 32-bit hashes are, and hashes a node's inputs
// by their hashes in turn. So o is salted until no other node of the graph has its hash.
func (o operator) add(inputs G.Nodes) *G.Node {
	for _, n := range inputs {
		o.types = append(o.types, n.Type())
	}
	o.identity = fmt.Sprintf("%s %T %#v %d %v %v %v", o.name, o.kernel, o.kernel, o.port.Output, o.in, o.out, o.derived)
	if o.gradOf != nil { // which decides whether it runs
		o.identity += fmt.Sprint(" ", o.gradOf.ID())
	}
	for g := inputs[0].Graph(); ; o.salt++ {
		n := new(G.Node)
		for _, set := range []G.NodeConsOpt{G.WithShape(o.out.Shape...), G.WithType(o.out.NodeType()), G.WithOp(&o), G.WithChildren(inputs), G.In(g)} {
			set(n)
		}
		other, taken := (*graphByHash(g))[n.Hashcode()]
		if !taken {
			insert(n)
			return n
		}
		if twin := operatorOf(other); twin != nil && twin.identity == o.identity && slices.Equal(Inputs(other), inputs) {
			for _, input := range inputs {
				if KindOf(input) == "constantTensor" { // which may stand for another; see mayHideAnother
					(*graphUsers(g))[input] = append(Users(input), other)
				}
			}
			return other
		}
	}
}

// Below returns n and all the nodes that it is computed from, each after its inputs.
func Below(n *G.Node) (nodes G.Nodes) {
	seen := map[*G.Node]bool{}
	var visit func(n *G.Node)
	visit = func(n *G.Node) {
		if seen[n] {
			return
		}
		seen[n] = true
		for _, input := range Inputs(n) {
			visit(input)
		}
		nodes = append(nodes, n)
	}
	visit(n)
	return nodes
}
