package array

import (
	"testing"

	"github.com/gorgonia-spatial/spatial/internal/testkit/twins"
)

func TestTwinsEqualTheirLoops(t *testing.T) {
	t.Run("float32", func(t *testing.T) { twins.Check(t, singles, entries[float32]()) })
	t.Run("float64", func(t *testing.T) { twins.Check(t, doubles, entries[float64]()) })
}

func entries[T Float]() twins.Table {
	table := twins.Table{}
	for _, name := range []string{"Exp", "Sigmoid", "Tanh", "Erf", "Ln"} {
		table[name] = twins.Entry{Args: func(s *twins.Source) []any {
			n := 1 + s.IntN(80)
			s.Coarse = false // a series rounds whatever it is given
			return []any{twins.Zeros[T](s, n), twins.Spoil(s, twins.Floats[T](s, n, -2, 8))}
		}}
	}
	return table
}
