package op

import (
	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/graph/inspect"
)

func (o *operator) self() *operator { return o }

// operatorOf returns the operator of one of our nodes, and nil for any other.
func operatorOf(n *G.Node) *operator {
	if ours, ok := n.Op().(interface{ self() *operator }); ok {
		return ours.self()
	}
	return nil
}

// KernelOf returns the kernel of one of our nodes with the inputs that it takes, or nil
// for any other node. It sees through what the cuda tag adds for Gorgonia's machine.
func KernelOf(n *G.Node) (Kernel, G.Nodes) {
	o := operatorOf(n)
	if o == nil {
		return nil, nil
	}
	k := o.kernel
	if _, staging := k.(interface{ onlyCopies() }); staging {
		k = Copy{}
	}
	return k, inspect.Inputs(n)[:len(o.in)]
}

// Sink is the kernel of a scalar that is always 0, and only makes its inputs count as used.
type Sink struct{}

// Run writes the 0.
func (Sink) Run(out Tensor, _ []Tensor) error {
	clear(out.Raw)
	return nil
}
