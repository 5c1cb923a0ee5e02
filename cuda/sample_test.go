//go:build cuda

package cuda_test

import (
	"math"
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"
	"gorgonia.org/cu"

	"github.com/gorgonia-spatial/spatial/cuda"
	"github.com/gorgonia-spatial/spatial/internal/testkit/cases"
	"github.com/gorgonia-spatial/spatial/internal/testkit/cudatest"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/kernels/ref"
)

type (
	device   = cudatest.Device
	sampling = kernels.Sampling
)

// forward gives a forward pass on the device the signature of one on slices.
func forward[D, S, T any](d *device, f func(cuda.Queue, cuda.View[D], cuda.View[S], cuda.View[T], sampling) error,
) func(kernels.View[D], kernels.View[S], kernels.View[T], sampling) error {
	return func(dst kernels.View[D], src kernels.View[S], guide kernels.View[T], s sampling) error {
		defer d.Enter()()
		defer d.Free()
		out := cudatest.Upload(d, dst)
		err := f(d.Queue, out, cudatest.Upload(d, src), cudatest.Upload(d, guide), s)
		copy(dst.Data, cudatest.Download(d, out))
		return err
	}
}

// backward does the same for a backward pass.
func backward[T any](d *device, f func(q cuda.Queue, dSrc, dGuide, dDst, src, guide cuda.View[T], s sampling) error,
) func(dSrc, dGuide, dDst, src, guide kernels.View[T], s sampling) error {
	return func(dSrc, dGuide, dDst, src, guide kernels.View[T], s sampling) error {
		return forward(d, func(q cuda.Queue, dSrc, src, guide cuda.View[T], s sampling) error {
			out := cudatest.Upload(d, dGuide)
			err := f(q, dSrc, out, cudatest.Upload(d, dDst), src, guide, s)
			copy(dGuide.Data, cudatest.Download(d, out))
			return err
		})(dSrc, src, guide, s)
	}
}

func samplers[D, S kernels.Element, T kernels.Float](d *device) cases.Samplers[D, S, T] {
	return cases.Samplers[D, S, T]{
		GridSample: forward(d, cuda.GridSample[D, S, T]),
		Warp:       forward(d, cuda.Warp[D, S, T]),
		Displace:   forward(d, cuda.Displace[D, S, T]),
		Patches: func(dst kernels.View[D], src kernels.View[S], keypoints kernels.View[T], magnification float64, s sampling) error {
			return forward(d, func(q cuda.Queue, dst cuda.View[D], src cuda.View[S], keypoints cuda.View[T], s sampling) error {
				return cuda.Patches(q, dst, src, keypoints, magnification, s)
			})(dst, src, keypoints, s)
		},
	}
}

func gradients[T kernels.Float](d *device) cases.Gradients[T] {
	return cases.Gradients[T]{
		GridSample: backward(d, cuda.GridSampleGrad[T, T]),
		Warp:       backward(d, cuda.WarpGrad[T, T]),
		Displace:   backward(d, cuda.DisplaceGrad[T, T]),
		Patches: func(dSrc, dKeypoints, dDst, src, keypoints kernels.View[T], magnification float64, s sampling) error {
			return backward(d, func(q cuda.Queue, dSrc, dKeypoints, dDst, src, keypoints cuda.View[T], s sampling) error {
				return cuda.PatchesGrad(q, dSrc, dKeypoints, dDst, src, keypoints, magnification, s)
			})(dSrc, dKeypoints, dDst, src, keypoints, s)
		},
	}
}

func grids[T kernels.Float](d *device) cases.Grids[T] {
	unary := func(f func(cuda.Queue, cuda.View[T], cuda.View[T], sampling) error) func(dst, src kernels.View[T], s sampling) error {
		return func(dst, src kernels.View[T], s sampling) error {
			return forward(d, func(q cuda.Queue, dst, src, _ cuda.View[T], s sampling) error {
				return f(q, dst, src, s)
			})(dst, src, kernels.View[T]{}, s)
		}
	}
	return cases.Grids[T]{
		AffineGrid:         unary(cuda.AffineGrid[T]),
		AffineGridGrad:     unary(cuda.AffineGridGrad[T]),
		ProjectiveGridGrad: forward(d, cuda.ProjectiveGridGrad[T]),
	}
}

func extremes[T kernels.Float](d *device) func(testing.TB, uint64) {
	return func(t testing.TB, seed uint64) { cases.CheckExtreme(t, samplers[T, T, T](d), gradients[T](d), seed) }
}

type randomCheck struct {
	name  string
	seeds uint64
	check func(testing.TB, uint64)
}

