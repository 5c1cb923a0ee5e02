package device

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/kernels"
)

func TestSamplerWithoutAKernelIsRefused(t *testing.T) {
	for _, s := range []Sampler{{Guide: 99}, Warp(kernels.Sampling{Mode: 99}), Warp(kernels.Sampling{Padding: 99})} {
		require.ErrorIs(t, call{Sampler: s}.supported(), check.ErrOption, "%+v", s)
	}
}

func TestJoinItemsMakesOneRowOfPoints(t *testing.T) {
	e := Extent{Batch: 5000, Channels: 2, Length: [3]int{1, 1, 1}}
	arrays := []layout{{Array{N: 2, C: 1}, e}, {Array{C: 9, Step: [3]int{1, 3}}, Extent{Batch: 1}}}
	joinItems(&e, 2, arrays)
	require.Equal(t, Extent{Batch: 1, Channels: 2, Length: [3]int{5000, 1, 1}}, e)
	require.Equal(t, Array{C: 1, Step: [3]int{2}}, arrays[0].Array)
	require.Equal(t, Array{C: 9, Step: [3]int{1, 3}}, arrays[1].Array, "the source")
}
