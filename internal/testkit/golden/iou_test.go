package golden

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/imageview/npy"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/kernels/ref"
)

// An iouRecord is what record_iou.py wrote, whose options these tests repeat.
type iouRecord map[string]npy.Array

func (r iouRecord) floats(name string) []float32 { return npy.Values[float32](r[name]) }

func (r iouRecord) integers(name string) (values []int) {
	for _, v := range npy.Values[int64](r[name]) {
		values = append(values, int(v))
	}
	return values
}

func (r iouRecord) agree(t *testing.T, name string, got []float32, tolerance float64) {
	t.Helper()
	want, largest := r.floats(name), 0.0
	require.Len(t, got, len(want), name)
	for i := range want {
		largest = max(largest, math.Abs(float64(got[i]-want[i])))
	}
	assert.True(t, largest <= tolerance, "%s differs by %v", name, largest)
	t.Logf("%s: the largest difference is %.2g", name, largest)
}

func withIoURecord(t *testing.T, test func(t *testing.T, r iouRecord, reference bool)) {
	arrays, err := npy.LoadArchive("testdata/iou.npz")
	require.NoError(t, err)
	t.Run("ref", func(t *testing.T) { test(t, arrays, true) })
	t.Run("kernels", func(t *testing.T) { test(t, arrays, false) })
}

func TestIoUEqualsItsPeers(t *testing.T) {
	withIoURecord(t, func(t *testing.T, r iouRecord, reference bool) {
		n, iou := len(r.floats("scores")), pick(reference, ref.IoU[float32], kernels.IoU[float32])
		dst := kernels.ViewOf(make([]float32, n*n), n, n)
		require.NoError(t, iou(dst, r.floats("corners"), r.floats("corners"), kernels.XYXY))
		r.agree(t, "IoU", dst.Data, 0)
		require.NoError(t, iou(dst, r.floats("rotated"), r.floats("rotated"), kernels.CXCYWHA))
		// OpenCV itself is off by 0.0001 on one pair, which the matrix has twice.
		r.agree(t, "rotated IoU", dst.Data, 1.1e-4)
		strays := 0
		for i, want := range r.floats("rotated IoU") {
			if math.Abs(float64(dst.Data[i]-want)) > 3e-7 {
				strays++
			}
		}
		assert.Equal(t, 2, strays)
	})
}

func TestIoULossEqualsTorchvisions(t *testing.T) {
	withIoURecord(t, func(t *testing.T, r iouRecord, reference bool) {
		a, b, n := r.floats("corners"), r.floats("targets"), len(r.floats("scores"))
		for kind := kernels.PlainIoU; kind <= kernels.CIoU; kind++ {
			loss, slopes := make([]float32, n), make([]float32, 8*n)
			require.NoError(t, pick(reference, ref.IoULoss[float32], kernels.IoULoss[float32])(loss, a, b, kind, kernels.XYXY))
			require.NoError(t, pick(reference, ref.IoULossGrad[float32], kernels.IoULossGrad[float32])(
				slopes[:4*n], slopes[4*n:], slices.Repeat([]float32{1}, n), a, b, kind, kernels.XYXY))
			r.agree(t, kind.String(), loss, 2e-7)
			r.agree(t, kind.String()+" slopes", slopes, 1e-8)
		}
	})
}

func TestRotatedNMSKeepsWhatOpenCVKeeps(t *testing.T) {
	withIoURecord(t, func(t *testing.T, r iouRecord, reference bool) {
		for _, iou := range []float64{0.3, 0.5} {
			kept, err := pick(reference, ref.NMS[float32], kernels.NMS[float32])(
				r.floats("rotated"), r.floats("scores"), nil, iou, kernels.Suppression{Format: kernels.CXCYWHA})
			require.NoError(t, err)
			assert.Equal(t, r.integers(fmt.Sprint("rotated kept ", iou)), kept)
		}
	})
}

func TestSoftNMSEqualsOpenCVs(t *testing.T) {
	withIoURecord(t, func(t *testing.T, r iouRecord, reference bool) {
		for name, d := range map[string]kernels.Decay{"linear": {IoU: 0.3}, "Gaussian": {Sigma: 0.5}} {
			kept, scores, err := pick(reference, ref.SoftNMS[float32], kernels.SoftNMS[float32])(
				r.floats("corners"), r.floats("scores"), nil, d, kernels.Suppression{MinScore: new(0.01)})
			require.NoError(t, err)
			assert.Equal(t, r.integers(name+" kept"), kept)
			r.agree(t, name+" scores", scores, 2e-7)
		}
	})
}

func TestBestClassKeepsWhatTorchvisionKeeps(t *testing.T) {
	withIoURecord(t, func(t *testing.T, r iouRecord, reference bool) {
		in, err := kernels.Packed(kernels.ViewOf(r.floats("packed"), r["packed"].Shape...), kernels.CXCYWH)
		require.NoError(t, err)
		kept, s := make([][]kernels.Detection[float32], 1), kernels.Suppression{Format: kernels.CXCYWH, BestClass: true, MinScore: new(0.6)}
		require.NoError(t, pick(reference, ref.BatchNMS[float32], kernels.BatchNMS[float32])(kept, in, 0.45, s))
		var got []int
		for _, d := range kept[0] {
			got = append(got, d.Index, d.Class)
		}
		assert.Equal(t, r.integers("packed kept"), got)
	})
}
