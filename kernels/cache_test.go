package kernels_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/kernels"
)

// withPitch copies an image of two channels to rows that lie pitch elements apart.
func withPitch[E kernels.Element](src kernels.View[E], pitch int, interleaved bool) kernels.View[E] {
	rows, width := src.Shape[2], src.Shape[3]
	channel, right := rows*pitch, 1
	if interleaved {
		channel, right = 1, 2
	}
	out := kernels.View[E]{Data: make([]E, 2*rows*pitch), Shape: src.Shape, Strides: []int{0, channel, pitch, right}}
	for i, v := range src.Data {
		out.Data[i/(rows*width)*channel+i/width%rows*pitch+i%width*right] = v
	}
	return out
}

// Steep lines across rows whose pitch is a power of two are read column by column.
func TestWarpKeepsItsBitsInAnyOrderOfReading(t *testing.T) {
	t.Run("uint8", testOrderOfReading[uint8, float32])
	t.Run("uint8 to float64", testOrderOfReading[uint8, float64])
	t.Run("float32", testOrderOfReading[float32, float32])
	t.Run("float64", testOrderOfReading[float64, float64])
}

func testOrderOfReading[S kernels.Element, T kernels.Float](t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	src, dDst := randomView[S](rng, 1, 2, 30, 40), randomView[T](rng, 1, 2, 37, 32)
	steep := kernels.ViewOf([]T{0.1, -0.9, 33.3, 0.9, 0.2, -2.1}, 1, 2, 3)
	results := func(src kernels.View[S], s kernels.Sampling) (dst, dTheta kernels.View[T]) {
		dst = kernels.ViewOf(make([]T, len(dDst.Data)), dDst.Shape...)
		require.NoError(t, kernels.Warp(dst, src, steep, s))
		if floats, ok := any(src).(kernels.View[T]); ok {
			dTheta = kernels.ViewOf(make([]T, 6), steep.Shape...)
			require.NoError(t, kernels.WarpGrad(kernels.View[T]{}, dTheta, dDst, floats, steep, s))
		}
		return dst, dTheta
	}
	for _, interleaved := range []bool{false, true} {
		for _, mode := range []kernels.Mode{kernels.Bilinear, kernels.Bicubic} {
			s := kernels.Sampling{Mode: mode, Pixels: true}
			want, wantTheta := results(withPitch(src, 4097, interleaved), s)
			got, gotTheta := results(withPitch(src, 4096, interleaved), s)
			require.Equal(t, want, got)
			require.Equal(t, wantTheta, gotTheta)
		}
	}
}

func TestWarpKeepsItsBytesInAnyOrderOfReading(t *testing.T) {
	src := randomView[uint8](rand.New(rand.NewPCG(4, 4)), 1, 2, 60, 40)
	steep := kernels.ViewOf([]float32{0.1, -0.9, 33.3, 0.9, 0.2, -2.1}, 1, 2, 3)
	for _, interleave := range []bool{false, true} {
		for _, mode := range []kernels.Mode{kernels.Bilinear, kernels.Bicubic} {
			result := func(pitch int) []uint8 {
				dst := kernels.ViewOf(make([]uint8, 2*37*48), 1, 2, 37, 48)
				if interleave {
					dst = interleaved(dst)
				}
				require.NoError(t, kernels.Warp(dst, withPitch(src, pitch, interleave), steep, kernels.Sampling{Mode: mode, Pixels: true}))
				return dst.Data
			}
			require.Equal(t, result(4097), result(4096))
		}
	}
}
