package op

import (
	"fmt"
	"slices"

	G "gorgonia.org/gorgonia"
)

// A Term is a value: an input, or an output of a kernel on other terms. Making one costs
// little, and only those that a result needs are ever run or given a node. So a rule may
// make more than is needed, and may put off an error in the same way, by [Term.Refuse].
type Term struct {
	Form
	Name string

	Input  *Input // or else:
	Kernel Kernel
	In     []*Term
	Port

	Node    *G.Node  // that has this value, if any
	Effects []Effect // of each run that computes the term
}

// A Port says which of a kernel's outputs a term is. It is zero if there is only one.
type Port struct {
	Output  int
	Outputs []Form // where one is zero, the kernel does without that output
}

// An Input is memory on the host that each run reads anew.
type Input struct {
	Value func() (Tensor, error)

	// Kept says that it seldom changes, so that a plan may hold on to a copy of it.
	Kept bool
	// Private says that nobody looks at it between runs without asking the plan.
	Private bool
}

// An Effect changes state, such as running statistics, once a run has succeeded.
type Effect struct {
	Value *Term
	Store func(value Tensor) error
}

// NewInput returns the term of an input.
func NewInput(name string, f Form, value func() (Tensor, error)) *Term {
	return &Term{Form: f, Name: name, Input: &Input{Value: value}}
}

// Fixed returns an input that always has the same memory.
func Fixed(name string, t Tensor) *Term {
	return NewInput(name, t.Form, func() (Tensor, error) { return t, nil })
}

// Call returns the term of a kernel with one output.
func Call(name string, k Kernel, out Form, in ...*Term) *Term {
	return &Term{Form: out, Name: name, Kernel: k, In: in}
}

// CallAll returns a term for each output of a kernel, which runs once and fills them all.
func CallAll(name string, k Kernel, out []Form, in ...*Term) []*Term {
	terms := make([]*Term, len(out))
	for i, f := range out {
		terms[i] = &Term{Form: f, Name: name, Kernel: k, In: in, Port: Port{i, out}}
	}
	return terms
}

// CallFor returns the term of one of a kernel's outputs. The others are absent, unless the
// plan has terms for them too: it then computes them together.
func CallFor(name string, k Kernel, output, outputs int, out Form, in ...*Term) *Term {
	return &Term{Form: out, Name: name, Kernel: k, In: in, Port: Port{output, make([]Form, outputs)}}
}

// Backward returns the gradient of input i as a kernel that takes t's inputs, and then d.
func (t *Term) Backward(i int, k Kernel, d *Term) *Term {
	return Call(fmt.Sprintf("%sGrad[%d]", t.Name, i), k, t.In[i].Form, append(slices.Clip(t.In), d)...)
}

// JointBackward is [Term.Backward] for a kernel that has an output for each of t's inputs.
func (t *Term) JointBackward(i int, k Kernel, d *Term) *Term {
	gradient := t.Backward(i, k, d)
	gradient.Port = Port{i, make([]Form, len(t.In))}
	return gradient
}

// Gradient returns the gradient of input i, in its form, given d, that of t. It is nil for 0.
func (t *Term) Gradient(i int, d *Term) *Term {
	if gradient := t.Kernel.Derive(t, i, d); gradient != nil {
		return gradient.As(t.In[i].Form)
	}
	return nil
}

// As returns the term in another shape with as many elements.
func (t *Term) As(f Form) *Term {
	switch {
	case t.Equal(f):
		return t
	case t.Dtype != f.Dtype || t.Size() != f.Size():
		return t.Refuse(f, fmt.Errorf("%w: it is %v, want %v", ErrShape, t.Form, f))
	}
	return Call("Reshape", Copy{}, f, t)
}

// Shaped is [Term.As] by a shape.
func (t *Term) Shaped(shape ...int) *Term { return t.As(Form{Dtype: t.Dtype, Shape: shape}) }

// Alias returns another term for the same value, whose gradient can be told from t's.
func (t *Term) Alias() *Term {
	alias := Call(t.Name, Copy{}, t.Form, t)
	alias.Node = t.Node
	return alias
}

// Below lists the terms that roots are computed from, and roots, each after its inputs.
func Below(roots ...*Term) (order []*Term) {
	seen := map[*Term]bool{}
	var visit func(t *Term)
	visit = func(t *Term) {
		if seen[t] {
			return
		}
		seen[t] = true
		for _, in := range t.Read() {
			visit(in)
		}
		order = append(order, t)
	}
	for _, t := range roots {
		visit(t)
	}
	return order
}

// Read returns the inputs whose values t depends on.
func (t *Term) Read() []*Term {
	if NeedsOf(t).Reads == Unread {
		return nil
	}
	return t.In
}

// EffectsBelow lists the effects of computing roots.
func EffectsBelow(roots ...*Term) (effects []Effect) {
	for _, t := range Below(roots...) {
		effects = append(effects, t.Effects...)
	}
	return effects
}
