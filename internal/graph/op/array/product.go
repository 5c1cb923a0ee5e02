package array

import (
	"github.com/gorgonia-spatial/spatial/internal/cpu/linalg"
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// Product multiplies Batch matrices of Rows×Inner by as many of Inner×Columns. An operand
// that is transposed holds each of its matrices column by column.
type Product struct {
	Batch, Rows, Inner, Columns int
	TransposeA, TransposeB      bool
}

// matrix returns item n of a batch of matrices.
func matrix[T kernels.Float](batch []T, n, rows, columns int, transposed bool) linalg.Matrix[T] {
	m := linalg.Matrix[T]{Data: batch[n*rows*columns:][:rows*columns], Rows: rows, Columns: columns, RowStride: columns, ColumnStride: 1}
	if transposed {
		m.RowStride, m.ColumnStride = 1, rows
	}
	return m
}

// Run implements [op.Kernel].
func (k Product) Run(c op.Args) error {
	op.ByType(c.Out[0], products[float32], products[float64])(k, c)
	return nil
}

func products[T kernels.Float](k Product, c op.Args) {
	out, a, b := op.Flat[T](c.Out[0]), op.Flat[T](c.In[0]), op.Flat[T](c.In[1])
	for n := range k.Batch {
		linalg.Multiply(matrix(out, n, k.Rows, k.Columns, false),
			matrix(a, n, k.Rows, k.Inner, k.TransposeA), matrix(b, n, k.Inner, k.Columns, k.TransposeB))
	}
}

// Launch implements [op.DeviceKernel].
func (k Product) Launch(c op.Args) error { return c.Queue.Multiply(k.OnDevice(c)) }

// OnDevice describes the product of tensors in device memory.
func (k Product) OnDevice(c op.Args) device.Product {
	return device.Product{
		Elem: c.Out[0].Elem(), Rows: k.Rows, Items: device.Plain(k.Batch), Columns: device.Plain(k.Columns), Terms: device.Plain(k.Inner), Slope: 1,
		Left:  device.MatricesAt(c.In[0].Ptr, k.Rows, k.Inner, k.TransposeA),
		Right: device.MatricesAt(c.In[1].Ptr, k.Inner, k.Columns, k.TransposeB),
		Out:   device.MatricesAt(c.Out[0].Ptr, k.Rows, k.Columns, false),
	}
}

// Of returns the product as (Batch, Rows, Columns).
func (k Product) Of(a, b *op.Term) *op.Term {
	return op.Call("Product", k, op.Form{Dtype: a.Dtype, Shape: []int{k.Batch, k.Rows, k.Columns}}, a, b)
}

// Derive implements [op.Kernel].
func (k Product) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	a, b := t.In[0], t.In[1]
	product := func(rows, inner, columns int, left *op.Term, transposeLeft bool, right *op.Term, transposeRight bool) *op.Term {
		return op.Call("Product", Product{k.Batch, rows, inner, columns, transposeLeft, transposeRight}, t.In[i].Form, left, right)
	}
	switch {
	case i == 0 && k.TransposeA:
		return product(k.Inner, k.Columns, k.Rows, b, k.TransposeB, d, true)
	case i == 0:
		return product(k.Rows, k.Columns, k.Inner, d, false, b, !k.TransposeB)
	case k.TransposeB:
		return product(k.Columns, k.Rows, k.Inner, d, true, a, k.TransposeA)
	}
	return product(k.Inner, k.Rows, k.Columns, a, !k.TransposeA, d, false)
}
