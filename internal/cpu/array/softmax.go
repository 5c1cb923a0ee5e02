package array

import (
	"github.com/gorgonia-spatial/spatial/internal/cpu/scratch"
	"github.com/gorgonia-spatial/spatial/internal/ints"
)

// Softmax takes x as (·, length, inner), and normalises along its second axis.
func Softmax[T Float](y, x []T, length, inner int) {
	if inner > 1 {
		softmaxOfColumns(y, x, length, inner)
		return
	}
	l, together := loopsOf[T](), max(1, rowLength/length)
	inPieces(len(y)/length, 2*curved*float64(length), func(from, to int) {
		for ; from < to; from += together {
			y, x := y[from*length:min(to, from+together)*length], x[from*length:]
			for at := 0; at < len(y); at += length {
				l.SubNumber(y[at:at+length], x[at:], l.Top(x[at:at+length], x[at]))
			}
			l.Exp(y, y)
			for at := 0; at < len(y); at += length {
				l.MulNumber(y[at:at+length], y[at:], T(1/sum(y[at:at+length])))
			}
		}
	})
}

// softmaxOfColumns takes a strip of neighbouring columns at a time.
func softmaxOfColumns[T Float](y, x []T, length, inner int) {
	const strip, rowsInSum = 512, 64
	l, strips := loopsOf[T](), ints.CeilDiv(inner, strip)
	inPieces(len(y)/length/inner*strips, 2*curved*float64(length*min(inner, strip)), func(from, to int) {
		memory, giveBack := scratch.Borrow[T](3 * strip)
		defer giveBack()
		for job := from; job < to; job++ {
			first, width := job/strips*length*inner+job%strips*strip, min(strip, inner-job%strips*strip)
			tops, sums, part := memory[:width], memory[strip:][:width], memory[2*strip:][:width]
			row := func(of []T, i int) []T { return of[first+i*inner:][:width] }
			copy(tops, row(x, 0))
			for i := 1; i < length; i++ {
				l.Greatest(tops, tops, row(x, i))
			}
			clear(memory[strip:])
			for i := range length {
				out := row(y, i)
				l.Sub(out, row(x, i), tops)
				l.Exp(out, out)
				if l.Add(part, part, out); i%rowsInSum == rowsInSum-1 || i == length-1 { // so that long sums lose little
					l.Add(sums, sums, part)
					clear(part)
				}
			}
			l.Fill(part, 1)
			l.Div(sums, part, sums)
			for i := range length {
				l.Mul(row(y, i), row(y, i), sums)
			}
		}
	})
}
