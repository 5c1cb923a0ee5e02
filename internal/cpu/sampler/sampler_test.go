package sampler

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/cpu/coord"
	"github.com/gorgonia-spatial/spatial/internal/cpu/loop"
)

func viewOf(data []float32, shape ...int) View[float32] {
	return View[float32]{Data: data, Shape: shape}
}

func TestGuideSaysWhichSourceItemIsRead(t *testing.T) {
	src, grid := viewOf([]float32{1, 3, 10, 30, 100, 300}, 3, 1, 1, 2), viewOf([]float32{0.5, 0, 0, 0, 0.25, 0, 0.5, 0}, 4, 1, 1, 2)
	dst, dSrc, dGrid := viewOf([]float32{9, 9, 9, 9}, 4, 1, 1, 1), viewOf([]float32{9, 9, 9, 9, 9, 9}, src.Shape...), viewOf(make([]float32, 8), grid.Shape...)
	g := Grid(grid, dGrid)
	g.items = []int{2, noSource, 2, 0}
	c := Call{check.Sizes{Rank: 2, Batch: 4, Channels: 1, In: [3]int{2, 1, 1}, Out: [3]int{1, 1, 1}}, Options{Padding: coord.Border, Units: coord.Units{Pixels: true}}}
	Forward(dst, src, g, c)
	require.Equal(t, []float32{200, 0, 150, 2}, dst.Data)
	Backward(dSrc, viewOf([]float32{1, 1, 1, 1}, dst.Shape...), src, g, c)
	require.Equal(t, []float32{0.5, 0.5, 0, 0, 1.25, 0.75}, dSrc.Data)
	require.Equal(t, []float32{200, 0, 0, 0, 200, 0, 2, 0}, dGrid.Data)
}

func TestOptionsWithoutCodePanic(t *testing.T) {
	pixel, theta := viewOf([]float32{1}, 1, 1, 1, 1), viewOf(make([]float32, 6), 1, 2, 3)
	sizes := check.Sizes{Rank: 2, Batch: 1, Channels: 1, In: [3]int{1, 1, 1}, Out: [3]int{1, 1, 1}}
	for message, options := range map[string]Options{"sampler: no code for sampler.Mode 99": {Mode: 99}, "coord: no code for Padding 99": {Padding: 99}} {
		require.PanicsWithValue(t, message, func() {
			Forward(pixel, pixel, Thetas(theta, View[float32]{}), Call{sizes, options})
		})
	}
}

func TestTilingFillsItsSpansWhateverTheShape(t *testing.T) {
	for _, size := range []box{{60000, 1, 1, 1}, {1, 60000, 1, 1}, {1, 1, 60000, 1}, {1, 1, 1, 60000}, {2, 3, 10000, 1}, {3, 2, 5, 2000}, {129, 5, 93, 1}} {
		tiles, covered := newTiling([3]int(size[:3]), size[itemAxis], true), 0
		for number := range tiles.spans() {
			at := tiles.span(number)
			covered += at.shape.count()
		}
		require.Equal(t, size.count(), covered, size)
		require.Greater(t, covered/tiles.spans(), 512, size)
	}
}

func TestCutRepeatsLittleWork(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(64))
	sizes := check.Sizes{Rank: 2, Batch: 1, Channels: 3, In: [3]int{1280, 720, 1}, Out: [3]int{1280, 720, 1}}
	src := viewOf(nil, 1, 3, 720, 1280)
	for turn, fewestBands := range map[float32]int{0: 12, 0.6: 3} {
		theta := viewOf([]float32{1, -turn, 0, turn, 1, 0}, 1, 2, 3)
		s := newSampler[float32, float32](src, Thetas(theta, View[float32]{}), Call{Sizes: sizes})
		c, visits := s.cutUp(&s.src.layout), 0
		for k := range c.pieces() {
			p := c.piece(k, s.region, 3, 1)
			for number := range s.tiles.spans() {
				if touches, _ := c.role(&p, number, 1); touches {
					visits++
				}
			}
		}
		require.GreaterOrEqual(t, c.bands, fewestBands)
		require.Less(t, float64(visits)/float64(s.tiles.spans()), 1.35)
	}
}

func TestCallKeepsToItsThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	sizes := check.Sizes{Rank: 2, Batch: 1, Channels: 3, Out: [3]int{1280, 720, 1}}
	for threads, want := range map[int]int{0: 8, 1: 1, 3: 3} {
		c := Call{sizes, Options{Threads: threads}}
		require.Equal(t, want, c.threads())
		require.Equal(t, want, gridMaker[float32](View[float32]{}, View[float32]{}, c).threads())
	}
}

func TestPathSuitsTheCall(t *testing.T) {
	if !loop.Best[float32]().Fuses() {
		t.Skip("this CPU and build have no loops for the fused and bundled paths")
	}
	turn := Thetas(viewOf([]float32{0, 1, 0, -1, 0, 0}, 1, 2, 3), View[float32]{})
	for _, c := range []struct {
		channels int
		mode     Mode
		src, dst bool // is interleaved
		want     path
	}{
		{3, Bilinear, false, false, fusedPath}, {3, Bicubic, true, true, fusedPath}, {16, Nearest, false, false, fusedPath},
		{8, Bilinear, false, false, bundledPath}, {5, Bilinear, true, true, bundledPath}, {16, Bilinear, true, false, bundledPath},
		{3, Bilinear, true, false, generalPath}, {5, Bicubic, true, true, generalPath},
	} {
		image := func(interleaved bool) View[float32] {
			v := viewOf(make([]float32, c.channels*32*32), 1, c.channels, 32, 32)
			if interleaved {
				v.Strides = []int{0, 1, 32 * c.channels, c.channels}
			}
			return v
		}
		call := Call{check.Sizes{Rank: 2, Batch: 1, Channels: c.channels, In: [3]int{32, 32, 1}, Out: [3]int{32, 32, 1}}, Options{Mode: c.mode}}
		require.Equal(t, c.want, choosePath(imageOf[float32](image(c.dst)), newSampler[float32, float32](image(c.src), turn, call)), "%+v", c)
	}
}
