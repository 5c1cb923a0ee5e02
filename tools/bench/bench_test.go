package main

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/imageview/npy"
)

func TestCompareCatchesWrongAnswers(t *testing.T) {
	want := npy.Of([]float32{1, -10, 3, 4}, 4)
	difference, err := compare(npy.Of([]float32{1, -10, 3, 4.5}, 4), want, 0.1, 0)
	require.NoError(t, err)
	assert.InDelta(t, 0.05, difference, 1e-6)

	for _, got := range []npy.Array{
		npy.Of([]float32{1, -10, 3, 6}, 4), npy.Of([]float32{1, -10, 3, float32(math.NaN())}, 4), npy.Of([]float32{1, -10, 3}, 3),
	} {
		_, err := compare(got, want, 0.1, 0.2)
		assert.Error(t, err, got)
	}
}

func TestReportNamesAMiss(t *testing.T) {
	var text strings.Builder
	r := report{w: &text}
	r.addResult(table{}, result{workload: workload{name: "row", required: 4}, peer: "Peer", theirs: times{0.03, 0.05}, ours: times{0.02, 0.01}})
	assert.Equal(t, "| row | Peer | 30.0 ms | 10.0 ms | 3.00× (1.50–5.00) | 4× **missed** |\n", text.String())
	assert.Equal(t, []string{"row"}, r.misses)
}

func TestEveryKindOfProblemRuns(t *testing.T) {
	for _, m := range []maker{
		sampled(opSample, 2, 2, 5, 6), sampled(opSample, 2, 1, 3, 4, 5).with(backward), sampled(opWarp, 2, 2, 5, 6).with(backward),
		patches(3), clustered(50),
	} {
		p, err := m.problem()
		require.NoError(t, err)
		require.NoError(t, p.run())
		call, err := p.graph()
		require.NoError(t, err)
		_, err = call.turn(0)
		assert.NoError(t, err)
		call.close()
	}
}
