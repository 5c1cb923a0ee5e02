//go:build cuda

package cuda_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/cu"

	"github.com/gorgonia-spatial/spatial/cuda"
	"github.com/gorgonia-spatial/spatial/internal/testkit/boxes"
	"github.com/gorgonia-spatial/spatial/internal/testkit/cudatest"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// These are the workloads of docs/performance.md. Each is compared with the CPU's
// answer and then timed on the device. With -short they are smaller, for the emulator.

var boxFile = flag.String("boxes", "", "a .npy `file` of (N,5) rows x1, y1, x2, y2, score, to time NMS on as well")

// timed warms a launch up and verifies its result. It then reports the time between
// two events round b.N launches, and the rate at which they move so many bytes.
func timed(b *testing.B, d *device, bytes int, launch func() error, verify func()) {
	require.NoError(b, launch())
	verify()
	start, end := must(cu.MakeEvent(cu.DefaultEvent)), must(cu.MakeEvent(cu.DefaultEvent))
	require.NoError(b, cu.Synchronize())

	b.ResetTimer() // the host's clock only chooses b.N
	require.NoError(b, start.Record(d.Stream))
	for range b.N {
		require.NoError(b, launch())
	}
	require.NoError(b, end.Record(d.Stream))
	require.NoError(b, end.Synchronize())

	nanoseconds := must(start.Elapsed(end)) * 1e6 / float64(b.N)
	b.ReportMetric(nanoseconds, "ns/op")
	b.ReportMetric(float64(bytes)/nanoseconds, "GB/s")
	require.NoError(b, cu.DestroyEvent(&start))
	require.NoError(b, cu.DestroyEvent(&end))
}

// shrunk divides the image's axes by 8, and keeps at most 8 channels, under -short.
func shrunk(shape ...int) []int {
	if testing.Short() {
		shape[1] = min(shape[1], 8)
		for axis := 2; axis < len(shape); axis++ {
			shape[axis] /= 8
		}
	}
	return shape
}

func noise[E kernels.Element](amplitude float64, shape ...int) kernels.View[E] {
	rng, v := rand.New(rand.NewPCG(1, 2)), kernels.ViewOf(make([]E, cuda.ViewOf[E](0, shape...).Len), shape...)
	for i := range v.Data {
		v.Data[i] = E(amplitude * rng.Float64())
	}
	return v
}

// rotations turns each item of a batch about z, by up to 30° either way.
func rotations(shape []int) kernels.View[float32] {
	n, rank := shape[0], len(shape)-2
	aspect := float64(shape[rank]) / float64(shape[rank+1])
	var data []float32
	for i := range n {
		sin, cos := math.Sincos(math.Pi / 6 * (1 - 2*float64(i)/float64(max(n-1, 1))))
		rows := [][]float32{{float32(cos), float32(-sin * aspect), 0, 0}, {float32(sin / aspect), float32(cos), 0, 0}, {0, 0, 1, 0}}
		for _, row := range rows[:rank] {
			data = append(data, row[:rank+1]...)
		}
	}
	return kernels.ViewOf(data, n, rank, rank+1)
}

// requireClose lets one value in a thousand differ, since a gradient has kinks.
func requireClose[E kernels.Element](b *testing.B, d *device, want kernels.View[E], got cuda.View[E], tolerance float64) {
	strays := 0
	for i, v := range cudatest.Download(d, got) {
		if !(math.Abs(float64(v)-float64(want.Data[i])) <= tolerance) {
			strays++
		}
	}
	require.LessOrEqual(b, strays, got.Len/1000, "values that differ from the CPU's")
}

func benchmarkWarp[E kernels.Element](b *testing.B, src kernels.View[E], tolerance float64, size int) {
	d, theta, want := cudatest.Open(b), rotations(src.Shape), src
	want.Data = slices.Clone(src.Data)
	out, in, matrices := cudatest.Upload(d, want), cudatest.Upload(d, src), cudatest.Upload(d, theta)
	require.NoError(b, kernels.Warp(want, src, theta, sampling{}))
	timed(b, d, 2*size*in.Len, func() error { return cuda.Warp(d.Queue, out, in, matrices, sampling{}) }, func() {
		requireClose(b, d, want, out, tolerance)
	})
}

func BenchmarkWarp(b *testing.B) {
	batch, frames := shrunk(16, 3, 1024, 1024), shrunk(8, 3, 1080, 1920)
	b.Run(fmt.Sprint("float32", batch), func(b *testing.B) { benchmarkWarp(b, noise[float32](1, batch...), 2e-3, 4) })
	b.Run(fmt.Sprint("interleaved uint8", frames), func(b *testing.B) {
		src := noise[uint8](255, frames...)
		src.Strides = []int{3 * frames[2] * frames[3], 1, 3 * frames[3], 3}
		benchmarkWarp(b, src, 1, 1)
	})
}

