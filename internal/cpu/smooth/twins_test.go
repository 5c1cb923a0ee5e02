package smooth

import (
	"testing"

	"github.com/gorgonia-spatial/spatial/internal/cpu/loop"
	"github.com/gorgonia-spatial/spatial/internal/testkit/twins"
)

func TestTwinsEqualTheirLoops(t *testing.T) {
	t.Run("float32", func(t *testing.T) { twins.Check(t, portableLoops[float32](), single, table[float32]()) })
	t.Run("float64", func(t *testing.T) { twins.Check(t, portableLoops[float64](), double, table[float64]()) })
}

func table[T loop.Float]() twins.Table {
	arrays := func(s *twins.Source, count int) (args []any) {
		n := lanes * (1 + s.IntN(4))
		for range count {
			args = append(args, twins.Floats[T](s, n, -1, 1))
		}
		joined := twins.Slice(s, n+1, func(int) T { return T(min(s.IntN(4), 1)) })
		return append(args, twins.Spoil(s, twins.Floats[T](s, n+2, -1, 1)), joined)
	}
	return twins.Table{
		"Squares":   {Args: func(s *twins.Source) []any { return arrays(s, 2) }},
		"Laplacian": {Args: func(s *twins.Source) []any { return append(arrays(s, 5), T(0.5), T(2), T(-0.25)) }},
	}
}
