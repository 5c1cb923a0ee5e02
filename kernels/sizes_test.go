package kernels_test

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/kernels/ref"
)

func requireClose(t *testing.T, want, got kernels.View[float32], tolerance float64) {
	t.Helper()
	scale := max(slices.Max(want.Data), -slices.Min(want.Data))
	require.Positive(t, scale)
	require.InDeltaSlice(t, want.Data, got.Data, tolerance*float64(scale))
}

// requireWarpMatches holds both passes of Warp to the reference.
func requireWarpMatches(t *testing.T, dDst, src, theta kernels.View[float32], s kernels.Sampling) {
	t.Helper()
	got, want := like(dDst), like(dDst)
	require.NoError(t, kernels.Warp(got, src, theta, s))
	require.NoError(t, ref.Warp(want, src, theta, s))
	requireClose(t, want, got, 1e-4)
	dSrc, dTheta, wantSrc, wantTheta := like(src), like(theta), like(src), like(theta)
	require.NoError(t, kernels.WarpGrad(dSrc, dTheta, dDst, src, theta, s))
	require.NoError(t, ref.WarpGrad(wantSrc, wantTheta, dDst, src, theta, s))
	requireClose(t, wantSrc, dSrc, 1e-4)
	requireClose(t, wantTheta, dTheta, 1e-4)
}

func TestWarpAtSizesThatChangeTheMethod(t *testing.T) {
	rng, pixels := rand.New(rand.NewPCG(2, 2)), kernels.Sampling{Pixels: true}
	random := func(shape ...int) kernels.View[float32] { return randomView[float32](rng, shape...) }
	slight := kernels.ViewOf([]float32{0.125, 0.0625, 0.5, -0.0078125, 0.25, 3}, 1, 2, 3)
	onEachPath(t, func(t *testing.T) {
		t.Run("more spans than a wave", func(t *testing.T) {
			requireWarpMatches(t, random(1100, 1, 2, 2), random(1100, 1, 5, 5), slight, pixels)
			requireWarpMatches(t, random(1100, 1, 2, 2), random(1, 1, 5, 5), rotations(rng, 1100, 2), kernels.Sampling{Mode: kernels.Bicubic})
		})
		t.Run("more spans than a stack", func(t *testing.T) {
			requireWarpMatches(t, random(1, 1, 270, 250), random(1, 1, 80, 50), slight, pixels)
			tilt := kernels.ViewOf([]float32{0.0625, 0, 0.25, 0, 0, 0.5, 0, 0.125, 0.03125, 0, 0.25, 0}, 1, 3, 4)
			requireWarpMatches(t, random(1, 1, 27, 9, 136), random(1, 1, 11, 6, 16), tilt, pixels)
		})
		t.Run("spans of several slices", func(t *testing.T) {
			tilt := kernels.ViewOf([]float32{0.5, 0, 0.0078125, 0, 0, 0.5, 0.00390625, 0.125, 0.25, 0, 0.0078125, 0}, 1, 3, 4)
			requireWarpMatches(t, random(2, 2, 1100, 1, 1), random(2, 2, 11, 6, 16), tilt, pixels)
			requireWarpMatches(t, random(1, 1, 400, 2, 3), random(1, 1, 11, 6, 16), tilt, pixels)
		})
		t.Run("a source too long for float32 positions", func(t *testing.T) {
			far := kernels.ViewOf([]float32{1.0 / 3, 0, 70000, 0, 1, 0.25}, 1, 2, 3)
			requireWarpMatches(t, random(1, 2, 1, 40), random(1, 2, 2, 70100), far, pixels)
		})
		t.Run("a ramp from far away", func(t *testing.T) {
			steep := kernels.ViewOf([]float32{1 << 22, 0.375, -(1 << 23), 0, 0.5, 0.25}, 1, 2, 3)
			requireWarpMatches(t, random(1, 1, 5, 5), random(1, 1, 4, 4), steep, pixels)
		})
		t.Run("a ramp far out on a repeating source", func(t *testing.T) {
			for _, distant := range [][]float32{
				{0.3, 0, 3e7, 0, 0.7, -1e5},
				{0.25, 0, 1e13, 0, 0.75, -1e30},
				{40000.3, 0, 5, 0, -1e8, 0.5},
				{0.3, 0, 1e5, 0, 0.7, -1e5, 1e-7, 0, 1},
			} {
				for _, padding := range []kernels.Padding{kernels.Wrap, kernels.Reflection} {
					s := kernels.Sampling{Mode: kernels.Bicubic, Padding: padding, Pixels: true}
					requireWarpMatches(t, random(1, 1, 5, 9), random(1, 1, 7, 11), kernels.ViewOf(distant, 1, len(distant)/3, 3), s)
				}
			}
		})
		t.Run("a horizon on a repeating source", func(t *testing.T) {
			h := kernels.ViewOf([]float32{1.01, 0, -323.3, 0, 0, 200.7, 0.0003, 0.01, -0.3}, 1, 3, 3)
			src, got, want := random(1, 1, 512, 512), random(1, 1, 40, 640), random(1, 1, 40, 640)
			s := kernels.Sampling{Padding: kernels.Reflection, Pixels: true}
			require.NoError(t, kernels.Warp(got, src, h, s))
			require.NoError(t, ref.Warp(want, src, h, s))
			requireClose(t, want, got, 1.0/255)
		})
		t.Run("a homography at any scale", func(t *testing.T) {
			for _, scale := range []float32{1e-30, 1e37} {
				h := kernels.ViewOf([]float32{scale, 0, 0.3 * scale, 0, scale, 0.2 * scale, 0.01 * scale, 0, scale}, 1, 3, 3)
				src, got, want := random(1, 1, 50, 50), random(1, 1, 50, 50), random(1, 1, 50, 50)
				require.NoError(t, kernels.Warp(got, src, h, pixels))
				require.NoError(t, ref.Warp(want, src, h, pixels))
				requireClose(t, want, got, 1e-4)
			}
		})
		t.Run("the most subsamples", func(t *testing.T) {
			s := kernels.Sampling{Antialias: true, Mode: kernels.Bicubic}
			requireWarpMatches(t, random(1, 5, 2, 3), random(1, 5, 70, 40), rotations(rng, 1, 2), s)
			requireWarpMatches(t, random(1, 1, 1, 2, 2), random(1, 1, 12, 7, 30), rotations(rng, 1, 3), s)
		})
	})
}