func BenchmarkPatches(b *testing.B) {
	count := 8000
	if testing.Short() {
		count = 100
	}
	b.Run(fmt.Sprint(count), func(b *testing.B) {
		d, s := cudatest.Open(b), sampling{Padding: kernels.Border}
		src, keypoints, want := noise[float32](1, 1, 1, 1080, 1920), noise[float32](1, count, 4), noise[float32](0, count, 1, 32, 32)
		for k := range slices.Chunk(keypoints.Data, 4) {
			k[0], k[1], k[2], k[3] = 1920*k[0], 1080*k[1], 16+48*k[2], 360*k[3]
		}
		require.NoError(b, kernels.Patches(want, src, keypoints, 1, s))
		out, in, places := cudatest.Fresh[float32](d, want.Shape...), cudatest.Upload(d, src), cudatest.Upload(d, keypoints)
		timed(b, d, 4*(out.Len+in.Len), func() error { return cuda.Patches(d.Queue, out, in, places, 1, s) }, func() {
			requireClose(b, d, want, out, 2e-3)
		})
	})
}

// noisyGrid moves each position of the rotations by about 2 pixels.
func noisyGrid(b *testing.B, shape []int) kernels.View[float32] {
	rank, rng := len(shape)-2, rand.New(rand.NewPCG(3, 4))
	grid := noise[float32](0, slices.Concat(shape[:1], shape[2:], []int{rank})...)
	require.NoError(b, kernels.AffineGrid(grid, rotations(shape), sampling{}))
	for i := range grid.Data {
		grid.Data[i] += float32(4 * rng.NormFloat64() / float64(shape[len(shape)-1-i%rank]))
	}
	return grid
}

func BenchmarkGridSample(b *testing.B) {
	for _, shape := range [][]int{shrunk(8, 64, 128, 128), shrunk(1, 3, 720, 1280), shrunk(2, 4, 96, 96, 96)} {
		src, grid, want := noise[float32](1, shape...), noisyGrid(b, shape), noise[float32](0, shape...)
		b.Run(fmt.Sprint("forward", shape), func(b *testing.B) {
			d := cudatest.Open(b)
			require.NoError(b, kernels.GridSample(want, src, grid, sampling{}))
			out, in, at := cudatest.Fresh[float32](d, shape...), cudatest.Upload(d, src), cudatest.Upload(d, grid)
			timed(b, d, 4*(2*in.Len+at.Len), func() error { return cuda.GridSample(d.Queue, out, in, at, sampling{}) }, func() {
				requireClose(b, d, want, out, 2e-3)
			})
		})
		b.Run(fmt.Sprint("gradients", shape), func(b *testing.B) {
			d, wantGrid := cudatest.Open(b), noise[float32](0, grid.Shape...)
			require.NoError(b, kernels.GridSampleGrad(want, wantGrid, src, src, grid, sampling{}))
			dSrc, dGrid := cudatest.Fresh[float32](d, shape...), cudatest.Fresh[float32](d, grid.Shape...)
			dDst, in, at := cudatest.Upload(d, src), cudatest.Upload(d, src), cudatest.Upload(d, grid)
			timed(b, d, 4*(3*in.Len+2*at.Len), func() error { return cuda.GridSampleGrad(d.Queue, dSrc, dGrid, dDst, in, at, sampling{}) }, func() {
				requireClose(b, d, want, dSrc, 2e-3)
				requireClose(b, d, wantGrid, dGrid, 2e-3*float64(slices.Max(shape)))
			})
		})
	}
}

func BenchmarkNMS(b *testing.B) {
	sizes := []int{1000, 6000, 30_000}
	if testing.Short() {
		sizes = sizes[:2]
	}
	for _, n := range sizes {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			benchmarkNMS(b, boxes.Generate[float32](boxes.Clusters, n, boxes.Options{Seed: 1}))
		})
	}
	if *boxFile != "" {
		b.Run("file", func(b *testing.B) {
			set, err := boxes.Load(*boxFile)
			require.NoError(b, err)
			benchmarkNMS(b, set)
		})
	}
}

func benchmarkNMS(b *testing.B, set boxes.Set[float32]) {
	d, n := cudatest.Open(b), len(set.Scores)
	want, err := kernels.NMS(set.Boxes, set.Scores, nil, 0.5, suppression{})
	require.NoError(b, err)
	out, scratch, in := cuda.Detections[float32]{Indices: cudatest.Fresh[int](d, 1, n)}, scratchFor[float32](b, d, 1, n), candidatesOf(d, set)
	timed(b, d, 20*n, func() error { return cuda.NMS(d.Queue, out, scratch, in, 0.5, suppression{}) }, func() {
		require.Equal(b, append(want, slices.Repeat([]int{-1}, n-len(want))...), cudatest.Download(d, out.Indices))
	})
}
