package cases

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/kernels"
)

// KeepsBits checks that the nearest modes move halves as they are, -0 and signalling NaNs too.
func KeepsBits(t *testing.T, f Samplers[kernels.Float16, kernels.Float16, float32]) {
	src := kernels.ViewOf([]kernels.Float16{0x8000, 0x7c01, 0xfe55, 0x0001, 0xfc00, 0x3555}, 1, 1, 1, 6)
	grid := kernels.ViewOf([]float32{0, 0, 1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 9, 0, float32(math.NaN()), 0}, 1, 1, 8, 2)
	for _, s := range []kernels.Sampling{
		{Mode: kernels.Nearest, Pixels: true, Fill: -1.5},
		{Mode: kernels.NearestHalfUp, Pixels: true, Fills: kernels.FillsOf(-1.5)},
	} {
		dst := kernels.ViewOf(make([]kernels.Float16, 8), 1, 1, 1, 8)
		require.NoError(t, f.GridSample(dst, src, grid, s))
		require.Equal(t, src.Data, dst.Data[:6], s.Mode)
		require.Equal(t, kernels.Float16Of(-1.5), dst.Data[6], s.Mode)
		require.True(t, dst.Data[7].IsNaN(), s.Mode)
	}
}
