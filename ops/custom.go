package ops

import (
	"fmt"
	"slices"
	"sync/atomic"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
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

	// Backward writes the gradient of input i, given the result's. Test it with grad.Check. If it
	// and Gradient are nil, a gradient through the op is an error: see [Detach].
	Backward func(i int, dIn kernels.View[T], in []kernels.View[T], dOut kernels.View[T]) error

	// Gradient builds the gradient of input i from other ops, given the result and its
	// gradient. It returns a node of that input's shape, or nil for 0. The op then has as many
	// derivatives as those ops allow, whereas Backward gives only the first. If both are
	// set, Gradient is used.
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
	return gorgonia.Apply(c.Name, custom[T]{c, customs.Add(1)}, out, inputs...)
}

// customs numbers the nodes. Functions cannot be compared, so no two may pass for equal.
var customs atomic.Uint64

type custom[T kernels.Float] struct {
	op     Custom[T]
	number uint64
}

func (custom[T]) Needs([]op.Form) op.Needs { return op.Needs{Impure: true} }

func (k custom[T]) Run(c op.Args) error {
	clear(c.Out[0].Raw)
	return check.Named(k.op.Name, k.op.Forward(flatView[T](c.Out[0]), flatViews[T](c.In)))
}

func (k custom[T]) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	switch {
	case k.op.Gradient == nil && k.op.Backward == nil:
		return t.LacksDerivative(i)
	case k.op.Gradient == nil:
		return t.Backward(i, customGrad[T]{of: k, input: i}, d)
	}
	return gorgonia.UsersGradient(t, i, d, func(in G.Nodes, out, dOut *G.Node) (*G.Node, error) {
		gradient, err := k.op.Gradient(i, in, out, dOut)
		if want := t.In[i].Form; err == nil && gradient != nil && !gorgonia.Leaf(gradient).Equal(want) {
			err = fmt.Errorf("%w: Gradient gives %v of %v for input %d, want %v", ErrShape, gradient, gradient.Shape(), i, want)
		}
		return gradient, err
	})
}

type customGrad[T kernels.Float] struct {
	op.NoDerivative
	of    custom[T]
	input int
}

func (customGrad[T]) Needs([]op.Form) op.Needs { return op.Needs{Impure: true} }

func (k customGrad[T]) Run(c op.Args) error {
	clear(c.Out[0].Raw)
	views, last := flatViews[T](c.In), len(c.In)-1
	return check.Named(k.of.op.Name, k.of.op.Backward(k.input, flatView[T](c.Out[0]), views[:last:last], views[last]))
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
