//go:build cuda && emulator

package models_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/testkit/emulator"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
)

// The host gives the images, the labels, 14 weights and the loss's own gradient,
// and takes the loss and 14 gradients. Nothing goes there and back. This machine fuses
// nothing, so each of the five ReLUs and its gradient is a launch.
func TestTrainingStepMovesOnlyItsInputsAndGradients(t *testing.T) {
	loss, weights := classifierWithTransformer(t)
	gradients, err := G.Grad(loss, weights...)
	require.NoError(t, err)
	var value G.Value
	G.Read(loss, &value)
	machine := graphtest.Tape(t, loss.Graph().SubgraphRoots(append(gradients, loss)...), G.BindDualValues(weights...))
	defer machine.Close()
	assert.Equal(t, emulator.Counts{Uploads: 17, Downloads: 15, Launches: 41, BLASCalls: 20, Waits: 16},
		emulator.Count(func() { require.NoError(t, machine.RunAll()) }))
}
