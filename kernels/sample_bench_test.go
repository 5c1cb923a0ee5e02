package kernels_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gorgonia-spatial/spatial/internal/cpu/loop"
	"github.com/gorgonia-spatial/spatial/internal/testkit/cases"
	"github.com/gorgonia-spatial/spatial/kernels"
)

func randomView[E kernels.Element](rng *rand.Rand, shape ...int) kernels.View[E] {
	count := 1
	for _, n := range shape {
		count *= n
	}
	v := kernels.ViewOf(make([]E, count), shape...)
	for i := range v.Data {
		v.Data[i] = E(255 * rng.Float32())
	}
	return v
}

// rotations returns thetas that turn by up to 30° about z, and in a volume tilt a little.
func rotations(rng *rand.Rand, batch, rank int) kernels.View[float32] {
	theta := kernels.View[float32]{Shape: []int{batch, rank, rank + 1}}
	for range batch {
		sin, cos := math.Sincos((2*rng.Float64() - 1) * math.Pi / 6)
		s, c := float32(sin), float32(cos)
		if rank == 2 {
			theta.Data = append(theta.Data, c, -s, 0, s, c, 0)
		} else {
			theta.Data = append(theta.Data, c, -s, 0.2, 0, s, c, -0.1, 0, -0.2, 0.1, 1, 0)
		}
	}
	return theta
}

// noisyGrid returns a rotation's grid for a source's shape, plus about a pixel of noise.
func noisyGrid(tb testing.TB, rng *rand.Rand, shape []int) kernels.View[float32] {
	rank := len(shape) - 2
	grid := randomView[float32](rng, slices.Concat(shape[:1], shape[2:], []int{rank})...)
	if err := kernels.AffineGrid(grid, rotations(rng, shape[0], rank), kernels.Sampling{}); err != nil {
		tb.Fatal(err)
	}
	for i := range grid.Data {
		grid.Data[i] += float32(rng.NormFloat64()) * 2 / float32(shape[len(shape)-1-i%rank])
	}
	return grid
}

// measure reports the fastest call besides the mean, which other load inflates.
func measure(b *testing.B, call func() error) {
	b.ReportAllocs()
	best := math.Inf(1)
	for b.Loop() {
		before := b.Elapsed()
		if err := call(); err != nil {
			b.Fatal(err)
		}
		best = min(best, (b.Elapsed() - before).Seconds())
	}
	b.ReportMetric(1000*best, "best-ms")
}

func BenchmarkPaths(b *testing.B) {
	rng, shape := rand.New(rand.NewPCG(1, 1)), []int{8, 64, 128, 128}
	src, dst, dSrc := randomView[float32](rng, shape...), randomView[float32](rng, shape...), randomView[float32](rng, shape...)
	grid, dGrid := noisyGrid(b, rng, shape), noisyGrid(b, rng, shape)
	run := func(name string, f cases.Samplers[float32, float32, float32], g cases.Gradients[float32]) {
		b.Run(name+"/forward", func(b *testing.B) {
			measure(b, func() error { return f.GridSample(dst, src, grid, kernels.Sampling{}) })
		})
		b.Run(name+"/backward", func(b *testing.B) {
			measure(b, func() error { return g.GridSample(dSrc, dGrid, dst, src, grid, kernels.Sampling{}) })
		})
	}
	run("reference", cases.RefSamplers[float32, float32, float32](), cases.RefGradients[float32]())
	run("best", samplers[float32, float32, float32](), gradients[float32]())
	defer loop.UsePortable()()
	run("portable", samplers[float32, float32, float32](), gradients[float32]())
}

func BenchmarkGridSample(b *testing.B) {
	for _, c := range []struct {
		name  string
		shape []int
	}{{"features", []int{8, 64, 128, 128}}, {"frame", []int{1, 3, 720, 1280}}, {"volumes", []int{2, 4, 96, 96, 96}}, {"digits", []int{64, 1, 28, 28}}} {
		b.Run(c.name, func(b *testing.B) {
			rng := rand.New(rand.NewPCG(1, 1))
			src, dst, dSrc := randomView[float32](rng, c.shape...), randomView[float32](rng, c.shape...), randomView[float32](rng, c.shape...)
			grid, dGrid := noisyGrid(b, rng, c.shape), noisyGrid(b, rng, c.shape)
			var none kernels.View[float32]
			b.Run("forward", func(b *testing.B) {
				measure(b, func() error { return kernels.GridSample(dst, src, grid, kernels.Sampling{}) })
			})
			b.Run("dSrc", func(b *testing.B) {
				measure(b, func() error { return kernels.GridSampleGrad(dSrc, none, dst, src, grid, kernels.Sampling{}) })
			})
			b.Run("dGrid", func(b *testing.B) {
				measure(b, func() error { return kernels.GridSampleGrad(none, dGrid, dst, src, grid, kernels.Sampling{}) })
			})
		})
	}
}

func BenchmarkWarp(b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 1))
	b.Run("batch", func(b *testing.B) {
		src, dst, theta := randomView[float32](rng, 16, 3, 1024, 1024), randomView[float32](rng, 16, 3, 1024, 1024), rotations(rng, 16, 2)
		measure(b, func() error { return kernels.Warp(dst, src, theta, kernels.Sampling{}) })
	})
	b.Run("bytes", func(b *testing.B) {
		src, dst, theta := randomView[uint8](rng, 8, 3, 1080, 1920), randomView[uint8](rng, 8, 3, 1080, 1920), rotations(rng, 8, 2)
		src.Strides = []int{1080 * 1920 * 3, 1, 1920 * 3, 3}
		dst.Strides = src.Strides
		measure(b, func() error { return kernels.Warp(dst, src, theta, kernels.Sampling{}) })
	})
}

func BenchmarkPatches(b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 1))
	src, dst := randomView[float32](rng, 1, 1, 1080, 1920), randomView[float32](rng, 8000, 1, 32, 32)
	keypoints := kernels.View[float32]{Shape: []int{8000, 4}}
	for range 8000 {
		keypoints.Data = append(keypoints.Data, 1920*rng.Float32(), 1080*rng.Float32(), 16+48*rng.Float32(), 360*rng.Float32())
	}
	measure(b, func() error {
		return kernels.Patches(dst, src, keypoints, 1, kernels.Sampling{Padding: kernels.Border})
	})
}
