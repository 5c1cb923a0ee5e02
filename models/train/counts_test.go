//go:build emulator

package train_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/testkit/emulator"
	"github.com/gorgonia-spatial/spatial/internal/testkit/gputest"
	"github.com/gorgonia-spatial/spatial/models/train"
)

// The images, the labels and the step's rates go up, and the loss and the weights come down together.
func TestStepIsOneLaunchAndOneWait(t *testing.T) {
	loss, weights := transformer(t, G.Float32)
	trainer := start(t, loss, gputest.Open(t), train.Group{Weights: weights, Rate: 0.01})
	steps(t, trainer, 2)
	assert.Equal(t, emulator.Counts{Uploads: 3, GraphLaunches: 1, Launches: 54, Downloads: 1, Waits: 1},
		emulator.Count(func() { steps(t, trainer, 1) }))
}
