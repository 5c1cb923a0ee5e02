package kernels_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/internal/testkit/guard"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/kernels/ref"
)

func ExampleSmoothnessPenalty() {
	// The steps are 1 along x and 2 along y.
	fmt.Println(kernels.SmoothnessPenalty(kernels.ViewOf([]float32{0, 1, 2, 2, 3, 4}, 1, 1, 2, 3)))
	// Output: 5 <nil>
}

// randomField lies against a protected page, row-major or else with its axes reversed.
func randomField[T kernels.Float](t *testing.T, rng *rand.Rand, shape []int) kernels.View[T] {
	v, count, reversed := kernels.View[T]{Shape: shape}, 1, rng.IntN(4) == 0
	for _, n := range shape {
		if reversed {
			v.Strides = append(v.Strides, count)
		}
		count *= n
	}
	v.Data = guard.Zeros[T](t, count, rng.IntN(2) == 0)
	for i := range v.Data {
		v.Data[i] = T(100 + rng.NormFloat64())
	}
	return v
}

func checkSmoothness[T kernels.Float](t *testing.T, rng *rand.Rand, shape []int, tolerance float64) {
	field, got := randomField[T](t, rng, shape), randomField[T](t, rng, shape)
	want, scale := got, T(len(field.Data))
	want.Data = slices.Clone(got.Data)
	penalty, err := kernels.SmoothnessPenalty(field)
	require.NoError(t, err)
	wantPenalty, err := ref.SmoothnessPenalty(field)
	require.NoError(t, err)
	require.InDelta(t, wantPenalty, penalty, tolerance, shape)
	require.NoError(t, kernels.SmoothnessPenaltyGrad(got, scale, field))
	require.NoError(t, ref.SmoothnessPenaltyGrad(want, scale, field))
	for i, w := range want.Data {
		if !(math.Abs(float64(got.Data[i]-w)) <= tolerance) {
			t.Fatalf("%v: dField.Data[%d] is %v, want %v", shape, i, got.Data[i], w)
		}
	}
}

func TestSmoothnessPenaltyMatchesTheReference(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	shapes := [][]int{{1, 1, 1, 1}, {0, 2, 3, 3}, {1, 2, 3, 0}, {1, 1, 3, 9001}, {1, 1, 9001, 2}, {1, 3, 5, 41, 67}}
	for range 100 {
		shapes = append(shapes, []int{1 + rng.IntN(2), 1 + rng.IntN(3), 1 + rng.IntN(4), 1 + rng.IntN(6), 1 + rng.IntN(20)}[rng.IntN(2):])
	}
	for _, shape := range shapes {
		checkSmoothness[float32](t, rng, shape, 2e-5)
		checkSmoothness[float64](t, rng, shape, 1e-12)
	}
}

func TestSmoothnessPenaltyKeepsItsBitsOnAnyThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	field := randomField[float64](t, rand.New(rand.NewPCG(1, 0)), []int{1, 3, 20, 99, 101})
	want, _ := kernels.SmoothnessPenalty(field)
	runtime.GOMAXPROCS(7)
	got, err := kernels.SmoothnessPenalty(field)
	require.NoError(t, err)
	require.Equal(t, want, got)
}

func TestSmoothnessPenaltyShowsNaNOnlyToNeighbours(t *testing.T) {
	field, dField := sevens(1, 1, 6, 9), sevens(1, 1, 6, 9)
	field.Data[26] = float32(math.NaN()) // the end of a row
	penalty, err := kernels.SmoothnessPenalty(field)
	require.NoError(t, err)
	require.True(t, math.IsNaN(float64(penalty)))
	require.NoError(t, kernels.SmoothnessPenaltyGrad(dField, 1, field))
	for i, d := range dField.Data {
		require.Equal(t, slices.Contains([]int{17, 25, 26, 35}, i), d != 0, i)
	}
}

func TestSmoothnessPenaltyRefusesBadInput(t *testing.T) {
	field := sevens(1, 2, 3, 4)
	_, err := kernels.SmoothnessPenalty(sevens(3, 4))
	require.ErrorIs(t, err, kernels.ErrShape)
	_, err = kernels.SmoothnessPenalty(kernels.ViewOf(field.Data, 1, 2, 3, 5))
	require.ErrorIs(t, err, kernels.ErrShape)
	require.ErrorIs(t, kernels.SmoothnessPenaltyGrad(field, 1, field), kernels.ErrOverlap)
	require.ErrorContains(t, kernels.SmoothnessPenaltyGrad(sevens(1, 2, 4, 3), 1, field), "dField is [1 2 4 3], want [1 2 3 4]")
	require.NoError(t, kernels.SmoothnessPenaltyGrad(kernels.View[float32]{}, 1, field))
}
