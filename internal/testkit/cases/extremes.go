package cases

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// filled returns a view that repeats values.
func filled[T kernels.Float](values []float64, shape ...int) kernels.View[T] {
	v := kernels.ViewOf(make([]T, len(zeros(shape...).Data)), shape...)
	for i := range v.Data {
		v.Data[i] = T(values[i%len(values)])
	}
	return v
}

func all[T kernels.Float](value float64, shape ...int) kernels.View[T] {
	return filled[T]([]float64{value}, shape...)
}

func theta2D[T kernels.Float](entries ...float64) kernels.View[T] {
	return filled[T](entries, 1, len(entries)/3, 3)
}

// Extremes checks known results at horizons, infinities and great scales.
func Extremes[T kernels.Float](t *testing.T, f Samplers[T, T, T], g Gradients[T], grids Grids[T]) {
	t.Run("a horizon on a pixel's centre", func(t *testing.T) { checkHorizon(t, f, g, grids) })
	t.Run("antialiasing across a horizon", func(t *testing.T) {
		dst, src := all[T](0, 1, 1, 2, 3), filled[T]([]float64{1, 2, 3, 4, 5, 6, 7, 8, 9}, 1, 1, 3, 3)
		s := kernels.Sampling{Pixels: true, Padding: kernels.Border, Antialias: true}
		require.NoError(t, f.Warp(dst, src, theta2D[T](1, 0, 0, 0, 1, 0, 1, 0, -0.5), s))
		require.InDelta(t, 2.305, dst.Data[0], 5e-4)
	})
	t.Run("a theta of infinite or huge scale", func(t *testing.T) {
		for scale, centre := range map[float64]float64{inf: nan, 1e30: 2} {
			dst, src := all[T](0, 1, 1, 1, 5), filled[T]([]float64{1, 2, 3}, 1, 1, 1, 3)
			require.NoError(t, f.Warp(dst, src, theta2D[T](scale, 0, 0, 0, 1, 0), kernels.Sampling{Padding: kernels.Border}))
			require.InDeltaSlice(t, []float64{1, 1, centre, 3, 3}, dst.Data, 0)
		}
	})
	t.Run("a NaN gradient shows where there is no slope", func(t *testing.T) {
		for _, mode := range Modes() {
			for _, padding := range []kernels.Padding{kernels.Zeros, kernels.Border} {
				dGrid, grid := all[T](9, 1, 1, 3, 2), all[T](50, 1, 1, 3, 2)
				dDst, s := filled[T]([]float64{nan, inf, 1}, 1, 1, 1, 3), kernels.Sampling{Mode: mode, Padding: padding, Pixels: true}
				require.NoError(t, g.GridSample(kernels.View[T]{}, dGrid, dDst, all[T](1, 1, 1, 3, 3), grid, s))
				require.InDeltaSlice(t, []float64{nan, nan, nan, nan, 0, 0}, dGrid.Data, 0, "%+v", s)
			}
		}
	})
	t.Run("a NaN pixel shows under a gradient of 0", func(t *testing.T) {
		dGrid, src := all[T](9, 1, 1, 1, 2), filled[T]([]float64{1, nan}, 1, 1, 2, 2)
		require.NoError(t, g.GridSample(kernels.View[T]{}, dGrid, all[T](0, 1, 1, 1, 1), src, all[T](0, 1, 1, 1, 2), kernels.Sampling{}))
		require.InDeltaSlice(t, []float64{nan, nan}, dGrid.Data, 0)
	})
	t.Run("an infinite Fill", func(t *testing.T) {
		dst, grid := all[T](0, 1, 1, 1, 4), filled[T]([]float64{-9, 2.5, -1.5, -2.5, -0.5, 2.5, 2.5, 2.5}, 1, 1, 4, 2)
		require.NoError(t, f.GridSample(dst, all[T](1, 1, 1, 6, 6), grid, kernels.Sampling{Mode: kernels.Bicubic, Pixels: true, Fill: -inf}))
		require.Equal(t, filled[T]([]float64{-inf, -inf, -inf, 1}, 1, 1, 1, 4), dst)
	})
	t.Run("NearestHalfUp rounds before it pads", func(t *testing.T) {
		src := filled[T]([]float64{1, 2, 3, 4}, 1, 1, 1, 4)
		grid := filled[T]([]float64{-1.5, 0, -0.5, 0, 0.49999997, 0, 0.5, 0, 1.5, 0, 2.5, 0, 3.5, 0, 4.5, 0}, 1, 1, 8, 2)
		for padding, want := range map[kernels.Padding][]T{
			kernels.Zeros: {0, 1, 1, 2, 3, 4, 0, 0}, kernels.Border: {1, 1, 1, 2, 3, 4, 4, 4},
			kernels.Reflection: {1, 1, 1, 2, 3, 4, 4, 3}, kernels.Wrap: {4, 1, 1, 2, 3, 4, 1, 2},
		} {
			dst := all[T](9, 1, 1, 1, 8)
			require.NoError(t, f.GridSample(dst, src, grid, kernels.Sampling{Mode: kernels.NearestHalfUp, Padding: padding, Pixels: true}))
			require.Equal(t, want, dst.Data, padding)
		}
	})
	t.Run("antialiasing mixes no labels", func(t *testing.T) {
		for mode, want := range map[kernels.Mode]T{kernels.Nearest: 0, kernels.NearestHalfUp: 10} {
			dst, src := all[T](9, 1, 1, 1, 1), filled[T]([]float64{0, 10}, 1, 1, 1, 2)
			require.NoError(t, f.Warp(dst, src, theta2D[T](1, 0, 0, 0, 1, 0), kernels.Sampling{Mode: mode, Antialias: true}))
			require.Equal(t, want, dst.Data[0], mode)
		}
	})
	t.Run("antialiasing counts every pixel", func(t *testing.T) { checkEveryPixelCounts(t, f, g) })
	t.Run("antialiasing averages whole tiles", func(t *testing.T) {
		src, dst := all[T](0, 1, 1, 40, 40), all[T](0, 1, 1, 3, 4)
		src.Data[0] = 1600
		s := kernels.Sampling{Padding: kernels.Wrap, Pixels: true, Antialias: true}
		require.NoError(t, f.Warp(dst, src, theta2D[T](40, 0, 19.5, 0, 40, 19.5), s))
		require.InDeltaSlice(t, all[T](1, 12).Data, dst.Data, 1e-4)
	})
	t.Run("antialiasing ends at any scale", func(t *testing.T) {
		for _, padding := range Paddings() {
			for _, scale := range []float64{1e3, 1e8, 1e30} {
				for _, turn := range []float64{0, scale / 2} {
					dst, s := all[T](0, 1, 1, 3, 3), kernels.Sampling{Padding: padding, Fill: 7, Antialias: true}
					require.NoError(t, f.Warp(dst, all[T](7, 1, 1, 9, 9), theta2D[T](scale, turn, 0, -turn, scale, 0), s))
					require.InDeltaSlice(t, all[T](7, 9).Data, dst.Data, 1e-4, "%v, scale %v, turn %v", padding, scale, turn)
				}
			}
		}
	})
	t.Run("a far shift of a repeating source", func(t *testing.T) {
		src := filled[T]([]float64{1, 2, 4, 8}, 1, 1, 1, 4)
		for _, shift := range []float64{40000.5, -(1 << 22) + 0.5} {
			for padding, want := range map[kernels.Padding][]T{kernels.Wrap: {1.5, 3, 6, 4.5, 1.5}, kernels.Reflection: {1.5, 3, 6, 8, 6}} {
				dst := all[T](0, 1, 1, 1, 5)
				require.NoError(t, f.Warp(dst, src, theta2D[T](1, 0, shift, 0, 1, 0), kernels.Sampling{Padding: padding, Pixels: true}))
				require.Equal(t, want, dst.Data, "%v by %v", padding, shift)
			}
		}
	})
}

