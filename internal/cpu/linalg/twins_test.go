package linalg

import (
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
			rows, depth, aRow, aColumn := 1+s.IntN(tileRows), 1+s.IntN(20), s.IntN(9), s.IntN(9)
			c, cRow := lines(s, rows, tileColumns)
			a := values(s, (rows-1)*aRow+(depth-1)*aColumn+1)
			return []any{c, a, values(s, depth*tileColumns), rows, cRow, aRow, aColumn, s.IntN(2) == 0}
		}},
		"PackRows": {Exact: true, Args: func(s *twins.Source) []any {
			depth, width := 1+s.IntN(9), tileColumns*(1+s.IntN(3))
			b, stride := lines(s, depth, width)
			return []any{values(s, depth*width), b, depth, width, stride}
		}},
		"PackColumns": {Exact: true, Args: func(s *twins.Source) []any {
			depth := lanes + s.IntN(20)
			b, stride := lines(s, lanes, depth)
			return []any{values(s, (depth-1)*tileColumns+lanes), b, depth, stride}
		}},
		"AddRows": {Args: func(s *twins.Source) []any {
			depth, width := 1+s.IntN(12), lanes*(1+s.IntN(4))
			m, stride := lines(s, depth, width)
			return []any{values(s, width), values(s, depth), m, stride}
		}},
		"AddDots": {Args: func(s *twins.Source) []any {
			depth, width := lanes*(1+s.IntN(10)), 1+s.IntN(9)
			m, stride := lines(s, width, depth)
			return []any{values(s, width), values(s, depth), m, stride}
		}},
	}
}
