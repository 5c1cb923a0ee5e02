//go:build !cuda

package ops_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/ops"
)

func TestALispMachineTakesUnusedDetections(t *testing.T) {
	for _, lossOf := range []string{"nothing", "boxes", "scores"} {
		g := G.NewGraph()
		corners := input(g, "boxes", []float64{0, 0, 1, 1, 0, 0, 1, 1}, 1, 2, 4)
		scores := input(g, "scores", []float64{1, 2}, 1, 2)
		d, err := ops.NMS(corners, scores, 0.5, ops.Suppression{})
		require.NoError(t, err)
		wantCorners, wantScores := make([]float64, 8), make([]float64, 2)
		var options []G.VMOpt
		switch lossOf {
		case "nothing":
			options = append(options, G.ExecuteFwdOnly())
		case "boxes":
			G.Must(G.Sum(d.Boxes))
			copy(wantCorners[4:], []float64{1, 1, 1, 1})
		case "scores":
			G.Must(G.Sum(d.Scores))
			wantScores[1] = 1
		}
		machine := G.NewLispMachine(g, options...)
		require.NoError(t, machine.RunAll(), lossOf)
		assert.Equal(t, []int{1, -1}, d.Indices.Value().Data(), lossOf)
		assert.Equal(t, []int{1}, d.Count.Value().Data(), lossOf)
		for n, want := range map[*G.Node][]float64{corners: wantCorners, scores: wantScores} {
			got, err := n.Grad()
			require.NoError(t, err)
			assert.Equal(t, want, got.Data(), lossOf)
		}
		require.NoError(t, machine.Close())
	}
}
