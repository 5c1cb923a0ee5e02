package index

import (
	"slices"

	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
)

// This file makes indices, as int64.

type number interface{ float32 | float64 | int64 }

// Extreme is the kernel that finds the greatest element along an axis, which keeps a length of 1.
// A NaN beats any number, as in NumPy.
type Extreme struct {
	op.NoDerivative
	Axis  int
	Least bool // instead of the greatest
	Last  bool // of equal ones, instead of the first
}

// Of returns the indices of x's extremes.
func (k Extreme) Of(x *op.Term) *op.Term {
	out := op.Form{Dtype: tensor.Int64, Shape: slices.Clone(x.Shape)}
	if out.Shape[k.Axis] = 1; !x.IsFloat() {
		x = array.Convert(x, tensor.Int64)
	}
	return op.Call("Extreme", k, out, x)
}

// Run implements [op.Kernel].
func (k Extreme) Run(c op.Args) error {
	find := findExtremes[int64]
	if x := c.In[0]; x.IsFloat() {
		find = op.ByType(x, findExtremes[float32], findExtremes[float64])
	}
	find(k, op.Flat[int64](c.Out[0]), c.In[0])
	return nil
}

// findExtremes goes through neighbouring lines together, so that it reads memory in order.
func findExtremes[T number](k Extreme, found []int64, x op.Tensor) {
	data, length, inner := op.Flat[T](x), x.Shape[k.Axis], count(x.Shape[k.Axis+1:])
	first, step := 0, 1
	if k.Last {
		first, step = length-1, -1
	}
	best := make([]T, inner)
	for ; len(found) > 0; found, data = found[inner:], data[length*inner:] {
		for i := first; i >= 0 && i < length; i += step {
			for j, v := range data[i*inner:][:inner] {
				low, high := best[j], v
				if k.Least {
					low, high = high, low
				}
				if i == first || !(high <= low) && best[j] == best[j] { //nolint:gocritic // it tests for NaN
					best[j], found[j] = v, int64(i)
				}
			}
		}
	}
}

// Count returns the numbers from 0 to n-1.
func Count(n int) *op.Term {
	return op.Call("Count", counter{}, op.Form{Dtype: tensor.Int64, Shape: []int{n}})
}

type counter struct{ op.NoDerivative }

func (counter) Needs([]op.Form) op.Needs { return op.Needs{Reads: op.Unread} }

func (counter) Run(c op.Args) error {
	numbers := op.Flat[int64](c.Out[0])
	for i := range numbers {
		numbers[i] = int64(i)
	}
	return nil
}

// NonZero returns, as (rank, found), where an array of bool is true. That must be in so many places.
func NonZero(mask *op.Term, found int) *op.Term {
	return op.Call("NonZero", nonZero{}, op.Form{Dtype: tensor.Int64, Shape: []int{len(mask.Shape), found}}, mask)
}

type nonZero struct{ op.NoDerivative }

func (nonZero) Run(c op.Args) error {
	indices, mask, found := op.Flat[int64](c.Out[0]), c.In[0], c.Out[0].Shape[1]
	for place, set := range op.Flat[bool](mask) {
		if set {
			for axis, length := range slices.Backward(mask.Shape) {
				indices[axis*found], place = int64(place%length), place/length
			}
			indices = indices[1:]
		}
	}
	return nil
}
