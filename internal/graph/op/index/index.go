// Package index reads and writes arrays at places that other arrays give. Indices are of any
// integer type, a negative one counts from the end, and one out of range is an error of the run.
//
// Each function sees its array as rows, turns the indices into numbers of rows, and then takes those
// by array.Gather or writes them by the one scatter. The caller has checked the shapes.
package index

import (
	"fmt"
	"slices"

	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
)

// Take is NumPy's take: the axes of the indices stand in the place of one of x's.
func Take(x, indices *op.Term, axis int) *op.Term {
	length := x.Shape[axis]
	rows := locate{Shape: []int{indices.Size()}, Strides: []int{0}, Lengths: []int{length}, Steps: []int{1}}.of(indices)
	return gather(array.Gather{Rows: length, Sharers: count(x.Shape[:axis])}, x, rows, slices.Concat(x.Shape[:axis], indices.Shape, x.Shape[axis+1:]))
}

// TakeAlong is PyTorch's gather: each index stands in the place of its own position along an axis.
func TakeAlong(x, indices *op.Term, axis int) *op.Term {
	return gather(array.Gather{Rows: x.Size()}, x, along(x, indices, axis), indices.Shape)
}

// TakeAt takes what each tuple along the last axis of the indices points at. The first few axes of both are a batch.
func TakeAt(x, indices *op.Term, batchAxes int) *op.Term {
	last := len(indices.Shape) - 1
	indexed := batchAxes + indices.Shape[last]
	return gather(array.Gather{Rows: count(x.Shape[:indexed])}, x, at(x, indices, batchAxes), slices.Concat(indices.Shape[:last], x.Shape[indexed:]))
}

func gather(k array.Gather, x, rows *op.Term, shape []int) *op.Term {
	k.Trusted = true
	return op.Call("Gather", k, op.Form{Dtype: x.Dtype, Shape: shape}, x, rows)
}

func along(x, indices *op.Term, axis int) *op.Term {
	k := locate{Shape: indices.Shape, Strides: op.RowMajor(x.Shape), Lengths: []int{x.Shape[axis]}}
	k.Steps, k.Strides[axis] = []int{k.Strides[axis]}, 0
	return k.of(indices)
}

func at(x, indices *op.Term, batchAxes int) *op.Term {
	last := len(indices.Shape) - 1
	indexed := x.Shape[:batchAxes+indices.Shape[last]]
	steps := op.RowMajor(indexed)
	strides := slices.Concat(steps[:batchAxes], make([]int, last-batchAxes))
	return locate{Shape: indices.Shape[:last], Strides: strides, Lengths: indexed[batchAxes:], Steps: steps[batchAxes:]}.of(indices)
}

func count(shape []int) int { return op.Form{Shape: shape}.Size() }

// locate is the kernel that finds a row for each tuple of indices. The tuples are laid out in Shape. A row's
// number is the tuple's position by Strides, plus its indices by Steps. Those lie within Lengths.
type locate struct {
	op.NoDerivative
	Shape, Strides, Lengths, Steps []int
}

func (k locate) of(indices *op.Term) *op.Term {
	return op.Call("Locate", k, op.Form{Dtype: tensor.Int64, Shape: []int{1, count(k.Shape)}}, array.Convert(indices, tensor.Int64))
}

func (k locate) Run(c op.Args) error {
	rows, indices := op.Flat[int64](c.Out[0]), op.Flat[int64](c.In[0])
	for i, first := range (op.Tensor{Form: op.Form{Shape: k.Shape}, Strides: k.Strides}).Offsets() {
		row := int64(first)
		for axis, n := range k.Lengths {
			index, length := indices[i*len(k.Lengths)+axis], int64(n)
			if index < -length || index >= length {
				return fmt.Errorf("%w: an index is %d, want %d to %d", op.ErrOption, index, -length, length-1)
			}
			if index < 0 {
				index += length
			}
			row += index * int64(k.Steps[axis])
		}
		rows[i] = row
	}
	return nil
}
