//go:build (linux || darwin) && (amd64 || arm64)

package kernels_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/internal/testkit/guard"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// These arrays are real, but only the pages that are touched take memory.

func TestSamplersReachTheCornersOfAHugePlane(t *testing.T) {
	onEachPath(t, func(t *testing.T) {
		checkCorners[uint8](t, 46400, 46400)
		checkCorners[uint8](t, 3, 1<<30+1)
		checkCorners[float32](t, 140000, 16000)
	})
}

func checkCorners[E kernels.Element](t *testing.T, height, width int) {
	data := guard.Zeros[E](t, height*width, guard.End)
	data[0], data[width-1], data[(height-1)*width], data[len(data)-1] = 1, 2, 3, 4
	src := kernels.ViewOf(data, 1, 1, height, width)
	for mode := range kernels.Bicubic + 1 {
		s, dst := kernels.Sampling{Mode: mode, AlignCorners: true}, kernels.ViewOf(make([]E, 4), 1, 1, 2, 2)
		require.NoError(t, kernels.GridSample(dst, src, kernels.ViewOf([]float32{-1, -1, 1, -1, -1, 1, 1, 1}, 1, 2, 2, 2), s))
		require.Equal(t, []E{1, 2, 3, 4}, dst.Data, mode)
		clear(dst.Data)
		require.NoError(t, kernels.Warp(dst, src, kernels.ViewOf([]float32{-1, 0, 0, 0, -1, 0}, 1, 2, 3), s))
		require.Equal(t, []E{4, 3, 2, 1}, dst.Data, mode)
	}
}

func TestWarpTakesStridesBeyond2To32(t *testing.T) {
	const down = 1<<32 + 8
	spread := func(values ...float32) kernels.View[float32] {
		v := kernels.View[float32]{Data: guard.Zeros[float32](t, down+2, guard.End), Shape: []int{1, 1, 2, 2}, Strides: []int{0, 0, down, 1}}
		v.Data[0], v.Data[1], v.Data[down], v.Data[down+1] = values[0], values[1], values[2], values[3]
		return v
	}
	values := func(v kernels.View[float32]) []float32 {
		return []float32{v.Data[0], v.Data[1], v.Data[down], v.Data[down+1]}
	}
	onEachPath(t, func(t *testing.T) {
		src, dst, dSrc := spread(1, 2, 3, 4), spread(9, 9, 9, 9), spread(9, 9, 9, 9)
		theta, s := kernels.ViewOf([]float32{1, 0, 0, 0, 0.5, 0.5}, 1, 2, 3), kernels.Sampling{Pixels: true}
		require.NoError(t, kernels.Warp(dst, src, theta, s))
		require.Equal(t, []float32{2, 3, 3, 4}, values(dst))
		require.NoError(t, kernels.WarpGrad(dSrc, kernels.View[float32]{}, dst, src, theta, s))
		require.Equal(t, []float32{1, 1.5, 4, 5.5}, values(dSrc))
	})
}
