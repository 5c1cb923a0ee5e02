package array

import (
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/graph/inspect"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
)

// This file makes terms of the kernels, for the rules of gradients to be written in.

// Of returns the function of each element of x.
func (k Unary) Of(x *op.Term) *op.Term { return op.Call(inspect.Unary[k], k, x.Form, x) }

// Of returns the function of each pair, in the form of the larger operand, or else of a.
func (k Binary) Of(a, b *op.Term) *op.Term {
	out := a.Form
	if b.Size() > a.Size() {
		out = b.Form
	}
	return op.Call(inspect.Binary[k], k, out, a, b)
}

// With is [Binary.Of] with a number for b.
func (k Binary) With(a *op.Term, b float64) *op.Term { return k.Of(a, op.Number(b, a)) }

// Of reduces x along some axes, which keep a length of 1, or without any to a scalar.
func (s Statistic) Of(x *op.Term, axes ...int) *op.Term {
	out := op.Form{Dtype: x.Dtype}
	if len(axes) > 0 {
		out.Shape = slices.Clone(x.Shape)
	}
	for _, axis := range axes {
		out.Shape[axis] = 1
	}
	if out.Size() == x.Size() {
		return x.As(out)
	}
	k, _, err := NewReduce(s, x.Shape, axes)
	if err != nil {
		return x.Refuse(out, err)
	}
	return op.Call([...]string{Sum: "Sum", Mean: "Mean", Max: "Max"}[s], k, out, x)
}

// Spread repeats x along its axes of length 1, or a scalar along all, to fill a shape.
func Spread(x *op.Term, shape []int) *op.Term {
	out := op.Form{Dtype: x.Dtype, Shape: shape}
	if out.Size() == x.Size() {
		return x.As(out)
	}
	from := Window{Strides: make([]int, len(shape))}
	for axis, stride := range op.RowMajor(x.Shape) {
		from.Strides[axis] = stride * one(x.Shape[axis] > 1)
	}
	return op.Call("Spread", Rearrange{{Shape: shape, To: Whole(shape), From: from}}, out, x)
}

// Slice keeps the elements from start up to end along an axis.
func Slice(x *op.Term, axis, start, end int) *op.Term {
	out, from := op.Form{Dtype: x.Dtype, Shape: slices.Clone(x.Shape)}, Whole(x.Shape)
	out.Shape[axis], from.Offset = end-start, start*from.Strides[axis]
	return op.Call("Slice", Rearrange{{Shape: out.Shape, To: Whole(out.Shape), From: from}}, out, x)
}

// Concat joins terms along an axis.
func Concat(axis int, parts ...*op.Term) *op.Term {
	out := op.Form{Dtype: parts[0].Dtype, Shape: slices.Clone(parts[0].Shape)}
	for _, part := range parts[1:] {
		out.Shape[axis] += part.Shape[axis]
	}
	var k Rearrange
	to := Whole(out.Shape)
	for _, part := range parts {
		k = append(k, Move{Shape: part.Shape, To: to, From: Whole(part.Shape)})
		to.Offset += part.Shape[axis] * to.Strides[axis]
	}
	return op.Call("Concat", k, out, parts...)
}

// Softmax returns that of x along an axis.
func Softmax(x *op.Term, axis int) *op.Term {
	powers := Exp.Of(Sub.Of(x, Spread(Max.Of(x, axis), x.Shape)))
	return Div.Of(powers, Spread(Sum.Of(powers, axis), x.Shape))
}

// SoftmaxGrad returns the gradient of a softmax's input, given its result y and that's gradient.
func SoftmaxGrad(y, d *op.Term, axis int) *op.Term {
	return Mul.Of(y, Sub.Of(d, Spread(Sum.Of(Mul.Of(y, d), axis), y.Shape)))
}
