package plan

import (
	"fmt"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/inspect"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
	"github.com/gorgonia-spatial/spatial/internal/graph/reverse"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// RuleOf returns the rule for the gradients of one of Gorgonia's nodes, as an op.Term holds it, and the
// nodes that are its inputs. That is mostly the kernel that a plan would run. It is nil if we have none.
func RuleOf(n *G.Node) (rule any, inputs G.Nodes) {
	o, inputs := inspect.OpOf(n), inspect.Inputs(n)
	f, err := FormOf(n)
	if err == nil {
		err = faultOfGradient(n)
	}
	switch {
	case err != nil:
		return op.Refusal{Err: err}, inputs
	case o.Kind == "softmaxOp":
		return softmaxRule{softmaxAxis(o, f), o.IsLog()}, inputs
	case o.Kind == "softmaxDiffOp":
		return softmaxGradRule{softmaxRule{softmaxAxis(o, f), o.IsLog()}}, inputs[1:]
	case o.Kind == "dropoutOp":
		return dropoutRule{n}, inputs
	case o.Kind == "dropoutDiffOp":
		return dropoutGrad{inputs[1]}, inputs[1:]
	}
	k, reads, err := lower(n, f)
	switch _, foreign := k.(fallback); {
	case err != nil:
		return op.Refusal{Err: err}, inputs
	case foreign:
		return nil, inputs
	case o.Kind == "sliceOp" || o.Kind == "sliceIncrOp":
		return slice{n, inputs[0].Shape(), o.Kind == "sliceIncrOp"}, reads
	}
	return k, reads
}

// A softmaxRule is that of G.SoftMax or G.LogSoftMax.
type softmaxRule struct {
	axis int
	log  bool
}

func (k softmaxRule) Derive(y *op.Term, _ int, d *op.Term) *op.Term {
	if k.log {
		return array.Sub.Of(d, array.Mul.Of(array.Exp.Of(y), array.Spread(array.Sum.Of(d, k.axis), y.Shape)))
	}
	return array.SoftmaxGrad(y, d, k.axis)
}

// A softmaxGradRule is that of G.Grad's node for one, which takes the result and its gradient.
type softmaxGradRule struct{ of softmaxRule }

func (k softmaxGradRule) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	return reverse.Through(t.In, i, d, func(in []*op.Term) *op.Term { return k.of.Derive(in[0], 0, in[1].As(in[0].Form)) })
}

// A dropoutRule is that of a node of G.Dropout.
type dropoutRule struct{ node *G.Node }

func (k dropoutRule) Derive(y *op.Term, _ int, d *op.Term) *op.Term {
	return op.Call("DropoutGrad", dropoutGrad(k), y.Form, y, d)
}

// dropoutGrad takes a dropout's result and its gradient. A plan multiplies by the mask that it
// drew. Gorgonia's machines keep none, so there a 0 counts as dropped.
type dropoutGrad struct{ node *G.Node }

func (k dropoutGrad) GoString() string { return "dropoutGrad" }

func (k dropoutGrad) Run(out op.Tensor, in []op.Tensor) error {
	op.ByType(out, undrop[float32], undrop[float64])(inspect.OpOf(k.node).DropChance(), out, in)
	return nil
}

func undrop[T kernels.Float](chance float64, out op.Tensor, in []op.Tensor) {
	dX, dY := op.Flat[T](out), op.Flat[T](in[1])
	for i, y := range op.Flat[T](in[0]) {
		if dX[i] = 0; y != 0 || chance == 0 {
			dX[i] = dY[i] / T(1-chance)
		}
	}
}

func (k dropoutGrad) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	if i == 0 {
		return nil
	}
	return dropoutRule(k).Derive(t.In[0], 0, d)
}

// slice is the kernel of a node of G.Slice, or its way back. It looks the bounds up
// each time, because G.UnsafeLet can move them.
type slice struct {
	node  *G.Node
	whole []int // the shape of what is sliced
	back  bool
}

func (k slice) GoString() string { return fmt.Sprintf("slice %p %v", k.node, k.back) }

func (k slice) moves(out, in op.Form) (array.Rearrange, error) {
	shape, w, err := call{Op: inspect.OpOf(k.node), in: []op.Form{{Shape: k.whole}}}.window()
	m := array.Move{Shape: shape, To: array.Whole(shape), From: w}
	if k.back {
		m.To, m.From, out = m.From, m.To, in
	}
	if err == nil && sizeOf(shape) != out.Size() {
		err = fmt.Errorf("%w: the slice is now %v, want %v as when its gradient was built", kernels.ErrShape, shape, out.Shape)
	}
	return array.Rearrange{m}, err
}

func (k slice) Run(out op.Tensor, in []op.Tensor) error {
	moves, err := k.moves(out.Form, in[0].Form)
	if err != nil {
		return err
	}
	return moves.Run(out, in)
}

func (k slice) Launch(q device.Queue, out op.Tensor, in []op.Tensor) error {
	moves, err := k.moves(out.Form, in[0].Form)
	if err != nil {
		return err
	}
	return moves.Launch(q, out, in)
}

func (k slice) Derive(t *op.Term, _ int, d *op.Term) *op.Term {
	k.back = !k.back
	return op.Call("Slice", k, t.In[0].Form, d)
}

func (k take) Derive(t *op.Term, _ int, d *op.Term) *op.Term {
	return op.Call("ByIndicesGrad", takeGrad{k}, t.In[0].Form, slices.Insert(slices.Clone(t.In), 1, d)...)
}

func (k takeGrad) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	if i == 0 {
		return nil
	}
	return op.Call("ByIndices", k.take, t.In[1].Form, d, t.In[2])
}
