package kernels_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/internal/cpu/sampler"
	"github.com/gorgonia-spatial/spatial/internal/testkit/cases"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/kernels/ref"
)

func scaling(x, y float32) kernels.View[float32] {
	return kernels.ViewOf([]float32{x, 0, 0, 0, y, 0}, 1, 2, 3)
}

func blank[E any](n, c, h, w int) kernels.View[E] {
	return kernels.ViewOf(make([]E, n*c*h*w), n, c, h, w)
}

func TestResizeMatchesTheReferenceOnRandomCalls(t *testing.T) {
	defer sampler.PreferSeparable()()
	onEachPath(t, func(t *testing.T) {
		for i, c := range []struct {
			name  string
			seeds uint64
			check func(testing.TB, uint64)
		}{
			{"uint8", 120, samplers[uint8, uint8, float32]().CheckUnturned},
			{"float32", 100, samplers[float32, float32, float32]().CheckUnturned},
			{"uint8 to float32", 20, samplers[float32, uint8, float64]().CheckUnturned},
			{"float32 to uint8", 20, samplers[uint8, float32, float32]().CheckUnturned},
		} {
			t.Run(c.name, func(t *testing.T) {
				if testing.Short() {
					c.seeds /= 4
				}
				for seed := range c.seeds {
					c.check(t, uint64(i)<<16+seed)
				}
			})
		}
	})
}

func TestResizeGivesKnownResults(t *testing.T) {
	defer sampler.PreferSeparable()()
	cases.Known(t, samplers[float32, float32, float32](), gradients[float32](), grids[float32]())
	cases.Extremes(t, samplers[float32, float32, float32](), gradients[float32](), grids[float32]())
}

// Black and white noise makes the most of every rounding, and of bicubic's overshoot.
func TestResizeOfBytesIsWithinALevelAndUnbiased(t *testing.T) {
	defer sampler.PreferSeparable()()
	rng, src := rand.New(rand.NewPCG(3, 4)), blank[uint8](1, 1, 120, 400)
	for i := range src.Data {
		src.Data[i] = uint8(255 * rng.IntN(2))
	}
	for _, mode := range []kernels.Mode{kernels.Bilinear, kernels.Bicubic} {
		for _, size := range [][2]int{{60, 200}, {49, 431}, {50, 71}, {10, 33}, {5, 19}} {
			s := kernels.Sampling{Mode: mode, Fill: 255, Antialias: size[1] < 100}
			got, exact := blank[uint8](1, 1, size[0], size[1]), blank[float64](1, 1, size[0], size[1])
			require.NoError(t, ref.Warp(exact, src, scaling(1, 1), s))
			onEachPath(t, func(t *testing.T) {
				require.NoError(t, kernels.Warp(got, src, scaling(1, 1), s))
				var worst, bias float64
				for i, want := range exact.Data {
					want = min(max(want, 0), 255)
					worst = max(worst, math.Abs(float64(got.Data[i])-want))
					bias += (float64(got.Data[i]) - math.RoundToEven(want)) / float64(len(got.Data))
				}
				require.Less(t, worst, 0.6, "%v to %v", mode, size)
				require.InDelta(t, 0, bias, 0.03, "%v to %v", mode, size)
			})
		}
	}
}

func TestResizeOntoAMuchLargerCanvasMatchesTheReference(t *testing.T) {
	defer sampler.PreferSeparable()()
	src := randomView[float32](rand.New(rand.NewPCG(7, 8)), 1, 2, 20, 30)
	for _, padding := range cases.Paddings() {
		for _, scale := range []float32{9.1, -170.3, 3.3e4} {
			s, got, want := kernels.Sampling{Padding: padding, Fill: 0.5, Antialias: true}, blank[float32](1, 2, 7, 9), blank[float32](1, 2, 7, 9)
			require.NoError(t, kernels.Warp(got, src, scaling(scale, 1.1), s))
			require.NoError(t, ref.Warp(want, src, scaling(scale, 1.1), s))
			require.InDeltaSlice(t, want.Data, got.Data, 3e-4, "%v, scale %v", padding, scale)
		}
	}
}

