package onnx

import (
	"context"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/cuda/gpu"
	"github.com/gorgonia-spatial/spatial/internal/testkit/gputest"
	"github.com/gorgonia-spatial/spatial/kernels"
)

func opened(t testing.TB, folder string, o Options) *Session {
	m, err := Load(filepath.Join(folder, "model.onnx"))
	require.NoError(t, err)
	s, err := m.Open(o)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, s.Close()) })
	return s
}

func TestSessionServesManyGoroutines(t *testing.T) {
	cases := smallCases(t)
	for _, name := range []string{"free_axes", "two_stages"} {
		s, trials := opened(t, filepath.Join(cases, name), Options{Threads: 1}), trialsOf(t, filepath.Join(cases, name))
		var clients sync.WaitGroup
		for client := range 8 {
			clients.Go(func() {
				for i := range 20 {
					trial := trials[(client+i)%len(trials)]
					got, err := s.Run(t.Context(), trial.inputs...)
					assert.NoError(t, err)
					gap, err := errorOf(got, trial.outputs)
					assert.NoError(t, err)
					assert.Less(t, gap, tolerance)
				}
			})
		}
		clients.Wait()
	}
}

func TestSessionKeepsOnlyTheLatestPlans(t *testing.T) {
	s := opened(t, filepath.Join(smallCases(t), "free_axes"), Options{})
	for width := 1; width < 3*mostIdle; width++ {
		_, err := s.Run(t.Context(), Tensor{Data: make([]float32, 2*width), Shape: []int{1, 2, 1, width}})
		require.NoError(t, err)
	}
	assert.Len(t, s.cache.idle, mostIdle)
	require.NoError(t, s.Close())
	assert.Empty(t, s.cache.idle)
	_, err := s.Run(t.Context(), Tensor{Data: make([]float32, 2), Shape: []int{1, 2, 1, 1}})
	assert.ErrorContains(t, err, "closed")
}

func TestResultsAreTheCallers(t *testing.T) {
	m, err := built(t, integers("y", 5), node("Identity", "x", "z"))
	require.NoError(t, err)
	s, err := m.Open(Options{Outputs: []string{"y", "x", "z", "z"}})
	require.NoError(t, err)
	for range 2 {
		got, err := s.Run(t.Context(), pair)
		require.NoError(t, err)
		clear(got[2].Data.([]float32))
		require.Equal(t, []Tensor{{Data: []int64{5}, Shape: []int{1}}, pair, pair}, slices.Delete(slices.Clone(got), 2, 3))
		clear(got[0].Data.([]int64))
		clear(got[1].Data.([]float32))
		clear(got[1].Shape)
		require.Equal(t, []float32{1, -2}, pair.Data)
	}
}

func TestRunStopsBetweenSteps(t *testing.T) {
	folder := filepath.Join(smallCases(t), "two_stages")
	var steps, stopAt int
	var cancel func()
	s, trial := opened(t, folder, Options{Timed: func(string, time.Duration) {
		if steps++; steps == stopAt {
			cancel()
		}
	}}), trialsOf(t, folder)[0]
	_, err := s.Run(t.Context(), trial.inputs...)
	require.NoError(t, err)
	for all := steps; stopAt < all-1; {
		ctx, stop := context.WithCancel(t.Context())
		steps, stopAt, cancel = 0, stopAt+1, stop
		got, err := s.Run(ctx, trial.inputs...)
		require.ErrorIs(t, err, context.Canceled)
		require.Nil(t, got)
		require.Equal(t, stopAt, steps)
	}
	got, err := s.Run(t.Context(), trial.inputs...)
	require.NoError(t, err)
	gap, err := errorOf(got, trial.outputs)
	require.NoError(t, err)
	assert.Less(t, gap, tolerance)
}

func TestRunRefusesWrongInputs(t *testing.T) {
	s := opened(t, filepath.Join(smallCases(t), "Abs_0"), Options{Memory: 64})
	for message, c := range map[string]struct {
		kind   error
		inputs []Tensor
	}{
		"got 0 inputs":        {kernels.ErrShape, nil},
		"is [2], want [-1 -1": {kernels.ErrShape, []Tensor{pair}},
		"has 2 elements":      {kernels.ErrShape, []Tensor{{Data: pair.Data, Shape: []int{2, 2}}}},
		"no negative length":  {kernels.ErrShape, []Tensor{{Data: pair.Data, Shape: []int{-1, -2}}}},
		"want float32":        {kernels.ErrType, []Tensor{{Data: []float64{1}, Shape: []int{1, 1}}}},
		"Data is <nil>":       {kernels.ErrType, []Tensor{{}}},
		"want at most 64":     {kernels.ErrSize, []Tensor{{Data: make([]float32, 17), Shape: []int{1, 17}}}},
	} {
		_, err := s.Run(t.Context(), c.inputs...)
		assert.ErrorIs(t, err, c.kind, message)
		assert.ErrorContains(t, err, message)
	}
}

func TestHostOpsListsWhatFollowsTheData(t *testing.T) {
	folder := filepath.Join(smallCases(t), "two_stages")
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		s := opened(t, folder, Options{Device: d})
		_, err := s.Run(t.Context(), trialsOf(t, folder)[0].inputs...)
		require.NoError(t, err)
		assert.Equal(t, d != nil, slices.Contains(s.HostOps(), `NonZero "t3.0"`), s.HostOps())
		assert.NotContains(t, s.HostOps(), `Conv "t0.0"`)
	})
}

// BenchmarkServing has 8 clients send 100 sizes of picture to YOLO11n, in rounds. After each it reports the live
// heap, which should stay level, and below three times the weights plus 8 of the largest runs.
func BenchmarkServing(b *testing.B) {
	const clients, sizes, megabyte = 8, 100, 1e6
	live := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // which empties the pools
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc) / megabyte
	}
	folder, data := filepath.Join(folderIn(b, "SPATIAL_ONNX_MODELS", "test-onnx-models"), "yolo11n_free"), make([]float32, 3*448*448)
	before := live()
	s := opened(b, folder, Options{})
	var rounds []float64
	for b.Loop() {
		var group sync.WaitGroup
		for client := range clients {
			group.Go(func() {
				for i := client; i < sizes; i += clients {
					height, width := 160+32*(i%10), 160+32*(i/10)
					_, err := s.Run(b.Context(), Tensor{Data: data[:3*height*width], Shape: []int{1, 3, height, width}})
					assert.NoError(b, err)
				}
			})
		}
		group.Wait()
		rounds = append(rounds, live()-before)
	}
	_, err := s.Run(b.Context(), Tensor{Data: data, Shape: []int{1, 3, 448, 448}})
	require.NoError(b, err)
	weights, largest := float64(s.model.file.WeightBytes)/megabyte, float64(s.cache.idle[len(s.cache.idle)-1].stage.plan.Bytes())/megabyte
	b.Logf("MB after each round: %.1f; the weights have %.1f, and the largest run %.1f", rounds, weights, largest)
	b.ReportMetric(slices.Max(rounds), "live-MB")
	b.ReportMetric(3*weights+clients*largest, "bound-MB")
}
