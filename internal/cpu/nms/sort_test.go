package nms

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// Keys that crowd together beside a few far ones are where the leading bits decide nothing.
func TestSortKeepsEqualKeysInOrder(t *testing.T) {
	rng, s := rand.New(rand.NewPCG(5, 6)), &solver[float32]{loops: *single}
	for range 200 {
		items, crowd, far := make([]item, rng.IntN(1<<rng.IntN(13))), uint32(1)<<rng.IntN(32), rng.Float64()
		for i := range items {
			key := rng.Uint32()
			if rng.Float64() > far {
				key %= crowd
			}
			items[i] = itemOf(key, i)
		}
		want := slices.Sorted(slices.Values(items))
		s.sort(items, varyingBits(items))
		require.True(t, slices.Equal(want, items), "%d items, most below %d", len(items), crowd)
	}
}
