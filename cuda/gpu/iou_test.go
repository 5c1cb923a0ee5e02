package gpu_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/cuda/gpu"
	"github.com/gorgonia-spatial/spatial/internal/testkit/gputest"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// The plans have their seeded cases in package ops. Here each function must reach its own.
func TestIoUEqualsTheCPUs(t *testing.T) {
	q, a, b := gputest.Open(t).Queue(), random(t, 0, 9, 6, 4), random(t, 1, 8, 6, 4)
	matrix, loss, dB := random(t, 0, 1, 6, 6), random(t, 0, 1, 6), random(t, 0, 1, 6, 4)
	require.NoError(t, gpu.IoU(q, matrix.dev, a.dev, b.dev, kernels.XYWH))
	require.NoError(t, kernels.IoU(matrix.host, a.host.Data, b.host.Data, kernels.XYWH))
	assert.Equal(t, matrix.host.Data, download(t, matrix.dev))

	require.NoError(t, gpu.IoULoss(q, loss.dev, a.dev, b.dev, kernels.CIoU, kernels.XYWH))
	require.NoError(t, kernels.IoULoss(loss.host.Data, a.host.Data, b.host.Data, kernels.CIoU, kernels.XYWH))
	require.NoError(t, gpu.IoULossGrad(q, gpu.View[float32]{}, dB.dev, loss.dev, a.dev, b.dev, kernels.CIoU, kernels.XYWH))
	require.NoError(t, kernels.IoULossGrad(nil, dB.host.Data, loss.host.Data, a.host.Data, b.host.Data, kernels.CIoU, kernels.XYWH))
	assert.InDeltaSlice(t, dB.host.Data, download(t, dB.dev), 1e-6)

	assert.ErrorContains(t, gpu.IoU(q, loss.dev, a.dev, b.dev, kernels.XYXY), "dst is [6], want [6 6]")
	assert.ErrorIs(t, gpu.IoULossGrad(q, a.dev, dB.dev, loss.dev, a.dev, b.dev, kernels.GIoU, kernels.XYXY), kernels.ErrOverlap)
}

func TestIoUOfABatchOfLongListsEqualsTheCPUs(t *testing.T) {
	const batch, rows, columns = 2, 70, 131
	for format, numbers := range map[kernels.BoxFormat]int{kernels.XYXY: 4, kernels.CXCYWHA: 5, kernels.XYZXYZ: 6} {
		a, b, matrix := random(t, 0, 9, batch, rows, numbers), random(t, 0, 9, batch, columns, numbers), random(t, 2, 3, batch, rows, columns)
		require.NoError(t, gpu.IoU(gputest.Open(t).Queue(), matrix.dev, a.dev, b.dev, format))
		for n := range batch {
			item := func(v array[float32]) []float32 { return v.host.Data[n*v.dev.Len/batch:][:v.dev.Len/batch] }
			require.NoError(t, kernels.IoU(kernels.ViewOf(item(matrix), rows, columns), item(a), item(b), format))
		}
		assert.Equal(t, matrix.host.Data, download(t, matrix.dev), format)
	}
}

func TestSoftNMSOfAPackedOutputEqualsTheCPUs(t *testing.T) {
	const n, rows = 50, 8
	q, output := gputest.Open(t).Queue(), random(t, 1, 9, 1, 5+3, n)
	d, s := kernels.Decay{Sigma: 0.5}, kernels.Suppression{Format: kernels.CXCYWHA, BestClass: true, MaxOutput: rows}
	onHost, err := kernels.Packed(output.host, s.Format)
	require.NoError(t, err)
	want := make([][]kernels.Detection[float32], 1)
	require.NoError(t, kernels.BatchSoftNMS(want, onHost, d, s))

	in, err := gpu.Packed(output.dev, s.Format)
	require.NoError(t, err)
	bytes, err := gpu.NMSScratch[float32](1, n)
	require.NoError(t, err)
	out := gpu.Detections[float32]{Indices: arrayOf(t, make([]int, rows), 1, rows).dev, Scores: random(t, 0, 1, 1, rows).dev, Boxes: random(t, 0, 1, 1, rows, 5).dev}
	scratch := arrayOf(t, make([]uint8, bytes), bytes).dev
	require.NoError(t, gpu.SoftNMS(q, out, scratch, in, d, s))
	for k, index := range download(t, out.Indices) {
		assert.Equal(t, want[0][k].Index, index)
		assert.Equal(t, want[0][k].Score, download(t, out.Scores)[k])
		assert.Equal(t, output.host.Data[4*n+index], download(t, out.Boxes)[5*k+4])
	}
	assert.ErrorContains(t, gpu.SoftNMS(q, out, scratch, in, kernels.Decay{Sigma: -1}, s), "SoftNMS: bad option: Sigma is -1")
}
