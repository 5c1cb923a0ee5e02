// Package op turns a small value with a Run method into a Gorgonia op. It holds
// the methods that every op would otherwise repeat, the wiring of gradients for
// both machines, and the one adapter from Gorgonia's values to views.
package op

import (
	"fmt"
	"hash"
	"hash/fnv"
	"slices"

	"github.com/chewxy/hm"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/kernels"
)

// Apply adds a node to the inputs' graph that runs k and has the form out. The
// caller has checked the inputs with [FormOf].
func Apply(name string, k Kernel, out Form, inputs ...*G.Node) (*G.Node, error) {
	in := make([]Form, len(inputs))
	for i, n := range inputs {
		var err error
		if in[i], err = FormOf(fmt.Sprint("input ", i), n); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	if !slices.ContainsFunc(inputs, func(n *G.Node) bool { return n.Graph() != nil }) {
		return nil, fmt.Errorf("%s: %w: every input is a constant, which has no graph; want one from G.NodeFromAny with G.WithName",
			name, kernels.ErrOption)
	}
	return (&operator{name: name, kernel: k, in: in, out: out}).apply(inOneGraph(inputs))
}

// An operator is the G.Op of one node. Its forms are fixed when it is made.
type operator struct {
	name    string
	kernel  Kernel
	in      []Form
	out     Form
	types   []hm.Type // of the input nodes; Gorgonia's own gradients may lack an axis of length 1
	gradOf  *G.Node   // on a backward op, the input whose gradient it computes
	derived bool      // a reverse pass of ours made it, and not G.Grad

	identity string // is equal in operators that do the same
	salt     int    // keeps the node's hash apart from all others
}

func (o *operator) apply(inputs []*G.Node) (node *G.Node, err error) {
	defer Recover(o.name, &err)
	if err = o.out.Check("the result"); err == nil {
		node, err = o.place(inputs)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", o.name, err)
	}
	return node, nil
}

// Recover turns a panic into *err, when deferred. Gorgonia panics on much bad
// input, and its machines run ops on a goroutine where the user cannot recover.
func Recover(name string, err *error) {
	if r := recover(); r != nil {
		*err = fmt.Errorf("%s: %v", name, r)
	}
}

// Do runs the kernel on the CPU, into a new value.
func (o *operator) Do(values ...G.Value) (result G.Value, err error) {
	defer Recover(o.name, &err)
	if o.unwanted() {
		return Form{Dtype: o.out.Dtype}.New(), nil
	}
	in, err := o.tensors(values)
	if err != nil {
		return nil, err
	}
	result = o.out.New()
	out, err := TensorOf(result, o.out)
	if err != nil {
		return nil, err
	}
	if err := o.kernel.Run(out, in); err != nil {
		return nil, err
	}
	return asSlice(result)
}

// asSlice returns a tensor as a slice of all of itself. G.Reshape copies a slice that
// other nodes still need, but shares any other tensor, which a later G.Add or G.Sub
// then overwrites. Gorgonia makes a scalar of a slice of one element.
func asSlice(v G.Value) (G.Value, error) {
	if t, ok := v.(*tensor.Dense); ok && t.Size() > 1 {
		return t.Slice()
	}
	return v, nil
}

// tensors adapts the values of the inputs.
func (o *operator) tensors(values []G.Value) ([]Tensor, error) {
	if len(values) != len(o.in) {
		return nil, fmt.Errorf("%s: got %d inputs, want %d", o.name, len(values), len(o.in))
	}
	in := make([]Tensor, len(values))
	for i, v := range values {
		var err error
		if in[i], err = TensorOf(v, o.in[i]); err != nil {
			return nil, fmt.Errorf("%s: input %d: %w", o.name, i, err)
		}
	}
	return in, nil
}

// Type is made anew on each call, because Gorgonia recycles it.
func (o *operator) Type() hm.Type {
	return hm.NewFnType(append(slices.Clone(o.types), o.out.nodeType())...)
}

func (o *operator) InferShape(...G.DimSizer) (tensor.Shape, error) {
	return tensor.Shape(o.out.Shape).Clone(), nil
}

func (o *operator) WriteHash(h hash.Hash) {
	_, _ = fmt.Fprintf(h, "%s %d", o.identity, o.salt) // a hash takes any write
}

func (o *operator) Hashcode() uint32 {
	h := fnv.New32a()
	o.WriteHash(h)
	return h.Sum32()
}

func (o *operator) String() string       { return o.name }
func (o *operator) Arity() int           { return len(o.types) }
func (o *operator) ReturnsPtr() bool     { return false }
func (o *operator) CallsExtern() bool    { return false }
func (o *operator) OverwritesInput() int { return -1 }
