package linalg

import (
	"fmt"
	"sync"

	"github.com/gorgonia-spatial/spatial/internal/parallel"
)

// The order in which an element of a product is summed depends on the shapes and
// strides alone. Threads only decide who computes it, so they change no bit.
const (
	blockDepth   = 256     // terms that a tile sums in registers before it adds them to c
	blockRows    = 504     // of one job, at most
	blockColumns = 256     // of one job, at most: that much of b stays in the second cache
	smallResult  = 1 << 13 // elements of c that are too few to share between threads
	sliceDepth   = 1 << 11 // the fewest terms worth a partial product
	maxSlices    = 32

	productsPerUnit = 512 // that cost as much as parallel's unit of work, and its waking
	jobsPerWorker   = 4   // so that a worker which wakes late holds nobody up
)

// Multiply overwrites c with a·b. The ColumnStride of c is 1, and c overlaps
// neither operand; a and b have any strides. No term is skipped, so NaN and
// infinity spread as IEEE 754 says, even through a factor of 0.
func Multiply[T float32 | float64](c, a, b Matrix[T]) { multiplyOn(0, c, a, b) }

// MultiplyAlone is [Multiply] on the caller's goroutine, for those who share out the work themselves.
func MultiplyAlone[T float32 | float64](c, a, b Matrix[T]) { multiplyOn(1, c, a, b) }

// A Product is a batch of products, whose matrices lie so many elements apart.
type Product[T float32 | float64] struct {
	C, A, B             Matrix[T]
	Batch               int
	CStep, AStep, BStep int

	// Finish, unless it is nil, is called once for each run of n adjacent elements of C.Data,
	// from the worker that has just completed them.
	Finish func(at, n int)
}

// Run is [Multiply] of each.
func (p Product[T]) Run() {
	for n := range p.Batch {
		c, a, b := p.C, p.A, p.B
		c.Data, a.Data, b.Data = c.Data[n*p.CStep:], a.Data[n*p.AStep:], b.Data[n*p.BStep:]
		if Multiply(c, a, b); p.Finish != nil {
			p.Finish(n*p.CStep, p.CStep)
		}
	}
}

func multiplyOn[T float](threads int, c, a, b Matrix[T]) {
	if c.Rows != a.Rows || c.Columns != b.Columns || a.Columns != b.Rows || (c.ColumnStride != 1 && c.Columns > 1) {
		panic(fmt.Sprintf("linalg: cannot multiply %d×%d by %d×%d into %d×%d with a column stride of %d",
			a.Rows, a.Columns, b.Rows, b.Columns, c.Rows, c.Columns, c.ColumnStride))
	}
	a.mustFit("a")
	b.mustFit("b")
	c.mustFit("c")
	size, depth := c.Rows*c.Columns, a.Columns
	work := float64(size) * float64(depth) / productsPerUnit
	if min(c.Rows, c.Columns) == 1 {
		work *= lanes // each element is read for one product, so memory sets the pace
	}
	switch {
	case size == 0:
	case depth == 0:
		for i := range c.Rows {
			clear(c.row(i))
		}
	case size <= smallResult && depth >= 2*sliceDepth:
		multiplyInSlices(c, a, b, parallel.WorkersUpTo(threads, work))
	default:
		multiply(c, a, b, parallel.WorkersUpTo(threads, work))
	}
}

func multiply[T float](c, a, b Matrix[T], workers int) {
	switch {
	case c.Rows == 1:
		multiplyVector(c, a, b, workers)
	case c.Columns == 1:
		multiplyVector(c.Transposed(), b.Transposed(), a.Transposed(), workers)
	default:
		multiplyInBlocks(c, a, b, workers)
	}
}

// multiplyInSlices shares out the terms of a small product of long operands, such
// as the gradient of a filter, and adds the partial products in order.
func multiplyInSlices[T float](c, a, b Matrix[T], workers int) {
	depth := roundUp(max(sliceDepth, pieces(a.Columns, maxSlices)), blockDepth)
	count, size := pieces(a.Columns, depth), c.Rows*c.Columns
	all := borrow[[maxSlices * smallResult]T](poolsOf[T]().partials)
	defer poolsOf[T]().partials.Put(all)
	partial := func(n int) Matrix[T] { return Matrix[T]{all[n*size:][:size], c.Rows, c.Columns, c.Columns, 1} }
	parallel.Run(workers, count, func(q *parallel.Queue) {
		for n := range q.Jobs {
			multiply(partial(n), a.part(0, n*depth, a.Rows, depth), b.part(n*depth, 0, depth, b.Columns), 1)
		}
	})
	sum := partial(0)
	for n := 1; n < count; n++ {
		addTo(sum.Data, partial(n).Data)
	}
	sum.copyTo(c.Data, c.RowStride)
}