func TestWarpWritesLargeResultsWhole(t *testing.T) {
	shift := kernels.ViewOf([]float32{1, 0, 0, 0, 1, 1}, 1, 2, 3)
	onEachPath(t, func(t *testing.T) {
		// Whole vectors at an aligned address may bypass the cache; the others may not.
		for _, c := range []struct{ width, start int }{{1024, 0}, {1024, 1}, {1027, 0}} {
			src := randomView[float32](rand.New(rand.NewPCG(3, 3)), 1, 1, 2101, c.width)
			dst := kernels.ViewOf(make([]float32, c.start+2100*c.width)[c.start:], 1, 1, 2100, c.width)
			require.NoError(t, kernels.Warp(dst, src, shift, kernels.Sampling{Pixels: true}))
			require.True(t, slices.Equal(src.Data[c.width:], dst.Data), "%+v", c)
		}
	})
}

func TestSamplersTakeEmptyArrays(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 4))
	random := func(shape ...int) kernels.View[float32] { return randomView[float32](rng, shape...) }
	for name, shapes := range map[string][3][]int{ // dst, src, theta
		"no thetas":   {{0, 2, 3, 3}, {1, 2, 4, 4}, {0, 2, 3}},
		"no images":   {{0, 2, 3, 3}, {0, 2, 4, 4}, {1, 2, 3}},
		"no channels": {{2, 0, 3, 3}, {2, 0, 4, 4}, {2, 2, 3}},
		"no pixels":   {{2, 2, 0, 3}, {2, 2, 4, 4}, {2, 2, 3}},
	} {
		t.Run(name, func(t *testing.T) {
			dst, src := random(shapes[0]...), random(shapes[1]...)
			grid := []int{shapes[2][0], shapes[0][2], shapes[0][3], 2}
			for _, c := range []struct {
				forward  forwardFunc
				backward backwardFunc
				shape    []int
			}{{kernels.Warp[float32, float32, float32], kernels.WarpGrad[float32], shapes[2]},
				{kernels.GridSample[float32, float32, float32], kernels.GridSampleGrad[float32], grid}} {
				guide, dSrc, dGuide := random(c.shape...), random(src.Shape...), random(c.shape...)
				require.NoError(t, c.forward(dst, src, guide, kernels.Sampling{}))
				require.NoError(t, c.backward(dSrc, dGuide, dst, src, guide, kernels.Sampling{}))
				require.Equal(t, like(src), dSrc)
				require.Equal(t, like(guide), dGuide)
			}
		})
	}
}

func TestWarpServesManyThetasWithoutACopyOrAGrid(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	rng := rand.New(rand.NewPCG(5, 5))
	src, theta := randomView[float32](rng, 1, 1, 1500, 1500), rotations(rng, 10000, 2) // 9 MB, and 11 MB as a grid
	dst, dSrc, dTheta := randomView[float32](rng, 10000, 1, 12, 12), like(src), like(theta)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	require.NoError(t, kernels.Warp(dst, src, theta, kernels.Sampling{}))
	require.NoError(t, kernels.WarpGrad(dSrc, dTheta, dst, src, theta, kernels.Sampling{}))
	runtime.ReadMemStats(&after)
	require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(8<<20))

	last := kernels.ViewOf(make([]float32, 144), 1, 1, 12, 12)
	require.NoError(t, kernels.Warp(last, src, kernels.ViewOf(theta.Data[6*9999:], 1, 2, 3), kernels.Sampling{}))
	require.Equal(t, last.Data, dst.Data[144*9999:])
}

func TestWarpSkipsAHugeResultWithoutChannels(t *testing.T) {
	dst, src := kernels.ViewOf[float32](nil, 1, 0, 1<<14, min(1<<29, math.MaxInt>>18)), kernels.ViewOf[float32](nil, 1, 0, 4, 4)
	theta, dTheta := sevens(1, 2, 3), sevens(1, 2, 3)
	require.NoError(t, kernels.Warp(dst, src, theta, kernels.Sampling{}))
	require.NoError(t, kernels.WarpGrad(src, dTheta, dst, src, theta, kernels.Sampling{}))
	require.Equal(t, like(theta), dTheta)
}
