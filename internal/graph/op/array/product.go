package array

import (
	"fmt"
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/cpu/linalg"
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// Product multiplies Batch matrices of Rows×Inner by as many of Inner×Columns. An operand that is
// transposed holds each of its matrices column by column. One that is shared is a single matrix.
type Product struct {
	Batch, Rows, Inner, Columns int
	TransposeA, TransposeB      bool
	SharedA, SharedB            bool

	packed any // what linalg.Pack made of B, in a step of a plan
}

// MatMul is NumPy's matmul: the last two axes are matrices, and the others are broadcast. A
// vector is a row on the left and a column on the right, and the result lacks that axis.
func MatMul(a, b *op.Term) (*op.Term, error) {
	if !a.IsFloat() || a.Dtype != b.Dtype {
		return nil, fmt.Errorf("%w: the factors are %v and %v, want both float32 or both float64", kernels.ErrType, a.Dtype, b.Dtype)
	}
	misfit := fmt.Errorf("%w: the factors are %v and %v, want (..., m, k) and (..., k, n), whose first axes broadcast", kernels.ErrShape, a.Shape, b.Shape)
	if len(a.Shape) == 0 || len(b.Shape) == 0 {
		return nil, misfit
	}
	left, right, rank := a.Shape, b.Shape, max(len(a.Shape), len(b.Shape), 2)
	if len(right) == 1 {
		right = []int{right[0], 1}
	}
	left, right = append(slices.Repeat([]int{1}, rank-len(left)), left...), append(slices.Repeat([]int{1}, rank-len(right)), right...)
	batch, fits := make([]int, rank-2), left[rank-1] == right[rank-2]
	for i := range batch {
		batch[i], fits = max(left[i], right[i]), fits && (left[i] == right[i] || min(left[i], right[i]) == 1)
	}
	if !fits {
		return nil, misfit
	}
	out := op.Form{Dtype: a.Dtype, Shape: slices.Concat(batch, left[rank-2:][:min(1, len(a.Shape)-1)], right[rank-1:][:min(1, len(b.Shape)-1)])}
	if err := out.Check("the result"); err != nil {
		return nil, err
	}
	k := Product{Batch: op.Form{Shape: batch}.Size(), Rows: left[rank-2], Inner: left[rank-1], Columns: right[rank-1]}
	operand := func(t *op.Term, shape []int) (_ *op.Term, shared bool) {
		if items := t.Size() / (shape[rank-2] * shape[rank-1]); items == 1 || items == k.Batch {
			return t, items < k.Batch
		}
		return Spread(t.Shaped(shape...), slices.Concat(batch, shape[rank-2:])), false
	}
	a, k.SharedA = operand(a, left)
	if b, k.SharedB = operand(b, right); k.SharedB {
		k.Batch, k.Rows, k.SharedB = 1, k.Batch*k.Rows, false
	}
	return op.Call("Product", k, out, a, b), nil
}

// matrices returns the first of a batch, and the distance to the next.
func matrices[T kernels.Float](batch op.Tensor, rows, columns int, transposed, shared bool) (m linalg.Matrix[T], step int) {
	m = linalg.Matrix[T]{Data: op.Flat[T](batch), Rows: rows, Columns: columns, RowStride: columns, ColumnStride: 1}
	if transposed {
		m.RowStride, m.ColumnStride = 1, rows
	}
	if shared {
		return m, 0
	}
	return m, rows * columns
}

// Run implements [op.Kernel].
func (k Product) Run(c op.Args) error { return k.RunThen(c, nil) }

// RunThen is Run, and calls finish once for each run of n adjacent results, from the worker that has just completed them.
func (k Product) RunThen(c op.Args, finish func(at, n int)) error {
	op.ByType(c.Out[0], products[float32], products[float64])(k, c, finish)
	return nil
}

func products[T kernels.Float](k Product, c op.Args, finish func(at, n int)) {
	p := linalg.Product[T]{Batch: k.Batch, Finish: finish}
	p.C, p.CStep = matrices[T](c.Out[0], k.Rows, k.Columns, false, false)
	p.A, p.AStep = matrices[T](c.In[0], k.Rows, k.Inner, k.TransposeA, k.SharedA)
	p.B, p.BStep = matrices[T](c.In[1], k.Inner, k.Columns, k.TransposeB, k.SharedB)
	if packed, ok := k.packed.(*[]T); ok {
		p.Packed = *packed
	}
	p.Run()
}

// Needs implements [op.Demander].
func (k Product) Needs(in []op.Form) op.Needs {
	needs := op.Needs{Scratch: k.onDevice(in[0].Elem(), 0, 0, 0).ScratchBytes()}
	if (k.Batch == 1 || k.SharedB) && linalg.RepaysPacking(k.Rows, k.Columns) {
		needs.Pack = func(b op.Tensor) op.Kernel { return op.ByType(b, pack[float32], pack[float64])(k, b) }
	}
	return needs
}

func pack[T kernels.Float](k Product, b op.Tensor) op.Kernel {
	m, _ := matrices[T](b, k.Inner, k.Columns, k.TransposeB, true)
	k.packed = op.SharePacked(b, [4]any{b.Dtype, m.Rows, m.Columns, m.RowStride}, func() *[]T { return new(linalg.Pack(m)) })
	return k
}

// Launch implements [op.DeviceKernel].
func (k Product) Launch(c op.Args) error { return c.Queue.Multiply(k.OnDevice(c), c.Scratch.Ptr) }

// OnDevice describes the product of tensors in device memory.
func (k Product) OnDevice(c op.Args) device.Product {
	return k.onDevice(c.Out[0].Elem(), c.Out[0].Ptr, c.In[0].Ptr, c.In[1].Ptr)
}

func (k Product) onDevice(e device.Elem, out, a, b device.Ptr) device.Product {
	p := device.Product{
		Elem: e, Rows: k.Rows, Items: device.Plain(k.Batch), Columns: device.Plain(k.Columns), Terms: device.Plain(k.Inner), Slope: 1,
		Left:  device.MatricesAt(a, k.Rows, k.Inner, k.TransposeA),
		Right: device.MatricesAt(b, k.Inner, k.Columns, k.TransposeB),
		Out:   device.MatricesAt(out, k.Rows, k.Columns, false),
	}
	if k.SharedA {
		p.Left.Item.Stride = 0
	}
	if k.SharedB {
		p.Right.Item.Stride = 0
	}
	return p
}

// Of returns the product as (Batch, Rows, Columns).
func (k Product) Of(a, b *op.Term) *op.Term {
	return op.Call("Product", k, op.Form{Dtype: a.Dtype, Shape: []int{k.Batch, k.Rows, k.Columns}}, a, b)
}

// A factor is a term as an operand of a product.
type factor struct {
	*op.Term
	transposed, shared bool
}

func (f factor) turned() factor { return factor{f.Term, !f.transposed, f.shared} }

// Derive implements [op.Kernel].
func (k Product) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	of := [2]factor{{t.In[0], k.TransposeA, k.SharedA}, {t.In[1], k.TransposeB, k.SharedB}}
	left, right, rows, inner, columns := factor{Term: d}, of[1].turned(), k.Rows, k.Columns, k.Inner
	if i == 1 {
		left, right, rows, inner, columns = of[0].turned(), factor{Term: d}, k.Inner, k.Rows, k.Columns
	}
	if of[i].transposed {
		left, right, rows, columns = right.turned(), left.turned(), columns, rows
	}
	gradient := Product{k.Batch, rows, inner, columns, left.transposed, right.transposed, left.shared, right.shared, nil}.Of(left.Term, right.Term)
	if of[i].shared {
		return Sum.Of(gradient, 0)
	}
	gradient.Form = t.In[i].Form
	return gradient
}
