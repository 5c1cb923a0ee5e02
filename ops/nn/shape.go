package nn

import (
	"fmt"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// Flatten gives x, which is (N, ...), the shape (N, features). Use it in place of G.Reshape,
// whose memory later ops overwrite on Gorgonia's machines. On ours it costs nothing.
func Flatten(x *G.Node) (*G.Node, error) {
	f, err := op.FormOf("x", x)
	if err == nil && len(f.Shape) == 0 {
		err = fmt.Errorf("%w: x is a scalar, want (N, ...)", kernels.ErrShape)
	}
	if err != nil {
		return nil, fmt.Errorf("Flatten: %w", err)
	}
	return gorgonia.Reshape(x, f.Shape[0], f.Size()/f.Shape[0])
}

// Concat joins nodes of one type along an axis. A negative axis counts from the end. Their
// other axes must agree.
func Concat(axis int, xs ...*G.Node) (*G.Node, error) {
	k, out, err := newConcat(axis, xs)
	if err != nil {
		return nil, fmt.Errorf("Concat: %w", err)
	}
	return gorgonia.Apply("Concat", k, out, xs...)
}

func newConcat(axis int, xs G.Nodes) (k array.Rearrange, out op.Form, err error) {
	if len(xs) == 0 {
		return k, out, fmt.Errorf("%w: xs is empty, want at least one node", kernels.ErrShape)
	}
	if out, axis, err = alongAxis("xs[0]", xs[0], axis); err != nil {
		return k, out, err
	}
	out.Shape[axis] = 0
	for i, x := range xs {
		f, err := op.FormOf(fmt.Sprintf("xs[%d]", i), x)
		switch {
		case err != nil:
			return k, out, err
		case f.Dtype != out.Dtype:
			return k, out, fmt.Errorf("%w: xs[%d] is %v, want %v as the first is", kernels.ErrType, i, f.Dtype, out.Dtype)
		case len(f.Shape) != len(out.Shape) || !slices.Equal(f.Shape[:axis], out.Shape[:axis]) || !slices.Equal(f.Shape[axis+1:], out.Shape[axis+1:]):
			return k, out, fmt.Errorf("%w: xs[%d] is %v, want %v on all but axis %d", kernels.ErrShape, i, f.Shape, xs[0].Shape(), axis)
		}
		out.Shape[axis] += f.Shape[axis]
		if err := out.Check("the result"); err != nil {
			return k, out, err
		}
	}
	to := array.Whole(out.Shape)
	for _, x := range xs {
		k = append(k, array.Move{Shape: x.Shape().Clone(), To: to, From: array.Whole(x.Shape())})
		to.Offset += x.Shape()[axis] * to.Strides[axis]
	}
	return k, out, nil
}

// Slice keeps the elements from start up to, but without, end along an axis. A negative
// axis counts from the end. Unlike G.Slice, it keeps an axis of length 1.
func Slice(x *G.Node, axis, start, end int) (*G.Node, error) {
	out, axis, err := alongAxis("x", x, axis)
	if err == nil && (start < 0 || start >= end || end > out.Shape[axis]) {
		err = fmt.Errorf("%w: start and end are %d and %d, want 0 ≤ start < end ≤ %d for axis %d of x %v",
			kernels.ErrShape, start, end, out.Shape[axis], axis, out.Shape)
	}
	if err != nil {
		return nil, fmt.Errorf("Slice: %w", err)
	}
	from := array.Whole(out.Shape)
	from.Offset, out.Shape[axis] = start*from.Strides[axis], end-start
	return gorgonia.Apply("Slice", array.Rearrange{{Shape: out.Shape, To: array.Whole(out.Shape), From: from}}, out, x)
}

// TopK returns the k greatest elements along an axis, in falling order, and their indices as int64.
// NaN is the greatest, and of equal elements the first comes first. The values have a gradient.
func TopK(x *G.Node, k, axis int) (values, indices *G.Node, err error) {
	f, axis, err := alongAxis("x", x, axis)
	if err == nil && (k < 1 || k > f.Shape[axis]) {
		err = fmt.Errorf("%w: k is %d, want 1 to %d for axis %d of x %v", kernels.ErrOption, k, f.Shape[axis], axis, f.Shape)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("TopK: %w", err)
	}
	nodes, err := gorgonia.Add("TopK", G.Nodes{x}, func(in []*op.Term) []*op.Term {
		values, indices := array.TopK(in[0], k, axis, false)
		return []*op.Term{values, indices}
	})
	if err != nil {
		return nil, nil, err
	}
	return nodes[0], nodes[1], nil
}

// alongAxis returns a copy of x's form, and the axis counted from the start.
func alongAxis(name string, x *G.Node, axis int) (op.Form, int, error) {
	f, err := op.FormOf(name, x)
	switch rank := len(f.Shape); {
	case err != nil:
		return f, 0, err
	case f.Elem() == 0 && f.Dtype != G.Int:
		return f, 0, fmt.Errorf("%w: %s is %v, want float32, float64, uint8 or int", kernels.ErrType, name, f.Dtype)
	case axis < -rank || axis >= rank:
		return f, 0, fmt.Errorf("%w: axis is %d, want one of the %d axes of %s %v", kernels.ErrShape, axis, rank, name, f.Shape)
	case axis < 0:
		axis += rank
	}
	f.Shape = slices.Clone(f.Shape)
	return f, axis, nil
}
