package layers

import (
	"slices"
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

// boxes is the entry of a loop on rectangles of planes, given the steps along the rows of dst and src.
func boxes[T float](dstStep, srcStep int) twins.Entry {
	return twins.Entry{Exact: true, Args: func(s *twins.Source) []any {
		planes, rows, width := 1+s.IntN(2), 1+s.IntN(3), 1+s.IntN(1+s.IntN(60))
		dst, dstRow := lines[T](s, planes*rows, (width-1)*dstStep+1)
		src, srcRow := lines[T](s, planes*rows, (width-1)*srcStep+1)
		return []any{dst, src, planes, rows, width, rows * dstRow, dstRow, rows * srcRow, srcRow}
	}}
}

// rectangle is the entry of a loop from src to dst, where src has so many times the rows and columns.
func rectangle[T float](factor int, more func(s *twins.Source) []any) twins.Entry {
	return twins.Entry{Exact: true, Args: func(s *twins.Source) []any {
		rows, width := 1+s.IntN(3), 1+s.IntN(40)
		dst, dstRow := lines[T](s, rows, width)
		src, srcRow := lines[T](s, factor*rows, factor*width)
		return append([]any{dst, src, rows, width, dstRow, srcRow}, more(s)...)
	}}
}

func transform[T float](from, to int) twins.Entry {
	return twins.Entry{Args: func(s *twins.Source) []any {
		panels := 1 + s.IntN(3)
		dst, dstStep := lines[T](s, to, panels*panel)
		src, srcPanel := lines[T](s, panels, from*panel)
		if to == square {
			return []any{dst, src, values[T](s, panel), panels, panel, srcPanel, dstStep, panel}
		}
		return []any{dst, src, panels, panel, srcPanel, dstStep, panel}
	}}
}

func table[T float]() twins.Table {
	slope := func(s *twins.Source) T { return []T{0, 0.1, 1, -2}[s.IntN(4)] }
	return twins.Table{
		"Stencil": {Args: func(s *twins.Source) []any {
			planes, rows, width := 1+s.IntN(2), 1+s.IntN(2*stencilRows), lanes+s.IntN(30)
			var columns []int
			for range 1 + s.IntN(3) {
				columns = append(columns, s.IntN(3), s.IntN(3), 1+s.IntN(stencilHeight))
			}
			c, cRow := lines[T](s, planes*rows, width)
			b, bRow := lines[T](s, planes*rows+stencilHeight-1, width+2)
			w, bias := values[T](s, planes*3*stencilHeight), values[T](s, planes)[:planes*s.IntN(2)]
			return []any{c, w, b, bias, columns, planes, rows, width, rows * cRow, cRow, rows * bRow, bRow, 3 * stencilHeight, 3, slope(s)}
		}},
		"Maxima": {Exact: true, Args: func(s *twins.Source) []any {
			rows, n, taps := 1+s.IntN(3), 1+s.IntN(1+s.IntN(200)), twins.Offsets[int](s, 1+s.IntN(5), 30)
			c, cRow := lines[T](s, rows, n)
			b, bRow := lines[T](s, rows, slices.Max(taps)+n)
			return []any{c, b, taps, rows, n, cRow, bRow}
		}},
		"Dots": {Args: func(s *twins.Source) []any {
			rows, bAt, taps := 1+s.IntN(dotRows), twins.Offsets[int](s, 1+s.IntN(4), 30), twins.Offsets[int](s, 1+s.IntN(14), 30)
			sums, sumsRow := lines[T](s, rows, len(taps))
			a, aRow := lines[T](s, rows, len(bAt)*lanes)
			return []any{sums, a, values[T](s, slices.Max(bAt)+slices.Max(taps)+lanes), taps, bAt, rows, sumsRow, aRow}
		}},
		"CopyBoxes": boxes[T](1, 1),
		"AddBoxes":  boxes[T](1, 1),
		"CopyEvens": boxes[T](1, 2),
		"SplitPairs": {Exact: true, Args: func(s *twins.Source) []any {
			planes, rows, width := 1+s.IntN(2), 1+s.IntN(3), 1+s.IntN(1+s.IntN(60))
			dst, dstRow := lines[T](s, planes*rows, width)
			src, srcRow := lines[T](s, planes*rows, 2*width)
			return []any{dst, values[T](s, len(dst)), src, planes, rows, width, rows * dstRow, dstRow, rows * srcRow, srcRow}
		}},
		"RepeatTwice": {Exact: true, Args: func(s *twins.Source) []any {
			n := 1 + s.IntN(40)
			return []any{values[T](s, 2*n), values[T](s, n)}
		}},
		"AddToEvens":   boxes[T](2, 1),
		"Halve":        rectangle[T](2, func(*twins.Source) []any { return nil }),
		"ActivateRows": rectangle[T](1, func(s *twins.Source) []any { return []any{twins.Float[T](s, -1, 1), slope(s)} }),
		"Gate":         {Exact: true},
		"HalveGrad": {Exact: true, Args: func(s *twins.Source) []any {
			rows, width := 1+s.IntN(3), 1+s.IntN(30)
			x, xRow := lines[T](s, 2*rows, 2*width)
			return []any{values[T](s, len(x)), x, values[T](s, rows*width), rows, width, xRow, slope(s)}
		}},
		"InputTerms":  transform[T](reach, reach),
		"FilterTerms": transform[T](3, reach),
		"FromTerms":   transform[T](reach, square),
	}
}
