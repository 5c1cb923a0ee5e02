package linalg

import (
	"fmt"
	"unsafe"

	"github.com/gorgonia-spatial/spatial/internal/cpu/scratch"
	"github.com/gorgonia-spatial/spatial/internal/ints"
	"github.com/gorgonia-spatial/spatial/internal/parallel"
)

// The order in which an element of a product is summed depends on the shapes and
// strides alone. Threads only decide who computes it, so they change no bit.
const (
	panelWidth   = 3 * lanes      // columns of b that are multiplied at once
	blockDepth   = 256            // terms that a tile sums in registers before it adds them to c
	blockRows    = 256            // of one job, at most
	blockColumns = 6 * panelWidth // likewise
	smallResult  = 1 << 13        // elements of c that are too few to share between threads
	sliceDepth   = 1 << 11        // the fewest terms worth a partial product
	maxSlices    = 32

	productsPerUnit = 128 // that cost as much as parallel's unit of work
	jobsPerWorker   = 4   // so that a worker which wakes late holds nobody up
)

// A Product is a batch of products C = A·B, whose matrices lie so many elements apart. The ColumnStride
// of C is 1, and C overlaps neither operand; those have any strides. No term is skipped, so NaN and
// infinity spread as IEEE 754 says, even through a factor of 0.
type Product[T float32 | float64] struct {
	C, A, B             Matrix[T]
	Batch               int
	CStep, AStep, BStep int

	// Packed, unless it is nil, is what [Pack] made of B, which is then the same for all.
	Packed []T

	// Finish, unless it is nil, is called once for each run of n adjacent elements of C.Data,
	// from the worker that has just completed them.
	Finish func(at, n int)
}

// Multiply is one [Product].
func Multiply[T float32 | float64](c, a, b Matrix[T]) { Product[T]{C: c, A: a, B: b, Batch: 1}.Run() }

// MultiplyAlone is [Multiply] on the caller's goroutine, for those who share out the work themselves.
func MultiplyAlone[T float32 | float64](c, a, b Matrix[T]) {
	(&Product[T]{C: c, A: a, B: b, Batch: 1}).run(1)
}

// Run overwrites each C.
func (p Product[T]) Run() {
	work := float64(p.Batch*p.C.Rows*p.C.Columns) * float64(p.A.Columns) / productsPerUnit
	if min(p.C.Rows, p.C.Columns) == 1 {
		work *= lanes // each element is read for one product, so memory sets the pace
	}
	p.run(parallel.Workers(work))
}

func (p *Product[T]) run(workers int) {
	c, a, b := p.item(p.Batch - 1)
	if c.Rows != a.Rows || c.Columns != b.Columns || a.Columns != b.Rows || (c.ColumnStride != 1 && c.Columns > 1) {
		panic(fmt.Sprintf("linalg: cannot multiply %d×%d by %d×%d into %d×%d with a column stride of %d",
			a.Rows, a.Columns, b.Rows, b.Columns, c.Rows, c.Columns, c.ColumnStride))
	}
	a.mustFit("a")
	b.mustFit("b")
	c.mustFit("c")
	switch size, depth := c.Rows*c.Columns, a.Columns; {
	case size == 0:
	case depth == 0:
		for i := range p.Batch * c.Rows {
			c, _, _ := p.item(i / c.Rows)
			clear(c.row(i % c.Rows))
			p.finish(i/c.Rows, i%c.Rows, 0, 1, c.Columns)
		}
	case size <= smallResult && depth >= 2*sliceDepth:
		p.eachItem(workers, p.inSlices)
	default:
		p.multiply(workers)
	}
}

func (p *Product[T]) multiply(workers int) {
	if min(p.C.Rows, p.C.Columns) > 1 {
		p.inBlocks(workers)
		return
	}
	p.eachItem(workers, func(item, workers int) {
		if c, a, b := p.item(item); c.Rows == 1 {
			multiplyVector(c, a, b, workers, func(first, n int) { p.finish(item, 0, first, 1, n) })
		} else {
			multiplyVector(c.Transposed(), b.Transposed(), a.Transposed(), workers, func(first, n int) { p.finish(item, first, 0, n, 1) })
		}
	})
}

func (p *Product[T]) item(n int) (c, a, b Matrix[T]) {
	c, a, b = p.C, p.A, p.B
	c.Data, a.Data, b.Data = c.Data[n*p.CStep:], a.Data[n*p.AStep:], b.Data[n*p.BStep:]
	return c, a, b
}

// eachItem shares the items out among the workers, or else the workers among the items.
func (p *Product[T]) eachItem(workers int, multiply func(item, workers int)) {
	if p.Batch == 1 {
		multiply(0, workers)
		return
	}
	parallel.Run(workers, p.Batch, func(q *parallel.Queue) {
		for item := range q.Jobs {
			multiply(item, max(1, workers/p.Batch))
		}
	})
}

// finish reports a rectangle of an item.
func (p *Product[T]) finish(item, top, left, rows, columns int) {
	at := item*p.CStep + top*p.C.RowStride + left
	if columns == p.C.RowStride {
		rows, columns = 1, rows*columns
	}
	for r := 0; r < rows && p.Finish != nil; r++ {
		p.Finish(at+r*p.C.RowStride, columns)
	}
}

