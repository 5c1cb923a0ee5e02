// Package array holds the kernels of plain array arithmetic: elementwise functions,
// matrix products, reductions and rearranging. Our machine runs them in place of
// Gorgonia's own ops, and our layers are made of them.
package array

import (
	"math"

	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/parallel"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// The cost of one element, in the units of parallel.Workers.
const cheap, costly = 0.25, 4

// inPieces cuts the range from 0 to n into pieces, and spreads them over the cores.
func inPieces(n int, cost float64, visit func(from, to int)) {
	const work = 1 << 11 // of a piece
	piece := max(1, int(work/cost))
	workers := parallel.Workers(float64(n) * cost)
	if workers == 1 {
		visit(0, n)
		return
	}
	parallel.Run(workers, device.Blocks(n, piece), func(q *parallel.Queue) {
		for job := range q.Jobs {
			visit(job*piece, min(n, (job+1)*piece))
		}
	})
}

// A Unary is the kernel of a function of each element.
type Unary int

// The functions, in the order of formulas.cuh.
const (
	Abs Unary = iota
	Sign
	Ceil
	Floor
	Sin
	Cos
	Exp
	Log
	Log2
	Neg
	Square
	Sqrt
	Inverse
	InverseSqrt
	Cube
	Tanh
	Sigmoid
	Log1p
	Expm1
	Softplus
)

// throughCalls holds the functions that are not worth a loop of their own.
var throughCalls = map[Unary]func(float64) float64{
	Ceil: math.Ceil, Floor: math.Floor, Sin: math.Sin, Cos: math.Cos, Exp: math.Exp, Log: math.Log, Log2: math.Log2,
	Tanh: math.Tanh, Log1p: math.Log1p, Expm1: math.Expm1,
	InverseSqrt: func(x float64) float64 { return 1 / math.Sqrt(x) },
	Sigmoid:     func(x float64) float64 { return 1 / (1 + math.Exp(-x)) },
	Softplus:    func(x float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) },
}

// Run implements [op.Kernel].
func (k Unary) Run(out op.Tensor, in []op.Tensor) error {
	op.ByType(out, unary[float32], unary[float64])(k, out, in[0])
	return nil
}

func unary[T kernels.Float](k Unary, out, in op.Tensor) {
	y, x := op.Flat[T](out), op.Flat[T](in)
	if f := throughCalls[k]; f != nil {
		inPieces(len(y), costly, func(from, to int) {
			for i := from; i < to; i++ {
				y[i] = T(f(float64(x[i])))
			}
		})
		return
	}
	inPieces(len(y), cheap, func(from, to int) { cheapUnary(k, y[from:to], x[from:to]) })
}

func cheapUnary[T kernels.Float](k Unary, y, x []T) {
	y = y[:len(x)]
	switch k {
	case Abs:
		for i, v := range x {
			y[i] = max(v, -v)
		}
	case Sign:
		for i, v := range x {
			y[i] = [...]T{v, 1, -1}[one(v > 0)+2*one(v < 0)]
		}
	case Neg:
		for i, v := range x {
			y[i] = -v
		}
	case Square:
		for i, v := range x {
			y[i] = v * v
		}
	case Sqrt:
		for i, v := range x {
			y[i] = T(math.Sqrt(float64(v)))
		}
	case Inverse:
		for i, v := range x {
			y[i] = 1 / v
		}
	case Cube:
		for i, v := range x {
			y[i] = v * v * v
		}
	default:
		panic("unknown unary function")
	}
}

// one is 1 or 0. Indexing by it avoids a branch that cannot be predicted.
func one(b bool) int {
	if b {
		return 1
	}
	return 0
}

// Launch implements [op.DeviceKernel].
func (k Unary) Launch(q device.Queue, out op.Tensor, in []op.Tensor) error {
	return q.Each(out.Elem().Kernel("unary"), out.Size(), out.Size(), int(k), out.Ptr, in[0].Ptr)
}

// A Binary is the kernel of a function of each pair of elements. An operand with one
// element serves every pair. A comparison gives 1 or 0.
type Binary int

// The functions, in the order of formulas.cuh.
const (
	Add Binary = iota
	Sub
	Mul
	Div
	Pow
	Less
	Greater
	LessOrEqual
	GreaterOrEqual
	Equal
	NotEqual
)

// Run implements [op.Kernel].
func (k Binary) Run(out op.Tensor, in []op.Tensor) error {
	op.ByType(out, binary[float32], binary[float64])(k, out, in)
	return nil
}

func binary[T kernels.Float](k Binary, out op.Tensor, in []op.Tensor) {
	y, a, b := op.Flat[T](out), op.Flat[T](in[0]), op.Flat[T](in[1])
	cost := cheap
	if k == Pow {
		cost = costly
	}
	inPieces(len(y), cost, func(from, to int) {
		// A scalar is repeated along a short row, so that one loop serves all forms.
		var row [256]T
		for _, operand := range [][]T{a, b} {
			for i := 0; len(operand) < len(y) && i < min(len(row), to-from); i++ {
				row[i] = operand[0]
			}
		}
		for ; from < to; from += len(row) {
			part := func(operand []T) []T {
				if len(operand) < len(y) {
					return row[:]
				}
				return operand[from:]
			}
			pairs(k, y[from:min(to, from+len(row))], part(a), part(b))
		}
	})
}

func pairs[T kernels.Float](k Binary, y, a, b []T) {
	a, b = a[:len(y)], b[:len(y)]
	switch k {
	case Add:
		for i := range y {
			y[i] = a[i] + b[i]
		}
	case Sub:
		for i := range y {
			y[i] = a[i] - b[i]
		}
	case Mul:
		for i := range y {
			y[i] = a[i] * b[i]
		}
	case Div:
		for i := range y {
			y[i] = a[i] / b[i]
		}
	case Pow:
		for i := range y {
			y[i] = T(math.Pow(float64(a[i]), float64(b[i])))
		}
	default:
		// Each comparison's answer for operands that are unordered, less, equal and greater.
		answers := [...][4]T{
			Less: {0, 1, 0, 0}, Greater: {0, 0, 0, 1}, LessOrEqual: {0, 1, 1, 0},
			GreaterOrEqual: {0, 0, 1, 1}, Equal: {0, 0, 1, 0}, NotEqual: {1, 1, 0, 1},
		}[k]
		for i := range y {
			y[i] = answers[(one(a[i] <= b[i])+one(a[i] == b[i])+3*one(a[i] > b[i]))&3]
		}
	}
}

// Launch implements [op.DeviceKernel].
func (k Binary) Launch(q device.Queue, out op.Tensor, in []op.Tensor) error {
	return q.Each(out.Elem().Kernel("binary"), out.Size(), out.Size(), int(k), out.Ptr,
		in[0].Ptr, one(in[0].Size() > 1), in[1].Ptr, one(in[1].Size() > 1))
}
