//go:build cuda && emulator

package ops_test

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/cuda/gpu"
	"github.com/gorgonia-spatial/spatial/internal/testkit/emulator"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/ops"
)

func TestTapeMachineIsClosedFromAnyThread(t *testing.T) {
	before := emulator.Held()
	machine := graphtest.Tape(t, squared().Graph())
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		done <- machine.Close()
	}()
	require.NoError(t, <-done)
	assert.Equal(t, before, emulator.Held())
}

func TestTapeMachineRefusesAGraphThatDoesNotFit(t *testing.T) {
	if !emulator.Alone(t, "SPATIAL_EMULATOR_MEMORY=30") {
		return
	}
	_, err := ops.NewTapeMachine(squared().Graph())
	assert.ErrorIs(t, err, gpu.ErrOutOfMemory)
}

func TestTapeMachineIsClosedAfterAFailedKernel(t *testing.T) {
	if !emulator.Alone(t, "SPATIAL_EMULATOR_FAIL_LAUNCH=1") { // which spoils the context that all tests share
		return
	}
	before := emulator.Held()
	b := graphtest.New(G.Float64, 1)
	warped(b, b.Input("x", -1, 1, 1, 1, 3, 3), 2)
	machine := graphtest.Tape(t, b.Graph)
	assert.ErrorContains(t, machine.RunAll(), "LAUNCH_FAILED")
	_ = machine.Close() // which gives that error again
	assert.Equal(t, before, emulator.Held())
}
