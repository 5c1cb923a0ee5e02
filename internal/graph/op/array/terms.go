package array

import (
	"slices"

	G "gorgonia.org/gorgonia"

	"errors"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// This file makes terms of the kernels, for the rules of gradients to be written in.

// Of reduces x along some axes, which keep a length of 1, or without any to a scalar.
func (s Statistic) Of(x *op.Term, axes ...int) *op.Term {
	out := op.Form{Dtype: x.Dtype}
	if len(axes) > 0 {
		out.Shape = slices.Clone(x.Shape)
	}
	for _, axis := range axes {
		out.Shape[axis] = 1
	}
	switch {
	case out.Size() == x.Size():
		return x.As(out)
	case s == Min && x.IsFloat():
		return Neg.Of(Max.Of(Neg.Of(x), axes...))
	case s == Min:
		flipped := func(t *op.Term) *op.Term { return Sub.Of(number(-1, t), t) } // unlike -t, it cannot overflow
		return Convert(flipped(Max.Of(flipped(Convert(x, G.Int64)), axes...)), x.Dtype)
	case s == Prod:
		if len(axes) == 0 {
			x, axes = x.Shaped(x.Size()), []int{0}
		}
		for _, axis := range axes {
			x = productAlong(x, axis)
		}
		return x.As(out)
	}
	k, _, err := NewReduce(s, x.Shape, axes)
	if errors.Is(err, kernels.ErrSize) { // too many runs of axes for one kernel
		return s.Of(s.Of(x, axes[1:]...), axes[0])
	} else if err != nil {
		return x.Refuse(out, err)
	}
	return op.Call([...]string{Sum: "Sum", Mean: "Mean", Max: "Max"}[s], k, out, x)
}

// productAlong multiplies by halves, so the gradient is right where a factor is 0.
func productAlong(x *op.Term, axis int) *op.Term {
	n := x.Shape[axis]
	if n == 1 {
		return x
	}
	product := productAlong(Mul.Of(Slice(x, axis, 0, n/2), Slice(x, axis, n-n/2, n)), axis)
	if n%2 == 1 {
		return Mul.Of(product, Slice(x, axis, n/2, n/2+1))
	}
	return product
}

// Spread broadcasts x to a shape: it repeats x along its axes of length 1, and along the first ones if it has fewer.
func Spread(x *op.Term, shape []int) *op.Term {
	out := op.Form{Dtype: x.Dtype, Shape: shape}
	if out.Size() == x.Size() {
		return x.As(out)
	}
	from := Window{Strides: make([]int, len(shape))}
	for axis, stride := range op.RowMajor(x.Shape) {
		from.Strides[len(shape)-len(x.Shape)+axis] = stride * min(1, x.Shape[axis]-1)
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

// Transpose gives the result's axis i the length and the elements of x's axis order[i].
func Transpose(x *op.Term, order ...int) *op.Term {
	shape, from, strides := make([]int, len(order)), make([]int, len(order)), op.RowMajor(x.Shape)
	for i, axis := range order {
		shape[i], from[i] = x.Shape[axis], strides[axis]
	}
	return Move{shape, Whole(shape), Window{Strides: from}}.Of(x, shape...)
}
