//go:build cuda

package cuda_test

import (
	"math"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorgonia.org/cu"

	"github.com/gorgonia-spatial/spatial/cuda"
	"github.com/gorgonia-spatial/spatial/internal/testkit/cudatest"
	"github.com/gorgonia-spatial/spatial/kernels"
)

type floats = cuda.View[float32]

func refusal(t *testing.T) func(kind error, text string, err error) {
	return func(kind error, text string, err error) {
		t.Helper()
		assert.ErrorIs(t, err, kind, text)
		assert.ErrorContains(t, err, text)
	}
}

func TestSamplersRefuseBadInput(t *testing.T) {
	d, refused := cudatest.Open(t), refusal(t)
	q, fresh := d.Queue, func(shape ...int) floats { return cudatest.Fresh[float32](d, shape...) }
	dst, src, theta, grid := cudatest.Of(d, []float32{1, 2, 3, 4}, 1, 1, 2, 2), fresh(1, 1, 2, 2), fresh(1, 2, 3), fresh(1, 2, 2, 2)
	with := func(change func(*floats)) floats {
		v := src
		change(&v)
		return v
	}
	var s sampling
	refused(kernels.ErrShape, "Warp: bad shape: theta is [1 2 2 2]", cuda.Warp(q, dst, src, grid, s))
	refused(kernels.ErrShape, "src is []", cuda.Warp(q, dst, floats{}, theta, s))
	refused(kernels.ErrShape, "src is [1 1 2 2] with data of length 3", cuda.Warp(q, dst, with(func(v *floats) { v.Len-- }), theta, s))
	refused(kernels.ErrShape, "with strides", cuda.Warp(q, dst, with(func(v *floats) { v.Strides = []int{0, 0, 3, 1} }), theta, s))
	refused(kernels.ErrShape, "src has Ptr 0x0", cuda.Warp(q, dst, with(func(v *floats) { v.Ptr = 0 }), theta, s))
	refused(kernels.ErrShape, "want a multiple of 4", cuda.Warp(q, dst, with(func(v *floats) { v.Ptr += 2 }), theta, s))
	refused(kernels.ErrSize, "src has Len", cuda.Warp(q, dst, with(func(v *floats) { v.Len = math.MaxInt }), theta, s))
	refused(kernels.ErrSize, "src is", cuda.Warp(q, dst, cuda.ViewOf[float32](src.Ptr, 1<<30, 1<<30, 1<<30, 1), theta, s))
	refused(kernels.ErrOverlap, "dst shares elements with src", cuda.Warp(q, dst, dst, theta, s))
	refused(kernels.ErrOption, "Mode is 7", cuda.Warp(q, dst, src, theta, sampling{Mode: 7}))
	refused(kernels.ErrOption, "GridSample: bad option: Antialias", cuda.GridSample(q, dst, src, grid, sampling{Antialias: true}))
	refused(kernels.ErrOption, "Patches: bad option: magnification is 0", cuda.Patches(q, dst, src, fresh(1, 4), 0, s))
	refused(kernels.ErrShape, "WarpGrad: bad shape: dTheta", cuda.WarpGrad(q, dst, grid, src, src, theta, s))
	refused(kernels.ErrShape, "AffineGrid: bad shape: grid", cuda.AffineGrid(q, fresh(1, 2, 2, 3), theta, s))
	refused(kernels.ErrShape, "needs ProjectiveGridGrad", cuda.AffineGridGrad(q, fresh(1, 3, 3), grid, s))
	assert.Equal(t, []float32{1, 2, 3, 4}, cudatest.Download(d, dst))

	assert.NoError(t, cuda.AffineGridGrad(q, floats{}, grid, s))
	assert.NoError(t, cuda.ProjectiveGridGrad(q, floats{}, grid, theta, s))
	assert.NoError(t, d.Stream.Synchronize())
}

