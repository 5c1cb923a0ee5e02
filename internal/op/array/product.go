package array

import (
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/linalg"
	"github.com/gorgonia-spatial/spatial/internal/op"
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
	m := linalg.Matrix[T]{Data: batch[n*rows*columns:][:rows*columns], Rows: rows, Columns: columns}
	m.RowStride, m.ColumnStride = strides(rows, columns, transposed)
	return m
}

func strides(rows, columns int, transposed bool) (row, column int) {
	if transposed {
		return 1, rows
	}
	return columns, 1
}

// Run implements [op.Kernel].
func (k Product) Run(out op.Tensor, in []op.Tensor) error {
	op.ByType(out, products[float32], products[float64])(k, out, in)
	return nil
}

func products[T kernels.Float](k Product, out op.Tensor, in []op.Tensor) {
	Multiply(k, op.Flat[T](out), op.Flat[T](in[0]), op.Flat[T](in[1]))
}

// Multiply is the product k on slices.
func Multiply[T kernels.Float](k Product, c, a, b []T) {
	for n := range k.Batch {
		linalg.Multiply(matrix(c, n, k.Rows, k.Columns, false),
			matrix(a, n, k.Rows, k.Inner, k.TransposeA), matrix(b, n, k.Inner, k.Columns, k.TransposeB))
	}
}

// Launch implements [op.DeviceKernel].
func (k Product) Launch(q device.Queue, out op.Tensor, in []op.Tensor) error {
	const mostItems = 1<<16 - 1 // along a grid's y; the kernel loops over more
	factor := func(t op.Tensor, rows, columns int, transposed bool) device.Array {
		a := device.Array{Ptr: t.Ptr, Elem: t.Elem(), N: rows * columns}
		a.Step[1], a.Step[0] = strides(rows, columns, transposed)
		return a
	}
	return q.Run(out.Elem().Kernel("product"), device.Tiles(k.Rows, k.Columns), min(k.Batch, mostItems),
		k.Batch, k.Rows, k.Columns, k.Inner, out.Ptr,
		factor(in[0], k.Rows, k.Inner, k.TransposeA), factor(in[1], k.Inner, k.Columns, k.TransposeB))
}
