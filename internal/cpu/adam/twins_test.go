package adam

import (
	"math"
	"testing"

	"github.com/gorgonia-spatial/spatial/internal/simd/lane"
	"github.com/gorgonia-spatial/spatial/internal/testkit/twins"
)

func TestTwinsEqualTheirLoops(t *testing.T) {
	t.Run("float32", func(t *testing.T) { twins.Check(t, singles, table[float32]()) })
	t.Run("float64", func(t *testing.T) { twins.Check(t, doubles, table[float64]()) })
}

func table[T lane.Float]() twins.Table {
	return twins.Table{"Update": {Exact: true, Args: func(s *twins.Source) []any {
		n := 1 + s.IntN(40)
		// The sizes lie on both sides of the limits of flush.
		small := func(low float64) []T {
			return twins.Slice(s, n, func(int) T { return twins.Float[T](s, low, 1) * T(math.Ldexp(1, -s.IntN(16))) })
		}
		w := twins.Spoil(s, twins.Floats[T](s, n, -1, 1))
		return []any{w, small(-1), small(0), twins.Spoil(s, small(-1)), T(0.7), T(0.99), T(0.01), T(1e-8), T(0x1p-5)}
	}}}
}