// inSlices shares out the terms of a small product of long operands, such
// as the gradient of a filter, and adds the partial products in order.
func (p *Product[T]) inSlices(item, workers int) {
	c, a, b := p.item(item)
	depth := ints.RoundUp(max(sliceDepth, ints.CeilDiv(a.Columns, maxSlices)), blockDepth)
	count, size := ints.CeilDiv(a.Columns, depth), c.Rows*c.Columns
	all, giveBack := scratch.Borrow[T](count * size)
	defer giveBack()
	partial := func(n int) Matrix[T] { return Matrix[T]{all[n*size:][:size], c.Rows, c.Columns, c.Columns, 1} }
	parallel.Run(workers, count, func(q *parallel.Queue) {
		for n := range q.Jobs {
			(&Product[T]{C: partial(n), A: a.part(0, n*depth, a.Rows, depth), B: b.part(n*depth, 0, depth, b.Columns), Batch: 1}).multiply(1)
		}
	})
	sum := partial(0)
	for n := 1; n < count; n++ {
		for i, v := range partial(n).Data {
			sum.Data[i] += v
		}
	}
	sum.copyTo(c.Data, c.RowStride)
	p.finish(item, 0, 0, c.Rows, c.Columns)
}

// RepaysPacking reports whether a product with so many rows and columns is much faster with [Pack].
func RepaysPacking(rows, columns int) bool {
	return rows > 1 && rows <= blockRows/2 && columns >= 2*panelWidth
}

// Pack returns b as panels of a few columns, each row after row.
func Pack[T float32 | float64](b Matrix[T]) []T {
	size := b.Rows * panelWidth
	packed := aligned(make([]T, ints.CeilDiv(b.Columns, panelWidth)*size+lanes))
	for j := 0; j < b.Columns; j += panelWidth {
		b.part(0, j, b.Rows, panelWidth).copyTo(packed[j/panelWidth*size:], panelWidth)
	}
	return packed
}

// aligned drops fewer than lanes elements, so that memory starts at a cache line.
func aligned[T float](memory []T) []T {
	return memory[-uintptr(unsafe.Pointer(&memory[0]))%64/unsafe.Sizeof(memory[0]):]
}

func multiples(list []int, step int) []int {
	for i := range list {
		list[i] = i * step
	}
	return list
}

// inBlocks gives each job a block of c.
func (p *Product[T]) inBlocks(workers int) {
	rows, columns := blockShape(p.C.Rows, p.C.Columns, ints.CeilDiv((workers-1)*2*jobsPerWorker+1, p.Batch))
	down, across, depth := ints.CeilDiv(p.C.Rows, rows), ints.CeilDiv(p.C.Columns, columns), evenly(p.A.Columns, blockDepth)
	// b is read where it lies, unless many tiles would read rows that fight for a few sets of the cache.
	width, step := columns, (columns/lanes|1)*lanes
	inPlace := p.B.ColumnStride == 1 && (p.C.Rows <= 4*TileRows || p.B.RowStride%(16*lanes) != 0)
	if p.Packed != nil {
		width, step = panelWidth, panelWidth
	} else if inPlace {
		step = p.B.RowStride
	}
	parallel.Run(workers, p.Batch*down*across, func(q *parallel.Queue) {
		memory, giveBack := scratch.Borrow[T](depth*(columns+lanes) + lanes)
		defer giveBack()
		lists, giveBackLists := scratch.Borrow[int](rows + depth)
		defer giveBackLists()
		taps, rowAt, tile := multiples(lists[rows:], step), multiples(lists[:rows], p.C.RowStride), loopsOf[T]().Tile
		for job := range q.Jobs {
			item, top, left := job/across/down, job/across%down*rows, job%across*columns
			c, a, b := p.item(item)
			c = c.part(top, left, rows, columns)
			for k := 0; k < a.Columns; k += depth {
				for j := 0; j < c.Columns; j += width {
					part := b.part(k, left+j, depth, width)
					from := part.Data
					if p.Packed != nil {
						from = p.Packed[(left+j)*b.Rows+k*panelWidth:]
					} else if !inPlace {
						from = aligned(memory)
						part.copyTo(from, step)
					}
					tile(c.Data[j:], a.part(top, k, rows, depth).Data, from, nil, rowAt[:c.Rows], taps[:part.Rows], part.Columns, a.RowStride, a.ColumnStride, 1, k > 0)
				}
			}
			p.finish(item, top, left, c.Rows, c.Columns)
		}
	})
}

// evenly returns the length of the fewest like pieces, of at most so many elements, that cover n.
func evenly(n, most int) int { return ints.CeilDiv(n, ints.CeilDiv(n, most)) }

// blockShape cuts c into even blocks of whole tiles, and if it can into so many.
func blockShape(height, width, jobs int) (rows, columns int) {
	down, across := ints.CeilDiv(height, blockRows), ints.CeilDiv(width, blockColumns)
	for {
		rows, columns = ints.RoundUp(ints.CeilDiv(height, down), TileRows), ints.RoundUp(ints.CeilDiv(width, across), panelWidth)
		switch {
		case down*across >= jobs:
			return rows, columns
		case columns > panelWidth && columns > rows: // each cut across the rows packs b once more
			across *= 2
		case rows > 4*TileRows:
			down *= 2
		case columns > panelWidth:
			across *= 2
		default:
			return rows, columns
		}
	}
}
