package picture

import (
	"testing"

	"github.com/gorgonia-spatial/spatial/internal/testkit/twins"
)

func someBytes(s *twins.Source, n int) []uint8 {
	return twins.Slice(s, n, func(int) uint8 { return uint8(s.Uint32()) })
}

func TestTwinsEqualTheirLoops(t *testing.T) {
	twins.Check(t, singles, twins.Table{
		"SwapBytes": {Args: func(s *twins.Source) []any {
			n := vectorBytes * s.IntN(9)
			return []any{twins.Zeros[uint8](s, n), someBytes(s, n)}
		}},
		"ConvertYCbCr": {Args: func(s *twins.Source) []any {
			n, shift := lanes*(1+s.IntN(99)), s.IntN(3)
			return []any{twins.Zeros[uint8](s, 4*n), someBytes(s, n), someBytes(s, n>>shift), someBytes(s, n>>shift), someBytes(s, n)[:n*s.IntN(2)], shift}
		}},
	})
}
