package cases

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/kernels"
)

var nan, inf = math.NaN(), math.Inf(1)

// A known is a row of pixels read at one x, in pixels.
type known struct {
	name        string
	row         []float64
	x           float64
	s           kernels.Sampling
	want, slope float64
}

var knowns = []known{
	{"infinity is outside", []float64{1, 2, 3}, inf, kernels.Sampling{}, 0, 0},
	{"infinity is beyond the border", []float64{1, 2, 3}, inf, kernels.Sampling{Padding: kernels.Border}, 3, 0},
	{"infinity does not reflect", []float64{1, 2, 3}, -inf, kernels.Sampling{Padding: kernels.Reflection}, nan, nan},
	{"infinity does not wrap", []float64{1, 2, 3}, inf, kernels.Sampling{Padding: kernels.Wrap}, nan, nan},
	{"NaN shows", []float64{1, 2, 3}, nan, kernels.Sampling{Padding: kernels.Border}, nan, nan},
	{"a half rounds down to even", []float64{0, 1, 2, 3}, 0.5, kernels.Sampling{Mode: kernels.Nearest}, 0, 0},
	{"a half rounds up to even", []float64{0, 1, 2, 3}, 1.5, kernels.Sampling{Mode: kernels.Nearest}, 2, 0},
	{"a later half rounds to even", []float64{0, 1, 2, 3}, 2.5, kernels.Sampling{Mode: kernels.Nearest}, 2, 0},
	{"a half rounds before it wraps", []float64{5, 6, 7}, -0.5, kernels.Sampling{Mode: kernels.Nearest, Padding: kernels.Wrap}, 5, 0},
	{"a far half does too", []float64{5, 6, 7}, 3*(1<<20+1) + 0.5, kernels.Sampling{Mode: kernels.Nearest, Padding: kernels.Wrap}, 6, 0},
	{"the last centre has no slope", []float64{0, 1, 2, 3, 4}, 4, kernels.Sampling{Padding: kernels.Border}, 4, 0},
	{"the first centre has no slope", []float64{0, 1, 2, 3, 4}, 0, kernels.Sampling{Padding: kernels.Border}, 0, 0},
	{"bicubic pads tap by tap", []float64{0, 1, 2, 3}, -0.5, kernels.Sampling{Mode: kernels.Bicubic, Padding: kernels.Border}, -0.09375, -0.1875},
	{"Fill blends in", []float64{10}, -0.5, kernels.Sampling{Fill: 255}, 132.5, -245},
	{"the seam wraps", []float64{1, 2, 3, 4}, 3.5, kernels.Sampling{Padding: kernels.Wrap}, 2.5, -3},
	{"far positions wrap exactly", []float64{1, 2, 4}, 1 << 40, kernels.Sampling{Padding: kernels.Wrap}, 2, 2},
	{"mirror at the edge", []float64{1, 2, 4}, -1.5, kernels.Sampling{Padding: kernels.Reflection}, 1.5, -1},
	{"mirror at the centre", []float64{1, 2, 4}, -1.5, kernels.Sampling{Padding: kernels.Reflection, AlignCorners: true}, 3, -2},
	{"the outside hides the source", []float64{nan, inf}, -3, kernels.Sampling{Fill: 7}, 7, 0},
	{"only taps are read", []float64{nan, 4}, 1.25, kernels.Sampling{}, 3, -4},
}

