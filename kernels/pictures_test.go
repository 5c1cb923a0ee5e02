package kernels_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/internal/cpu/loop"
	"github.com/gorgonia-spatial/spatial/internal/testkit/cases"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/kernels/ref"
)

func TestSamplersMatchTheReferenceOnPictures(t *testing.T) {
	for i, c := range []struct {
		name  string
		seeds uint64
		check func(testing.TB, uint64)
	}{
		{"uint8", 160, samplers[uint8, uint8, float32]().CheckPictures},
		{"float32", 200, samplers[float32, float32, float32]().CheckPictures},
		{"float32 gradients", 100, gradients[float32]().CheckPictures},
		{"float64 gradients", 30, gradients[float64]().CheckPictures},
		{"uint16", 40, samplers[uint16, uint16, float32]().CheckPictures},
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
}

func interleaved[E kernels.Element](v kernels.View[E]) kernels.View[E] {
	channels, width := v.Shape[1], v.Shape[3]
	v.Strides = []int{v.Shape[2] * width * channels, 1, width * channels, channels}
	return v
}

func TestWarpKeepsBytesNearTheirExactValues(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 5))
	for _, mode := range []kernels.Mode{kernels.Bilinear, kernels.Bicubic} {
		for channels := 1; channels <= 4; channels++ {
			src, theta := interleaved(randomView[uint8](rng, 1, channels, 60, 70)), rotations(rng, 1, 2)
			for i := range src.Data {
				src.Data[i] = 255 * (src.Data[i] & 1) // the greatest errors come from the greatest contrasts
			}
			got, exact := interleaved(randomView[uint8](rng, src.Shape...)), interleaved(randomView[float64](rng, src.Shape...))
			require.NoError(t, kernels.Warp(got, src, theta, kernels.Sampling{Mode: mode}))
			require.NoError(t, kernels.Warp(exact, src, theta, kernels.Sampling{Mode: mode}))
			worst := 0.0
			for i, v := range exact.Data {
				worst = max(worst, math.Abs(float64(got.Data[i])-min(max(v, 0), 255)))
			}
			require.Less(t, worst, 0.56, "%v, %d channels", mode, channels)
		}
	}
}

// On so wide a picture, positions in float32 would be several levels off.
func TestSamplersKeepWordsWithinOneLevel(t *testing.T) {
	const height, width = 4, 4001
	rng := rand.New(rand.NewPCG(7, 7))
	src, grid := kernels.ViewOf(make([]uint16, height*width), 1, 1, height, width), kernels.ViewOf(make([]float32, 2*height*width), 1, height, width, 2)
	for i := range src.Data {
		src.Data[i] = uint16(math.MaxUint16 * rng.IntN(2))
	}
	for _, s := range []kernels.Sampling{{}, {Pixels: true}, {Pixels: true, Mode: kernels.Bicubic, Fill: 9999}, {Pixels: true, Padding: kernels.Wrap}} {
		theta := kernels.ViewOf([]float32{0.93, 0.01, -0.3, 0, 0.9, 0.1}, 1, 2, 3)
		require.NoError(t, kernels.AffineGrid(grid, theta, s))
		got, exact := kernels.ViewOf(make([]uint16, height*width), src.Shape...), kernels.ViewOf(make([]float64, height*width), src.Shape...)
		agree := func(errs ...error) {
			require.NoError(t, errors.Join(errs...))
			worst := 0.0
			for i, v := range exact.Data {
				worst = max(worst, math.Abs(float64(got.Data[i])-min(max(v, 0), math.MaxUint16)))
			}
			require.Less(t, worst, 0.6, "%+v", s)
		}
		agree(kernels.GridSample(got, src, grid, s), ref.GridSample(exact, src, grid, s))
		agree(kernels.Warp(got, src, theta, s), ref.Warp(exact, src, theta, s))
	}
}

// The sizes are those at which results bypass the cache.
func TestWarpTurnsLargePicturesExactly(t *testing.T) {
	testQuarterTurn[uint8](t, 4, 1472, true)
	testQuarterTurn[float32](t, 3, 864, true)
	testQuarterTurn[float32](t, 3, 864, false)
}

func testQuarterTurn[E kernels.Element](t *testing.T, channels, side int, interleave bool) {
	src := randomView[E](rand.New(rand.NewPCG(6, 6)), 1, channels, side, side)
	src.Strides = []int{0, side * side, side, 1}
	if interleave {
		src = interleaved(src)
	}
	dst, turn := src, kernels.ViewOf([]float32{0, 1, 0, -1, 0, float32(side - 1)}, 1, 2, 3)
	for _, mode := range []kernels.Mode{kernels.Bilinear, kernels.Nearest, kernels.Bicubic} {
		dst.Data = make([]E, len(src.Data))
		require.NoError(t, kernels.Warp(dst, src, turn, kernels.Sampling{Mode: mode, Pixels: true}))
		channel, down, right, wrong := src.Strides[1], src.Strides[2], src.Strides[3], 0
		for y := range side {
			for x := range side {
				for c := range channels {
					if dst.Data[c*channel+y*down+x*right] != src.Data[c*channel+(side-1-x)*down+y*right] {
						wrong++
					}
				}
			}
		}
		require.Zero(t, wrong, "%v, %T, strides %v", mode, src.Data, src.Strides)
	}
}

// A weight of 0 must hide what is not finite, in any of many channels and in their gradients.
func TestGridSampleKeepsOddValuesToTheirTaps(t *testing.T) {
	rng, shape := rand.New(rand.NewPCG(8, 8)), []int{1, 17, 12, 14}
	grid := randomView[float32](rng, 1, 12, 14, 2)
	for i := range grid.Data {
		grid.Data[i] = float32(rng.IntN(34))/2 - 2
	}
	for _, padding := range cases.Paddings() {
		src, dDst := randomView[float32](rng, shape...), randomView[float32](rng, shape...)
		src.Data[9*168+75], dDst.Data[2*168+30] = float32(math.NaN()), float32(math.Inf(1))
		run := bothPasses(kernels.GridSample, kernels.GridSampleGrad, dDst, src, grid, kernels.Sampling{Padding: padding, Pixels: true})
		got, err := run()
		require.NoError(t, err)
		restore := loop.UsePortable()
		want, err := run()
		restore()
		require.NoError(t, err)
		for i := range want {
			g, w := float64(math.Float32frombits(got[i])), float64(math.Float32frombits(want[i]))
			if !(math.Abs(g-w) <= 0.1+1e-5*math.Abs(w)) || math.IsInf(w, 0) {
				require.Equal(t, fmt.Sprint(w), fmt.Sprint(g), "%v, value %d", padding, i)
			}
		}
	}
}
