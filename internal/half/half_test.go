package half

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestFloat16OfEveryNumber(t *testing.T) {
	for bits := range 1 << 16 {
		exponent, fraction := bits>>10&31, float64(bits&1023)
		want := math.Ldexp(1024+fraction, exponent-25)
		switch {
		case exponent == 0:
			want = math.Ldexp(fraction, -24)
		case exponent == 31 && fraction > 0:
			require.True(t, math.IsNaN(float64(Float16(uint16(bits)))))
			continue
		case exponent == 31:
			want = math.Inf(1)
		}
		want = math.Copysign(want, float64(int16(bits)))
		require.Equal(t, math.Float32bits(float32(want)), math.Float32bits(Float16(uint16(bits))), "%#x", bits)
	}
}
