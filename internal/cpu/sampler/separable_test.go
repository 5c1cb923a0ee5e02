package sampler

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/cpu/coord"
	"github.com/gorgonia-spatial/spatial/internal/cpu/separable"
)

func TestSeparablePathTakesTheMapsThatKeepTheAxes(t *testing.T) {
	takes := func(side int, o Options, theta ...float32) bool {
		batch := len(theta) / 6
		c := Call{check.Sizes{Rank: 2, Batch: batch, Channels: 1, In: [3]int{200, 200, 1}, Out: [3]int{side, side, 1}}, o}
		s := newSampler[float32, float32](viewOf(make([]float32, 200*200), 1, 1, 200, 200), Thetas(viewOf(theta, batch, 2, 3), View[float32]{}), c)
		return choosePath(imageOf[float32](viewOf(make([]float32, batch*side*side), batch, 1, side, side)), s) == separablePath
	}
	averaged := Options{Antialias: true}
	assert.Equal(t, separable.HasAssembly, takes(300, Options{}, 1, 0, 0, 0, 1, 0))
	assert.Equal(t, separable.HasAssembly, takes(600, Options{Padding: coord.Wrap}, -3, 0, 1, 0, 0.5, 7, 1, 0, 0, 0, -1, 0))
	assert.True(t, takes(4, averaged, 1, 0, 0, 0, 1, 0))
	assert.True(t, takes(100, averaged, 1e4, 0, 0, 0, 1e4, 0), "a small picture on a large canvas")

	assert.False(t, takes(100, averaged, 1, 0, 0, 0, 1, 0, 1, 1e-9, 0, 0, 1, 0), "one item is sheared")
	assert.False(t, takes(100, averaged, 0, 1, 0, 1, 0, 0), "a quarter turn")
	assert.False(t, takes(100, averaged, 1, 0, float32(math.NaN()), 0, 1, 0))
	assert.False(t, takes(100, Options{Antialias: true, Fill: math.Inf(1)}, 1, 0, 0, 0, 1, 0))
	assert.False(t, takes(8, Options{}, 1, 0, 0, 0, 1, 0), "too small to repay a table")
}
