package linalg

import (
	"github.com/gorgonia-spatial/spatial/internal/cpu/scratch"
	"github.com/gorgonia-spatial/spatial/internal/ints"
	"github.com/gorgonia-spatial/spatial/internal/parallel"
)

// vectorBlock is the most elements of either vector that are handled at once.
const vectorBlock = 2048

// multiplyVector sets the row c to the row x times m, all of any strides, and reports each piece of it.
// It reads m once, in the order of its memory, since packing would cost more than the product.
func multiplyVector[T float](c, x, m Matrix[T], workers int, done func(first, n int)) {
	if m.Columns == 1 {
		m.ColumnStride = 0 // it means nothing, and 1 would claim rows worth walking along
	}
	// Jobs are whole vectors, so that the same columns are left to Go however many there are.
	width := min(vectorBlock, ints.RoundUp(ints.CeilDiv(c.Columns, workers), fewLanes))
	parallel.Run(workers, ints.CeilDiv(c.Columns, width), func(q *parallel.Queue) {
		memory, giveBack := scratch.Borrow[T](2 * vectorBlock)
		defer giveBack()
		for job := range q.Jobs {
			out := c.part(0, job*width, 1, width)
			sums := memory[:out.Columns]
			clear(sums)
			for k := 0; k < x.Columns; k += vectorBlock {
				part := x.part(0, k, 1, vectorBlock)
				if part.ColumnStride != 1 {
					part.copyTo(memory[vectorBlock:], 0)
					part.Data = memory[vectorBlock:]
				}
				addVectorProduct(sums, part.row(0), m.part(k, job*width, vectorBlock, width))
			}
			for j, sum := range sums {
				out.Data[j*out.ColumnStride] = sum
			}
			done(job*width, out.Columns)
		}
	})
}

// addVectorProduct adds x·m to sums.
func addVectorProduct[T float](sums, x []T, m Matrix[T]) {
	var firstRow, firstColumn int // of what the loops leave over
	switch {
	case m.ColumnStride == 1:
		if firstColumn = roundDown(len(sums), fewLanes); firstColumn > 0 {
			loopsOf[T]().AddRows(sums[:firstColumn], x, m.Data, m.RowStride)
		}
	case m.RowStride == 1:
		if firstRow = roundDown(len(x), fewLanes); firstRow > 0 {
			loopsOf[T]().AddDots(sums, x[:firstRow], m.Data, m.ColumnStride)
		}
	}
	if firstRow == len(x) {
		return
	}
	for j := firstColumn; j < len(sums); j++ {
		sum, at := sums[j], firstRow*m.RowStride+j*m.ColumnStride
		for _, factor := range x[firstRow:] {
			sum += factor * m.Data[at]
			at += m.RowStride
		}
		sums[j] = sum
	}
}
