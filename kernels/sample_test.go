package kernels_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/internal/cpu/loop"
	"github.com/gorgonia-spatial/spatial/internal/cpu/separable"
	"github.com/gorgonia-spatial/spatial/internal/testkit/cases"
	"github.com/gorgonia-spatial/spatial/internal/testkit/twins"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/kernels/ref"
)

func samplers[D, S kernels.Element, T kernels.Float]() cases.Samplers[D, S, T] {
	return cases.Samplers[D, S, T]{GridSample: kernels.GridSample[D, S, T], Warp: kernels.Warp[D, S, T], Displace: kernels.Displace[D, S, T], Patches: kernels.Patches[D, S, T]}
}

func gradients[T kernels.Float]() cases.Gradients[T] {
	return cases.Gradients[T]{GridSample: kernels.GridSampleGrad[T], Warp: kernels.WarpGrad[T], Displace: kernels.DisplaceGrad[T], Patches: kernels.PatchesGrad[T]}
}

func grids[T kernels.Float]() cases.Grids[T] {
	return cases.Grids[T]{AffineGrid: kernels.AffineGrid[T], AffineGridGrad: kernels.AffineGridGrad[T], ProjectiveGridGrad: kernels.ProjectiveGridGrad[T]}
}

// onEachPath runs a test on the CPU's own loops, if it has any, and on the portable ones.
func onEachPath(t *testing.T, test func(t *testing.T)) {
	if loop.HasAssembly {
		t.Run("assembly", test)
	} else {
		twins.Missing(t)
	}
	defer loop.UsePortable()()
	defer separable.UsePortable()()
	t.Run("portable", test)
}

var randomChecks = []struct {
	name  string
	seeds uint64
	check func(testing.TB, uint64)
}{
	{"float32", 800, samplers[float32, float32, float32]().Check},
	{"float64", 400, samplers[float64, float64, float64]().Check},
	{"uint8", 400, samplers[uint8, uint8, float32]().Check},
	{"uint8 to float32", 200, samplers[float32, uint8, float64]().Check},
	{"uint8 to float64", 100, samplers[float64, uint8, float64]().Check},
	{"float32 to uint8", 100, samplers[uint8, float32, float32]().Check},
	{"float64 to uint8", 100, samplers[uint8, float64, float64]().Check},
	{"float32 to float64", 100, samplers[float64, float32, float32]().Check},
	{"float64 to float32", 100, samplers[float32, float64, float64]().Check},
	{"float32 gradients", 800, gradients[float32]().Check},
	{"float64 gradients", 400, gradients[float64]().Check},
	{"float32 grids", 100, grids[float32]().Check},
	{"float64 grids", 100, grids[float64]().Check},
	{"float32 extremes", 150, extremes[float32]},
	{"float64 extremes", 150, extremes[float64]},
	{"uint16", 200, samplers[uint16, uint16, float32]().Check},
	{"int16", 200, samplers[int16, int16, float32]().Check},
	{"float16", 100, samplers[kernels.Float16, kernels.Float16, float32]().Check},
	{"uint16 to float32", 100, samplers[float32, uint16, float32]().Check},
	{"float32 to int16", 60, samplers[int16, float32, float32]().Check},
	{"int16 to uint16", 60, samplers[uint16, int16, float32]().Check},
	{"float16 to float32", 60, samplers[float32, kernels.Float16, float32]().Check},
}

func TestSamplersMatchTheReferenceOnRandomCalls(t *testing.T) {
	onEachPath(t, func(t *testing.T) {
		for i, c := range randomChecks {
			t.Run(c.name, func(t *testing.T) {
				seeds := c.seeds
				if testing.Short() {
					seeds /= 4
				}
				for seed := range seeds {
					c.check(t, uint64(i)<<16+seed)
				}
			})
		}
	})
}

func TestSamplersGiveKnownResults(t *testing.T) {
	onEachPath(t, func(t *testing.T) {
		cases.Known(t, samplers[float32, float32, float32](), gradients[float32](), grids[float32]())
		cases.Known(t, samplers[float64, float64, float64](), gradients[float64](), grids[float64]())
	})
	t.Run("reference", func(t *testing.T) {
		cases.Known(t, cases.RefSamplers[float64, float64, float64](), cases.RefGradients[float64](), cases.Grids[float64]{AffineGrid: ref.AffineGrid[float64]})
	})
}