// Known checks inputs on which samplers often go wrong.
func Known[T kernels.Float](t *testing.T, f Samplers[T, T, T], g Gradients[T], grids Grids[T]) {
	for _, k := range knowns {
		t.Run(k.name, func(t *testing.T) {
			// A lone row, the first row of an image, and that of a volume.
			for _, lengths := range [][]int{{1}, {3}, {2, 2}} {
				checkKnown(t, f, g, k, lengths)
			}
		})
	}
	t.Run("huge normalised coordinates", func(t *testing.T) {
		dst := []T{9}
		src := kernels.ViewOf(slices.Repeat([]T{1}, 480*640), 1, 1, 480, 640)
		require.NoError(t, f.GridSample(kernels.ViewOf(dst, 1, 1, 1, 1), src, kernels.ViewOf([]T{-1e7, 7e7}, 1, 1, 1, 2), kernels.Sampling{}))
		require.Equal(t, []T{0}, dst)
	})
	identity := kernels.ViewOf([]T{1, 0, 0, 0, 1, 0}, 1, 2, 3)
	t.Run("an axis of one pixel has coordinate 0", func(t *testing.T) {
		grid := make([]T, 4)
		require.NoError(t, grids.AffineGrid(kernels.ViewOf(grid, 1, 1, 2, 2), identity, kernels.Sampling{AlignCorners: true}))
		require.Equal(t, []T{-1, 0, 1, 0}, grid)
	})
	t.Run("antialiasing averages", func(t *testing.T) {
		dst, src := []T{9}, kernels.ViewOf([]T{0, 0, 0, 4}, 1, 1, 1, 4)
		require.NoError(t, f.Warp(kernels.ViewOf(dst, 1, 1, 1, 1), src, identity, kernels.Sampling{Antialias: true}))
		require.Equal(t, []T{1}, dst)
	})
	t.Run("whole positions return the source", func(t *testing.T) {
		src := []T{0.1, T(inf), 3e-30, -7, 1e30, T(-inf)}
		for _, mode := range []kernels.Mode{kernels.Bilinear, kernels.Nearest, kernels.Bicubic} {
			dst, s := make([]T, 6), kernels.Sampling{Mode: mode, Pixels: true, Fill: nan}
			require.NoError(t, f.Warp(kernels.ViewOf(dst, 1, 1, 2, 3), kernels.ViewOf(src, 1, 1, 2, 3), identity, s))
			require.Equal(t, src, dst, mode)
		}
	})
	t.Run("each channel has its own Fill", func(t *testing.T) {
		dst, src, grid := all[T](9, 1, 6, 1, 3), all[T](10, 1, 6, 1, 1), filled[T]([]float64{0, 0, -0.5, 0, 4, 0}, 1, 1, 3, 2)
		s := kernels.Sampling{Pixels: true, Fill: 7, Fills: kernels.FillsOf(0, 2, inf, 4, 6, -8)}
		require.NoError(t, f.GridSample(dst, src, grid, s))
		require.Equal(t, filled[T]([]float64{10, 5, 0, 10, 6, 2, 10, inf, inf, 10, 7, 4, 10, 8, 6, 10, 1, -8}, dst.Shape...), dst)
		s.Fills = kernels.FillsOf(1, 2, 3)
		require.ErrorContains(t, f.GridSample(dst, src, grid, s), "Fills has 3 values, want one for each of the source's 6 channels")
	})
	t.Run("Fill stays out of the interior", func(t *testing.T) {
		src, dst := kernels.ViewOf(slices.Repeat([]T{1}, 25), 1, 1, 5, 5), kernels.ViewOf(make([]T, 82), 1, 1, 2, 41)
		line := kernels.ViewOf([]T{0.0493, 0, 1.003, 0, 1, 0}, 1, 2, 3) // along the top two rows, up to x = 2.975
		require.NoError(t, f.Warp(dst, src, line, kernels.Sampling{Mode: kernels.Bicubic, Pixels: true, Fill: nan}))
		require.InDeltaSlice(t, slices.Repeat([]T{1}, 82), dst.Data, 1e-5)
	})
	t.Run("an infinite gradient reaches only its taps", func(t *testing.T) {
		src, dSrc := kernels.ViewOf(make([]T, 4), 1, 1, 2, 2), kernels.ViewOf(make([]T, 4), 1, 1, 2, 2)
		dDst := kernels.ViewOf([]T{T(inf), 1, 2, 3, 4, 5}, 1, 1, 2, 3)
		require.NoError(t, g.Warp(dSrc, kernels.View[T]{}, dDst, src, identity, kernels.Sampling{Pixels: true}))
		require.Equal(t, []T{T(inf), 1, 3, 4}, dSrc.Data)
	})
}

func checkKnown[T kernels.Float](t *testing.T, f Samplers[T, T, T], g Gradients[T], k known, lengths []int) {
	k.s.Pixels = true
	rank := len(lengths) + 1
	ones := slices.Repeat([]int{1}, rank+2)
	values := zeros(slices.Concat([]int{1, 1}, lengths, []int{len(k.row)})...)
	src := kernels.ViewOf(make([]T, len(values.Data)), values.Shape...)
	for i, v := range k.row {
		src.Data[i] = T(v)
	}
	gridShape := append(slices.Clone(ones[1:]), rank)
	grid, dGrid := kernels.ViewOf(make([]T, rank), gridShape...), kernels.ViewOf(make([]T, rank), gridShape...)
	grid.Data[0] = T(k.x)

	dst := kernels.ViewOf([]T{9}, ones...)
	require.NoError(t, f.GridSample(dst, src, grid, k.s))
	require.InDelta(t, k.want, float64(dst.Data[0]), 0, "source %v", src.Shape)

	dSrc := kernels.ViewOf(slices.Repeat([]T{9}, len(src.Data)), src.Shape...)
	require.NoError(t, g.GridSample(dSrc, dGrid, kernels.ViewOf([]T{1}, ones...), src, grid, k.s))
	require.InDelta(t, k.slope, float64(dGrid.Data[0]), 0, "slope in source %v", src.Shape)
	if math.IsNaN(k.want) {
		require.NoError(t, g.GridSample(dSrc, dGrid, dst, src, grid, k.s))
		require.Equal(t, make([]T, len(src.Data)), dSrc.Data, "a NaN position adds nothing, even if its gradient is NaN")
	}
}
