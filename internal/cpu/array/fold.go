package array

import (
	"math"

	"github.com/gorgonia-spatial/spatial/internal/cpu/scratch"
)

// A Fold is a way to combine many terms into one.
type Fold int

// The folds. A NaN among the terms makes a sum or a maximum NaN.
const (
	Sum Fold = iota
	Max
	ties // counts the terms that equal their maximum
)

// A Reduction splits the axes of a row-major array in two lists, each with the fastest first.
type Reduction struct{ Kept, Folded []Axis }

// Reduce folds x into out, and divides by divisor.
func Reduce[T Float](f Fold, r Reduction, out, x []T, divisor float64) {
	fold(f, r, out, x, nil, divisor)
}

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

// ReduceGrad is the gradient of [Reduce]. Equal maxima share theirs evenly. results holds the
// axes of x, the fastest first, with the strides of the results.
func ReduceGrad[T Float](f Fold, r Reduction, results []Axis, dX, x, dOut []T, divisor float64) {
	memory, giveBack := scratch.Borrow[T](2 * len(dOut))
	defer giveBack()
	shares, tops := memory[:len(dOut)], memory[len(dOut):]
	if f == Max {
		fold(Max, r, tops, x, nil, 1)
		fold(ties, r, shares, x, tops, 1)
	}
	for i, d := range dOut {
		if f != Max {
			shares[i] = T(divisor)
		}
		shares[i] = d / shares[i]
	}
	run, outer := fastest(results)
	inPieces(len(dX), cheap, func(from, to int) {
		for from < to {
			first, n := from%run.Length, min(run.Length-from%run.Length, to-from)
			at := offset(outer, from/run.Length) + first*run.Stride
			moveRun(dX[from:], shares[at:], n, 1, run.Stride)
			for i := 0; f == Max && i < n; i++ {
				if !isTie(x[from+i], tops[at+i*run.Stride]) {
					dX[from+i] = 0
				}
			}
			from += n
		}
	})
}

// fold reduces x into out, and divides by divisor. tops holds the maxima, for ties.
//
// A job takes a tile of neighbouring results and combines their terms in float64. Where
// tiles are few the terms are cut into parts too, which are combined in order. All of
// that follows from the shape, so any number of threads gives the same bits.
func fold[T Float](f Fold, r Reduction, out, x, tops []T, divisor float64) {
	const (
		tile        = 512
		enoughJobs  = 64
		workPerPart = 1 << 15
	)
	kept, outer := fastest(r.Kept)
	tilesInRow, terms := blocks(kept.Length, tile), Count(r.Folded)
	tiles, width := tilesInRow*Count(outer), min(kept.Length, tile)
	parts := max(1, min(enoughJobs/tiles, terms*width/workPerPart, terms))
	part := blocks(terms, parts)
	partial, giveBack := scratch.Borrow[float64](len(out) * parts * one(parts > 1))
	defer giveBack()

	inPieces(tiles*parts, cheap*float64(part*width), func(from, to int) {
		var room [tile]float64
		for job := from; job < to; job++ {
			row, left, p := job%tiles/tilesInRow, job%tilesInRow*tile, job/tiles
			first, totals := row*kept.Length+left, room[:min(tile, kept.Length-left)]
			foldTile(f, totals, x[offset(outer, row)+left*kept.Stride:], tops[min(first, len(tops)):],
				kept.Stride, r.Folded, p*part, min(terms, (p+1)*part))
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
func foldTile[T Float](f Fold, totals []float64, x, tops []T, step int, folded []Axis, first, end int) {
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
			foldRows(f, totals, x, tops, n, step)
		} else {
			foldColumns(f, totals, x, tops, n, run.Stride)
		}
		first += n
	}
}

// foldRows adds to each total a row of n terms.
func foldRows[T Float](f Fold, totals []float64, x, tops []T, n, pitch int) {
	for i := range totals {
		switch row := x[i*pitch:][:n]; f {
		case Sum:
			totals[i] += sum(row)
		case Max:
			totals[i] = max(totals[i], greatest(row))
		case ties:
			count := 0
			for _, v := range row {
				count += one(isTie(v, tops[i]))
			}
			totals[i] += float64(count)
		}
	}
}

// foldColumns adds to the totals n rows, each with a term for every total.
func foldColumns[T Float](f Fold, totals []float64, x, tops []T, n, pitch int) {
	for y := range n {
		switch row := x[y*pitch:][:len(totals)]; f {
		case Sum:
			for i, v := range row {
				totals[i] += float64(v)
			}
		case Max:
			for i, v := range row {
				if v := float64(v); !(v <= totals[i]) {
					totals[i] = max(totals[i], v)
				}
			}
		case ties:
			for i, v := range row {
				totals[i] += float64(one(isTie(v, tops[i])))
			}
		}
	}
}

// sum keeps four sums, so that no addition waits for the one before.
func sum[T Float](row []T) float64 {
	var a, b, c, d float64
	for ; len(row) >= 4; row = row[4:] {
		a, b, c, d = a+float64(row[0]), b+float64(row[1]), c+float64(row[2]), d+float64(row[3])
	}
	for _, v := range row {
		a += float64(v)
	}
	return (a + b) + (c + d)
}

func greatest[T Float](row []T) float64 {
	top := row[0]
	for _, v := range row {
		if !(v <= top) { // rare, and true of NaN
			top = max(top, v)
		}
	}
	return float64(top)
}

// isTie reports whether v is a maximum. If any term is NaN, the NaNs are.
func isTie[T Float](v, top T) bool { return v == top || math.IsNaN(float64(v)) }
