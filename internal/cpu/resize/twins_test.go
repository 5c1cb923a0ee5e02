package resize

import (
	"testing"

	"github.com/gorgonia-spatial/spatial/internal/testkit/twins"
)

func someBytes(s *twins.Source, n int) []uint8 {
	return twins.Slice(s, n, func(int) uint8 { return uint8(s.Uint32()) })
}

func TestTwinsEqualTheirLoops(t *testing.T) {
	twins.Check(t, portableLoops(), single, twins.Table{
		"ConvertYCbCr": {Args: func(s *twins.Source) []any {
			n, shift := lanes*(1+s.IntN(99)), s.IntN(3)
			return []any{twins.Zeros[uint8](s, 4*n), someBytes(s, n), someBytes(s, n>>shift), someBytes(s, n>>shift), shift}
		}},
		"ResampleRow": {Args: func(s *twins.Source) []any {
			const starts = 30
			n, taps := lanes*(1+s.IntN(4)), 1+s.IntN(5)
			return []any{
				twins.Zeros[float32](s, 3*n), someBytes(s, 4*(starts-1+taps)), twins.Offsets[int](s, n, starts),
				twins.Floats[float32](s, n*taps, 0, 1), taps,
			}
		}},
		"MixRows": {Args: func(s *twins.Source) []any {
			n, number := lanes+s.IntN(30), func() float32 { return twins.Float[float32](s, -2, 2) }
			return []any{twins.Zeros[float32](s, n), twins.Floats[float32](s, n, 0, 1), twins.Floats[float32](s, n, 0, 1), number(), number(), number()}
		}},
	})
}
