package coord

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/internal/cpu/loop"
)

func TestPixelFollowsThePadding(t *testing.T) {
	pixels := func(n int, p Padding, u Units) (all []int) {
		a := NewAxis(n, p, u)
		for tap := -4; tap < 7; tap++ {
			all = append(all, a.Pixel(tap))
		}
		return all
	}
	aligned := Units{AlignCorners: true}
	require.Equal(t, []int{-1, -1, -1, -1, 0, 1, 2, -1, -1, -1, -1}, pixels(3, Zeros, Units{}))
	require.Equal(t, []int{0, 0, 0, 0, 0, 1, 2, 2, 2, 2, 2}, pixels(3, Border, Units{}))
	require.Equal(t, []int{2, 2, 1, 0, 0, 1, 2, 2, 1, 0, 0}, pixels(3, Reflection, Units{}))
	require.Equal(t, []int{0, 1, 2, 1, 0, 1, 2, 1, 0, 1, 2}, pixels(3, Reflection, aligned))
	require.Equal(t, []int{2, 0, 1, 2, 0, 1, 2, 0, 1, 2, 0}, pixels(3, Wrap, Units{}))
	require.Equal(t, make([]int, 11), pixels(1, Reflection, aligned))
}

func TestPadRowEqualsPad(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 500 {
		a := NewAxis(1+rng.IntN(5), Padding(rng.IntN(int(Wrap)+1)), Units{AlignCorners: rng.IntN(2) == 0})
		var x, slope, want, wantSlope [loop.Lanes]float64
		for i := range x {
			x[i], slope[i] = float64(rng.IntN(160)-80)/4, 1
			want[i], wantSlope[i] = a.Pad(x[i])
		}
		PadRow(&a, loop.Best[float64](), x[:], slope[:])
		require.Equal(t, want, x, "%+v", a)
		require.Equal(t, wantSlope, slope, "%+v", a)
	}
}

func TestNearbyIsAnExactRemainder(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		x, a := math.Ldexp(rng.Float64()-0.5, rng.IntN(1<<rng.IntN(11))), NewAxis(1+rng.IntN(1<<rng.IntN(31)), Wrap, Units{})
		near, turn := a.Nearby(x), a.Turn()
		require.Less(t, math.Abs(near), turn)
		require.Contains(t, []float64{-turn, 0, turn}, near-math.Mod(x, turn), "%v over %v", x, turn)
	}
}