func TestSamplersGiveKnownResultsAtExtremes(t *testing.T) {
	onEachPath(t, func(t *testing.T) {
		cases.Extremes(t, samplers[float32, float32, float32](), gradients[float32](), grids[float32]())
		cases.Extremes(t, samplers[float64, float64, float64](), gradients[float64](), grids[float64]())
	})
	t.Run("reference", func(t *testing.T) {
		cases.Extremes(t, cases.RefSamplers[float64, float64, float64](), cases.RefGradients[float64](), cases.Grids[float64]{AffineGrid: ref.AffineGrid[float64]})
	})
}

func TestNearestModesKeepTheBitsOfHalves(t *testing.T) {
	onEachPath(t, func(t *testing.T) { cases.KeepsBits(t, samplers[kernels.Float16, kernels.Float16, float32]()) })
	cases.KeepsBits(t, cases.RefSamplers[kernels.Float16, kernels.Float16, float32]())
}

func extremes[T kernels.Float](t testing.TB, seed uint64) {
	cases.CheckExtreme(t, samplers[T, T, T](), gradients[T](), seed)
}

func TestGridSampleTakesTheLargestCoordinates(t *testing.T) {
	src, dst := sevens(1, 1, 5, 5), kernels.ViewOf(make([]float64, 1), 1, 1, 1, 1)
	for _, padding := range []kernels.Padding{kernels.Border, kernels.Reflection, kernels.Wrap} {
		s, single := kernels.Sampling{Padding: padding}, kernels.ViewOf(make([]float32, 1), 1, 1, 1, 1)
		require.NoError(t, kernels.GridSample(single, src, kernels.ViewOf([]float32{3e38, -3e38}, 1, 1, 1, 2), s))
		require.NoError(t, kernels.GridSample(dst, src, kernels.ViewOf([]float64{1e308, -1e308}, 1, 1, 1, 2), s))
		require.Equal(t, []float64{7, 7}, []float64{float64(single.Data[0]), dst.Data[0]}, padding)
	}
}

func TestPatchesAreExactAtQuarterTurns(t *testing.T) {
	src := kernels.ViewOf([]float64{1, 2, 3, 4, 5, 6, 7, 8, 9}, 1, 1, 3, 3)
	keypoints := kernels.ViewOf([]float64{1, 1, 3, 180, 1, 1, 3, -90}, 2, 4)
	for _, f := range []cases.Samplers[float64, float64, float64]{samplers[float64, float64, float64](), cases.RefSamplers[float64, float64, float64]()} {
		dst := kernels.ViewOf(make([]float64, 18), 2, 1, 3, 3)
		require.NoError(t, f.Patches(dst, src, keypoints, 1, kernels.Sampling{Fill: math.NaN()}))
		require.Equal(t, []float64{9, 8, 7, 6, 5, 4, 3, 2, 1, 7, 4, 1, 8, 5, 2, 9, 6, 3}, dst.Data)
	}
}

// 1/49 times 49 is not 1, and a fused multiply-add shows the same of 1/3.
func TestPatchesAtTheSourcesScaleAreCrops(t *testing.T) {
	for side := 1; side <= 50; side++ {
		pixels := make([]float64, side*side)
		for i := range pixels {
			pixels[i] = float64(i + 1)
		}
		centre := float64(side-1) / 2
		for _, magnification := range []float64{1, 3, 6.5} {
			keypoint := kernels.ViewOf([]float64{centre, centre, float64(side) / magnification, 0}, 1, 4)
			for _, f := range []cases.Samplers[float64, float64, float64]{samplers[float64, float64, float64](), cases.RefSamplers[float64, float64, float64]()} {
				dst := kernels.ViewOf(make([]float64, side*side), 1, 1, side, side)
				require.NoError(t, f.Patches(dst, kernels.ViewOf(pixels, 1, 1, side, side), keypoint, magnification, kernels.Sampling{Fill: math.NaN()}))
				require.Equal(t, pixels, dst.Data, "side %d, magnification %v", side, magnification)
			}
		}
	}
}
