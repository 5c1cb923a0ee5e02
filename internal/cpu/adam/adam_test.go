package adam

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/internal/simd/lane"
)

// plainAdamW is the algorithm as PyTorch's manual states it.
func plainAdamW(w, mean, square *float64, g float64, step int, rate, decay float64) {
	*w -= rate * decay * *w
	*mean = 0.9**mean + 0.1*g
	*square = 0.999**square + 0.001*g*g
	unbiased := func(x, beta float64) float64 { return x / (1 - math.Pow(beta, float64(step))) }
	*w -= rate * unbiased(*mean, 0.9) / (math.Sqrt(unbiased(*square, 0.999)) + 1e-8)
}

func updateOne[T lane.Float](w, mean, square, g []T, s Step) {
	Update([]Weight[T]{{w, mean, square, g, s}}, 1)
}

func inBothTypes(t *testing.T, single, double func(*testing.T)) {
	t.Run("float32", single)
	t.Run("float64", double)
}

func TestAdamEqualsThePlainAlgorithm(t *testing.T) {
	inBothTypes(t, testAdam[float32](1e-5), testAdam[float64](1e-13))
}

func testAdam[T lane.Float](tolerance float64) func(*testing.T) {
	return func(t *testing.T) {
		const n, rate, decay = 27, 0.01, 0.1
		rng := rand.New(rand.NewPCG(3, 0))
		var w, mean, square, g [n]T
		var want, wantMean, wantSquare [n]float64
		for step := 1; step <= 50; step++ {
			for i := range g { // from 1000 down to 1e-23, where a weight moves by 1e-15 of the rate
				g[i] = T((0.1 + rng.Float64()) * math.Pow(10, float64(3-i)))
				plainAdamW(&want[i], &wantMean[i], &wantSquare[i], float64(g[i]), step, rate, decay)
			}
			updateOne(w[:], mean[:], square[:], g[:], NewStep(step, rate, decay))
		}
		for i := range w {
			assert.InEpsilon(t, want[i], float64(w[i]), tolerance, "weight %d", i)
		}
	}
}

func TestAdamKeepsItsMomentsNormal(t *testing.T) {
	inBothTypes(t, testAdamMoments[float32](0x1p-126), testAdamMoments[float64](0x1p-1022))
}

func testAdamMoments[T lane.Float](leastNormal T) func(*testing.T) {
	return func(t *testing.T) {
		const n = 17
		filled := func(x T) []T { return slices.Repeat([]T{x}, n) }
		w, mean, square := filled(1), filled(leastNormal*0x1p70), filled(leastNormal*0x1p15)
		for step := range 1000 {
			updateOne(w, mean, square, filled(0), NewStep(step+1, 1e-3, 1))
		}
		assert.InDeltaSlice(t, filled(1/math.E), w, 1e-3)
		assert.Equal(t, filled(0), mean)
		square = filled(leastNormal)
		w = filled(0)
		updateOne(w, mean, square, filled(0), NewStep(1, 1, 0))
		assert.Equal(t, filled(0), square)
		assert.Equal(t, filled(0), w, "a weight without a gradient moved")
		updateOne(w, mean, square, filled(T(math.NaN())), NewStep(2, 1, 0))
		assert.False(t, slices.ContainsFunc(w, func(v T) bool { return !lane.IsNaN(v) }), "a NaN was hidden")
	}
}

func TestAdamHasTheSameBitsOnEveryPathAndThreadCount(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5))
	const n = 1<<19 + 5
	rng := rand.New(rand.NewPCG(4, 0))
	got := make([]float32, 4*n)
	for i := range got {
		got[i] = rng.Float32()
	}
	want, s := slices.Clone(got), NewStep(3, 0.01, 0.1)
	update(want[:n], want[n:], want[2*n:], want[3*n:], 1, float32(s.Keep), float32(s.Rate), float32(s.Epsilon), 0x1p-56)
	updateOne(got[:n], got[n:2*n], got[2*n:3*n], got[3*n:], s)
	require.True(t, slices.Equal(want, got))
}

func BenchmarkAdam(b *testing.B) {
	const n = 441 * 256
	w, mean, square, g := make([]float32, n), make([]float32, n), make([]float32, n), slices.Repeat([]float32{1}, n)
	for b.Loop() {
		updateOne(w, mean, square, g, NewStep(10, 1e-3, 0))
	}
}
