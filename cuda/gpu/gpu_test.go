package gpu_test

import (
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/cuda/gpu"
	"github.com/gorgonia-spatial/spatial/internal/testkit/gputest"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// An array is the same elements on the host and on the device.
type array[T kernels.Element | int] struct {
	host kernels.View[T]
	dev  gpu.View[T]
}

func arrayOf[T kernels.Element | int](t *testing.T, data []T, shape ...int) array[T] {
	d := gputest.Open(t)
	v, err := gpu.Alloc[T](d, shape...)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, d.Free(v.Ptr)) })
	require.NoError(t, gpu.Upload(d.Queue(), v, data))
	return array[T]{kernels.View[T]{Data: data, Shape: shape}, v}
}

func random(t *testing.T, low, high float32, shape ...int) array[float32] {
	data := make([]float32, gpu.ViewOf[float32](0, shape...).Len)
	rng := rand.New(rand.NewPCG(uint64(len(data)), 0))
	for i := range data {
		data[i] = low + (high-low)*rng.Float32()
	}
	return arrayOf(t, data, shape...)
}

func download[T kernels.Element | int](t *testing.T, v gpu.View[T]) []T {
	data := make([]T, v.Len)
	assert.NoError(t, gpu.Download(gputest.Open(t).Queue(), data, v))
	return data
}

// The plans have their seeded cases in package cuda. Here each function must reach its own.
func TestSamplersEqualTheCPUs(t *testing.T) {
	q, s := gputest.Open(t).Queue(), kernels.Sampling{Mode: kernels.Bicubic, Padding: kernels.Reflection}
	src, theta, grid, points := random(t, 0, 1, 2, 3, 6, 7), random(t, -1, 1, 2, 2, 3), random(t, -1, 1, 2, 5, 5, 2), random(t, 1, 5, 2, 4)
	dst, dDst, dSrc := random(t, 0, 1, 2, 3, 5, 5), random(t, -1, 1, 2, 3, 5, 5), random(t, 0, 1, 2, 3, 6, 7)
	dTheta, dGrid, dPoints := random(t, 0, 1, 2, 2, 3), random(t, 0, 1, 2, 5, 5, 2), random(t, 0, 1, 2, 4)
	agree := func(onDevice, onHost error, results ...array[float32]) {
		t.Helper()
		require.NoError(t, onDevice)
		require.NoError(t, onHost)
		for _, r := range results {
			assert.InDeltaSlice(t, r.host.Data, download(t, r.dev), 2e-4)
		}
	}
	agree(gpu.Warp(q, dst.dev, src.dev, theta.dev, s), kernels.Warp(dst.host, src.host, theta.host, s), dst)
	agree(gpu.GridSample(q, dst.dev, src.dev, grid.dev, s), kernels.GridSample(dst.host, src.host, grid.host, s), dst)
	agree(gpu.Patches(q, dst.dev, src.dev, points.dev, 2, s), kernels.Patches(dst.host, src.host, points.host, 2, s), dst)
	agree(gpu.WarpGrad(q, dSrc.dev, dTheta.dev, dDst.dev, src.dev, theta.dev, s),
		kernels.WarpGrad(dSrc.host, dTheta.host, dDst.host, src.host, theta.host, s), dSrc, dTheta)
	agree(gpu.GridSampleGrad(q, dSrc.dev, dGrid.dev, dDst.dev, src.dev, grid.dev, s),
		kernels.GridSampleGrad(dSrc.host, dGrid.host, dDst.host, src.host, grid.host, s), dSrc, dGrid)
	agree(gpu.PatchesGrad(q, dSrc.dev, dPoints.dev, dDst.dev, src.dev, points.dev, 2, s),
		kernels.PatchesGrad(dSrc.host, dPoints.host, dDst.host, src.host, points.host, 2, s), dSrc, dPoints)
	agree(gpu.AffineGrid(q, dGrid.dev, theta.dev, s), kernels.AffineGrid(dGrid.host, theta.host, s), dGrid)
	agree(gpu.AffineGridGrad(q, dTheta.dev, grid.dev, s), kernels.AffineGridGrad(dTheta.host, grid.host, s), dTheta)
	agree(gpu.ProjectiveGridGrad(q, dTheta.dev, dGrid.dev, theta.dev, s), kernels.ProjectiveGridGrad(dTheta.host, dGrid.host, theta.host, s), dTheta)
}

func TestSamplersAndGatherTakeWords(t *testing.T) {
	q, levels := gputest.Open(t).Queue(), []int16{-32768, 32767, -5, 1000, 7, -20000}
	src, dst, theta := arrayOf(t, levels, 1, 1, 2, 3), arrayOf(t, make([]int16, 6), 1, 1, 2, 3), random(t, -1, 1, 1, 2, 3)
	require.NoError(t, gpu.Warp(q, dst.dev, src.dev, theta.dev, kernels.Sampling{}))
	require.NoError(t, kernels.Warp(dst.host, src.host, theta.host, kernels.Sampling{}))
	assert.Equal(t, dst.host.Data, download(t, dst.dev))

	require.NoError(t, gpu.Copy(q, dst.dev, src.dev))
	assert.Equal(t, levels, download(t, dst.dev))

	rows, picked := arrayOf(t, levels, 1, 3, 2), arrayOf(t, make([]int16, 4), 1, 2, 2)
	require.NoError(t, gpu.Gather(q, picked.dev, rows.dev, arrayOf(t, []int{2, 0}, 1, 2).dev))
	assert.Equal(t, []int16{7, -20000, -32768, 32767}, download(t, picked.dev))
}

