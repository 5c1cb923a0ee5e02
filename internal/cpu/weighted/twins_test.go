package weighted

import (
	"testing"

	"github.com/gorgonia-spatial/spatial/internal/testkit/twins"
)

func TestTwinsEqualTheirLoops(t *testing.T) {
	t.Run("float32", func(t *testing.T) { twins.Check(t, singles, table[float32]()) })
	t.Run("float64", func(t *testing.T) { twins.Check(t, doubles, table[float64]()) })
}

func table[T float]() twins.Table {
	walk := func(s *twins.Source) []any {
		const pixels = 9
		count, samples, width := 1+s.IntN(4), 1+s.IntN(3), 1+s.IntN(100)
		pitch, rowStep, pixelStep := count*samples+s.IntN(3), width+s.IntN(3), width+s.IntN(3)
		taps := (corners-1)*pitch + count*samples
		return []any{
			twins.Floats[T](s, (count-1)*rowStep+width, -1, 1), twins.Floats[T](s, (pixels-1)*pixelStep+width, -1, 1),
			twins.Offsets[int32](s, taps, pixels+1), twins.Floats[T](s, taps, -1, 1), count, samples, pitch, width, rowStep, pixelStep,
		}
	}
	return twins.Table{
		"Gather":  {Args: func(s *twins.Source) []any { return append(walk(s), s.IntN(2) == 0) }},
		"Scatter": {Args: walk},
		"AddDots": {Args: walk},
		"Corner": {Args: func(s *twins.Source) []any {
			n := 1 + s.IntN(40)
			whole := func() []T { return twins.Slice(s, n, func(int) T { return T(s.IntN(9) - 2) }) }
			part := func() []T { return twins.Spoil(s, twins.Floats[T](s, n, 0, 1)) }
			return []any{twins.Zeros[int32](s, n), twins.Zeros[T](s, n), whole(), whole(), part(), part(), part(), T(7)}
		}},
	}
}
