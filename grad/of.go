package grad

import (
	"fmt"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/graph/inspect"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/reverse"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// ErrNoDerivative is wrapped by the error of [Of] for an op that lacks the derivative that is needed.
var ErrNoDerivative = op.ErrNoDerivative

// Of adds to the graph the gradients of cost with respect to wrt, and returns them in the same
// order and shapes. It is G.Grad, but may be called again, before or after G.Grad, on any
// cost, one made of gradients included.
//
// cost is a float32 or float64 with one element. wrt are any floating-point nodes that it
// depends on, not only inputs. Only what those gradients need is added. It runs on a machine
// of package machine, and on a TapeMachine.
//
// Where an op lacks the derivative that is needed, the error names it. A gradient that truly is 0,
// such as the second of a linear function, is zeros. An op that is documented to have no
// gradient counts as a constant, unless it is all that leads to a node of wrt.
//
// Of leaves nothing on the nodes, so Node.Grad does not see its results: read them. To train on a
// cost that is made of them, give it to train.New, or to G.Grad for Gorgonia's solvers.
func Of(cost *G.Node, wrt ...*G.Node) (_ G.Nodes, err error) {
	defer op.Recover("grad.Of", &err)
	gradients, err := of(cost, wrt)
	if err != nil {
		return nil, fmt.Errorf("grad.Of: %w", err)
	}
	return gradients, nil
}

func of(cost *G.Node, wrt G.Nodes) (G.Nodes, error) {
	below, err := checkOf(cost, wrt)
	if err != nil {
		return nil, err
	}
	all := terms{}
	var wanted, shared []*op.Term
	for _, n := range wrt {
		wanted = append(wanted, all.of(n))
	}
	for _, n := range below {
		if sharesMemory(n) && n != cost {
			shared = append(shared, op.Leaf(n))
		}
	}
	root := all.of(cost)
	seed := op.Seed(root, shared...)
	gradients := reverse.Gradients(root, seed, wanted)
	for i, t := range gradients {
		switch {
		case t == nil:
			gradients[i] = op.Zeros(wanted[i].Form, seed)
		case t.Kernel == nil: // another op made it, and only ours can be marked
			gradients[i] = op.Call("Gradient", op.Copy{}, t.Form, t)
		}
	}
	nodes, err := op.Nodes(gradients...)
	for _, n := range nodes {
		op.MarkAskedFor(n)
	}
	return nodes, err
}

// checkOf checks the arguments, and returns the nodes that the cost depends on.
func checkOf(cost *G.Node, wrt G.Nodes) (G.Nodes, error) {
	if err := checkFloat("cost", cost); err != nil {
		return nil, err
	}
	if shape := cost.Shape(); formOf(cost).Size() != 1 {
		return nil, fmt.Errorf("%w: cost is %v, want a scalar, such as ops.Sum gives", kernels.ErrShape, shape)
	}
	if cost.Graph() == nil {
		return nil, fmt.Errorf("%w: cost is a constant, want a node in a graph", kernels.ErrOption)
	}
	below := inspect.Below(cost)
	for i, n := range wrt {
		if err := checkFloat(fmt.Sprintf("wrt[%d]", i), n); err != nil {
			return nil, err
		}
		if n.Graph() == nil {
			return nil, fmt.Errorf("%w: wrt[%d] is a constant, want a node in the cost's graph", kernels.ErrOption, i)
		}
		if !slices.Contains(below, n) {
			return nil, fmt.Errorf("%w: wrt[%d] is %v, want a node that the cost depends on", kernels.ErrOption, i, n)
		}
	}
	return below, nil
}

// checkFloat lets a node pass that Gorgonia has computed with a type and a shape that disagree.
func checkFloat(name string, n *G.Node) error {
	if n != nil && n.Type() != nil && !n.IsVar() && formOf(n).IsFloat() {
		return nil
	}
	_, err := op.FloatFormOf(name, n)
	return err
}

// sharesMemory reports whether n's value may be its input's on a TapeMachine, which would then
// let a later op overwrite both, though a gradient still needs the input.
func sharesMemory(n *G.Node) bool {
	return slices.Contains([]string{"reshapeOp", "sliceOp", "transposeOp", "repeatOp", "dropoutOp", "Iop"}, inspect.OpOf(n).Kind)
}
