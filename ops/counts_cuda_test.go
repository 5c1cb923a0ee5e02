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

// countRun counts the calls of each of several runs, and checks that the machine
// gives its memory back.
func countRun(t *testing.T, g *G.ExprGraph) (counts emulator.Counts) {
	t.Helper()
	before, _ := emulator.Live()
	machine := graphtest.Tape(t, g)
	for run := range 3 {
		c := emulator.Count(func() { require.NoError(t, machine.RunAll()) })
		if run > 0 {
			assert.Equal(t, counts, c)
		}
		counts = c
		machine.Reset()
	}
	require.NoError(t, machine.Close())
	after, _ := emulator.Live()
	assert.Equal(t, before, after)
	return counts
}

func TestChainedOpsStayOnTheDevice(t *testing.T) {
	b := graphtest.New(G.Float32, 1)
	y := warped(b, b.Input("x", -1, 1, 8, 3, 9, 9), 7)
	assert.Equal(t, emulator.Counts{Uploads: 2, Launches: 1, Waits: 1}, countRun(t, b.Graph))

	for range 100 {
		y = warped(b, y, 3)
	}
	assert.Equal(t, emulator.Counts{Uploads: 2, Launches: 101, Waits: 1}, countRun(t, b.Graph))
}

func TestPatchesTakeOneLaunch(t *testing.T) {
	b := graphtest.New(G.Float32, 1)
	G.Must(ops.Patches(b.Input("x", 0, 1, 1, 1, 20, 20), b.Input("keypoints", 1, 19, 100, 4), 4, 2, ops.Sampling{}))
	assert.Equal(t, emulator.Counts{Uploads: 2, Launches: 1, Waits: 1}, countRun(t, b.Graph))
}

// The suppression takes 3 launches, and unpacking and gathering its results 6.
func TestNMSWaitsOnlyAtItsEnd(t *testing.T) {
	b := graphtest.New(G.Float32, 1)
	_, err := ops.NMS(b.Input("boxes", 0, 9, 2, 300, 4), b.Input("scores", 0, 1, 2, 300, 3), 0.5, ops.Suppression{MaxOutput: 20})
	require.NoError(t, err)
	assert.Equal(t, emulator.Counts{Uploads: 2, Launches: 9, Waits: 1}, countRun(t, b.Graph))
}
