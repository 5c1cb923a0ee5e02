package op

import (
	"errors"
	"fmt"

	G "gorgonia.org/gorgonia"
)

// A Term is a value that a reverse pass reasons about: a node of the graph, or a kernel on
// other terms that has no node yet. Only the terms that a wanted gradient needs ever get one,
// so a rule may make more than is needed, and may put off an error in the same way.
type Term struct {
	Form
	Name   string
	Kernel any // a Kernel, or for a node of the graph just its Deriver; nil if it has no rule
	In     []*Term

	// IsGradient says that the term is a gradient or a part of one. If that has no rule it is
	// an error, whereas a forward op without a gradient is a constant.
	IsGradient bool

	node *G.Node
}

// A Deriver builds its gradients from other terms, which can be differentiated in turn. It
// comes before [Differentiable]. A kernel from Backward needs one of the two for a second derivative.
type Deriver interface {
	// Derive returns the gradient of t.In[i], in any shape with as many elements, given d, that of
	// t. It returns nil if that is 0. Inputs that are not floating-point are never asked about.
	Derive(t *Term, i int, d *Term) *Term
}

// ErrNoDerivative is the error for a gradient that would pass through an op without a rule.
var ErrNoDerivative = errors.New("the op has no derivative of this order")

// Call returns the term of a kernel, which is a part of a gradient.
func Call(name string, k Kernel, out Form, in ...*Term) *Term {
	return &Term{Form: out, Name: name, Kernel: k, In: in, IsGradient: true}
}

// Leaf returns the term of a node, without its inputs.
func Leaf(n *G.Node) *Term {
	return &Term{Form: Form{Dtype: n.Dtype(), Shape: n.Shape()}, Name: n.Name(), node: n}
}

// TermOf returns the term of one of our nodes, and nil for any other. termOf gives those of its inputs.
func TermOf(n *G.Node, termOf func(*G.Node) *Term) *Term {
	o := operatorOf(n)
	if o == nil {
		return nil
	}
	k, inputs := KernelOf(n)
	t := &Term{Form: o.out, Name: o.name, Kernel: k, IsGradient: o.isBackward() || o.derived, node: n}
	for i, input := range inputs {
		t.In = append(t.In, termOf(input).As(o.in[i]))
	}
	return t
}

// As returns the term in another shape with as many elements.
func (t *Term) As(f Form) *Term {
	switch {
	case t.Equal(f):
		return t
	case t.Dtype != f.Dtype || t.Size() != f.Size():
		return t.Refuse(f, fmt.Errorf("a node is %v, want %v", t.Form, f))
	}
	return Call("Reshape", Copy{}, f, t)
}

// Shaped is [Term.As] by a shape.
func (t *Term) Shaped(shape ...int) *Term { return t.As(Form{Dtype: t.Dtype, Shape: shape}) }

// Alias returns another term for the same value, whose gradient can be told from t's.
func (t *Term) Alias() *Term {
	return &Term{Form: t.Form, Name: t.Name, Kernel: sameValue{}, In: []*Term{t}}
}

type sameValue struct{}

func (sameValue) Derive(_ *Term, _ int, d *Term) *Term { return d }

// Refuse returns a term that is an error, in t's name, if a wanted gradient turns out to need it.
func (t *Term) Refuse(f Form, err error) *Term {
	return &Term{Form: f, Name: t.Name, Kernel: Refusal{err}, In: []*Term{t}}
}

// A Refusal is the rule of a term whose gradients are an error.
type Refusal struct{ Err error }

// Derive implements [Deriver].
func (k Refusal) Derive(t *Term, i int, _ *Term) *Term { return t.Refuse(t.In[i].Form, k.Err) }

// HoldsConstant reports whether t is an op that leaves out the gradient of input i, as its
// documentation then says.
func (t *Term) HoldsConstant(i int) bool {
	switch k := t.Kernel.(type) {
	case interface{ HoldsConstant(i int) bool }:
		return k.HoldsConstant(i)
	case Deriver:
		return false
	case Differentiable:
		return !t.IsGradient && k.Backward(i) == nil
	}
	return !t.IsGradient
}

// Gradient returns the gradient of input i, in its form, given d, that of t. It is nil for 0.
func (t *Term) Gradient(i int, d *Term) (gradient *Term) {
	in := t.In[i].Form
	switch k := t.Kernel.(type) {
	case Constant:
	case Copy:
		if i == len(t.In)-1 {
			gradient = d
		}
	case Deriver:
		gradient = k.Derive(t, i, d)
	case Differentiable:
		switch back := k.Backward(i); back.(type) {
		case nil:
		case Copy:
			gradient = d
		default:
			gradient = Call(gradientName(t.Name, i), back, in, append(t.In[:len(t.In):len(t.In)], d)...)
		}
	default:
		if t.IsGradient {
			gradient = t.Refuse(in, ErrNoDerivative)
		}
	}
	if gradient == nil {
		return nil
	}
	return gradient.As(in)
}

// Nodes adds the terms to the graph, with all that they need. If one is refused it adds nothing.
func Nodes(terms ...*Term) (G.Nodes, error) {
	if err := firstRefusal(terms, map[*Term]bool{}); err != nil {
		return nil, err
	}
	return nodesOf(terms)
}

func firstRefusal(terms []*Term, seen map[*Term]bool) error {
	for _, t := range terms {
		if t.node != nil || seen[t] {
			continue
		}
		if k, refused := t.Kernel.(Refusal); refused {
			return fmt.Errorf("%s: %w", t.Name, k.Err)
		}
		seen[t] = true
		if err := firstRefusal(t.In, seen); err != nil {
			return err
		}
	}
	return nil
}

func nodesOf(terms []*Term) (G.Nodes, error) {
	nodes := make(G.Nodes, len(terms))
	for i, t := range terms {
		if t.node == nil {
			if err := t.makeNode(); err != nil {
				return nil, err
			}
		}
		nodes[i] = t.node
	}
	return nodes, nil
}

func (t *Term) makeNode() error {
	inputs, err := nodesOf(t.In)
	if err != nil {
		return err
	}
	if _, same := t.Kernel.(sameValue); same {
		t.node = inputs[0]
		return nil
	}
	o := &operator{name: t.Name, kernel: t.Kernel.(Kernel), out: t.Form, derived: true}
	for _, in := range t.In {
		o.in = append(o.in, in.Form)
	}
	t.node, err = o.apply(inOneGraph(inputs))
	return err
}
