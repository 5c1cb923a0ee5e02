// Package op is the language of the graph layer. A [Kernel] is an op's arithmetic with its
// derivative, and a [Term] is a kernel applied to other terms. Package gorgonia turns nodes
// into terms and back, package reverse differentiates terms, and package plan runs them.
//
// The kernels are in the packages below this one. Each calls internal/cpu and internal/device.
package op

import (
	"fmt"

	"github.com/gorgonia-spatial/spatial/internal/device"
)

// A Kernel has the op's parameters as its fields. Equal kernels on equal inputs run once, and
// kernels are compared as %#v prints them.
type Kernel interface {
	// Run fills c.Out on the CPU, and leaves c.In as it is.
	Run(c Args) error

	// Derive returns the gradient of t.In[i], in any shape with as many elements, given d,
	// that of t. It returns nil if that is 0. Only floating-point inputs are asked about.
	//
	// The gradient is made of terms, so it can be differentiated in turn. G.Grad, grad.Of,
	// the trainer and a LispMachine all go by this one rule.
	Derive(t *Term, i int, d *Term) *Term
}

// Args are the memory of one run of a kernel. All are row-major, unless the kernel [Needs] otherwise.
type Args struct {
	Out []Tensor // which hold garbage; one of several may be absent, see [CallFor]
	In  []Tensor

	// On a device only. On the CPU, kernels borrow from package scratch.
	Queue   device.Queue
	Scratch device.Span
}

// A kernel may have three more abilities.
type (
	// A DeviceKernel runs on a device where there is one.
	DeviceKernel interface {
		Kernel

		// Launch is Run on device memory, without waiting. What it launches may depend on
		// the forms and addresses of its arguments, and on nothing else.
		Launch(c Args) error
	}

	// A Demander has other needs than the zero [Needs].
	Demander interface {
		Needs(in []Form) Needs
	}

	// A Fuser makes fewer or cheaper terms of t and its neighbours, by [Graph.Rewrite].
	Fuser interface {
		Fuse(t *Term, g *Graph)
	}
)

// Needs is what a kernel asks of the plan that runs it.
type Needs struct {
	Reads   Reading
	Scratch int // bytes on a device

	// Check refuses bad values of the inputs that Checked lists, such as an index out of range. It
	// comes before Run. A launch may go ahead of it, but the run then fails, and changes no state.
	Check   func(in []Tensor) error
	Checked []int
	// AfterLaunch says that Checked lists outputs, in which a launch reports what Run refuses by itself.
	AfterLaunch bool

	// Pack returns a faster kernel for the CPU that holds the weights, which are the second input.
	Pack func(weights Tensor) Kernel

	// Impure says that the kernel is a user's, so that each run may give another result.
	Impure bool

	// OnHost says that a [DeviceKernel] has no launch for these forms.
	OnHost bool

	// Err refuses the call on a device.
	Err error
}

// A Reading is how a kernel on the CPU reads its inputs.
type Reading int

const (
	// Packed inputs are row-major.
	Packed Reading = iota
	// Strided inputs are read where they lie.
	Strided
	// Skimmed inputs are strided, and so little is read that slicing or transposing
	// them first would take most of the time.
	Skimmed
	// Unread inputs only tie the kernel's node to a graph.
	Unread
)

// CheckInputs calls Check, given all the inputs.
func (n Needs) CheckInputs(in []Tensor) error {
	if n.Check == nil || n.AfterLaunch {
		return nil
	}
	checked := make([]Tensor, len(n.Checked))
	for i, input := range n.Checked {
		checked[i] = in[input]
	}
	return n.Check(checked)
}

// NeedsOf returns the needs of a term's kernel.
func NeedsOf(t *Term) Needs {
	k, ok := t.Kernel.(Demander)
	if !ok {
		return Needs{}
	}
	forms := make([]Form, len(t.In))
	for i, in := range t.In {
		forms[i] = in.Form
	}
	return k.Needs(forms)
}

// Last returns the last input, which in a gradient's kernel is the incoming gradient.
func (c Args) Last() Tensor { return c.In[len(c.In)-1] }

// Optional returns input i, or an absent tensor if there are fewer.
func (c Args) Optional(i int) Tensor {
	if i < len(c.In) {
		return c.In[i]
	}
	return Tensor{}
}

// With returns the arguments for another kernel that does a part of the work.
func (c Args) With(out Tensor, in ...Tensor) Args {
	c.Out, c.In = []Tensor{out}, in
	return c
}

// Recover turns a panic into *err, when deferred. Gorgonia panics on much bad
// input, and its machines run ops on a goroutine where the user cannot recover.
func Recover(name string, err *error) {
	if r := recover(); r != nil {
		*err = fmt.Errorf("%s: %v", name, r)
	}
}
