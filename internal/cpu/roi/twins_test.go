package roi

import (
	"testing"

	"github.com/gorgonia-spatial/spatial/internal/testkit/twins"
)

func TestTwinsEqualTheirLoops(t *testing.T) {
	t.Run("float32", func(t *testing.T) { twins.Check(t, singles, table[float32]()) })
	t.Run("float64", func(t *testing.T) { twins.Check(t, doubles, table[float64]()) })
}

// someTaps draws lists, some of them empty, with offsets below a limit.
func someTaps[T Float](s *twins.Source, limit int) taps[T] {
	n := 0
	ends := twins.Slice(s, 1+s.IntN(4), func(int) int { n += s.IntN(5); return n })
	n += 2
	ends[len(ends)-1] = n
	return taps[T]{ends, twins.Offsets[int](s, n, limit), twins.Floats[T](s, n, -1, 1)}
}

func table[T Float]() twins.Table {
	stencil := func(s *twins.Source) []any {
		const limit = 50
		rows, columns, width := someTaps[T](s, limit), someTaps[T](s, limit), lanes[T]()*(1+s.IntN(mostVectors))
		return []any{
			twins.Floats[T](s, len(rows.ends)*len(columns.ends)*width, -1, 1), twins.Floats[T](s, 2*(limit-1)+width, -1, 1),
			rows.ends, rows.offsets, rows.weights, columns.ends, columns.offsets, columns.weights, width, []T(nil),
		}
	}
	return twins.Table{
		"Pool":   {Args: stencil},
		"Spread": {Args: stencil},
	}
}
