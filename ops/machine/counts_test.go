//go:build emulator

package machine_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/testkit/emulator"
	"github.com/gorgonia-spatial/spatial/internal/testkit/gputest"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/ops"
	"github.com/gorgonia-spatial/spatial/ops/machine"
)

// warmRun counts the driver calls of a machine's third run.
func warmRun(t *testing.T, m *machine.Machine) emulator.Counts {
	require.NoError(t, m.RunAll())
	require.NoError(t, m.RunAll())
	return emulator.Count(func() { require.NoError(t, m.RunAll()) })
}

func TestRunIsOneGraphAndOneWait(t *testing.T) {
	d, b := gputest.Open(t), graphtest.New(G.Float32, 1)
	x, theta := b.Input("x", 0, 1, 2, 3, 9, 9), b.Input("theta", -1, 1, 2, 2, 3)
	y := x
	for range 10 {
		y = G.Must(G.Tanh(G.Must(ops.Warp(y, theta, []int{9, 9}, ops.Sampling{}))))
	}
	read(y)
	before := emulator.Held()
	m := graphtest.Machine(t, b.Graph, d)
	assert.Equal(t, emulator.Counts{Uploads: 2, GraphLaunches: 1, Launches: 20, Downloads: 1, Waits: 1}, warmRun(t, m))
	require.NoError(t, m.Keep(x))
	assert.Equal(t, emulator.Counts{Uploads: 1, GraphLaunches: 1, Launches: 20, Downloads: 1, Waits: 1}, warmRun(t, m))

	require.NoError(t, m.Close())
	after := emulator.Held()
	after.Modules = before.Modules // which the device keeps
	assert.Equal(t, before, after)
}

func TestGridAndBothGradientsAreFused(t *testing.T) {
	b := graphtest.New(G.Float32, 1)
	x, theta := b.Input("x", 0, 1, 2, 3, 9, 9), b.Input("theta", -1, 1, 2, 2, 3)
	y := G.Must(ops.GridSample(x, G.Must(ops.AffineGrid(theta, []int{5, 5}, ops.Sampling{})), ops.Sampling{}))
	_, err := G.Grad(G.Must(ops.Sum(y)), x, theta)
	require.NoError(t, err)
	// A warp, a sum, its gradient, a clearing and one backward pass.
	assert.Equal(t, 5, warmRun(t, graphtest.Machine(t, b.Graph, gputest.Open(t))).Launches)
}

func TestHostOpsSideBySideShareOneTrip(t *testing.T) {
	b := graphtest.New(G.Float32, 1)
	x := b.Input("x", 0, 1, 4)
	read(G.Must(G.Add(count(G.Must(G.Sin(x)), new(int)), count(G.Must(G.Cos(x)), new(int)))))
	assert.Equal(t, emulator.Counts{Uploads: 3, GraphLaunches: 2, Launches: 3, Downloads: 3, Waits: 2},
		warmRun(t, graphtest.Machine(t, b.Graph, gputest.Open(t))))
}

func TestLargeResultsComeBackWithoutPinnedMemory(t *testing.T) {
	d, b := gputest.Open(t), graphtest.New(G.Float64, 1)
	x := b.Input("x", 0, 1, 1<<19+1)
	y, pinned := read(G.Must(G.Neg(x))), emulator.Held().PinnedBytes
	warmRun(t, graphtest.Machine(t, b.Graph, d))
	assert.Equal(t, pinned+5<<20, emulator.Held().PinnedBytes, "the buffers of the upload alone")
	assert.Equal(t, -x.Value().Data().([]float64)[1<<19], (*y).Data().([]float64)[1<<19])
}
