package rules

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
	"github.com/gorgonia-spatial/spatial/models/onnx/internal/file"
)

// ErrUnsupported is the error for what a valid model may ask, and no rule does.
var ErrUnsupported = errors.New("not supported")

// A Wait is the error of a rule that cannot go on without the elements of one of its inputs.
type Wait struct{ For *op.Term }

func (Wait) Error() string { return "the shape of its result depends on the data" }

// A Call is a node with the terms of its inputs, of which one that is left out is nil.
type Call struct {
	Model *file.Model
	Node  *file.Node
	In    []term
	Known map[term]op.Tensor // the values of terms, other than literals, that have been computed
}

type (
	term  = *op.Term
	terms = []*op.Term
)

// A failure is the panic by which a rule gives up. [Call.Apply] makes an error of it.
type failure struct{ error }

func fail(kind error, format string, args ...any) {
	panic(failure{fmt.Errorf("%w: %s", kind, fmt.Sprintf(format, args...))})
}

// want fails with a wrong shape unless ok.
func want(ok bool, format string, args ...any) {
	if !ok {
		fail(op.ErrShape, format, args...)
	}
}

func must[T any](result T, err error) T {
	if err != nil {
		panic(failure{err})
	}
	return result
}

// in returns input i, or nil.
func (c *Call) in(i int) term {
	if i < len(c.In) {
		return c.In[i]
	}
	return nil
}

// Value returns the elements of input i, if they are known.
func (c *Call) Value(i int) (op.Tensor, error) {
	if literal := op.LiteralOf(c.In[i]); literal != nil {
		return *literal, nil
	}
	if t, known := c.Known[c.In[i]]; known {
		return t, nil
	}
	return op.Tensor{}, Wait{c.In[i]}
}

// elements returns those of input i as another type, and nil if it is left out.
func elements[T any](c *Call, i int, d tensor.Dtype) []T {
	if c.in(i) == nil || c.In[i].Size() == 0 {
		return nil
	}
	t := must(c.Value(i))
	if t.Dtype != d {
		t = must(op.Evaluate(array.Convert(op.Fixed("", t), d)))[0]
	}
	return op.Flat[T](t)
}

func (c *Call) floats(i int) []float64 { return elements[float64](c, i, tensor.Float64) }

// number returns the one element of input i, which may be left out.
func (c *Call) number(i int, otherwise float64) float64 {
	if c.in(i) == nil {
		return otherwise
	}
	want(c.In[i].Size() == 1, "input %d is %v, want one number", i, c.In[i].Form)
	return c.floats(i)[0]
}

// integers returns a short list in input i.
func (c *Call) integers(i int) []int {
	if t := c.in(i); t != nil {
		want(len(t.Shape) <= 1 && t.Size() <= file.MaxParts, "input %d is %v, want a list", i, t.Form)
	}
	return narrowed(elements[int64](c, i, tensor.Int64))
}

// narrowed clamps numbers such as the end of a slice, which may be 2⁶³-1. No axis is that long.
func narrowed(wide []int64) (list []int) {
	for _, n := range wide {
		list = append(list, int(min(max(n, -math.MaxInt32), math.MaxInt32)))
	}
	return list
}

func attribute[T any](c *Call, name string, otherwise T) T {
	given := c.Node.Attribute(name)
	value, ok := given.(T)
	if given == nil {
		return otherwise
	} else if !ok {
		fail(file.ErrFormat, "the attribute %s is %T, want %T", name, given, value)
	}
	return value
}

func (c *Call) has(name string) bool               { return c.Node.Attribute(name) != nil }
func (c *Call) flag(name string) bool              { return c.int(name, 0) != 0 }
func (c *Call) text(name, otherwise string) string { return attribute(c, name, otherwise) }
func (c *Call) ints(name string) []int             { return narrowed(attribute[[]int64](c, name, nil)) }

func (c *Call) int(name string, otherwise int) int {
	return narrowed([]int64{attribute(c, name, int64(otherwise))})[0]
}

func (c *Call) float(name string, otherwise float32) float64 {
	return float64(attribute(c, name, otherwise))
}

// moved reports whether the node has an attribute that later opsets have made input i.
func (c *Call) moved(name string, i int) bool {
	if c.has(name) && c.in(i) != nil {
		fail(file.ErrFormat, "%s is both an attribute and an input", name)
	}
	return c.has(name)
}

// list returns the integers of such an attribute or input.
func (c *Call) list(name string, i int) []int {
	if c.moved(name, i) {
		return c.ints(name)
	}
	return c.integers(i)
}

// axis returns the attribute of that name, for the first input.
func (c *Call) axis(otherwise int) int { return axisOf(c.int("axis", otherwise), len(c.In[0].Shape)) }

// axisOf counts a negative axis from the end.
func axisOf(axis, rank int) int {
	want(axis >= -rank && axis < rank, "an axis is %d, want %d to %d", axis, -rank, rank-1)
	return (axis + rank) % rank
}

// axesOf is axisOf for different axes.
func axesOf(given []int, rank int) (axes []int) {
	for _, axis := range given {
		want(!slices.Contains(axes, axisOf(axis, rank)), "the axes are %v, want different ones", given)
		axes = append(axes, axisOf(axis, rank))
	}
	return axes
}

// axesOrAll is axesOf, where none means all.
func axesOrAll(given []int, rank int) []int {
	if len(given) == 0 {
		return upTo(rank)
	}
	return axesOf(given, rank)
}

func upTo(n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}