func checkHorizon[T kernels.Float](t *testing.T, f Samplers[T, T, T], g Gradients[T], grids Grids[T]) {
	src, theta := all[T](100, 1, 1, 8, 8), theta2D[T](1, 0, -3, 0, 1, -5, 0, -0.25, 1)
	for _, mode := range Modes() {
		s, dst, dTheta := kernels.Sampling{Mode: mode, Pixels: true, Fill: 7}, all[T](0, 1, 1, 8, 8), all[T](nan, 1, 3, 3)
		require.NoError(t, f.Warp(dst, src, theta, s))
		require.Equal(t, all[T](7, 8).Data, dst.Data[4*8:5*8], mode)
		require.NoError(t, g.Warp(kernels.View[T]{}, dTheta, all[T](1, 1, 1, 8, 8), src, theta, s))
		require.Less(t, float64(slices.Max(dTheta.Data)-slices.Min(dTheta.Data)), inf, mode)

		grid, again := all[T](0, 1, 8, 8, 2), all[T](0, 1, 1, 8, 8)
		require.NoError(t, grids.AffineGrid(grid, theta, s))
		require.NoError(t, f.GridSample(again, src, grid, s))
		require.InDeltaSlice(t, dst.Data, again.Data, 1e-3, mode)
	}
	dst := all[T](0, 1, 1, 1, 1)
	require.NoError(t, f.Warp(dst, src, all[T](0, 1, 3, 3), kernels.Sampling{}))
	require.True(t, math.IsNaN(float64(dst.Data[0])), "a matrix of zeros gives no position")
}

