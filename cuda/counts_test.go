//go:build cuda && emulator

package cuda_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/cuda"
	"github.com/gorgonia-spatial/spatial/internal/testkit/cudatest"
	"github.com/gorgonia-spatial/spatial/internal/testkit/emulator"
)

// launchesAlone asserts that f makes so many launches, and no other driver call that counts.
func launchesAlone(t *testing.T, launches int, f func() error) {
	t.Helper()
	assert.Equal(t, emulator.Counts{Launches: launches}, emulator.Count(func() { require.NoError(t, f()) }))
}

// The work is never waited for, so the emulator never does it.
func TestSamplersTakeOneLaunch(t *testing.T) {
	d := cudatest.Open(t)
	q, fresh := d.Queue, func(shape ...int) floats { return cudatest.Fresh[float32](d, shape...) }
	dst, src, theta := fresh(128, 3, 64, 64), fresh(128, 3, 64, 64), fresh(1, 2, 3)
	patches, image, keypoints := fresh(10_000, 1, 8, 8), fresh(1, 1, 99, 99), fresh(10_000, 4)
	dSrc, dTheta, grid, dGrid := fresh(src.Shape...), fresh(1, 2, 3), fresh(128, 64, 64, 2), fresh(128, 64, 64, 2)

	launchesAlone(t, 1, func() error { return cuda.Warp(q, dst, src, theta, sampling{Antialias: true}) })
	launchesAlone(t, 1, func() error { return cuda.Patches(q, patches, image, keypoints, 6, sampling{}) })
	launchesAlone(t, 1, func() error { return cuda.GridSampleGrad(q, floats{}, dGrid, dst, src, grid, sampling{}) })
	// One more clears the gradients that are summed.
	launchesAlone(t, 2, func() error { return cuda.WarpGrad(q, floats{}, dTheta, dst, src, theta, sampling{}) })
	launchesAlone(t, 2, func() error { return cuda.WarpGrad(q, dSrc, dTheta, dst, src, theta, sampling{}) })
}

// An upload would wait for the work before it, so there is none.
func TestNMSNeitherCopiesNorWaits(t *testing.T) {
	d := cudatest.Open(t)
	limited := map[int]int{1000: 3, 4096: 3, 6000: 11, 30_000: 13, 400_000: 17}
	for n, launches := range map[int]int{1000: 3, 4096: 3, 6000: 13, 30_000: 33, 400_000: 307} {
		in := cuda.Candidates[float32]{Boxes: cudatest.Fresh[float32](d, 1, n, 4), Scores: cudatest.Fresh[float32](d, 1, n)}
		scratch := scratchFor[float32](t, d, 1, n)
		out := cuda.Detections[float32]{Indices: cudatest.Fresh[int](d, 1, n), Boxes: cudatest.Fresh[float32](d, 1, n, 4)}
		launchesAlone(t, launches, func() error { return cuda.NMS(d.Queue, out, scratch, in, 0.5, suppression{}) })
		for _, s := range []suppression{{MinScore: new(0.5)}, {MaxOutput: 100}} { // only the merges grow in number
			launchesAlone(t, limited[n], func() error { return cuda.NMS(d.Queue, out, scratch, in, 0.5, s) })
		}
	}
}

func TestKernelsAreLoadedByFamilyAndFreedByClose(t *testing.T) {
	d := cudatest.Open(t)
	bytes, modules := emulator.Live()
	q, err := cuda.Open(d.Stream)
	require.NoError(t, err)
	require.NoError(t, cuda.AffineGrid(q, cudatest.Fresh[float32](d, 1, 2, 2, 2), cudatest.Fresh[float32](d, 1, 2, 3), sampling{}))
	_, loaded := emulator.Live()
	assert.Equal(t, modules+1, loaded, "only the family that was used")
	d.Free()
	require.NoError(t, q.Close())
	bytesAfter, modulesAfter := emulator.Live()
	assert.Equal(t, [2]int{bytes, modules}, [2]int{bytesAfter, modulesAfter})
	assert.Error(t, q.Close())
}
