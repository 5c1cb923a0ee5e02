package ops_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/cuda/gpu"
	"github.com/gorgonia-spatial/spatial/grad"
	"github.com/gorgonia-spatial/spatial/internal/testkit/gputest"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/ops"
)

func TestFillsReachResultsAndGradients(t *testing.T) {
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		b, s := graphtest.New(G.Float64, 1), ops.Sampling{Fills: ops.FillsOf(1, -2, 3, 0, 5, -6)}
		x, grid, theta := b.Input("x", -1, 1, 2, 6, 3, 3), b.Input("grid", -1.5, 1.5, 2, 3, 3, 2), b.Input("theta", -1, 1, 2, 2, 3)
		checker := grad.Checker{Machine: true, Device: d, Samples: 12}
		checker.Check(t, G.Must(ops.GridSample(x, grid, s)), x, grid)
		checker.Check(t, G.Must(ops.Warp(x, theta, []int{3, 3}, s)), x, theta)

		far, other := b.Input("far", 5, 6, 1, 1, 1, 2), ops.Sampling{Fills: ops.FillsOf(1, 1, 1, 1, 1, 2)}
		assert.Equal(t, [][]float64{{1, -2, 3, 0, 5, -6, 1, -2, 3, 0, 5, -6}, {1, 1, 1, 1, 1, 2, 1, 1, 1, 1, 1, 2}},
			graphtest.RunOn(t, d, G.Must(ops.GridSample(x, far, s)), G.Must(ops.GridSample(x, far, other))))
		_, err := ops.GridSample(x, grid, ops.Sampling{Fills: ops.FillsOf(1)})
		require.ErrorIs(t, err, ops.ErrOption)
	})
}
