package array

import (
	"math"

	"github.com/gorgonia-spatial/spatial/internal/cpu/scratch"
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// fastest splits the first axis off a list, which may be empty.
func fastest(axes []device.Axis) (first device.Axis, rest []device.Axis) {
	if len(axes) == 0 {
		return device.Axis{Length: 1, Stride: 1}, nil
	}
	return axes[0], axes[1:]
}

// fold reduces x into out, and divides by divisor. tops holds the maxima, for Ties.
//
// A job takes a tile of neighbouring results and combines their terms in float64. Where
// tiles are few the terms are cut into parts too, which are combined in order. All of
// that follows from the shape, so any number of threads gives the same bits.
func fold[T kernels.Float](f device.Fold, r device.Reduction, out, x, tops []T, divisor float64) {
	const (
		tile        = 512
		enoughJobs  = 64
		workPerPart = 1 << 15
	)
	kept, outer := fastest(r.Kept)
	tilesInRow, terms := device.Blocks(kept.Length, tile), device.Count(r.Folded)
	tiles, width := tilesInRow*device.Count(outer), min(kept.Length, tile)
	parts := max(1, min(enoughJobs/tiles, terms*width/workPerPart, terms))
	part := device.Blocks(terms, parts)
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
			if term := partial[p*len(out)+i]; f == device.Max {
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
func foldTile[T kernels.Float](f device.Fold, totals []float64, x, tops []T, step int, folded []device.Axis, first, end int) {
	start := 0.0
	if f == device.Max {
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
func foldRows[T kernels.Float](f device.Fold, totals []float64, x, tops []T, n, pitch int) {
	for i := range totals {
		switch row := x[i*pitch:][:n]; f {
		case device.Sum:
			totals[i] += sum(row)
		case device.Max:
			totals[i] = max(totals[i], greatest(row))
		case device.Ties:
			ties := 0
			for _, v := range row {
				ties += one(isTie(v, tops[i]))
			}
			totals[i] += float64(ties)
		}
	}
}

// foldColumns adds to the totals n rows, each with a term for every total.
func foldColumns[T kernels.Float](f device.Fold, totals []float64, x, tops []T, n, pitch int) {
	for y := range n {
		switch row := x[y*pitch:][:len(totals)]; f {
		case device.Sum:
			for i, v := range row {
				totals[i] += float64(v)
			}
		case device.Max:
			for i, v := range row {
				if v := float64(v); !(v <= totals[i]) {
					totals[i] = max(totals[i], v)
				}
			}
		case device.Ties:
			for i, v := range row {
				totals[i] += float64(one(isTie(v, tops[i])))
			}
		}
	}
}

// sum keeps four sums, so that no addition waits for the one before.
func sum[T kernels.Float](row []T) float64 {
	var a, b, c, d float64
	for ; len(row) >= 4; row = row[4:] {
		a, b, c, d = a+float64(row[0]), b+float64(row[1]), c+float64(row[2]), d+float64(row[3])
	}
	for _, v := range row {
		a += float64(v)
	}
	return (a + b) + (c + d)
}

func greatest[T kernels.Float](row []T) float64 {
	top := row[0]
	for _, v := range row {
		if !(v <= top) { // rare, and true of NaN
			top = max(top, v)
		}
	}
	return float64(top)
}

// isTie reports whether v is a maximum. If any term is NaN, the NaNs are.
func isTie[T kernels.Float](v, top T) bool { return v == top || math.IsNaN(float64(v)) }