func TestResizeAveragesEveryPixel(t *testing.T) {
	defer sampler.PreferSeparable()()
	const side, shrink = 900, 300
	src, dst := blank[float32](1, 1, side, side), blank[float32](1, 1, side/shrink, side/shrink)
	for _, padding := range cases.Paddings() {
		for _, at := range []int{0, 299, 300, 451*side + 17, side*side - 1} {
			src.Data[at] = shrink * shrink
			require.NoError(t, kernels.Warp(dst, src, scaling(1, 1), kernels.Sampling{Padding: padding, Antialias: true}))
			want := make([]float32, len(dst.Data))
			want[at/side/shrink*3+at%side/shrink], src.Data[at] = 1, 0
			require.InDeltaSlice(t, want, dst.Data, 1e-3, "%v, pixel %d", padding, at)
		}
	}
}

// The calls follow each other with one geometry, so nothing of one may be left for the next.
func TestResizeWritesBarsOfExactlyTheFill(t *testing.T) {
	defer sampler.PreferSeparable()()
	src, dst := sevens(1, 3, 40, 50), blank[float32](1, 3, 64, 64)
	for _, mode := range cases.Modes() {
		for _, fills := range [][]float64{{0.1, 114, -3}, {0, 0, 0}, {1e30, 0.3, 0.3}} {
			require.NoError(t, kernels.Warp(dst, src, scaling(2.1, 1.9), kernels.Sampling{Mode: mode, Fills: kernels.FillsOf(fills...)}))
			for c, fill := range fills {
				plane := dst.Data[c*64*64:]
				require.Equal(t, slices.Repeat([]float32{float32(fill)}, 4), []float32{plane[30], plane[30*64], plane[31*64-1], plane[63*64+30]}, mode)
				require.InDelta(t, 7, plane[30*64+30], 1e-5, mode)
			}
		}
	}
}

// Most of these sizes put positions on halves, where the two passes must choose alike.
func TestResizeByNearestSendsGradientsToThePixelsItRead(t *testing.T) {
	defer sampler.PreferSeparable()()
	for _, size := range [][4]int{{100, 200, 150, 300}, {70, 140, 105, 490}, {220, 120, 66, 180}, {60, 400, 50, 280}} {
		for _, mode := range []kernels.Mode{kernels.Nearest, kernels.NearestHalfUp} {
			src, dst := blank[float32](1, 1, size[0], size[1]), blank[float32](1, 1, size[2], size[3])
			for i := range src.Data {
				src.Data[i] = float32(i)
			}
			s, dSrc, ones, want := kernels.Sampling{Mode: mode}, like(src), like(dst), like(src)
			require.NoError(t, kernels.Warp(dst, src, scaling(1, 1), s))
			for i, pixel := range dst.Data {
				ones.Data[i] = 1
				want.Data[int(pixel)]++
			}
			require.NoError(t, kernels.WarpGrad(dSrc, kernels.View[float32]{}, ones, src, scaling(1, 1), s))
			require.True(t, slices.Equal(want.Data, dSrc.Data), "%v, %v", mode, size)
		}
	}
}

func TestResizeKeepsItsBitsOnAnyThreads(t *testing.T) {
	defer sampler.PreferSeparable()()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(7))
	t.Run("uint8", testResizeOnThreads[uint8])
	t.Run("float32", testResizeOnThreads[float32])
}

func testResizeOnThreads[E kernels.Element](t *testing.T) {
	src := randomView[E](rand.New(rand.NewPCG(5, 6)), 1, 2, 400, 300)
	for _, mode := range cases.Modes() {
		for _, size := range [][2]int{{530, 310}, {130, 210}, {17, 100}} {
			var first []E
			for _, threads := range []int{1, 2, 7} {
				s, dst := kernels.Sampling{Mode: mode, Padding: kernels.Reflection, Antialias: true, Threads: threads}, blank[E](1, 2, size[0], size[1])
				require.NoError(t, kernels.Warp(dst, src, scaling(1.1, -1.3), s))
				if threads == 1 {
					first = dst.Data
				}
				require.True(t, slices.Equal(first, dst.Data), "%v to %v on %d threads", mode, size, threads)
			}
		}
	}
}

