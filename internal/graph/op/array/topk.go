package array

import (
	"slices"

	"gorgonia.org/tensor"

	cpu "github.com/gorgonia-spatial/spatial/internal/cpu/array"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
)

// TopK returns the k greatest elements along an axis, or else the least, in order, with their int64
// indices. NaN is the greatest, and of equal elements the first comes first. k is from 1 to the axis's length.
func TopK(x *op.Term, k, axis int, least bool) (values, indices *op.Term) {
	order := make([]int, len(x.Shape)) // swaps the axis with the last
	for i := range order {
		order[i] = i
	}
	last, length := len(order)-1, x.Shape[axis]
	order[axis], order[last] = last, axis
	x = Transpose(x, order...)
	shape, count := append(slices.Clone(x.Shape[:last]), k), x.Size()/length
	indices = op.Call("TopK", rank{least}, op.Form{Dtype: tensor.Int64, Shape: []int{count, k}}, x.Shaped(count, length))
	values = op.Call("TopK", Gather{Rows: length, Trusted: true}, op.Form{Dtype: x.Dtype, Shape: []int{count, k, 1}}, x.Shaped(count, length, 1), indices)
	return Transpose(values.Shaped(shape...), order...), Transpose(indices.Shaped(shape...), order...)
}

// rank takes a matrix, and gives the indices for each row.
type rank struct{ least bool }

func (k rank) Run(c op.Args) error {
	x, indices := c.In[0], op.Flat[int64](c.Out[0])
	switch length, kept := x.Shape[1], c.Out[0].Shape[1]; x.Dtype {
	case tensor.Float32:
		cpu.Rank(indices, op.Flat[float32](x), length, kept, k.least)
	case tensor.Float64:
		cpu.Rank(indices, op.Flat[float64](x), length, kept, k.least)
	default:
		cpu.Rank(indices, load[int64](x), length, kept, k.least)
	}
	return nil
}

// A device counts the elements that are ahead of each, which only short rows can afford.
func (rank) Needs(in []op.Form) op.Needs {
	return op.Needs{OnHost: !in[0].IsFloat() || in[0].Shape[1] > 1<<15}
}

func (k rank) Launch(c op.Args) error {
	x := c.In[0]
	return c.Queue.Each(x.Elem().Kernel("rank"), x.Size(), x.Size(), x.Shape[1], c.Out[0].Shape[1], k.least, c.Out[0].Ptr, x.Ptr)
}

func (rank) Derive(*op.Term, int, *op.Term) *op.Term { return nil }
