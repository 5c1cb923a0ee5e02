// Package smooth is the engine of the smoothness penalty, on row-major arrays that have
// been checked. It reads a field once for the penalty and once for its gradient.
//
// Rows that have the same neighbours are taken as one run, so narrow fields are fast too.
// A neighbour that is missing along y or z is the element itself, which adds nothing. The
// runs depend on the shape alone, so results have the same bits on any number of threads.
package smooth

import (
	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/cpu/loop"
	"github.com/gorgonia-spatial/spatial/internal/ints"
	"github.com/gorgonia-spatial/spatial/internal/parallel"
)

const (
	longestRun = 1 << 12 // whose terms are summed in the field's own type
	jobSize    = 1 << 14
	cost       = 0.25 // of an element, in the units of parallel.Workers
)

// Penalty returns the sum over the axes of the mean squared step between neighbours.
func Penalty[T loop.Float](values []T, sizes check.Field) (penalty float64) {
	f, weights := newField(values, sizes), sizes.Weights()
	sums := make([]float64, f.jobs())
	f.eachRun(func(job int, r run[T]) {
		x, y, z := loopsOf[T]().Squares(r.moved(r.down), r.moved(r.back), r.line, r.joined)
		sums[job] += weights[0]*float64(x) + weights[1]*float64(y) + weights[2]*float64(z)
	})
	for _, sum := range sums {
		penalty += sum
	}
	return penalty
}

// Gradient sets dst to scale times the gradient of [Penalty].
func Gradient[T loop.Float](dst, values []T, sizes check.Field, scale float64) {
	weights := sizes.Weights()
	x, y, z := T(2*scale*weights[0]), T(2*scale*weights[1]), T(2*scale*weights[2])
	newField(values, sizes).eachRun(func(_ int, r run[T]) {
		loopsOf[T]().Laplacian(dst[r.from:r.to], r.moved(r.up), r.moved(r.down), r.moved(r.front), r.moved(r.back), r.line, r.joined, x, y, z)
	})
}

type field[T loop.Float] struct {
	values               []T
	width, height, depth int
	joined               []T // as the loops take it, from the start of a row
}

func newField[T loop.Float](values []T, sizes check.Field) *field[T] {
	f := &field[T]{values, sizes.Length[0], sizes.Length[1], sizes.Length[2], nil}
	f.joined = make([]T, min(len(values), longestRun+f.width)+1)
	for i := range f.joined {
		f.joined[i] = 1
	}
	for i := 0; i < len(f.joined); i += max(f.width, 1) {
		f.joined[i] = 0
	}
	return f
}

func (f *field[T]) jobs() int { return ints.CeilDiv(len(f.values), jobSize) }

// A run is consecutive elements whose neighbours along y and z lie equally far from them.
type run[T loop.Float] struct {
	values, line, joined  []T
	from, to              int
	up, down, front, back int
}

func (r *run[T]) moved(by int) []T { return r.values[r.from+by : r.to+by] }

// eachRun covers the field. The runs of one job come in order, on one goroutine.
func (f *field[T]) eachRun(visit func(job int, r run[T])) {
	parallel.Run(parallel.Workers(cost*float64(len(f.values))), f.jobs(), func(q *parallel.Queue) {
		for job := range q.Jobs {
			for from := job * jobSize; from < min(len(f.values), (job+1)*jobSize); {
				r := f.runAt(from, (job+1)*jobSize)
				visit(job, r)
				from = r.to
			}
		}
	})
}

// runAt returns the run that starts at an element and ends by a limit.
func (f *field[T]) runAt(from, limit int) run[T] {
	row, last := from/f.width, len(f.values)-1
	y, z, rows := row%f.height, row/f.height%f.depth, 1
	r := run[T]{values: f.values, joined: f.joined[from%f.width:], from: from}
	r.up, r.down = neighbours(y, f.height, f.width)
	r.front, r.back = neighbours(z, f.depth, f.width*f.height)
	if r.up != 0 && r.down != 0 {
		rows = f.height - 1 - y
	}
	if from == 0 || from == last { // its line would leave the array
		r.to, r.line = from+1, []T{f.values[max(from-1, 0)], f.values[from], f.values[min(from+1, last)]}
		return r
	}
	r.to = min((row+rows)*f.width, from+longestRun, limit, last)
	r.line = f.values[from-1 : r.to+1]
	return r
}

// neighbours returns the offsets of the elements before and after index i of n, or 0 for none.
func neighbours(i, n, stride int) (before, after int) {
	return -min(i, 1) * stride, min(n-1-i, 1) * stride
}
