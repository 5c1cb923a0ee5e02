package spline

import (
	"math"

	"github.com/gorgonia-spatial/spatial/internal/cpu/linalg"
	"github.com/gorgonia-spatial/spatial/internal/ints"
	"github.com/gorgonia-spatial/spatial/internal/parallel"
)

const (
	tilePixels = 512 // that are worked on together

	// mostTabulated is the largest table of weights that is kept, in elements. Past it, the
	// terms are worked out again in each call, so that memory does not grow with pixels × controls.
	mostTabulated = 1 << 24
)

func (s *Spline) tiles() int { return ints.CeilDiv(s.Pixels(), tilePixels) }

// tile returns a tile's first pixel, in row-major order, and how many it has.
func (s *Spline) tile(t int) (first, count int) {
	return t * tilePixels, min(tilePixels, s.Pixels()-t*tilePixels)
}

// terms returns a row for each term and a column for each pixel of a tile, in the given memory.
func (s *Spline) terms(t int, memory []float64) linalg.Matrix[float64] {
	first, count := s.tile(t)
	k := len(s.Controls)
	ones, xs, ys := memory[k*count:][:count], memory[(k+1)*count:][:count], memory[(k+2)*count:][:count]
	for i := range count {
		x, y := (first+i)%s.X.Length, (first+i)/s.X.Length
		ones[i], xs[i], ys[i] = 1, s.X.First+float64(x)*s.X.Step, s.Y.First+float64(y)*s.Y.Step
	}
	for j, c := range s.Controls {
		row := memory[j*count:][:count]
		for i := range row {
			dx, dy := xs[i]-c[0], ys[i]-c[1]
			row[i] = bend(dx*dx + dy*dy)
		}
	}
	return matrix(memory, s.Terms(), count)
}

// tabulate returns each control's weight at each pixel, tile after tile. Unlike the terms,
// the weights do not cancel, so float32 can hold them.
func tabulate[T float](s *Spline) []T {
	k := len(s.Controls)
	table := make([]T, k*s.Pixels())
	parallel.Run(parallel.WorkersUpTo(s.Threads, float64(len(table))), s.tiles(), func(q *parallel.Queue) {
		terms, weights := make([]float64, s.Terms()*tilePixels), make([]float64, k*tilePixels)
		for t := range q.Jobs {
			first, count := s.tile(t)
			linalg.MultiplyAlone(matrix(weights, k, count), s.solution().Transposed(), s.terms(t, terms))
			for i, w := range weights[:k*count] {
				table[first*k+i] = T(w)
			}
		}
	})
	return table
}

func (s *Spline) solution() linalg.Matrix[float64] {
	return matrix(s.Solution, s.Terms(), len(s.Controls))
}

func matrix[T float](data []T, rows, columns int) linalg.Matrix[T] {
	return linalg.Matrix[T]{Data: data[:rows*columns], Rows: rows, Columns: columns, RowStride: columns, ColumnStride: 1}
}

// bend returns r²·log(r), given r². Its logarithm is several times as fast as math.Log: a
// table gives that of the leading bits, and five terms of a series give the rest. At 0 the
// logarithm comes out finite, so the product is 0.
func bend(squared float64) float64 {
	const fractionBits, bias = 52, 1023
	bits := math.Float64bits(squared)
	exponent, fraction := int(bits>>fractionBits)-bias, bits&(1<<fractionBits-1)
	near := &logarithms[fraction>>(fractionBits-leadingBits)]
	d := math.Float64frombits(bias<<fractionBits|fraction)*near.inverse - 1
	rest := d + d*d*(-1.0/2+d*(1.0/3)+d*d*(-1.0/4+d*(1.0/5)))
	return 0.5 * squared * (float64(exponent)*math.Ln2 + near.log + rest)
}

const leadingBits = 8

// logarithms is for the middles of equal steps from 1 to 2.
var logarithms = func() (table [1 << leadingBits]struct{ inverse, log float64 }) {
	for i := range table {
		table[i].inverse = 1 / (1 + (float64(i)+0.5)/float64(len(table)))
		table[i].log = -math.Log(table[i].inverse)
	}
	return table
}()
