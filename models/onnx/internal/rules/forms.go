package rules

import (
	"fmt"
	"math"
	"slices"

	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/models/onnx/internal/file"
)

// CheckShape refuses one whose lengths could overflow when they are multiplied.
func CheckShape(shape []int) error {
	size := 1.0
	for _, n := range shape {
		if size *= float64(max(n, 1)); n < 0 {
			return fmt.Errorf("%w: a shape is %v, want no negative length", op.ErrShape, shape)
		}
	}
	if len(shape) > file.MaxRank {
		return fmt.Errorf("%w: a shape has %d axes, want at most %d", kernels.ErrSize, len(shape), file.MaxRank)
	}
	if size > op.MaxElements || len(shape) > 0 && slices.Max(shape) >= math.MaxInt32 {
		return fmt.Errorf("%w: a shape is %v, want at most %d elements, and axes below 2³¹-1", kernels.ErrSize, shape, op.MaxElements)
	}
	return nil
}

// checked is for a shape that is made of a model's numbers.
func checked(shape []int) []int { return must(shape, CheckShape(shape)) }

func count(shape []int) int { return op.Form{Shape: shape}.Size() }

func ones(n int) []int { return slices.Repeat([]int{1}, n) }

func formOf(like term, shape []int) op.Form { return op.Form{Dtype: like.Dtype, Shape: shape} }

func withAxis(f op.Form, axis, length int) op.Form {
	f.Shape = slices.Clone(f.Shape)
	f.Shape[axis] = length
	return f
}

// empty returns the term of a form without elements.
func empty(f op.Form) term { return op.Literal(f.In(nil)) }

func literal[T any](d tensor.Dtype, values []T, shape ...int) term {
	t := op.Form{Dtype: d, Shape: shape}.Allocate()
	copy(op.Flat[T](t), values)
	return op.Literal(t)
}

func indices(values []int, shape ...int) term {
	wide := make([]int64, len(values))
	for i, v := range values {
		wide[i] = int64(v)
	}
	return literal(tensor.Int64, wide, shape...)
}

// numbers returns values in the type of like, which may be any.
func numbers(like term, values []float64, shape ...int) term {
	return op.Literal(must(op.Evaluate(array.Convert(literal(tensor.Float64, values, shape...), like.Dtype)))[0])
}

func scalar(like term, value float64) term {
	if like.IsFloat() {
		return op.Number(value, like)
	}
	return numbers(like, []float64{value})
}

// broadcast returns the shape to which NumPy would stretch all of them.
func broadcast(shapes ...[]int) (all []int) {
	for _, shape := range shapes {
		all = slices.Concat(ones(max(0, len(shape)-len(all))), all)
		for i, n := range shape {
			if have := &all[len(all)-len(shape)+i]; *have == 1 {
				*have = n
			} else {
				want(n == 1 || n == *have, "the shapes %v do not broadcast", shapes)
			}
		}
	}
	return checked(all)
}

// stretched broadcasts x to a shape.
func stretched(x term, shape []int) term {
	want(slices.Equal(broadcast(x.Shape, shape), shape), "%v does not broadcast to %v", x.Shape, shape)
	return array.Spread(x.Shaped(slices.Concat(ones(len(shape)-len(x.Shape)), x.Shape)...), shape)
}