// multiplyInBlocks gives each job a block of c.
func multiplyInBlocks[T float](c, a, b Matrix[T], workers int) {
	rows, columns := blockShape(c.Rows, c.Columns, workers)
	across := pieces(c.Columns, columns)
	parallel.Run(workers, pieces(c.Rows, rows)*across, func(q *parallel.Queue) {
		s := borrow[scratch[T]](poolsOf[T]().scratches)
		defer poolsOf[T]().scratches.Put(s)
		for job := range q.Jobs {
			top, left := job/across*rows, job%across*columns
			for k := 0; k < a.Columns; k += blockDepth {
				s.pack(b.part(k, left, blockDepth, columns))
				s.multiplyPacked(c.part(top, left, rows, columns), a.part(top, k, rows, blockDepth), k > 0)
			}
		}
	})
}

// blockShape cuts c into even blocks of whole tiles, as large as keeps the workers busy.
func blockShape(height, width, workers int) (rows, columns int) {
	down, across := pieces(height, blockRows), pieces(width, blockColumns)
	for {
		rows, columns = roundUp(pieces(height, down), tileRows), roundUp(pieces(width, across), tileColumns)
		switch {
		case workers == 1 || down*across >= jobsPerWorker*workers:
			return rows, columns
		case rows > 2*columns: // each cut across the rows packs b once more
			down *= 2
		case columns > tileColumns:
			across *= 2
		default:
			return rows, columns
		}
	}
}

// A scratch is the memory of one worker. Its size is fixed.
type scratch[T float] struct {
	// panels holds a block of b as panels of tileColumns columns, each row after row.
	panels [blockDepth * blockColumns]T
	// edge stands in for a tile that c's right edge cuts.
	edge [tileRows * tileColumns]T
}

// pack copies a block of b into the panels, and fills the last one up with zeros.
func (s *scratch[T]) pack(b Matrix[T]) {
	loops, depth, done := loopsOf[T](), b.Rows, 0
	from := func(column int) []T { return s.panels[roundDown(column, tileColumns)*depth+column%tileColumns:] }
	whole := roundDown(b.Columns, tileColumns)
	if whole < b.Columns {
		clear(from(whole)[:depth*tileColumns])
	}
	switch {
	case b.ColumnStride == 1 && whole > 0:
		loops.PackRows(s.panels[:], b.Data, depth, whole, b.RowStride)
		done = whole
	case b.RowStride == 1 && depth >= lanes:
		for ; done+lanes <= b.Columns; done += lanes {
			loops.PackColumns(from(done), b.Data[done*b.ColumnStride:], depth, b.ColumnStride)
		}
	}
	for done < b.Columns {
		rest := b.part(0, done, depth, tileColumns-done%tileColumns)
		rest.copyTo(from(done), tileColumns)
		done += rest.Columns
	}
}

// multiplyPacked multiplies a by the panels, and stores that in c or adds it.
func (s *scratch[T]) multiplyPacked(c, a Matrix[T], add bool) {
	tile, depth := loopsOf[T]().Tile, a.Columns
	for i := 0; i < c.Rows; i += tileRows {
		rows, to, from := min(tileRows, c.Rows-i), c.Data[i*c.RowStride:], a.Data[i*a.RowStride:]
		for j := 0; j < c.Columns; j += tileColumns {
			panel := s.panels[j*depth:][:depth*tileColumns]
			if j+tileColumns <= c.Columns {
				tile(to[j:], from, panel, rows, c.RowStride, a.RowStride, a.ColumnStride, add)
				continue
			}
			cut := c.part(i, j, rows, tileColumns)
			if add {
				clear(s.edge[:])
				cut.copyTo(s.edge[:], tileColumns)
			}
			tile(s.edge[:], from, panel, rows, tileColumns, a.RowStride, a.ColumnStride, add)
			Matrix[T]{s.edge[:], rows, cut.Columns, tileColumns, 1}.copyTo(cut.Data, cut.RowStride)
		}
	}
}

func addTo[T float](dst, x []T) {
	for i, v := range x[:len(dst)] {
		dst[i] += v
	}
}

type pools struct{ scratches, partials *sync.Pool }

var pools32, pools64 = pools{new(sync.Pool), new(sync.Pool)}, pools{new(sync.Pool), new(sync.Pool)}

func poolsOf[T float]() pools {
	if isSingle[T]() {
		return pools32
	}
	return pools64
}

func borrow[S any](pool *sync.Pool) *S {
	if s, ok := pool.Get().(*S); ok {
		return s
	}
	return new(S)
}
