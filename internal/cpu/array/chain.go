package array

import (
	"math"
	"sync"
	"unsafe"
)

// The limits of a [Chain]. So few steps never need more rows.
const (
	MostOperands = 8
	MostSteps    = 16
	MostRows     = 16
)

// A Chain is elementwise functions that go over their arrays once, a piece at a time. A piece
// of an operand, or of what a step gives, is a row. The operands' rows come first.
type Chain struct {
	Operands []Operand
	Steps    []Step
}

// An Operand has an element for each of the result's: a number, or else a part of an array.
type Operand struct {
	Number float64
	Source int // of the arrays
	Offset int
	Axes   []Axis // nil for a number. The first is the fastest, and has a stride of 0 or 1.
}

// A Step fills a row from two others. The last step fills the result instead.
type Step struct {
	Function *Function
	To, A, B int
}

// rowLength lets several rows stay in the nearest cache.
const rowLength = 1 << 10

// A bench is the rows of one goroutine. It remembers which hold one number throughout, and how far.
type bench[T Float] struct {
	rows   [MostRows][rowLength]T
	filled [MostOperands]struct {
		bits   uint64
		length int
	}
}

var benches [2]sync.Pool // by type

// Apply fills y, on all cores.
func Apply[T Float](c *Chain, y []T, sources [][]T) {
	cost := 0.0
	for _, s := range c.Steps {
		cost += s.Function.cost
	}
	inPieces(len(y), cost, func(from, to int) { ApplyTo(c, y, sources, from, to) })
}

// ApplyTo fills a part of y, which may be a source that is read in order.
func ApplyTo[T Float](c *Chain, y []T, sources [][]T, from, to int) {
	pool := &benches[unsafe.Sizeof(T(0))/8]
	b, _ := pool.Get().(*bench[T])
	if b == nil {
		b = new(bench[T])
	}
	for from < to {
		end := c.endOfSpan(from, to)
		if !applyNumber(c, y[from:end], sources, from) {
			b.apply(c, y[from:end], sources, from)
		}
		from = end
	}
	pool.Put(b)
}

// endOfSpan stops where a long run of an operand does, which then needs no copy.
func (c *Chain) endOfSpan(from, to int) int {
	for i := range c.Operands {
		if axes := c.Operands[i].Axes; len(axes) > 1 && axes[0].Length >= rowLength/4 {
			to = min(to, from+axes[0].Length-from%axes[0].Length)
		}
	}
	return to
}

// isRun reports whether n elements from one on lie in one run of an operand.
func (o *Operand) isRun(from, n int) bool {
	return len(o.Axes) <= 1 || from%o.Axes[0].Length+n <= o.Axes[0].Length
}

// applyNumber does a span in one call, if the chain is one function of a run and a number. Rows would cost it a fifth more.
func applyNumber[T Float](c *Chain, y []T, sources [][]T, from int) (done bool) {
	loop, ok := c.Steps[0].Function.byNumber[unsafe.Sizeof(T(0))/8].(func(y, a []T, b T))
	if !ok || len(c.Steps) > 1 {
		return false
	}
	a, b := &c.Operands[c.Steps[0].A], &c.Operands[c.Steps[0].B]
	if a.Axes == nil || a.Axes[0].Stride == 0 || b.Axes != nil && b.Axes[0].Stride != 0 || !a.isRun(from, len(y)) || !b.isRun(from, len(y)) {
		return false
	}
	number := T(b.Number)
	if b.Axes != nil {
		number = sources[b.Source][b.Offset+offset(b.Axes, from)]
	}
	loop(y, sources[a.Source][a.Offset+offset(a.Axes, from):], number)
	return true
}

func (b *bench[T]) apply(c *Chain, y []T, sources [][]T, from int) {
	var rows [MostRows][]T
	var isRun, isRuns [MostOperands]bool
	for i := range c.Operands {
		o := &c.Operands[i]
		switch {
		case o.Axes == nil:
			rows[i] = b.repeat(i, T(o.Number), min(len(y), rowLength))
		case !o.isRun(from, len(y)):
			isRuns[i], b.filled[i].length = true, 0
		case o.Axes[0].Stride == 0:
			rows[i] = b.repeat(i, sources[o.Source][o.Offset+offset(o.Axes, from)], min(len(y), rowLength))
		case len(o.Axes) == 1:
			isRun[i], rows[i] = true, sources[o.Source][o.Offset+from:]
		default:
			isRun[i], rows[i] = true, sources[o.Source][o.Offset+offset(o.Axes, from):]
		}
	}
	for done := 0; done < len(y); done += rowLength {
		n := min(rowLength, len(y)-done)
		for i := range c.Operands {
			if isRuns[i] {
				rows[i] = assemble(b.rows[i][:n], sources[c.Operands[i].Source], &c.Operands[i], from+done)
			} else if isRun[i] && done > 0 {
				rows[i] = rows[i][rowLength:]
			}
		}
		for i, s := range c.Steps {
			out := b.rows[s.To][:n]
			if i == len(c.Steps)-1 {
				out = y[done : done+n]
			}
			call(s.Function, out, rows[s.A], rows[s.B])
			rows[s.To] = out
		}
	}
}

func (b *bench[T]) repeat(row int, value T, n int) []T {
	if f, bits := &b.filled[row], math.Float64bits(float64(value)); f.bits != bits || f.length < n {
		loopsOf[T]().Fill(b.rows[row][:n], value)
		f.bits, f.length = bits, n
	}
	return b.rows[row][:n]
}

// assemble copies several runs of an operand into a row.
func assemble[T Float](row, src []T, o *Operand, from int) []T {
	run, next, fill := o.Axes[0], o.Axes[1], loopsOf[T]().Fill
	for left := row; len(left) > 0; {
		skipped, index := from%run.Length, from/run.Length
		at := o.Offset + offset(o.Axes[1:], index)
		for runs := next.Length - index%next.Length; runs > 0 && len(left) > 0; runs-- {
			n := min(run.Length-skipped, len(left))
			switch {
			case n < 8:
				for i := range left[:n] {
					left[i] = src[at+(skipped+i)*run.Stride]
				}
			case run.Stride == 0:
				fill(left[:n], src[at])
			default:
				copy(left[:n], src[at+skipped:])
			}
			left, from, at, skipped = left[n:], from+n, at+next.Stride, 0
		}
	}
	return row
}
