//go:build emulator

package gpu_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/cuda/gpu"
	"github.com/gorgonia-spatial/spatial/internal/testkit/emulator"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/ops/machine"
)

func TestOpenNamesWhatIsMissing(t *testing.T) {
	for name, c := range map[string]struct{ setting, want string }{
		"gpu":    {"SPATIAL_EMULATOR_DEVICES=0", "finds no GPU"},
		"driver": {"SPATIAL_EMULATOR_VERSION=11080", "too old: it is for CUDA 11.8, want 12.0"},
		"card":   {"SPATIAL_EMULATOR_CAPABILITY=52", "compute capability 5.2"},
	} {
		t.Run(name, func(t *testing.T) {
			if emulator.Alone(t, c.setting) {
				d, err := gpu.Open(0)
				assert.ErrorIs(t, err, gpu.ErrNoDevice)
				assert.ErrorContains(t, err, c.want)
				assert.Equal(t, [][]float64{{-1}}, graphtest.RunOn(t, d, negated(1)), "on the CPU")
			}
		})
	}
}

func negated(n int) *G.Node { return G.Must(G.Neg(graphtest.New(G.Float32, 1).Input("x", 1, 1, n))) }

func TestFullDeviceIsAnErrorThatLeaksNothing(t *testing.T) {
	if !emulator.Alone(t, "SPATIAL_EMULATOR_MEMORY=6000") {
		return
	}
	d, err := gpu.Open(0)
	require.NoError(t, err)
	before := emulator.Held()
	_, err = machine.New(negated(1000).Graph(), d)
	assert.ErrorIs(t, err, gpu.ErrOutOfMemory)
	assert.Equal(t, before, emulator.Held())
	assert.Equal(t, [][]float64{{-1}}, graphtest.RunOn(t, d, negated(1)))
}

func TestFailedLaunchIsAnErrorFromThenOn(t *testing.T) {
	if !emulator.Alone(t, "SPATIAL_EMULATOR_FAIL_LAUNCH=3") {
		return
	}
	d, err := gpu.Open(0)
	require.NoError(t, err)
	m, err := machine.New(negated(1).Graph(), d)
	require.NoError(t, err)
	require.NoError(t, m.RunAll())
	require.NoError(t, m.RunAll())
	assert.ErrorContains(t, m.RunAll(), "LAUNCH_FAILED")
	assert.ErrorContains(t, m.RunAll(), "LAUNCH_FAILED")
	assert.ErrorContains(t, d.Close(), "LAUNCH_FAILED")
	assert.ErrorIs(t, m.RunAll(), gpu.ErrClosed)
	assert.NoError(t, m.Close())
	assert.Zero(t, emulator.Held())
}

func TestKernelsAreLoadedByFamilyAndFreedByClose(t *testing.T) {
	before := emulator.Held()
	d, err := gpu.Open(0)
	require.NoError(t, err)
	grid, err := gpu.Alloc[float32](d, 1, 2, 2, 2)
	require.NoError(t, err)
	theta, err := gpu.Alloc[float32](d, 1, 2, 3)
	require.NoError(t, err)
	assert.Equal(t, before.Modules, emulator.Held().Modules)
	for range 2 {
		assert.Equal(t, emulator.Counts{Launches: 1}, emulator.Count(func() {
			require.NoError(t, gpu.AffineGrid(d.Queue(), grid, theta, kernels.Sampling{}))
		}))
		assert.Equal(t, before.Modules+1, emulator.Held().Modules)
	}
	require.NoError(t, d.Close())
	assert.Equal(t, before, emulator.Held())
}
