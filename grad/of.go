package grad

import (
	"fmt"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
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
// depends on, not only inputs. Only what those gradients need is added. It runs on every
// machine, in the mode of the run.
//
// Where an op lacks the derivative that is needed, the error names it. A gradient that truly is 0,
// such as the second of a linear function, is zeros. Only ops.Detach and NMS's choice of
// boxes count as constants.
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
	var shared []*op.Term
	for _, n := range below {
		if sharesMemory(n) && n != cost {
			shared = append(shared, gorgonia.Leaf(n))
		}
	}
	seed := gorgonia.Seed(gorgonia.Leaf(cost), shared...)
	gradients, err := gradientTerms(nil, cost, seed, wrt)
	for i := 0; i < len(wrt) && err == nil; i++ {
		if gorgonia.IsPassedBy(wrt[i]) {
			var exact []*op.Term
			exact, err = gradientTerms(wrt[i], cost, seed, wrt[i:i+1])
			copy(gradients[i:], exact)
		}
	}
	if err != nil {
		return nil, err
	}
	nodes, err := gorgonia.GradientNodes(gradients...)
	for _, n := range nodes {
		gorgonia.MarkAskedFor(n)
	}
	return nodes, err
}

func gradientTerms(exact, cost *G.Node, seed *op.Term, wrt G.Nodes) ([]*op.Term, error) {
	l := gorgonia.NewLowering(nil)
	l.Exact = exact
	root, wanted := l.Term(cost), l.Terms(wrt)
	gradients := reverse.Gradients(root, seed, wanted)
	for i, t := range gradients {
		switch {
		case t == nil:
			gradients[i] = op.Zeros(wanted[i].Form, seed)
		case t.Node != nil: // which may not be ours to mark
			gradients[i] = op.Call("Gradient", op.Copy{}, t.Form, t)
		}
	}
	return gradients, op.Refused(root)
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
	below := gorgonia.Below(cost)
	isBelow := map[*G.Node]bool{}
	for _, n := range below {
		isBelow[n] = true
	}
	for i, n := range wrt {
		if err := checkFloat(fmt.Sprintf("wrt[%d]", i), n); err != nil {
			return nil, err
		}
		if n.Graph() == nil {
			return nil, fmt.Errorf("%w: wrt[%d] is a constant, want a node in the cost's graph", kernels.ErrOption, i)
		}
		if !isBelow[n] {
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
	return slices.Contains([]string{"reshapeOp", "sliceOp", "transposeOp", "repeatOp", "dropoutOp", "Iop"}, gorgonia.KindOf(n))
}
