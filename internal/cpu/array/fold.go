package array

import (
	"math"

	"github.com/gorgonia-spatial/spatial/internal/cpu/scratch"
	"github.com/gorgonia-spatial/spatial/internal/ints"
)

// A Fold is a way to combine many terms into one.
type Fold int

// The folds. A NaN among the terms makes a sum or a maximum NaN.
const (
	Sum Fold = iota
	Max
)

const mostResults = 512 // of a job

// A Reduction splits the axes of a row-major array in two lists, each with the fastest first.
type Reduction struct{ Kept, Folded []Axis }

// ReduceIntegers is Reduce in exact arithmetic.
func ReduceIntegers(f Fold, r Reduction, out, x []int64) {
	for i := range out {
		x := x[offset(r.Kept, i):]
		out[i] = x[0]
		for j := 1; j < Count(r.Folded); j++ {
			if term := x[offset(r.Folded, j)]; f == Max {
				out[i] = max(out[i], term)
			} else {
				out[i] += term
			}
		}
	}
}

// Reduce folds x into out, and divides by divisor.
//
// A job takes a tile of neighbouring results and combines their terms in float64. Where
// tiles are few the terms are cut into parts too, which are combined in order. All of
// that follows from the shape, so any number of threads gives the same bits.
func Reduce[T Float](f Fold, r Reduction, out, x []T, divisor float64) {
	const (
		enoughJobs  = 64
		workPerPart = 1 << 15
	)
	kept, outer := fastest(r.Kept)
	tile, terms := mostResults, Count(r.Folded)
	if kept.Stride > 1 { // whole results are the best jobs
		tile = max(1, min(tile, workPerPart/terms))
	}
	tilesInRow := ints.CeilDiv(kept.Length, tile)
	tiles, width := tilesInRow*Count(outer), min(kept.Length, tile)
	parts := max(1, min(enoughJobs/tiles, terms*width/workPerPart, terms))
	part := ints.CeilDiv(terms, parts)
	partial, giveBack := scratch.Borrow[float64](len(out) * parts * one(parts > 1))
	defer giveBack()

	inPieces(tiles*parts, cheap*float64(part*width), func(from, to int) {
		room, giveBack := scratch.Borrow[float64](2 * mostResults)
		defer giveBack()
		for job := from; job < to; job++ {
			row, left, p := job%tiles/tilesInRow, job%tilesInRow*tile, job/tiles
			first, totals := row*kept.Length+left, room[:min(tile, kept.Length-left)]
			foldTile(f, totals, room[mostResults:], x[offset(outer, row)+left*kept.Stride:], kept.Stride, r.Folded, p*part, min(terms, (p+1)*part))
			if parts > 1 {
				copy(partial[p*len(out)+first:], totals)
				continue
			}
			for i, total := range totals {
				out[first+i] = T(total / divisor)
			}
		}
	})
	for i := 0; parts > 1 && i < len(out); i++ {
		total := partial[i]
		for p := 1; p < parts; p++ {
			if term := partial[p*len(out)+i]; f == Max {
				total = max(total, term)
			} else {
				total += term
			}
		}
		out[i] = T(total / divisor)
	}
}

// foldTile sets totals, whose results lie step apart in x, from the terms first to end.
// Its inner loop runs along whichever axis is adjacent in memory.
func foldTile[T Float](f Fold, totals, wide []float64, x []T, step int, folded []Axis, first, end int) {
	start := 0.0
	if f == Max {
		start = math.Inf(-1)
	}
	for i := range totals {
		totals[i] = start
	}
	run, outer := fastest(folded)
	for first < end {
		n := min(run.Length-first%run.Length, end-first)
		x := x[offset(outer, first/run.Length)+first%run.Length*run.Stride:]
		if run.Stride == 1 && len(folded) > 0 {
			foldRows(f, totals, x, n, step)
		} else {
			foldColumns(f, totals, wide, x, n, run.Stride)
		}
		first += n
	}
}

// foldRows adds to each total a row of n terms.
func foldRows[T Float](f Fold, totals []float64, x []T, n, pitch int) {
	top := loopsOf[T]().Top
	for i := range totals {
		if row := x[i*pitch:][:n]; f == Sum {
			totals[i] += sum(row)
		} else {
			totals[i] = max(totals[i], float64(top(row, row[0])))
		}
	}
}

// foldColumns adds to the totals n rows, each with a term for every total. wide is room for one.
func foldColumns[T Float](f Fold, totals, wide []float64, x []T, n, pitch int) {
	combine := [...]func(y, a, b []float64){Sum: double.Add, Max: double.Greatest}[f]
	for y := range n {
		switch row := any(x[y*pitch:][:len(totals)]).(type) {
		case []float32:
			double.Widen(wide[:len(row)], row)
			combine(totals, totals, wide)
		case []float64:
			combine(totals, totals, row)
		}
	}
}

func sum[T Float](row []T) float64 {
	if singles, ok := any(row).([]float32); ok {
		return double.TotalOfSingles(singles)
	}
	return float64(loopsOf[T]().Total(row))
}
