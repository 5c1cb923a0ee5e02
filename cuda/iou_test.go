//go:build cuda

package cuda_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/cuda"
	"github.com/gorgonia-spatial/spatial/internal/testkit/cudatest"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// The plans have their seeded cases in package ops. Here each function must reach its own.
func TestIoUAndItsLossOfKnownBoxes(t *testing.T) {
	d := cudatest.Open(t)
	a, b := cudatest.Of(d, []float32{0, 0, 1, 1}, 1, 4), cudatest.Of(d, []float32{0, 0, 4, 1}, 1, 4)
	matrix, loss, dB := cudatest.Fresh[float32](d, 1, 1), cudatest.Fresh[float32](d, 1), cudatest.Fresh[float32](d, 1, 4)
	require.NoError(t, cuda.IoU(d.Queue, matrix, a, b, kernels.XYXY))
	require.NoError(t, cuda.IoULoss(d.Queue, loss, a, b, kernels.PlainIoU, kernels.XYXY))
	require.NoError(t, cuda.IoULossGrad(d.Queue, cuda.View[float32]{}, dB, loss, a, b, kernels.PlainIoU, kernels.XYXY))
	assert.Equal(t, []float32{0.25}, cudatest.Download(d, matrix))
	assert.Equal(t, []float32{0.75}, cudatest.Download(d, loss))
	assert.Equal(t, float32(0.75/16), cudatest.Download(d, dB)[2])
}

func TestSoftNMSOfKnownPackedBoxes(t *testing.T) {
	d := cudatest.Open(t)
	in, err := cuda.Packed(cudatest.Of(d, []float32{0, 0, 0, 0, 2, 4, 1, 1, 0.8, 0.9}, 1, 5, 2), kernels.XYXY)
	require.NoError(t, err)
	out := cuda.Detections[float32]{Indices: cudatest.Fresh[int](d, 1, 2), Scores: cudatest.Fresh[float32](d, 1, 2)}
	require.NoError(t, cuda.SoftNMS(d.Queue, out, scratchFor[float32](t, d, 1, 2), in, kernels.Decay{}, suppression{}))
	assert.Equal(t, []int{1, 0}, cudatest.Download(d, out.Indices))
	assert.Equal(t, []float32{0.9, 0.4}, cudatest.Download(d, out.Scores))
}
