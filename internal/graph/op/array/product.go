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
	return q.Multiply(k.OnDevice(out, in))
}

// OnDevice describes the product of tensors in device memory.
func (k Product) OnDevice(out op.Tensor, in []op.Tensor) device.Product {
	return device.Product{
		Elem: out.Elem(), Rows: k.Rows, Items: device.Plain(k.Batch), Columns: device.Plain(k.Columns), Terms: device.Plain(k.Inner), Slope: 1,
		Left:  device.MatricesAt(in[0].Ptr, k.Rows, k.Inner, k.TransposeA),
		Right: device.MatricesAt(in[1].Ptr, k.Inner, k.Columns, k.TransposeB),
		Out:   device.MatricesAt(out.Ptr, k.Rows, k.Columns, false),
	}
}
