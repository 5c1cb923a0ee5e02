package nms

import (
	"math/bits"
	"sync"

	"github.com/gorgonia-spatial/spatial/internal/cpu/iou"
	"github.com/gorgonia-spatial/spatial/internal/ints"
	"github.com/gorgonia-spatial/spatial/internal/parallel"
)

// Matrix sets dst[i*strides[0] + j*strides[1]] to the IoU of box i of a with box j of b.
func Matrix[T Float](dst []T, strides [2]int, a, b Boxes[T]) {
	// IoU is symmetric, so the columns can be whichever set fills the vectors better.
	if b.count() < min(a.count(), fanOut) || strides[0] == 1 && a.count() >= fanOut {
		a, b, strides = b, a, [2]int{strides[1], strides[0]}
	}
	if a.count() == 0 || b.count() == 0 {
		return
	}
	if a.Shape == Rotated {
		fillMatrix[T, float64](dst, strides, &a, &b)
	} else {
		fillMatrix[T, T](dst, strides, &a, &b)
	}
}

// stripBlocks is the blocks of a strip, which stay in the nearest cache while every row is compared with them.
const stripBlocks = 32

// A strip is some of the columns of a matrix, with the scratch memory for one row of them.
type strip[B Float] struct {
	blocks    [stripBlocks]block[B]
	rotated   [stripBlocks * fanOut]iou.Rotated
	probe     solid[B]
	quotients [stripBlocks * fanOut]B
	hits      [stripBlocks]uint16
}

var strips32, strips64 = sync.Pool{New: func() any { return new(strip[float32]) }}, sync.Pool{New: func() any { return new(strip[float64]) }}

// fillMatrix is Matrix with solids of type B. Each job is a strip's part in some rows.
func fillMatrix[T, B Float](dst []T, strides [2]int, a, b *Boxes[T]) {
	const jobRows, width = 256, stripBlocks * fanOut
	rows, columns := a.count(), b.count()
	down, across := ints.CeilDiv(rows, jobRows), ints.CeilDiv(columns, width)
	work := float64(rows) * float64(columns) / lanes
	if a.Shape == Rotated {
		work *= lanes
	}
	parallel.Run(parallel.Workers(work), down*across, func(q *parallel.Queue) {
		pool := byType[B](&strips32, &strips64)
		s, packed := pool.Get().(*strip[B]), -1
		defer pool.Put(s)
		for job := range q.Jobs {
			top, left := job%down*jobRows, job/down*width
			n := min(width, columns-left)
			for j := 0; j < n && packed != left; j++ {
				readSolid(&s.probe, &s.rotated[j], b, left+j)
				setEntry(&s.blocks[j/fanOut], j%fanOut, &s.probe)
			}
			packed = left
			for i := top; i < min(top+jobRows, rows); i++ {
				fillRow(dst[i*strides[0]+left*strides[1]:], strides[1], n, s, a, i)
			}
		}
	})
}

// fillRow compares box i with the first n of a strip.
func fillRow[T, B Float](row []T, stride, n int, s *strip[B], a *Boxes[T], i int) {
	var own iou.Rotated
	readSolid(&s.probe, &own, a, i)
	loopsOf[B]().OverlapBlocks(s.quotients[:], s.hits[:], s.blocks[:nodesFor(n)], &s.probe, 0)
	if a.Shape == Rotated {
		for k, hit := range s.hits[:nodesFor(n)] {
			for ; hit != 0; hit = withoutLowestBit(hit) {
				j := k*fanOut + bits.TrailingZeros16(hit)
				s.quotients[j] = B(own.IoU(&s.rotated[j]))
			}
		}
	}
	if same, ok := any(s).(*strip[T]); ok && stride == 1 {
		copy(row, same.quotients[:n])
		return
	}
	for j, q := range s.quotients[:n] {
		row[j*stride] = T(q)
	}
}
