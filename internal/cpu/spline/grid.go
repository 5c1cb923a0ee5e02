package spline

import (
	"sync"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/cpu/linalg"
	"github.com/gorgonia-spatial/spatial/internal/parallel"
)

type float interface{ float32 | float64 }

// An Array is a grid (N,H,W,2), or points (N,K,2). The caller has checked it.
type Array[T any] struct {
	Data []T
	check.Array
}

const (
	groupItems  = 32 // of the batch, that share one product with a tile
	mostPartial = 32 // sums of the gradient, each of a run of tiles
	perUnit     = 16 // multiply-adds that cost as much as parallel's unit of work
)

// Grid writes the position of each output pixel.
func Grid[T float](s *Spline, grid, points Array[T]) {
	if s.Tabulated {
		combine(s, grid, tabulated[T](s), rowsOf[T](points))
		return
	}
	from := rowsOf[float64](points)
	coefficients := newMatrix[float64](from.Rows, s.Terms())
	linalg.MultiplyAlone(coefficients, from, s.solution().Transposed())
	combine(s, grid, direct(s), coefficients)
}

// GridGrad writes the gradient of the points. It has the same bits on any number of threads.
func GridGrad[T float](s *Spline, dPoints, dGrid Array[T]) {
	if s.Tabulated {
		setRows(dPoints, project(s, dGrid, tabulated[T](s)))
		return
	}
	dCoefficients := project(s, dGrid, direct(s))
	rows := newMatrix[float64](dCoefficients.Rows, len(s.Controls))
	linalg.MultiplyAlone(rows, dCoefficients, s.solution())
	setRows(dPoints, rows)
}

// A basis is the functions of position that a grid is a weighted sum of.
type basis[W float] struct {
	functions int
	cost      int // of finding one value, in multiply-adds
	memory    int // that tile needs
	// tile returns a row for each function and a column for each pixel of a tile.
	tile func(t int, memory []W) linalg.Matrix[W]
}

func direct(s *Spline) basis[float64] {
	return basis[float64]{functions: s.Terms(), cost: 32, memory: s.Terms() * tilePixels, tile: s.terms}
}

func tabulated[T float](s *Spline) basis[T] {
	load, ok := any(s.singles).(func() []T)
	if !ok {
		load = any(s.doubles).(func() []T)
	}
	table, k := load(), len(s.Controls)
	return basis[T]{functions: k, tile: func(t int, _ []T) linalg.Matrix[T] {
		first, count := s.tile(t)
		return matrix(table[first*k:], k, count)
	}}
}

// run shares jobs out. Each gets memory for a tile of the basis, and for one of a group's grids.
func (b basis[W]) run(s *Spline, items, jobs int, job func(j int, forBasis, forGrids []W)) {
	work := float64(s.Pixels()) * float64(b.functions) * float64(b.cost+2*items) / perUnit
	parallel.Run(parallel.WorkersUpTo(s.Threads, work), jobs, func(q *parallel.Queue) {
		length := b.memory + 2*groupItems*tilePixels
		memory, _ := idle.Get().(*[]W)
		if memory == nil || len(*memory) < length {
			memory = new(make([]W, length))
		}
		defer idle.Put(memory)
		for j := range q.Jobs {
			job(j, (*memory)[:b.memory], (*memory)[b.memory:])
		}
	})
}

var idle sync.Pool

// combine writes the grid from coefficients, which has a row for the x and the y of each item.
func combine[T, W float](s *Spline, grid Array[T], b basis[W], coefficients linalg.Matrix[W]) {
	items := grid.Shape[0]
	b.run(s, items, s.tiles(), func(t int, forBasis, forGrids []W) {
		tile := b.tile(t, forBasis)
		for item := 0; item < items; item += groupItems {
			rows := matrix(forGrids, 2*min(groupItems, items-item), tile.Columns)
			linalg.MultiplyAlone(rows, matrix(coefficients.Data[2*item*b.functions:], rows.Rows, b.functions), tile)
			eachRun(s, grid, t, item, rows, func(pairs []T, xs, ys []W, step, toY int) {
				for i, x := range xs {
					pairs[i*step], pairs[i*step+toY] = T(x), T(ys[i])
				}
			})
		}
	})
}

// project is the transpose of combine.
func project[T, W float](s *Spline, dGrid Array[T], b basis[W]) linalg.Matrix[float64] {
	items, runs := dGrid.Shape[0], min(s.tiles(), mostPartial)
	size := 2 * items * b.functions
	partial := make([]float64, runs*size)
	b.run(s, items, runs, func(run int, forBasis, forGrids []W) {
		product := make([]W, 2*min(groupItems, items)*b.functions)
		for t := run; t < s.tiles(); t += runs {
			tile := b.tile(t, forBasis)
			for item := 0; item < items; item += groupItems {
				rows := matrix(forGrids, 2*min(groupItems, items-item), tile.Columns)
				eachRun(s, dGrid, t, item, rows, func(pairs []T, xs, ys []W, step, toY int) {
					for i := range xs {
						xs[i], ys[i] = W(pairs[i*step]), W(pairs[i*step+toY])
					}
				})
				term := matrix(product, rows.Rows, b.functions)
				linalg.MultiplyAlone(term, rows, tile.Transposed())
				add(partial[run*size+2*item*b.functions:], term.Data)
			}
		}
	})
	for run := 1; run < runs; run++ {
		add(partial, partial[run*size:][:size])
	}
	return matrix(partial, 2*items, b.functions)
}

func add[W float](sum []float64, term []W) {
	for i, v := range term {
		sum[i] += float64(v)
	}
}

// eachRun pairs the parts of a tile that lie in one row of a grid with the same parts of rows,
// for the items from firstItem on. In pairs, pixels are step apart, and a y is toY after its x.
func eachRun[T, W float](s *Spline, grid Array[T], t, firstItem int, rows linalg.Matrix[W], visit func(pairs []T, xs, ys []W, step, toY int)) {
	first, count := s.tile(t)
	perItem, perRow, step, toY := grid.Stride(0), grid.Stride(1), grid.Stride(2), grid.Stride(3)
	for item := range rows.Rows / 2 {
		xs, ys := rows.Data[2*item*count:], rows.Data[(2*item+1)*count:]
		for done := 0; done < count; {
			x, y := (first+done)%s.X.Length, (first+done)/s.X.Length
			length := min(count-done, s.X.Length-x)
			visit(grid.Data[(firstItem+item)*perItem+y*perRow+x*step:], xs[done:][:length], ys[done:][:length], step, toY)
			done += length
		}
	}
}

func newMatrix[W float](rows, columns int) linalg.Matrix[W] {
	return matrix(make([]W, rows*columns), rows, columns)
}

// rowsOf returns a row for the xs and the ys of each item.
func rowsOf[W, T float](points Array[T]) linalg.Matrix[W] {
	rows := newMatrix[W](2*points.Shape[0], points.Shape[1])
	points.each(func(i int, v *T) { rows.Data[i] = W(*v) })
	return rows
}

// setRows is the reverse of rowsOf.
func setRows[T float](points Array[T], rows linalg.Matrix[float64]) {
	points.each(func(i int, v *T) { *v = T(rows.Data[i]) })
}

// each visits points in the order of their rows.
func (a Array[T]) each(visit func(i int, v *T)) {
	perItem, perPoint, toY, count := a.Stride(0), a.Stride(1), a.Stride(2), a.Shape[1]
	for row := range 2 * a.Shape[0] {
		for k := range count {
			visit(row*count+k, &a.Data[row/2*perItem+k*perPoint+row%2*toY])
		}
	}
}
