package second

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/cpu/coord"
	"github.com/gorgonia-spatial/spatial/internal/cpu/sampler"
)

// Package ops holds the results to the reference, on the CPU and on a device.

func newCall(rank, side, batch, sources, guides, channels int, s sampler.Options) *Call[float32] {
	rng, size := rand.New(rand.NewPCG(1, 2)), [3]int{side, side, 1 + (rank-2)*(side-1)}
	noise := func(n int) []float32 {
		values := make([]float32, n*size[0]*size[1]*size[2])
		for i := range values {
			values[i] = 2*rng.Float32() - 1
		}
		return values
	}
	return &Call[float32]{
		Sizes: check.Sizes{Rank: rank, Batch: batch, Channels: channels, In: size, Out: size}, Options: s, Flow: s.Pixels,
		Source: noise(sources * channels), Guide: noise(guides * rank), Incoming: noise(batch * channels), Direction: noise(guides * rank),
		DSource: noise(sources * channels), DGuide: noise(guides * rank), DIncoming: noise(batch * channels),
	}
}

func TestRunGivesTheSameBitsOnAnyThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(7))
	for name, call := range map[string]func(s sampler.Options) *Call[float32]{
		"one image":  func(s sampler.Options) *Call[float32] { return newCall(2, 130, 3, 1, 3, 2, s) },
		"one guide":  func(s sampler.Options) *Call[float32] { return newCall(2, 130, 3, 3, 1, 2, s) },
		"a volume":   func(s sampler.Options) *Call[float32] { return newCall(3, 22, 1, 1, 1, 1, s) },
		"a thin one": func(s sampler.Options) *Call[float32] { return newCall(3, 2, 400, 1, 400, 9, s) },
	} {
		for _, s := range []sampler.Options{{Units: coord.Units{Pixels: true}, Padding: coord.Wrap}, {Mode: sampler.Bicubic}} {
			var want [][]float32
			for _, s.Threads = range []int{1, 2, 7} {
				c := call(s)
				require.Greater(t, newPass(c).workers, min(s.Threads-1, 1), name)
				require.NoError(t, c.Run())
				got := [][]float32{c.DSource, c.DGuide, c.DIncoming}
				if want == nil {
					want = got
				}
				require.Equal(t, want, got, name)
			}
		}
	}
}

func BenchmarkRun(b *testing.B) {
	for name, mode := range map[string]sampler.Mode{"Bilinear": sampler.Bilinear, "Bicubic": sampler.Bicubic} {
		for _, c := range []*Call[float32]{
			newCall(2, 256, 8, 8, 8, 3, sampler.Options{Mode: mode, Units: coord.Units{Pixels: true}}),
			newCall(3, 64, 1, 1, 1, 1, sampler.Options{Mode: mode, Units: coord.Units{Pixels: true}}),
		} {
			b.Run(fmt.Sprint(name, " ", c.Rank), func(b *testing.B) {
				for b.Loop() {
					require.NoError(b, c.Run())
				}
			})
		}
	}
}
