//go:build cuda

package ops_test

import (
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorgonia.org/cu"
	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/ops"
)

// squared ends a new graph with a product, whose value is wantSquared.
func squared() *G.Node {
	w := input(G.NewGraph(), "w", []float64{1, 2, 3, 4}, 2, 2)
	return G.Must(G.Mul(w, w))
}

var wantSquared = []float64{7, 10, 15, 22}

func TestTapeMachinesMultiplySideBySide(t *testing.T) {
	var group sync.WaitGroup
	for range 3 {
		products := G.Nodes{squared(), squared(), squared()}
		group.Go(func() {
			for _, y := range products {
				machine, err := ops.NewTapeMachine(y.Graph())
				if assert.NoError(t, err) && assert.NoError(t, machine.RunAll()) {
					assert.Equal(t, wantSquared, y.Value().Data())
					assert.NoError(t, machine.Close())
				}
			}
		})
	}
	group.Wait()
}

func TestTapeMachineLeavesTheCallersContext(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	own, err := cu.Device(0).MakeContext(cu.SchedAuto)
	require.NoError(t, err)
	defer own.Destroy() //nolint:errcheck // nothing depends on it
	kept := func(step string, err error) {
		require.NoError(t, err, step)
		current, err := cu.CurrentContext()
		require.NoError(t, err)
		assert.Equal(t, own.String(), current.String(), step)
	}
	machine := graphtest.Tape(t, squared().Graph())
	kept("made", nil)
	kept("run", machine.RunAll())
	kept("closed", machine.Close())
	kept("closed again", machine.Close())
	assert.ErrorContains(t, machine.RunAll(), "closed")
}