func TestNMSAndGatherEqualTheCPUs(t *testing.T) {
	const n = 500
	q, boxes, scores := gputest.Open(t).Queue(), random(t, 0, 9, 1, n, 4), random(t, 0, 1, 1, n)
	want, err := kernels.NMS(boxes.host.Data, scores.host.Data, nil, 0.3, kernels.Suppression{MaxOutput: 20})
	require.NoError(t, err)
	bytes, err := gpu.NMSScratch[float32](1, n)
	require.NoError(t, err)
	indices, kept, picked := arrayOf(t, make([]int, 20), 1, 20), random(t, 0, 1, 1, 20, 4), random(t, 0, 1, 1, 20, 4)
	require.NoError(t, gpu.NMS(q, gpu.Detections[float32]{Indices: indices.dev, Boxes: kept.dev}, arrayOf(t, make([]uint8, bytes), bytes).dev,
		gpu.Candidates[float32]{Boxes: boxes.dev, Scores: scores.dev}, 0.3, kernels.Suppression{}))
	assert.Equal(t, want, download(t, indices.dev))

	require.NoError(t, gpu.Gather(q, picked.dev, boxes.dev, indices.dev))
	assert.Equal(t, download(t, kept.dev), download(t, picked.dev))
	require.NoError(t, gpu.GatherGrad(q, boxes.dev, picked.dev, indices.dev))
	for i, row := range slices.Collect(slices.Chunk(download(t, boxes.dev), 4)) {
		assert.Equal(t, slices.Contains(want, i), slices.Equal(row, boxes.host.Data[4*i:][:4]))
	}
}

func TestGoroutinesShareADevice(t *testing.T) {
	d, src := gputest.Open(t), arrayOf(t, []float32{0, 1, 2, 3, 4, 5, 6, 7}, 1, 1, 1, 8)
	var group sync.WaitGroup
	for i := range 8 {
		dst, theta := random(t, 0, 1, 1, 1, 1, 1), arrayOf(t, []float32{1, 0, float32(i), 0, 1, 0}, 1, 2, 3)
		q := []gpu.Queue{d.Queue(), d.QueueOn(0)}[i%2]
		group.Go(func() {
			for range 20 {
				_, err := q.Time(func() error { return gpu.Warp(q, dst.dev, src.dev, theta.dev, kernels.Sampling{Pixels: true}) })
				assert.NoError(t, err)
				assert.Equal(t, []float32{float32(i)}, download(t, dst.dev))
			}
		})
	}
	group.Wait()
}

func TestCopyStaysOnTheDevice(t *testing.T) {
	q, src, dst := gputest.Open(t).Queue(), random(t, 0, 1, 4), random(t, 2, 3, 4)
	assert.ErrorContains(t, gpu.Copy(q, gpu.ViewOf[float32](dst.dev.Ptr, 3), src.dev), "dst has Len 3, want src's 4")
	assert.ErrorIs(t, gpu.Copy(q, gpu.ViewOf[float32](dst.dev.Ptr+4, 2), gpu.ViewOf[float32](dst.dev.Ptr, 2)), kernels.ErrOverlap)
	require.NoError(t, gpu.Copy(q, dst.dev, src.dev))
	assert.Equal(t, src.host.Data, download(t, dst.dev))
}

func TestMemoryRefusesBadInput(t *testing.T) {
	d, a := gputest.Open(t), random(t, 0, 1, 4)
	_, err := gpu.Alloc[float32](d, 2, -1)
	assert.ErrorIs(t, err, kernels.ErrShape)
	_, err = gpu.Alloc[float32](d, 1<<30, 1<<30, 1<<30)
	assert.ErrorIs(t, err, kernels.ErrSize)
	_, err = gpu.Alloc[float64](d, 1<<20, 1<<20)
	assert.ErrorIs(t, err, gpu.ErrOutOfMemory)
	assert.ErrorContains(t, gpu.Upload(d.Queue(), a.dev, make([]float32, 5)), "src has length 5, want dst's Len of 4")
	assert.ErrorContains(t, gpu.Download(d.Queue(), make([]float32, 4), gpu.ViewOf[float32](0, 4)), "src has Ptr 0x0")
	assert.ErrorIs(t, d.Free(a.dev.Ptr+4), kernels.ErrOption)
	assert.Equal(t, a.host.Data, download(t, a.dev), "the device is still usable")

	_, err = gpu.Open(1 << 20)
	assert.ErrorIs(t, err, gpu.ErrNoDevice)
}

func TestClosedDeviceGivesErrors(t *testing.T) {
	gputest.Open(t)
	closed, err := gpu.Open(0)
	require.NoError(t, err)
	v, err := gpu.Alloc[float32](closed, 1, 2, 3)
	require.NoError(t, err)
	require.NoError(t, closed.Close())
	for _, d := range []*gpu.Device{closed, nil, new(gpu.Device)} {
		_, err := gpu.Alloc[float32](d, 1)
		_, timing := d.Queue().Time(func() error { return nil })
		for _, err := range []error{
			err, timing, d.Free(v.Ptr), d.Queue().Wait(), gpu.Upload(d.Queue(), v, make([]float32, 6)),
			gpu.AffineGrid(d.QueueOn(0), gpu.ViewOf[float32](v.Ptr+256, 1, 1, 1, 2), v, kernels.Sampling{}),
		} {
			assert.ErrorIs(t, err, gpu.ErrClosed)
		}
		assert.NoError(t, d.Close())
	}
}

func TestOpenGivesADeviceOrSaysWhatIsMissing(t *testing.T) {
	d, err := gpu.Open(0)
	if err == nil {
		assert.Contains(t, d.String(), "compute capability")
		assert.NoError(t, d.Close())
		return
	}
	assert.ErrorIs(t, err, gpu.ErrNoDevice)
	assert.Regexp(t, "driver|GPU is", err)
	assert.Nil(t, d)
}
