//go:build cuda && emulator

package ops_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/testkit/emulator"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/ops"
)

// countRun counts the calls of a machine's third run, and checks that it gives its memory back.
func countRun(t *testing.T, y *G.Node) emulator.Counts {
	t.Helper()
	G.Read(y, new(G.Value))
	before, _ := emulator.Live()
	machine := graphtest.Tape(t, y.Graph())
	require.NoError(t, machine.RunAll())
	require.NoError(t, machine.RunAll())
	counts := emulator.Count(func() { require.NoError(t, machine.RunAll()) })
	require.NoError(t, machine.Close())
	after, _ := emulator.Live()
	assert.Equal(t, before, after)
	return counts
}

// oneGraph is a run that uploads two inputs, launches one graph, and downloads its result.
func oneGraph(launches int) emulator.Counts {
	return emulator.Counts{Uploads: 2, GraphLaunches: 1, Launches: launches, Downloads: 1, Waits: 1}
}

func TestPatchesTakeOneLaunch(t *testing.T) {
	b := graphtest.New(G.Float32, 1)
	y := G.Must(ops.Patches(b.Input("x", 0, 1, 1, 1, 20, 20), b.Input("keypoints", 1, 19, 100, 4), 4, 2, ops.Sampling{}))
	assert.Equal(t, oneGraph(1), countRun(t, y))
}

func TestNMSWaitsOnlyAtItsEnd(t *testing.T) {
	b := graphtest.New(G.Float32, 1)
	found, err := ops.NMS(b.Input("boxes", 0, 9, 2, 300, 4), b.Input("scores", 0, 1, 2, 300, 3), 0.5, ops.Suppression{MaxOutput: 20})
	require.NoError(t, err)
	assert.Equal(t, oneGraph(3), countRun(t, found.Indices))
}
