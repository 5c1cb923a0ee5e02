package index

import (
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
)

// A Merge is how an update joins the element that it lands on. Updates come in order.
type Merge int

// The merges. Only the first two have a derivative.
const (
	Replace Merge = iota
	Add
	Mul
	Max
	Min
)

// PutAlong returns x with updates at the places that [TakeAlong] reads.
func PutAlong(x, indices, updates *op.Term, axis int, m Merge) *op.Term {
	return scatter{m}.of(x, along(x, indices, axis), updates)
}

// PutAt returns x with updates at the places that [TakeAt] reads without a batch.
func PutAt(x, indices, updates *op.Term, m Merge) *op.Term {
	return scatter{m}.of(x, at(x, indices, 0), updates)
}

// scatter takes x, numbers of rows, and an update for each.
type scatter struct{ Merge Merge }

func (k scatter) of(x, rows, updates *op.Term) *op.Term {
	wide := x.Dtype
	if k.Merge != Replace && !x.IsFloat() {
		wide = tensor.Int64
	}
	return array.Convert(op.Call("Scatter", k, op.Form{Dtype: wide, Shape: x.Shape}, array.Convert(x, wide), rows, array.Convert(updates, wide)), x.Dtype)
}

func (k scatter) Run(c op.Args) error {
	out, rows, updates := c.Out[0], op.Integers(c.In[1]), c.In[2]
	c.In[0].PackInto(out.Raw)
	switch {
	case k.Merge == Replace:
		bytes := updates.Bytes() / len(rows)
		for i, row := range rows {
			copy(out.Raw[row*bytes:][:bytes], updates.Raw[i*bytes:])
		}
	case out.IsFloat():
		op.ByType(out, merge[float32], merge[float64])(k.Merge, out, rows, updates)
	default:
		merge[int64](k.Merge, out, rows, updates)
	}
	return nil
}

func merge[T number](m Merge, out op.Tensor, rows []int, updates op.Tensor) {
	to, from, length := op.Flat[T](out), op.Flat[T](updates), updates.Size()/len(rows)
	for i, row := range rows {
		for j, update := range from[i*length:][:length] {
			switch element := &to[row*length+j]; m {
			case Add:
				*element += update
			case Mul:
				*element *= update
			case Max:
				*element = max(*element, update)
			default:
				*element = min(*element, update)
			}
		}
	}
}

// Derive gives each of several replacements of one row its gradient, as PyTorch does.
func (k scatter) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	rows, updates := t.In[1], t.In[2]
	switch {
	case k.Merge > Add:
		return t.LacksDerivative(i)
	case i == 2:
		return gather(array.Gather{Rows: t.Size() / (updates.Size() / rows.Size())}, d, rows, updates.Shape)
	case k.Merge == Add:
		return d
	}
	return k.of(d, rows, op.Zeros(updates.Form, d))
}
