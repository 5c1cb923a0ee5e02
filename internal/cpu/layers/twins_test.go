package layers

import (
	"testing"

	"github.com/gorgonia-spatial/spatial/internal/testkit/twins"
)

func TestTwinsEqualTheirLoops(t *testing.T) {
	t.Run("float32", func(t *testing.T) { twins.Check(t, singles, table[float32]()) })
	t.Run("float64", func(t *testing.T) { twins.Check(t, doubles, table[float64]()) })
}

func values[T float](s *twins.Source, n int) []T { return twins.Spoil(s, twins.Floats[T](s, n, -1, 1)) }

// lines returns that many lines of a length, and their stride.
func lines[T float](s *twins.Source, n, length int) ([]T, int) {
	stride := length + s.IntN(3)
	return values[T](s, (n-1)*stride+length), stride
}

// vectorsAt returns memory and two lists of offsets, any two of which add up to a vector in it.
func vectorsAt[T float](s *twins.Source, first, second int) (memory []T, a, b []int) {
	return values[T](s, 2*29+lanes), twins.Offsets[int](s, first, 30), twins.Offsets[int](s, second, 30)
}

// rectangle is the entry of a loop from src to dst, which has the given rows and columns of src for its own.
func rectangle[T float](source func(rows, width int) (int, int), more func(s *twins.Source) []any) twins.Entry {
	return twins.Entry{Exact: true, Args: func(s *twins.Source) []any {
		rows, width := 1+s.IntN(3), 1+s.IntN(30)
		dst, dstRow := lines[T](s, rows, width)
		srcRows, srcWidth := source(rows, width)
		src, srcRow := lines[T](s, srcRows, srcWidth)
		return append([]any{dst, src, rows, width, dstRow, srcRow}, more(s)...)
	}}
}

func transform[T float](from, to int) twins.Entry {
	return twins.Entry{Args: func(s *twins.Source) []any {
		panels := 1 + s.IntN(3)
		dst, dstStep := lines[T](s, to, panels*panel)
		src, srcPanel := lines[T](s, panels, from*panel)
		return []any{dst, src, panels, panel, srcPanel, dstStep, panel}
	}}
}

func table[T float]() twins.Table {
	same, nothing := func(rows, width int) (int, int) { return rows, width }, func(*twins.Source) []any { return nil }
	slope := func(s *twins.Source) T { return []T{0, 0.1, 1, -2}[s.IntN(4)] }
	return twins.Table{
		"Tile": {Args: func(s *twins.Source) []any {
			rows, vectors, depth, wRow, wStep, add := 1+s.IntN(tileRows), 1+s.IntN(14), 1+s.IntN(12), s.IntN(9), s.IntN(9), s.IntN(2) == 0
			b, bAt, taps := vectorsAt[T](s, vectors, depth)
			c, rowAt, cAt := vectorsAt[T](s, rows, vectors) // sums that are added may overlap
			if !add {
				c, rowAt, cAt = values[T](s, rows*vectors*lanes), multiples(rows, lanes), multiples(vectors, rows*lanes)
			}
			return []any{c, values[T](s, (rows-1)*wRow+(depth-1)*wStep+1), b, rowAt, cAt, bAt, taps, wRow, wStep, add}
		}},
		"Dots": {Args: func(s *twins.Source) []any {
			rows, vectors, depth := 1+s.IntN(tileRows), 1+s.IntN(6), 1+s.IntN(14)
			b, bAt, taps := vectorsAt[T](s, vectors, depth)
			sums, sumsRow := lines[T](s, rows, depth)
			a, aRow := lines[T](s, rows, vectors*lanes)
			return []any{sums, a, b, taps, bAt, rows, sumsRow, aRow}
		}},
		"Maxima": {Exact: true, Args: func(s *twins.Source) []any {
			b, bAt, taps := vectorsAt[T](s, 1+s.IntN(4), 1+s.IntN(5))
			return []any{values[T](s, len(bAt)*lanes), b, bAt, taps}
		}},
		"CopyRows":     rectangle[T](same, nothing),
		"AddRows":      rectangle[T](same, nothing),
		"CopyEvens":    rectangle[T](func(rows, width int) (int, int) { return rows, 2*width - 1 }, nothing),
		"Halve":        rectangle[T](func(rows, width int) (int, int) { return 2 * rows, 2 * width }, nothing),
		"ActivateRows": rectangle[T](same, func(s *twins.Source) []any { return []any{twins.Float[T](s, -1, 1), slope(s)} }),
		"Gate":         {Exact: true},
		"HalveGrad": {Exact: true, Args: func(s *twins.Source) []any {
			rows, width := 1+s.IntN(3), 1+s.IntN(30)
			x, xRow := lines[T](s, 2*rows, 2*width)
			return []any{values[T](s, len(x)), x, values[T](s, rows*width), rows, width, xRow, slope(s)}
		}},
		"Transpose": {Exact: true, Args: func(s *twins.Source) []any {
			rows, width := lanes+s.IntN(20), lanes+s.IntN(20)
			dst, dstRow := lines[T](s, width, rows)
			src, srcRow := lines[T](s, rows, width)
			return []any{dst, src, rows, width, dstRow, srcRow}
		}},
		"Multiply": {Args: func(s *twins.Source) []any {
			rows, depth := 1+s.IntN(21), 1+s.IntN(12)
			a, aRow := lines[T](s, rows, depth)
			return []any{values[T](s, rows*panel), a, values[T](s, depth*panel), rows, aRow}
		}},
		"InputTerms":  transform[T](reach, reach),
		"FilterTerms": transform[T](3, reach),
		"FromTerms":   transform[T](reach, square),
	}
}
