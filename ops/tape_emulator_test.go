//go:build cuda && emulator

package ops_test

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorgonia.org/cu"
	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/testkit/emulator"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/ops"
)

// The goroutine that opens cuBLAS cannot have the one thread on which the context is
// current, since this test holds it. If this fails, Gorgonia has mended the fault.
func TestTapeMachineOfGorgoniaOpensCuBLASInTheWrongContext(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	machine := G.NewTapeMachine(squared().Graph())
	defer machine.Close()
	engine := &machine.Engines()[0]
	onEngine := func(f func()) {
		require.NoError(t, engine.Context().Do(func() error { f(); return nil }))
	}
	var stray cu.CUContext
	onEngine(func() { stray, _ = cu.CurrentContext() })
	require.NotEqual(t, engine.Context().CUDAContext().String(), stray.String())

	// The engine's thread takes its own context as soon as it has other work.
	onEngine(func() { assert.NoError(t, cu.SetCurrentContext(engine.Context().CUDAContext())) })
	assert.Error(t, machine.RunAll())
	assert.Regexp(t, "cuBLAS (was not opened|handle is bound to another context)", emulator.LastFault())

	onEngine(func() {
		if cu.SetCurrentContext(stray) == nil {
			assert.NoError(t, engine.BLASContext().Close())
		}
	})
}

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
	t.Setenv("SPATIAL_EMULATOR_MEMORY", "300")
	_, err := ops.NewTapeMachine(squared().Graph())
	assert.ErrorIs(t, err, cu.OutOfMemory)
	assert.ErrorContains(t, err, "bytes on the device")
}

func TestTapeMachineIsClosedAfterAFailedKernel(t *testing.T) {
	before := emulator.Held()
	t.Setenv("SPATIAL_EMULATOR_FAIL_LAUNCH", "1")
	b := graphtest.New(G.Float64, 1)
	warped(b, b.Input("x", -1, 1, 1, 1, 3, 3), 2)
	machine := graphtest.Tape(t, b.Graph)
	assert.ErrorContains(t, machine.RunAll(), "LaunchFailed")
	assert.NoError(t, machine.Close())
	assert.Equal(t, before, emulator.Held())
}