// checkEveryPixelCounts shrinks a source to one pixel, whose gradient then shows
// the weight of each of the source's.
func checkEveryPixelCounts[T kernels.Float](t *testing.T, f Samplers[T, T, T], g Gradients[T]) {
	for _, c := range []struct {
		name    string
		in, out []int
		theta   kernels.View[T]
		pixels  bool
		weight  float64
	}{
		{"a row", []int{1, 64}, []int{1, 1}, theta2D[T](1, 0, 0, 0, 1, 0), false, 1.0 / 64},
		{"an image", []int{37, 100}, []int{1, 1}, theta2D[T](-1, 0, 0, 0, 1, 0), false, 1.0 / 3700},
		{"a quarter turn", []int{37, 100}, []int{1, 1}, theta2D[T](0, 1, 0, -1, 0, 0), false, 1.0 / 3700},
		{"a homography", []int{37, 100}, []int{1, 1}, theta2D[T](2, 0, 0, 0, 2, 0, 0, 0, 2), false, 1.0 / 3700},
		{"a volume", []int{20, 3, 11}, []int{1, 1, 1}, filled[T]([]float64{1, 0, 0, 0, 0}, 1, 3, 4), false, 1.0 / 660},
		{"a speck on a canvas", []int{40, 50}, []int{9, 40}, theta2D[T](1000, 0, 0.5, 0, 1000, 0.5), true, 1e-6},
	} {
		for _, padding := range Paddings() {
			if c.pixels && padding != kernels.Zeros {
				continue
			}
			s, name := kernels.Sampling{Padding: padding, Pixels: c.pixels, Antialias: true}, fmt.Sprint(c.name, ", ", padding)
			src, dst := all[T](0, append([]int{1, 1}, c.in...)...), all[T](1, append([]int{1, 1}, c.out...)...)
			dSrc := all[T](9, src.Shape...)
			require.NoError(t, g.Warp(dSrc, kernels.View[T]{}, dst, src, c.theta, s))
			require.InEpsilon(t, c.weight, slices.Min(dSrc.Data), 1e-4, name)
			require.InEpsilon(t, c.weight, slices.Max(dSrc.Data), 1e-4, name)

			src.Data[len(src.Data)/2+4] = 1
			require.NoError(t, f.Warp(dst, src, c.theta, s))
			require.InEpsilon(t, c.weight, dst.Data[0], 1e-4, name)
		}
	}
}

