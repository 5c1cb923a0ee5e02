package linalg

import (
	"slices"
	"testing"

	"github.com/gorgonia-spatial/spatial/internal/testkit/twins"
)

func TestTwinsEqualTheirLoops(t *testing.T) {
	t.Run("float32", func(t *testing.T) { twins.Check(t, singles, table[float32]()) })
	t.Run("float64", func(t *testing.T) { twins.Check(t, doubles, table[float64]()) })
}

func table[T float]() twins.Table {
	values := func(s *twins.Source, n int) []T { return twins.Spoil(s, twins.Floats[T](s, n, -1, 1)) }
	// lines returns that many lines of a length, and their stride.
	lines := func(s *twins.Source, n, length int) ([]T, int) {
		stride := length + s.IntN(3)
		return values(s, (n-1)*stride+length), stride
	}
	return twins.Table{
		"Tile": {Args: func(s *twins.Source) []any {
			rows, n, taps, aRow, aStep := 1+s.IntN(2*TileRows), 1+s.IntN(1+s.IntN(150)), twins.Offsets[int](s, 1+s.IntN(12), 30), s.IntN(9), s.IntN(9)
			a, b := values(s, (rows-1)*aRow+(len(taps)-1)*aStep+1), values(s, slices.Max(taps)+n)
			if s.IntN(3) == 0 { // rows that are added may overlap
				rowAt := twins.Offsets[int](s, rows, 4*n)
				return []any{values(s, slices.Max(rowAt)+n), a, b, []T(nil), rowAt, taps, n, aRow, aStep, T(1), true}
			}
			c, cRow := lines(s, rows, n)
			bias, slope := values(s, rows)[:rows*s.IntN(2)], []T{0, 0.1, 1, -2}[s.IntN(4)]
			return []any{c, a, b, bias, multiples(make([]int, rows), cRow), taps, n, aRow, aStep, slope, false}
		}},
		"CopyRows": {Exact: true, Args: func(s *twins.Source) []any {
			rows, width := 1+s.IntN(3), 1+s.IntN(60)
			dst, dstRow := lines(s, rows, width)
			src, srcRow := lines(s, rows, width)
			return []any{dst, src, rows, width, dstRow, srcRow}
		}},
		"Transpose": {Exact: true, Args: func(s *twins.Source) []any {
			rows, width := lanes+s.IntN(20), lanes+s.IntN(20)
			dst, dstRow := lines(s, width, rows)
			src, srcRow := lines(s, rows, width)
			return []any{dst, src, rows, width, dstRow, srcRow}
		}},
		"AddRows": {Args: func(s *twins.Source) []any {
			depth, width := 1+s.IntN(12), fewLanes*(1+s.IntN(4))
			m, stride := lines(s, depth, width)
			return []any{values(s, width), values(s, depth), m, stride}
		}},
		"AddDots": {Args: func(s *twins.Source) []any {
			depth, width := fewLanes*(1+s.IntN(10)), 1+s.IntN(9)
			m, stride := lines(s, width, depth)
			return []any{values(s, width), values(s, depth), m, stride}
		}},
	}
}