// So large a result is written past the cache, and these rows begin anywhere in a cache line.
func TestResizeToALargeOutputKeepsItsBits(t *testing.T) {
	defer sampler.PreferSeparable()()
	t.Run("uint8", func(t *testing.T) { testLargeResize[uint8](t, 8) })
	t.Run("float32", func(t *testing.T) { testLargeResize[float32](t, 2) })
}

func testLargeResize[E kernels.Element](t *testing.T, batch int) {
	src := randomView[E](rand.New(rand.NewPCG(5, 6)), 1, 1, 90, 70)
	small, large := blank[E](1, 1, 1050, 1001), blank[E](batch, 1, 1050, 1001)
	theta := kernels.ViewOf(slices.Repeat(scaling(1.05, 0.9).Data, batch), batch, 2, 3)
	require.NoError(t, kernels.Warp(small, src, scaling(1.05, 0.9), kernels.Sampling{Fill: 9}))
	require.NoError(t, kernels.Warp(large, src, theta, kernels.Sampling{Fill: 9}))
	require.True(t, slices.Equal(slices.Repeat(small.Data, batch), large.Data))
}

func TestWarpShrinksFloatsFar(t *testing.T) {
	defer sampler.PreferSeparable()()
	rng := rand.New(rand.NewPCG(9, 9))
	for _, padding := range cases.Paddings() {
		for _, mode := range []kernels.Mode{kernels.Bilinear, kernels.Bicubic} {
			for _, theta := range [][]float32{{7.25, 0, 2, 0, 5.5, 1}, {-7.25, 0, 90.5, 0, 6, 0.25}, {8.25, 0, -0.5, 0, 7.5, -1}, {7.5, 0, 5, 0, 7.5, 1.5}} {
				for channels := 2; channels <= 4; channels++ {
					src, got, want := randomView[float32](rng, 2, channels, 40, 96), blank[float32](2, channels, 6, 13), blank[float32](2, channels, 6, 13)
					if channels > 2 {
						src.Strides, got.Strides = []int{40 * 96 * channels, 1, 96 * channels, channels}, []int{6 * 13 * channels, 1, 13 * channels, channels}
						want.Strides = got.Strides
					}
					for i := 0; i < len(src.Data); i += 41 {
						src.Data[i] = float32(math.NaN())
					}
					s := kernels.Sampling{Mode: mode, Padding: padding, Pixels: true}
					require.NoError(t, kernels.Warp(got, src, kernels.ViewOf(theta, 1, 2, 3), s))
					require.NoError(t, ref.Warp(want, src, kernels.ViewOf(theta, 1, 2, 3), s))
					require.InDeltaSlice(t, want.Data, got.Data, 1e-3, "%d channels, %v, %+v", channels, theta, s)
				}
			}
		}
	}
}

// BenchmarkResize times each resize beside the same with the least turn, which is not separable.
func BenchmarkResize(b *testing.B) {
	defer sampler.PreferSeparable()()
	b.Run("uint8", benchmarkResize[uint8])
	b.Run("float32", benchmarkResize[float32])
}

func benchmarkResize[E kernels.Element](b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, size := range [][4]int{{1, 3, 1000, 224}, {1, 3, 300, 500}, {16, 3, 300, 224}, {16, 1, 160, 128}, {64, 3, 100, 64}, {256, 3, 32, 32}, {8, 64, 32, 64}} {
		src, dst := randomView[E](rng, size[0], size[1], size[2], size[2]), blank[E](size[0], size[1], size[3], size[3])
		for _, s := range []kernels.Sampling{{Mode: kernels.Nearest}, {}, {Mode: kernels.Bicubic}, {Antialias: true}} {
			for _, turn := range []float32{0, 1e-20} {
				theta := kernels.ViewOf(make([]float32, 0, 6*size[0]), size[0], 2, 3)
				for range size[0] {
					theta.Data = append(theta.Data, 0.9+rng.Float32()/10, turn, 0, 0, 0.95, 0)
				}
				b.Run(fmt.Sprintf("%v/%v/antialias=%t/turned=%t", size, s.Mode, s.Antialias, turn != 0), func(b *testing.B) {
					measure(b, func() error { return kernels.Warp(dst, src, theta, s) })
				})
			}
		}
	}
}
