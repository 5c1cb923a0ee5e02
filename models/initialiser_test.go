package models_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/models"
	"github.com/gorgonia-spatial/spatial/ops"
	"github.com/gorgonia-spatial/spatial/ops/nn"
)

func ExampleInitialiser() {
	x := G.NewTensor(G.NewGraph(), G.Float32, 4, G.WithShape(8, 3, 32, 32), G.WithName("x"))
	initial := models.NewInitialiser(1, "stem")
	w := G.Must(initial.Weight(x, "conv.weight", 16, 3, 3, 3))
	y := G.Must(nn.Conv(x, w, nil, nn.Window{}))
	norm, err := initial.BatchNorm(y, "bn")
	fmt.Println(G.Must(nn.BatchNorm(y, norm)).Shape(), norm.Variance.Name(), err)
	// Output: (8, 16, 30, 30) bn.running_var <nil>
}

func TestInitialiserFollowsItsSeedAndStream(t *testing.T) {
	draw := func(seed uint64, stream string) []float64 {
		x := graphtest.New(G.Float32, 1).Input("x", 0, 1, 2)
		return graphtest.Elements(t, G.Must(models.NewInitialiser(seed, stream).Weight(x, "w", 50, 4, 2, 2)).Value())
	}
	first := draw(1, "a")
	assert.Equal(t, first, draw(1, "a"))
	assert.NotEqual(t, first, draw(2, "a"))
	assert.NotEqual(t, first, draw(1, "b"))
	assert.InDeltaSlice(t, []float64{-0.245, 0.245}, []float64{slices.Min(first), slices.Max(first)}, 0.005)
}

func TestInitialiserSharesByNameAndRefusesBadArguments(t *testing.T) {
	x, initial := graphtest.New(G.Float64, 1).Input("x", 0, 1, 2), models.NewInitialiser(1, "")
	w := G.Must(initial.Constant(x, "w", 3, 2))
	assert.Same(t, w, G.Must(initial.Uniform(x, "w", 1, 2)))
	assert.Equal(t, []float64{3, 3}, graphtest.Elements(t, w.Value()))

	_, err := initial.Weight(x, "w", 3)
	require.ErrorIs(t, err, ops.ErrOption)
	_, err = initial.Weight(x, "v", 3, 0)
	require.ErrorIs(t, err, ops.ErrShape)
	_, err = initial.Uniform(x, "v", math.NaN(), 3)
	require.ErrorIs(t, err, ops.ErrOption)
	_, err = initial.BatchNorm(x, "bn")
	require.ErrorIs(t, err, ops.ErrShape)
}
