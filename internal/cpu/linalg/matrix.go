// Package linalg holds the CPU's matrix product, which gives the same bits for any number of threads.
// Its callers have checked their users' input, so arguments that do not fit together panic.
package linalg

import "fmt"

// A Matrix has element (i, j) at Data[i*RowStride+j*ColumnStride].
type Matrix[T float32 | float64] struct {
	Data                    []T
	Rows, Columns           int
	RowStride, ColumnStride int
}

// mustFit panics unless every element lies in Data, since the assembly checks no bounds.
func (m Matrix[T]) mustFit(name string) {
	if m.Rows == 0 || m.Columns == 0 {
		return
	}
	// In float64 the products cannot overflow, and are exact for any real slice.
	last := float64(m.Rows-1)*float64(m.RowStride) + float64(m.Columns-1)*float64(m.ColumnStride)
	if min(m.Rows, m.Columns, m.RowStride, m.ColumnStride) < 0 || last >= float64(len(m.Data)) {
		panic(fmt.Sprintf("linalg: %s, %d×%d with strides %d and %d, leaves its %d elements",
			name, m.Rows, m.Columns, m.RowStride, m.ColumnStride, len(m.Data)))
	}
}

// part returns at most rows×columns elements from (i, j) on.
func (m Matrix[T]) part(i, j, rows, columns int) Matrix[T] {
	m.Data = m.Data[i*m.RowStride+j*m.ColumnStride:]
	m.Rows, m.Columns = min(rows, m.Rows-i), min(columns, m.Columns-j)
	return m
}

// Transposed returns the transpose, on the same memory.
func (m Matrix[T]) Transposed() Matrix[T] {
	return Matrix[T]{m.Data, m.Columns, m.Rows, m.ColumnStride, m.RowStride}
}

// row returns row i of a matrix whose ColumnStride is 1.
func (m Matrix[T]) row(i int) []T { return m.Data[i*m.RowStride:][:m.Columns] }

// copyTo writes m to dst, in rows that are stride apart.
func (m Matrix[T]) copyTo(dst []T, stride int) {
	switch {
	case m.ColumnStride == 1:
		loopsOf[T]().CopyRows(dst, m.Data, m.Rows, m.Columns, stride, m.RowStride)
	case m.RowStride == 1:
		Transpose(dst, m.Data, m.Columns, m.Rows, stride, m.ColumnStride)
	default:
		for i := range m.Rows {
			for j := range m.Columns {
				dst[i*stride+j] = m.Data[i*m.RowStride+j*m.ColumnStride]
			}
		}
	}
}

func roundDown(n, size int) int { return n - n%size }
