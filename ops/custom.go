package ops

import (
	"fmt"
	"slices"
	"sync/atomic"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// A Custom is an op of your own, on float32 or float64. It runs on every machine; one on
// a GPU brings its inputs to the host.
//
// The functions get row-major views in the shapes of their nodes, so that Data is just the
// elements in order, and a scalar is one element. What they write starts as zeros. They
// must not change the other views, or keep any. Their errors and panics become the error
// of the run.
type Custom[T kernels.Float] struct {
	// Name stands for the op in errors and in drawings of the graph.
	Name string

	// Forward writes the result.
	Forward func(out kernels.View[T], in []kernels.View[T]) error

	// Backward writes the gradient of input i, given the result's. If it and Gradient are nil,
	// the result counts as a constant. Test it with grad.Check.
	Backward func(i int, dIn kernels.View[T], in []kernels.View[T], dOut kernels.View[T]) error

	// Gradient builds the gradient of input i from other ops, given the result and its
	// gradient. It returns a node of that input's shape, or nil for 0. The op then has as many
	// derivatives as those ops allow, whereas Backward gives only the first. If both are
	// set, grad.Of and train.New take Gradient, and G.Grad takes Backward.
	Gradient func(i int, in G.Nodes, out, dOut *G.Node) (*G.Node, error)
}

// Apply adds a node of the given shape, or a scalar if that is empty, to the inputs' graph.
// The inputs are of type T. Each call makes a new node, so the functions may be closures
// over any parameters.
func (c Custom[T]) Apply(shape []int, inputs ...*G.Node) (*G.Node, error) {
	out := op.Form{Dtype: G.Float64, Shape: slices.Clone(shape)}
	if _, single := any(T(0)).(float32); single {
		out.Dtype = G.Float32
	}
	switch {
	case c.Name == "":
		return nil, fmt.Errorf("Custom: %w: Name is empty, want one for errors to use", ErrOption)
	case c.Forward == nil:
		return nil, fmt.Errorf("%s: %w: Forward is nil, want a function", c.Name, ErrOption)
	case len(inputs) == 0:
		return nil, fmt.Errorf("%s: %w: there are no inputs, want at least one", c.Name, ErrShape)
	}
	for i, n := range inputs {
		f, err := op.FormOf(fmt.Sprintf("inputs[%d]", i), n)
		if err == nil && f.Dtype != out.Dtype {
			err = fmt.Errorf("%w: inputs[%d] is %v, want %v as the op is", ErrType, i, f.Dtype, out.Dtype)
		}
		if err != nil {
			return nil, check.Named(c.Name, err)
		}
	}
	k := custom[T]{c, customs.Add(1)}
	if c.Gradient != nil {
		return op.Apply(c.Name, customRule[T]{k}, out, inputs...)
	}
	return op.Apply(c.Name, k, out, inputs...)
}

// customs numbers the nodes. Functions cannot be compared, so no two may pass for equal.
var customs atomic.Uint64

type custom[T kernels.Float] struct {
	op     Custom[T]
	number uint64
}

func (k custom[T]) Run(out op.Tensor, in []op.Tensor) error {
	clear(out.Raw)
	return check.Named(k.op.Name, k.op.Forward(flatView[T](out), flatViews[T](in)))
}

func (k custom[T]) Backward(i int) op.Kernel {
	if k.op.Backward == nil {
		return nil
	}
	return customGrad[T]{k, i}
}

// A customRule is a custom op that has a Gradient.
type customRule[T kernels.Float] struct{ custom[T] }

func (k customRule[T]) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	want := t.In[i].Form
	nodes, err := op.Nodes(append([]*op.Term{t, d}, t.In...)...)
	var gradient *G.Node
	if err == nil {
		gradient, err = k.op.Gradient(i, nodes[2:], nodes[0], nodes[1])
	}
	switch {
	case err != nil:
		return t.Refuse(want, err)
	case gradient == nil:
		return nil
	case gradient.Graph() != nodes[0].Graph() || !op.Leaf(gradient).Equal(want):
		return t.Refuse(want, fmt.Errorf("%w: Gradient gives %v of %v for input %d, want %v in the op's graph",
			ErrShape, gradient, gradient.Shape(), i, want))
	}
	return op.Leaf(gradient)
}

type customGrad[T kernels.Float] struct {
	of    custom[T]
	input int
}

func (k customGrad[T]) Run(out op.Tensor, in []op.Tensor) error {
	clear(out.Raw)
	views, last := flatViews[T](in), len(in)-1
	return check.Named(k.of.op.Name, k.of.op.Backward(k.input, flatView[T](out), views[:last:last], views[last]))
}

func flatView[T kernels.Float](t op.Tensor) kernels.View[T] {
	return kernels.ViewOf(slices.Clip(op.Flat[T](t)), slices.Clone(t.Shape)...)
}

func flatViews[T kernels.Float](tensors []op.Tensor) []kernels.View[T] {
	views := make([]kernels.View[T], len(tensors))
	for i, t := range tensors {
		views[i] = flatView[T](t)
	}
	return views
}
