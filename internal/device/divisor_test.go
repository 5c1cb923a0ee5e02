package device

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestInverseDividesEveryNumberUnder2To31(t *testing.T) {
	for bit := range 40 {
		for _, length := range []uint64{1 << bit, 1<<bit + 1, 3 << bit, 7 << bit, 2<<bit - 1} {
			factor, shift := inverse(length)
			require.LessOrEqual(t, factor, uint64(math.MaxUint32))
			last := math.MaxInt32 / length * length // the errors are largest just before a multiple
			for _, n := range []uint64{0, length - 1, length, last - 1, last, math.MaxInt32} {
				if n <= math.MaxInt32 {
					require.Equal(t, n/length, n*factor>>(31+shift), "%d / %d", n, length)
				}
			}
		}
	}
}
