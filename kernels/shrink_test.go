package kernels_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/internal/cpu/sampler"
	"github.com/gorgonia-spatial/spatial/internal/testkit/cases"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/kernels/ref"
)

// interleave gives a dense view the strides of a picture whose channels lie side by side.
func interleave[E any](v kernels.View[E]) kernels.View[E] {
	v.Strides = make([]int, len(v.Shape))
	step := v.Shape[1]
	for axis := len(v.Shape) - 1; axis > 1; axis-- {
		v.Strides[axis], step = step, step*v.Shape[axis]
	}
	v.Strides[0], v.Strides[1] = step, 1
	return v
}

// checkShrinking compares a Warp by a map in pixels with the reference. Sizes and the map go from x on.
func checkShrinking[E kernels.Element](t *testing.T, rng *rand.Rand, in, out []int, scale, shift []float64, s kernels.Sampling, delta float64) {
	t.Helper()
	rank, channels := len(in), 1+rng.IntN(5)
	shape := func(size []int) []int {
		shape := append(slices.Clone(size), channels, 2)
		slices.Reverse(shape)
		return shape
	}
	src, got := randomView[E](rng, shape(in)...), randomView[E](rng, shape(out)...)
	if rng.IntN(4) > 0 {
		src, got = interleave(src), interleave(got)
	}
	if floats, ok := any(src.Data).([]float32); ok {
		floats[rng.IntN(len(floats))] = float32(math.NaN())
	}
	theta := kernels.ViewOf(make([]float32, 2*rank*(rank+1)), 2, rank, rank+1)
	for row := range 2 * rank {
		axis := row % rank
		theta.Data[row*(rank+1)+axis], theta.Data[row*(rank+1)+rank] = float32(scale[axis]), float32(shift[axis])
	}
	s.Pixels, s.Fills = true, kernels.FillsOf([]float64{114, 0, 255, 7, 30}[:channels]...)
	want := kernels.ViewOf(slices.Clone(got.Data), got.Shape...)
	want.Strides = got.Strides
	require.NoError(t, ref.Warp(want, src, theta, s))
	require.NoError(t, kernels.Warp(got, src, theta, s))
	require.InDeltaSlice(t, want.Data, got.Data, delta, "%v to %v of %d channels, %v, %v, %+v", in, out, channels, scale, shift, s)
}

// Some of these are crops, some have bars, and in some an edge cuts a pair of pixels.
func TestHalvingMatchesTheReferenceExactlyInBytes(t *testing.T) {
	defer sampler.PreferSeparable()()
	onEachPath(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(9, 10))
		for range 60 {
			in := []int{2 * (30 + rng.IntN(30)), 2 * (2 + rng.IntN(4))}
			out, shift := []int{in[0]/2 + rng.IntN(9) - 4, in[1]/2 + rng.IntN(4) - 1}, []float64{0.5, 0.5}
			for axis := range shift {
				shift[axis] += []float64{0, 0, 0, -2, 2, 1}[rng.IntN(6)]
			}
			s := kernels.Sampling{Antialias: rng.IntN(2) == 0}
			checkShrinking[uint8](t, rng, in, out, []float64{2, 2}, shift, s, 0)
			checkShrinking[float32](t, rng, in, out, []float64{2, 2}, shift, s, 1e-4)
		}
	})
}

func TestHalvingDoesNotOverflow(t *testing.T) {
	defer sampler.PreferSeparable()()
	src, dst := kernels.ViewOf(slices.Repeat([]float32{math.MaxFloat32}, 4*80), 1, 1, 4, 80), blank[float32](1, 1, 2, 40)
	require.NoError(t, kernels.Warp(dst, src, scaling(1, 1), kernels.Sampling{}))
	require.Equal(t, src.Data[:80], dst.Data)
}

// Most of these go down first. Their positions are exact, so that both sides read the same pixels.
func TestStrongShrinkingMatchesTheReference(t *testing.T) {
	defer sampler.PreferSeparable()()
	onEachPath(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(11, 12))
		for range 40 {
			s := kernels.Sampling{Mode: kernels.Bicubic, Padding: cases.Paddings()[rng.IntN(len(cases.Paddings()))]}
			in, out := []int{60 + rng.IntN(60), 40 + rng.IntN(20), 5}, []int{8 + rng.IntN(12), 5 + rng.IntN(8), 2}
			rank := 2 + rng.IntN(4)/3
			if s.Antialias = rank == 2 && rng.IntN(2) == 0; s.Antialias {
				s.Mode = kernels.Bilinear
			}
			scale, shift := []float64{7.25, 3.75, 1.5}, []float64{float64(rng.IntN(60)-20) + 0.375, float64(rng.IntN(12)-8) + 0.125, 0.25}
			if rng.IntN(3) == 0 {
				scale[0], shift[0] = -scale[0], float64(in[0])-shift[0]
			}
			checkShrinking[float32](t, rng, in[:rank], out[:rank], scale, shift, s, 2e-2)
		}
	})
}

// Rows of whole vectors that each read a line of their own skip the ring.
func TestShrinkingStraightIntoTheOutputMatchesTheReference(t *testing.T) {
	defer sampler.PreferSeparable()()
	onEachPath(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(13, 14))
		for range 40 {
			in, out := []int{150, 50}, []int{32 + rng.IntN(4)/3, 3 + rng.IntN(12)}
			scale, shift := []float64{4.25, []float64{0.75, 1, 3.5, 3.5}[rng.IntN(4)]}, []float64{2.125, float64(rng.IntN(12)-3) + 0.125}
			checkShrinking[uint8](t, rng, in, out, scale, shift, kernels.Sampling{Mode: kernels.Nearest}, 0)
			checkShrinking[float32](t, rng, in, out, scale, shift, kernels.Sampling{Mode: kernels.Nearest}, 0)
			checkShrinking[float32](t, rng, in, out, scale, shift, kernels.Sampling{Mode: kernels.Bicubic}, 2e-2)
		}
	})
}
