package gpu_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/cuda/gpu"
	"github.com/gorgonia-spatial/spatial/internal/testkit/gputest"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/kernels/ref"
)

// deterministic switches the shared device for the rest of a test.
func deterministic(t *testing.T) *gpu.Device {
	d := gputest.Open(t)
	d.SetDeterministic(true)
	t.Cleanup(func() { d.SetDeterministic(false) })
	return d
}

func noise[T kernels.Element](low, high float64, shape ...int) kernels.View[T] {
	data := make([]T, gpu.ViewOf[T](0, shape...).Len)
	rng := rand.New(rand.NewPCG(uint64(len(data)), 1))
	for i := range data {
		data[i] = T(low + (high-low)*rng.Float64())
	}
	return kernels.ViewOf(data, shape...)
}

func TestDeterministicGradientsEqualTheReference(t *testing.T) {
	deterministic(t)
	for seed := range uint64(60) {
		gradientsOnDevice[float32](t).Check(t, 2*seed)
		gradientsOnDevice[float64](t).Check(t, 2*seed+1)
	}
	for seed := range uint64(15) {
		regionsOnDevice[float32](t).Check(t, 2*seed)
		regionsOnDevice[float64](t).Check(t, 2*seed+1)
	}
}

func TestDeterministicGradientsKeepTheirDigitsAtEveryScale(t *testing.T) {
	deterministic(t)
	checkScales[float32](t, 2e-5, 1e-36, 1e34, 1, 1e-20, 1e-30, 1e-33)
	checkScales[float64](t, 1e-13, 1e-305, 1e300, 1, 1e-200, 1e-290, 1e-300)
}

// checkScales gives each channel of three items a gradient of its own size.
func checkScales[T kernels.Float](t *testing.T, tolerance float64, scales ...float64) {
	src, theta, dDst := noise[T](0, 1, 3, 2, 5, 6), noise[T](-1, 1, 3, 2, 3), noise[T](-1, 1, 3, 2, 40, 20)
	for i := range dDst.Data {
		dDst.Data[i] *= T(scales[i/800])
	}
	got := [2]kernels.View[T]{noise[T](0, 1, src.Shape...), noise[T](0, 1, theta.Shape...)}
	want := [2]kernels.View[T]{noise[T](0, 1, src.Shape...), noise[T](0, 1, theta.Shape...)}
	require.NoError(t, gradientsOnDevice[T](t).Warp(got[0], got[1], dDst, src, theta, sampling{}))
	require.NoError(t, ref.WarpGrad(want[0], want[1], dDst, src, theta, sampling{}))
	for which, length := range []int{30, 6} { // of a channel and of a theta
		for i := 0; i < len(want[which].Data); i += length {
			part := want[which].Data[i:][:length]
			size := float64(max(slices.Max(part), -slices.Min(part)))
			require.Positive(t, size)
			assert.InDeltaSlice(t, part, got[which].Data[i:][:length], tolerance*size)
		}
	}
}

func TestDeterministicSumsAreKnown(t *testing.T) {
	deterministic(t)
	checkSums[float32](t, math.SmallestNonzeroFloat32, math.MaxFloat32, 0x1p-23)
	checkSums[float64](t, math.SmallestNonzeroFloat64, math.MaxFloat64, 0x1p-52)
}

// checkSums adds terms up through Gather's gradient, each list on an element of its own.
func checkSums[T kernels.Float](t *testing.T, least, most, ulp T) {
	inf, nan := T(math.Inf(1)), T(math.NaN())
	var terms, want []T
	var rows []int
	for row, c := range [][]T{ // the sum, and then its terms
		{0}, {0, 3, -3}, {-0.1, -0.1}, {1 + ulp, 1 + ulp}, {least, least}, {least, 3 * least, -2 * least},
		{most, most}, {most, most, most, -most}, {-inf, -most, -most}, {most, least, most}, {1, 1, 0x1p-70},
		{inf, 1, inf, inf}, {-inf, -inf, most}, {nan, inf, -inf}, {nan, 1, nan}, {nan, nan, inf},
		slices.Concat([]T{1 + 8*ulp, 1}, slices.Repeat([]T{ulp / 16}, 128)),
		slices.Concat([]T{1 + ulp, 1}, slices.Repeat([]T{ulp / 512 * 3}, 128)), // below float32's last part, so it must round
		slices.Concat([]T{-6000}, slices.Repeat([]T{-1.5}, 4000)),
	} {
		want, terms, rows = append(want, c[0]), append(terms, c[1:]...), append(rows, slices.Repeat([]int{row}, len(c)-1)...)
	}
	got := noise[T](1, 2, 1, len(want), 1)
	require.NoError(t, mirrored(t, got, func(q gpu.Queue, dSrc gpu.View[T]) error {
		return gpu.GatherGrad(q, dSrc, arrayOf(t, terms, 1, len(terms), 1).dev, arrayOf(t, rows, 1, len(rows)).dev)
	}))
	for i, w := range want {
		assert.True(t, got.Data[i] == w || math.IsNaN(float64(w)) && math.IsNaN(float64(got.Data[i])), "sum %d is %v, want %v", i, got.Data[i], w)
	}
}

func TestDeterministicQueuesShareTheirMemory(t *testing.T) {
	gputest.Open(t)
	d, err := gpu.Open(0) // whose memory has yet to grow
	require.NoError(t, err)
	defer func() { assert.NoError(t, d.Close()) }()
	d.SetDeterministic(true)
	var group sync.WaitGroup
	for i := range 6 {
		q := []gpu.Queue{d.Queue(), d.QueueOn(0)}[i%2]
		dSrc, dDst, rows := random(t, 0, 1, 1, 1+i, 1), arrayOf(t, []float32{1, float32(i)}, 1, 2, 1), arrayOf(t, []int{i, i}, 1, 2)
		group.Go(func() {
			for range 20 {
				assert.NoError(t, gpu.GatherGrad(q, dSrc.dev, dDst.dev, rows.dev))
				assert.NoError(t, q.Wait())
				assert.Equal(t, append(make([]float32, i), float32(1+i)), download(t, dSrc.dev))
			}
		})
	}
	group.Wait()
	(*gpu.Device)(nil).SetDeterministic(true)
}