func TestNMSAndGatherRefuseBadInput(t *testing.T) {
	d, refused := cudatest.Open(t), refusal(t)
	fresh := func(shape ...int) floats { return cudatest.Fresh[float32](d, shape...) }
	ints := func(shape ...int) cuda.View[int] { return cudatest.Fresh[int](d, shape...) }
	type call struct {
		out     cuda.Detections[float32]
		scratch cuda.Scratch
		in      cuda.Candidates[float32]
		iou     float64
		s       suppression
	}
	good := call{
		out: cuda.Detections[float32]{Indices: ints(2, 3)}, scratch: scratchFor[float32](t, d, 2, 5),
		in: cuda.Candidates[float32]{Boxes: fresh(2, 5, 4), Scores: fresh(2, 5)},
	}
	with := func(change func(*call)) error {
		c := good
		change(&c)
		return cuda.NMS(d.Queue, c.out, c.scratch, c.in, c.iou, c.s)
	}
	refused(kernels.ErrOption, "NMS: bad option: iou is 2", with(func(c *call) { c.iou = 2 }))
	refused(kernels.ErrOption, "MaxOutput is -1", with(func(c *call) { c.s.MaxOutput = -1 }))
	refused(kernels.ErrShape, "Scores is [10]", with(func(c *call) { c.in.Scores = fresh(10) }))
	refused(kernels.ErrShape, "Boxes is [2 4 4]", with(func(c *call) { c.in.Boxes = fresh(2, 4, 4) }))
	refused(kernels.ErrShape, "Classes is [2 4]", with(func(c *call) { c.in.Classes = ints(2, 4) }))
	refused(kernels.ErrShape, "one class", with(func(c *call) { c.in.Classes, c.in.Scores = ints(2, 5), fresh(2, 5, 2) }))
	refused(kernels.ErrShape, "out.Indices is []", with(func(c *call) { c.out.Indices = cuda.View[int]{} }))
	refused(kernels.ErrShape, "out.Boxes is [2 3], want [2 3 4]", with(func(c *call) { c.out.Boxes = fresh(2, 3) }))
	refused(kernels.ErrShape, "as NMSScratch says", with(func(c *call) { c.scratch.Bytes-- }))
	refused(kernels.ErrShape, "scratch has Ptr", with(func(c *call) { c.scratch.Ptr += 8 }))
	refused(kernels.ErrOverlap, "out.Classes shares", with(func(c *call) { c.out.Classes = c.out.Indices }))
	refused(kernels.ErrOverlap, "scratch shares", with(func(c *call) { c.in.Boxes.Ptr = c.scratch.Ptr + 640 }))

	_, err := cuda.NMSScratch[float64](1, 1<<20, 1<<11)
	refused(kernels.ErrSize, "candidates", err)
	_, err = cuda.NMSScratch[float64](1<<30, 1<<10)
	refused(kernels.ErrSize, "in all", err)

	refused(kernels.ErrShape, "Gather: bad shape: src is [2 5]", cuda.Gather(d.Queue, fresh(2, 3), fresh(2, 5), ints(2, 3)))
	refused(kernels.ErrShape, "indices is [1 3]", cuda.Gather(d.Queue, fresh(2, 3, 1), fresh(2, 5, 1), ints(1, 3)))
	refused(kernels.ErrShape, "dDst is [2 3 2], want [2 3 1]", cuda.GatherGrad(d.Queue, fresh(2, 5, 1), fresh(2, 3, 2), ints(2, 3)))
}

func TestDriverErrorsAreReturned(t *testing.T) {
	d := cudatest.Open(t)
	dst, src, theta := cudatest.Fresh[float32](d, 1, 1, 2, 2), cudatest.Fresh[float32](d, 1, 1, 2, 2), cudatest.Fresh[float32](d, 1, 2, 3)
	assert.ErrorContains(t, cuda.Warp(cuda.Queue{}, dst, src, theta, sampling{}), "Warp: launching warp_fast2_few_pairs: ")

	require.NoError(t, d.Stream.Synchronize())
	require.NoError(t, cu.SetCurrentContext(cu.CUContext{}))
	_, err := cuda.Open(cu.NoStream)
	assert.ErrorIs(t, err, cu.InvalidContext)
}

func TestGoroutinesShareTheKernels(t *testing.T) {
	d := cudatest.Open(t)
	src := cudatest.Of(d, []float32{0, 1, 2, 3, 4, 5, 6, 7}, 1, 1, 1, 8)
	var group sync.WaitGroup
	for i := range 8 {
		dst, theta := cudatest.Fresh[float32](d, 1, 1, 1, 1), cudatest.Of(d, []float32{1, 0, float32(i), 0, 1, 0}, 1, 2, 3)
		group.Go(func() {
			defer d.Enter()()
			assert.NoError(t, cuda.Warp(d.Queue, dst, src, theta, sampling{Pixels: true}))
			assert.Equal(t, []float32{float32(i)}, cudatest.Download(d, dst))
		})
	}
	group.Wait()
}
