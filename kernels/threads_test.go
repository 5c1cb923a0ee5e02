package kernels_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/internal/testkit/cases"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// A job runs kernels on fixed inputs and returns the bits of all it wrote.
type job func() ([]uint32, error)

func like(v kernels.View[float32]) kernels.View[float32] {
	v.Data = make([]float32, len(v.Data))
	return v
}

func bitsOf(views ...kernels.View[float32]) (bits []uint32) {
	for _, v := range views {
		for _, x := range v.Data {
			bits = append(bits, math.Float32bits(x))
		}
	}
	return bits
}

type (
	forwardFunc  = func(dst, src, guide kernels.View[float32], s kernels.Sampling) error
	backwardFunc = func(dSrc, dGuide, dDst, src, guide kernels.View[float32], s kernels.Sampling) error
)

func bothPasses(forward forwardFunc, backward backwardFunc, dDst, src, guide kernels.View[float32], s kernels.Sampling) job {
	return func() ([]uint32, error) {
		dst, dSrc, dGuide := like(dDst), like(src), like(guide)
		if err := forward(dst, src, guide, s); err != nil {
			return nil, err
		}
		err := backward(dSrc, dGuide, dDst, src, guide, s)
		return bitsOf(dst, dSrc, dGuide), err
	}
}

// threadedJobs are each large enough for seven threads, and share a source, a
// guide or neither.
func threadedJobs(t *testing.T) map[string]job {
	rng, jobs := rand.New(rand.NewPCG(7, 7)), map[string]job{}
	grid := func(name string, srcBatch, gridBatch int, size []int, s kernels.Sampling) kernels.View[float32] {
		shape := func(batch int) []int { return append([]int{batch, 2}, size...) }
		g := noisyGrid(t, rng, shape(gridBatch))
		jobs[name] = bothPasses(kernels.GridSample, kernels.GridSampleGrad,
			randomView[float32](rng, shape(max(srcBatch, gridBatch))...), randomView[float32](rng, shape(srcBatch)...), g, s)
		return g
	}
	for _, mode := range cases.Modes() {
		for _, padding := range cases.Paddings() {
			grid(fmt.Sprint(mode, padding), 1, 2, []int{190, 205}, kernels.Sampling{Mode: mode, Padding: padding})
		}
	}
	grid("shared grid", 3, 1, []int{160, 160}, kernels.Sampling{Fill: 3})
	grid("fewer rows than threads", 1, 5, []int{5, 3200}, kernels.Sampling{})
	grid("volumes", 2, 2, []int{30, 35, 40}, kernels.Sampling{})
	grid("bicubic volume", 1, 1, []int{21, 22, 23}, kernels.Sampling{Mode: kernels.Bicubic, Padding: kernels.Reflection})
	grid("NaN", 1, 1, []int{280, 280}, kernels.Sampling{}).Data[777] = float32(math.NaN())
	crowd := grid("every position on one pixel", 1, 1, []int{280, 280}, kernels.Sampling{})
	for i := range crowd.Data {
		crowd.Data[i] = rng.Float32() / 1000
	}
	jobs["shared source"] = bothPasses(kernels.Warp, kernels.WarpGrad,
		randomView[float32](rng, 1500, 1, 9, 9), randomView[float32](rng, 1, 1, 20, 20), rotations(rng, 1500, 2), kernels.Sampling{Antialias: true})
	jobs["shared theta"] = bothPasses(kernels.Warp, kernels.WarpGrad,
		randomView[float32](rng, 1500, 1, 9, 9), randomView[float32](rng, 1500, 1, 8, 8), rotations(rng, 1, 2), kernels.Sampling{})
	jobs["many channels"] = bothPasses(kernels.GridSample, kernels.GridSampleGrad,
		randomView[float32](rng, 1, 18, 120, 128), randomView[float32](rng, 1, 18, 120, 128), noisyGrid(t, rng, []int{1, 18, 120, 128}), kernels.Sampling{})
	for _, channels := range []int{3, 10} {
		image := func() kernels.View[float32] { return interleaved(randomView[float32](rng, 1, channels, 400, 64)) }
		dDst, src, theta := image(), image(), kernels.ViewOf([]float32{1, 0.1, 0, -0.01, 1, 0}, 1, 2, 3)
		jobs[fmt.Sprint("interleaved ", channels)] = bothPasses(kernels.Warp, kernels.WarpGrad, dDst, src, theta, kernels.Sampling{})
	}
	jobs["bundles in bands"] = bothPasses(kernels.Warp, kernels.WarpGrad,
		randomView[float32](rng, 1, 9, 400, 64), randomView[float32](rng, 1, 9, 400, 64), kernels.ViewOf([]float32{1, 0.1, 0, -0.01, 1, 0}, 1, 2, 3), kernels.Sampling{})
	jobs["a point an item"] = bothPasses(kernels.GridSample, kernels.GridSampleGrad,
		randomView[float32](rng, 90000, 2, 1, 1), randomView[float32](rng, 1, 2, 300, 300), kernels.ViewOf(noisyGrid(t, rng, []int{1, 2, 300, 300}).Data, 90000, 1, 1, 2), kernels.Sampling{})
	for _, padding := range cases.Paddings() {
		// Bands are cut only where spans keep to a few rows, as they do here.
		beyondTheEdges := kernels.ViewOf([]float32{1, 0, 0.01, 0.01, 1.02, 0}, 1, 2, 3)
		for _, mode := range cases.Modes() {
			jobs[fmt.Sprint("upright ", mode, padding)] = bothPasses(kernels.Warp, kernels.WarpGrad,
				randomView[float32](rng, 1, 1, 900, 128), randomView[float32](rng, 1, 1, 700, 20), beyondTheEdges, kernels.Sampling{Mode: mode, Padding: padding})
		}
	}
	jobs["thumbnails"] = bothPasses(kernels.Warp, kernels.WarpGrad,
		randomView[float32](rng, 1, 1, 40, 2), randomView[float32](rng, 1, 1, 1500, 100), kernels.ViewOf([]float32{1, 0, 0, 0, 1, 0}, 1, 2, 3), kernels.Sampling{Antialias: true})
	return jobs
}

func TestSamplersKeepTheirBitsOnAnyThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	jobs, counts := threadedJobs(t), []int{1, 7, 2}
	if testing.Short() {
		counts = counts[:2]
	}
	onEachPath(t, func(t *testing.T) {
		for name, run := range jobs {
			var want []uint32
			for _, threads := range counts {
				runtime.GOMAXPROCS(threads)
				got, err := run()
				require.NoError(t, err)
				if want == nil {
					want = got
				}
				require.True(t, slices.Equal(want, got), "%s on %d threads", name, threads)
			}
		}
	})
}

func TestSamplersServeManyGoroutinesAtOnce(t *testing.T) {
	jobs := threadedJobs(t)
	var callers sync.WaitGroup
	for _, name := range []string{"Bilinear Zeros", "Nearest Wrap", "volumes", "shared theta"} {
		want, err := jobs[name]()
		require.NoError(t, err)
		for range 4 {
			callers.Go(func() {
				got, err := jobs[name]()
				assert.NoError(t, err)
				assert.True(t, slices.Equal(want, got), name)
			})
		}
	}
	callers.Wait()
}