// randomChecks draws the very calls that the CPU kernels are tested on.
func randomChecks(d *device) []randomCheck {
	return []randomCheck{
		{"float32", 800, samplers[float32, float32, float32](d).Check},
		{"float64", 400, samplers[float64, float64, float64](d).Check},
		{"uint8", 400, samplers[uint8, uint8, float32](d).Check},
		{"uint8 to float32", 200, samplers[float32, uint8, float32](d).Check},
		{"uint8 to float64", 100, samplers[float64, uint8, float64](d).Check},
		{"float32 to uint8", 100, samplers[uint8, float32, float32](d).Check},
		{"float64 to uint8", 100, samplers[uint8, float64, float64](d).Check},
		{"float32 to float64", 100, samplers[float64, float32, float32](d).Check},
		{"float64 to float32", 100, samplers[float32, float64, float64](d).Check},
		{"float32 gradients", 800, gradients[float32](d).Check},
		{"float64 gradients", 400, gradients[float64](d).Check},
		{"float32 grids", 100, grids[float32](d).Check},
		{"float64 grids", 100, grids[float64](d).Check},
		{"float32 extremes", 60, extremes[float32](d)},
		{"float64 extremes", 60, extremes[float64](d)},
	}
}

func TestRandomCallsMatchTheReference(t *testing.T) {
	for i, c := range randomChecks(cudatest.Open(t)) {
		t.Run(c.name, func(t *testing.T) {
			if testing.Short() {
				c.seeds /= 4
			}
			for seed := range c.seeds {
				c.check(t, uint64(i)<<16+seed)
			}
		})
	}
}

func FuzzSamplers(f *testing.F) {
	f.Add(uint8(9), uint64(1))
	f.Fuzz(func(t *testing.T, which uint8, seed uint64) {
		checks := randomChecks(cudatest.Open(t))
		checks[int(which)%len(checks)].check(t, seed)
	})
}

func TestKnownResults(t *testing.T) {
	d := cudatest.Open(t)
	cases.Known(t, samplers[float32, float32, float32](d), gradients[float32](d), grids[float32](d))
	cases.Known(t, samplers[float64, float64, float64](d), gradients[float64](d), grids[float64](d))
}

func TestSamplersGiveKnownResultsAtExtremes(t *testing.T) {
	d := cudatest.Open(t)
	cases.Extremes(t, samplers[float32, float32, float32](d), gradients[float32](d), grids[float32](d))
	cases.Extremes(t, samplers[float64, float64, float64](d), gradients[float64](d), grids[float64](d))
}

func ramp(shape ...int) kernels.View[float32] {
	v := kernels.ViewOf(make([]float32, cuda.ViewOf[float32](0, shape...).Len), shape...)
	for i := range v.Data {
		v.Data[i] = float32(math.Sin(float64(i)))
	}
	return v
}

// A launch has at most 4,096 blocks along the batch and along the rows, and
// float32 cannot place positions on a long axis.
func TestWarpsPastWhatOneGridCovers(t *testing.T) {
	d := cudatest.Open(t)
	for name, c := range map[string]struct{ src, dst, theta kernels.View[float32] }{
		"many items":  {ramp(1, 1, 3, 3), ramp(4200, 1, 1, 1), ramp(4200, 2, 3)},
		"many rows":   {ramp(1, 1, 1, 3, 3), ramp(1, 1, 400, 330, 17), ramp(1, 3, 4)},
		"a long axis": {ramp(1, 1, 1, 300000), ramp(1, 1, 1, 700), kernels.ViewOf([]float32{0.9, 0, 0.01, 0, 1, 0}, 1, 2, 3)},
	} {
		want := kernels.ViewOf(slices.Clone(c.dst.Data), c.dst.Shape...)
		require.NoError(t, samplers[float32, float32, float32](d).Warp(c.dst, c.src, c.theta, sampling{}))
		require.NoError(t, ref.Warp(want, c.src, c.theta, sampling{}))
		require.InDeltaSlice(t, want.Data, c.dst.Data, 1e-5, name)
	}
}

func TestOffsetsBeyond32Bits(t *testing.T) {
	const side = 46400 // whose square is past 2³¹
	d := cudatest.Open(t)
	src := cudatest.Fresh[uint8](d, 1, 1, side, side)
	for i, corner := range []int{0, side - 1, side*side - side, side*side - 1} {
		require.NoError(t, cu.MemcpyHtoD(src.Ptr+cu.DevicePtr(corner), unsafe.Pointer(new(uint8(10+i))), 1))
	}
	dst, s := cudatest.Fresh[uint8](d, 1, 1, 2, 2), sampling{AlignCorners: true}
	require.NoError(t, cuda.Warp(d.Queue, dst, src, cudatest.Of(d, []float32{1, 0, 0, 0, 1, 0}, 1, 2, 3), s))
	require.Equal(t, []uint8{10, 11, 12, 13}, cudatest.Download(d, dst))

	// Short axes keep to the kernels whose pixel indices have 32 bits.
	src.Shape, src.Strides = []int{1, 1, 3, 2}, []int{0, 0, (side*side - side) / 2, side - 1}
	dst = cudatest.Fresh[uint8](d, 1, 1, 1, 2)
	require.NoError(t, cuda.GridSample(d.Queue, dst, src, cudatest.Of(d, []float32{1, -1, 1, 1}, 1, 1, 2, 2), s))
	require.Equal(t, []uint8{11, 13}, cudatest.Download(d, dst))
}

