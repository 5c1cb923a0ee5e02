package gorgonia

import (
	"fmt"
	"hash"
	"hash/fnv"
	"slices"

	"github.com/chewxy/hm"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
)

// An operator is the G.Op of one of our nodes. Only Gorgonia's own machines call its methods.
type operator struct {
	name   string
	kernel op.Kernel
	port   op.Port
	in     []op.Form
	out    op.Form
	types  []hm.Type // of the input nodes; Gorgonia's own gradients may lack an axis of length 1

	derived   bool    // a reverse pass made it
	gradOf    *G.Node // the input whose gradient it is, if it was made for G.Grad
	evaluates bool    // as Gorgonia's latest machine has said

	identity string // is equal in operators that do the same
	salt     int    // keeps the node's hash apart from all others
}

// operatorOf returns the operator of one of our nodes, and nil for any other.
func operatorOf(n *G.Node) *operator {
	if n == nil {
		return nil
	}
	o, _ := n.Op().(*operator)
	return o
}

// KernelOf returns the kernel of one of our nodes, and nil for any other.
func KernelOf(n *G.Node) op.Kernel {
	if o := operatorOf(n); o != nil {
		return o.kernel
	}
	return nil
}

// IsPart reports whether n is one of the outputs of an op that has several.
func IsPart(n *G.Node) bool {
	_, ok := KernelOf(n).(part)
	return ok
}

// call returns the operator's term.
func (o *operator) call(l *Lowering, in []*op.Term) *op.Term {
	t := &op.Term{Form: o.out, Name: o.name, Kernel: o.kernel, Port: o.port}
	for i, input := range in {
		t.In = append(t.In, input.As(o.in[i]))
	}
	return l.expand(t)
}

// alone returns the lowering for a run of the operator on one of Gorgonia's machines.
func (o *operator) alone() *Lowering {
	l := NewLowering(func(layer G.Op) Mode {
		if layer == nil && o.evaluates || layer != nil && !*trainingFlag(layer) {
			return Evaluation
		}
		return Training
	})
	l.onTheirs = true
	return l
}

// Do runs the kernel on the CPU, into a new value.
func (o *operator) Do(values ...G.Value) (_ G.Value, err error) {
	defer op.Recover(o.name, &err)
	// G.Grad demands a node for every differentiable input and the tape runs them all, but
	// it records only those that lead to a node that the user asked about.
	if o.gradOf != nil && o.gradOf.Deriv() == nil {
		return op.Form{Dtype: o.out.Dtype}.New(), nil
	}
	in, err := o.inputs(values)
	if err != nil {
		return nil, err
	}
	result, out := o.out.Reuse(nil)
	if err := op.EvaluateInto(out, o.call(o.alone(), in)); err != nil {
		return nil, err
	}
	// G.Reshape copies a slice that other nodes still need, but shares any other tensor, which a
	// later G.Add then overwrites. Gorgonia makes a scalar of a slice of one element.
	if t, ok := result.(*tensor.Dense); ok && t.Size() > 1 {
		return t.Slice()
	}
	return result, nil
}

// inputs adapts the values of the inputs.
func (o *operator) inputs(values []G.Value) ([]*op.Term, error) {
	if len(values) != len(o.in) {
		return nil, fmt.Errorf("%s: got %d inputs, want %d", o.name, len(values), len(o.in))
	}
	in := make([]*op.Term, len(values))
	for i, v := range values {
		t, err := op.TensorOf(v, o.in[i])
		if err != nil {
			return nil, fmt.Errorf("%s: input %d: %w", o.name, i, err)
		}
		in[i] = op.Fixed(o.name, t)
	}
	return in, nil
}

// SetTraining is how Gorgonia's machines give their mode.
func (o *operator) SetTraining(training bool) error {
	if _, moded := o.kernel.(Formula); moded {
		o.evaluates = !training
	}
	return nil
}

// Type is made anew on each call, because Gorgonia recycles it.
func (o *operator) Type() hm.Type {
	return hm.NewFnType(append(slices.Clone(o.types), o.out.NodeType())...)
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
