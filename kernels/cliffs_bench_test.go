package kernels_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/gorgonia-spatial/spatial/kernels"
)

// The cases of each benchmark here do the same work, and should take about the same time.

// measurePasses times a sampler's forward pass and both its gradients.
func measurePasses(b *testing.B, name string, f forwardFunc, g backwardFunc, dst, src, guide kernels.View[float32], s kernels.Sampling) {
	b.Run(name+"/forward", func(b *testing.B) {
		measure(b, func() error { return f(dst, src, guide, s) })
	})
	b.Run(name+"/backward", func(b *testing.B) {
		dSrc, dGuide := like(src), like(guide)
		measure(b, func() error { return g(dSrc, dGuide, dst, src, guide, s) })
	})
}

func BenchmarkOutputShapes(b *testing.B) {
	const points = 1_000_000
	rng := rand.New(rand.NewPCG(1, 1))
	src, values, grid := randomView[float32](rng, 1, 1, 64, 64, 64), make([]float32, points), make([]float32, 3*points)
	for i := range grid {
		grid[i] = 2*rng.Float32() - 1
	}
	theta := rotations(rng, 1, 3)
	for _, shape := range [][]int{{1, 1, 1, points}, {1, 1, points, 1}, {1, points, 1, 1}, {points, 1, 1, 1}, {1, points / 6, 2, 3}, {1, 100, 100, 100}} {
		dst, name := kernels.ViewOf(values, slices.Insert(slices.Clone(shape), 1, 1)...), fmt.Sprint(shape)
		measurePasses(b, "GridSample/"+name, kernels.GridSample, kernels.GridSampleGrad, dst, src, kernels.ViewOf(grid, append(shape, 3)...), kernels.Sampling{})
		if shape[0] == 1 {
			measurePasses(b, "Warp/"+name, kernels.Warp, kernels.WarpGrad, dst, src, theta, kernels.Sampling{})
		}
	}
}

func BenchmarkFarShifts(b *testing.B) {
	src := randomView[float32](rand.New(rand.NewPCG(1, 1)), 1, 3, 720, 1280)
	dst := like(src)
	for _, padding := range []kernels.Padding{kernels.Wrap, kernels.Reflection} {
		for _, shift := range []float32{300.5, 30000.5, 40000.5, 4e6 + 0.5, 1e13, -1e30} {
			s, name := kernels.Sampling{Padding: padding, Pixels: true}, fmt.Sprint(padding, "/", shift)
			theta, grid := kernels.ViewOf([]float32{1, 0, shift, 0, 1, shift}, 1, 2, 3), sevens(1, 720, 1280, 2)
			if err := kernels.AffineGrid(grid, theta, s); err != nil {
				b.Fatal(err)
			}
			measurePasses(b, "Warp/"+name, kernels.Warp, kernels.WarpGrad, dst, src, theta, s)
			measurePasses(b, "GridSample/"+name, kernels.GridSample, kernels.GridSampleGrad, dst, src, grid, s)
		}
	}
}

// The work of all threads shows as the time when the process is held to one core,
// as by taskset -c 0.
func BenchmarkThreadCounts(b *testing.B) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	rng := rand.New(rand.NewPCG(1, 1))
	for _, shape := range [][]int{{1, 3, 720, 1280}, {1, 64, 256, 256}, {1, 2, 96, 96, 96}} {
		src, turned := randomView[float32](rng, shape...), noisyGrid(b, rng, shape)
		dSrc, scattered := like(src), like(turned)
		for i := range scattered.Data {
			scattered.Data[i] = 2*rng.Float32() - 1
		}
		for i, grid := range []kernels.View[float32]{turned, scattered} {
			for _, threads := range []int{1, 2, 8, 64} {
				b.Run(fmt.Sprint(shape, "/", []string{"turned", "scattered"}[i], "/", threads), func(b *testing.B) {
					runtime.GOMAXPROCS(threads)
					measure(b, func() error {
						return kernels.GridSampleGrad(dSrc, kernels.View[float32]{}, src, src, grid, kernels.Sampling{})
					})
				})
			}
		}
	}
}

func BenchmarkAntialiasScales(b *testing.B) {
	src, identity := randomView[float32](rand.New(rand.NewPCG(1, 1)), 1, 3, 1024, 1024), kernels.ViewOf([]float32{1, 0, 0, 0, 1, 0}, 1, 2, 3)
	for _, side := range []int{512, 64, 32, 16, 1} {
		measurePasses(b, fmt.Sprint(side), kernels.Warp, kernels.WarpGrad, sevens(1, 3, side, side), src, identity, kernels.Sampling{Antialias: true})
	}
}