// Every position is a tie here, so the order of the roundings decides. The
// reference has another, and cannot judge.
func TestHalvingByNearestPicksTheCPUsPixels(t *testing.T) {
	device, s := samplers[float32, float32, float32](cudatest.Open(t)), sampling{Mode: kernels.Nearest}
	identity := kernels.ViewOf([]float32{1, 0, 0, 0, 1, 0}, 1, 2, 3)
	for width := 2; width <= 512; width += 2 {
		src, grid, want, got := ramp(1, 1, 1, width), ramp(1, 1, width/2, 2), ramp(1, 1, 1, width/2), ramp(1, 1, 1, width/2)
		require.NoError(t, kernels.Warp(want, src, identity, s))
		require.NoError(t, device.Warp(got, src, identity, s))
		require.Equal(t, want.Data, got.Data, "Warp of width %d", width)

		require.NoError(t, kernels.AffineGrid(grid, identity, s))
		require.NoError(t, kernels.GridSample(want, src, grid, s))
		require.NoError(t, device.GridSample(got, src, grid, s))
		require.Equal(t, want.Data, got.Data, "GridSample of width %d", width)
	}
}

func TestAFiniteCoordinateThatOverflowsIsStillAPosition(t *testing.T) {
	d := cudatest.Open(t)
	for _, padding := range []kernels.Padding{kernels.Border, kernels.Reflection, kernels.Wrap} {
		testOverflow[float32](t, d, math.MaxFloat32, sampling{Padding: padding})
		testOverflow(t, d, math.MaxFloat64, sampling{Padding: padding})
	}
}

func testOverflow[T kernels.Float](t *testing.T, d *device, huge T, s sampling) {
	dst, src := kernels.ViewOf([]T{0}, 1, 1, 1, 1), kernels.ViewOf(slices.Repeat([]T{7}, 25), 1, 1, 5, 5)
	require.NoError(t, samplers[T, T, T](d).GridSample(dst, src, kernels.ViewOf([]T{huge, -huge}, 1, 1, 1, 2), s))
	require.Equal(t, []T{7}, dst.Data, s.Padding)
}

func TestThousandsOfPositionsOnOnePixel(t *testing.T) {
	d := cudatest.Open(t)
	dSrc, grid := ramp(1, 1, 2, 2), kernels.ViewOf(slices.Repeat([]float32{1, 0}, 5000), 1, 50, 100, 2)
	dDst := kernels.ViewOf(slices.Repeat([]float32{1}, 5000), 1, 1, 50, 100)
	require.NoError(t, gradients[float32](d).GridSample(dSrc, kernels.View[float32]{}, dDst, ramp(1, 1, 2, 2), grid, sampling{Pixels: true}))
	require.Equal(t, []float32{0, 5000, 0, 0}, dSrc.Data)
}

func TestEmptyCallsStillOverwriteGradients(t *testing.T) {
	d := cudatest.Open(t)
	for _, out := range [][]int{{0, 2, 3, 3}, {2, 0, 3, 3}, {2, 2, 0, 3}} {
		src, theta := ramp(1, out[1], 2, 2), ramp(out[0], 2, 3)
		require.NoError(t, samplers[float32, float32, float32](d).Warp(ramp(out...), src, theta, sampling{}))
		dSrc, dTheta := ramp(src.Shape...), ramp(theta.Shape...)
		require.NoError(t, gradients[float32](d).Warp(dSrc, dTheta, ramp(out...), src, theta, sampling{}))
		require.Equal(t, make([]float32, len(dSrc.Data)), dSrc.Data, out)
		require.Equal(t, make([]float32, len(dTheta.Data)), dTheta.Data, out)
	}
	dGrid := ramp(1, 2, 2, 2)
	require.NoError(t, gradients[float32](d).GridSample(kernels.View[float32]{}, dGrid, ramp(0, 1, 2, 2), ramp(0, 1, 3, 3), ramp(1, 2, 2, 2), sampling{}))
	require.Equal(t, make([]float32, 8), dGrid.Data)
}