// drawExtreme draws a small call whose matrices have horizons on pixels, entries
// that are not finite, or scales that take many samples.
func drawExtreme(t testing.TB, seed uint64) (*call, kernels.View[float64]) {
	c := draw(t, seed)
	c.kind, c.exact = pick(c, check.Theta, check.Theta, check.Theta, check.Keypoints), false
	c.Mode, c.channels = pick(c, kernels.Bilinear, kernels.Bicubic), min(c.channels, 5)
	c.setFills()
	if c.kind == check.Keypoints {
		c.rank, c.in, c.out = 2, c.in[:2], c.out[:2]
	}
	for axis := range c.out {
		c.out[axis] = 1 + c.IntN(14/c.rank)
	}
	c.projective = c.kind == check.Theta && c.rank == 2 && c.IntN(2) == 0
	c.Antialias = c.rank == 2 && c.IntN(3) == 0
	if c.kind == check.Keypoints {
		c.out[1] = c.out[0]
	}
	guide := c.guide()
	switch family := c.IntN(3); {
	case family == 0 && c.projective:
		c.Padding = pick(c, kernels.Zeros, kernels.Border) // the others would magnify any rounding
		for i := range guide.Data {
			guide.Data[i] = pick(c, 0, 0, 1, -1, 0.5, -0.25, 2, -3)
		}
	case family == 1 && c.kind == check.Theta:
		c.Antialias, c.Padding = true, pick(c, kernels.Zeros, kernels.Border)
		for axis := range c.in {
			c.in[axis] = min(c.in[axis], 40/c.rank/c.rank)
		}
		for item := range c.guideBatch {
			c.enlarge(guide, item)
		}
	default:
		c.sprinkle(guide, inf, -inf, inf, -inf, nan)
	}
	return c, guide
}

// enlarge makes an item's theta unturned, and of a great scale.
func (c *call) enlarge(theta kernels.View[float64], item int) {
	axes := c.Perm(c.rank)
	for index := range indicesOf([]int{theta.Shape[1], c.rank}) {
		entry := at(theta, []int{item, index[0], index[1]})
		if index[0] < c.rank && axes[index[0]] == index[1] {
			*entry *= pick(c, 1.0, 5, 40, 300)
		} else {
			*entry = 0
		}
	}
}

// CheckExtreme compares both passes of the extreme call that a seed draws with
// the reference's.
func CheckExtreme[T kernels.Float](t testing.TB, f Samplers[T, T, T], g Gradients[T], seed uint64) {
	t.Helper()
	c, values := drawExtreme(t, seed)
	src, guide := input[T](c, c.noise(c.srcShape(), 1)), input[T](c, values)
	got, want := output[T](c, c.dstShape())
	require.NoError(t, f.run(c, got, src, guide), c)
	require.NoError(t, RefSamplers[T, T, T]().run(c, want, src, guide), c)
	compare(c, "dst", got, want, precision[T](), 1)

	dDst := input[T](c, c.noise(c.dstShape(), 1))
	dSrc, wantSrc := output[T](c, src.Shape)
	var dGuide, wantGuide kernels.View[T]
	if c.Mode == kernels.Bicubic { // which has no kinks for rounding to fall on either side of
		dGuide, wantGuide = output[T](c, guide.Shape)
	}
	require.NoError(t, g.run(c, dSrc, dGuide, dDst, src, guide), c)
	require.NoError(t, RefGradients[T]().run(c, wantSrc, wantGuide, dDst, src, guide), c)
	compare(c, "dSrc", dSrc, wantSrc, precision[T](), 1)
	compare(c, c.kind.GradName(), dGuide, wantGuide, precision[T](), c.slopeScale())
}
