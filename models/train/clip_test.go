package train_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/cuda/gpu"
	"github.com/gorgonia-spatial/spatial/internal/testkit/gputest"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/models"
	"github.com/gorgonia-spatial/spatial/models/train"
	"github.com/gorgonia-spatial/spatial/ops"
	"github.com/gorgonia-spatial/spatial/ops/nn"
)

func TestGradientsWhoseSquaresOverflowAreClipped(t *testing.T) {
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		for dtype, unit := range map[tensor.Dtype]float64{G.Float32: 8e37, G.Float64: 1e300} {
			b := graphtest.New(dtype, 1)
			w := b.Values("w", []float64{0, 0}, 2)
			loss := G.Must(ops.Sum(G.Must(G.HadamardProd(w, b.Values("slopes", []float64{3 * unit, -4 * unit}, 2)))))
			trainer := start(t, loss, d, train.Group{Weights: G.Nodes{w}, Rate: 1})
			require.ErrorIs(t, trainer.Clip(math.NaN()), ops.ErrOption)
			require.NoError(t, trainer.Clip(10))
			fullSteps(t, trainer, 1)
			assert.InEpsilon(t, 5*unit, trainer.GradientNorm(), 1e-6)
			graphtest.Close(t, []float64{-1, 1}, values(t, w), 1e-6)
		}
	})
}

// There are more weights than one launch takes, and some are longer than a job or a block.
func TestEachOfManyWeightsFollowsItsOwnGradientAndGroup(t *testing.T) {
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		b, groups := graphtest.New(G.Float64, 1), []train.Group{{Rate: 0.1}, {Rate: 0.01}}
		var terms, weights G.Nodes
		var want []float64
		squares := 0.0
		for i := range 70 {
			w, g := b.Input(fmt.Sprint("w", i), -1, 1, []int{3, 4100}[min(1, i%33)^1]), &groups[i%2]
			terms, weights, g.Weights = append(terms, G.Must(ops.Sum(G.Must(G.Square(w))))), append(weights, w), append(g.Weights, w)
			for _, v := range values(t, w) {
				first := 2 * v
				v -= g.Rate * first / (math.Abs(first) + 1e-8)
				mean, square := (0.09*first+0.2*v)/0.19, (0.000999*first*first+0.004*v*v)/0.001999
				want, squares = append(want, v-g.Rate*mean/(math.Sqrt(square)+1e-8)), squares+4*v*v
			}
		}
		trainer := start(t, G.Must(G.ReduceAdd(terms)), d, groups...)
		fullSteps(t, trainer, 2)
		assert.InEpsilon(t, math.Sqrt(squares), trainer.GradientNorm(), 1e-12)
		graphtest.Close(t, want, values(t, weights...), 1e-12)
	})
}

func TestSeedGivesTheSameDropoutOnADeviceAndAStepThatFailsMovesNoStatistics(t *testing.T) {
	var losses [][]float64
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		b := graphtest.New(G.Float64, 1)
		x, scale := b.Input("x", 1, 2, 9, 4), b.Values("scale", []float64{1, 1}, 2)
		n, err := models.NewInitialiser(1, "").BatchNorm(x, "bn")
		require.NoError(t, err)
		y := G.Must(nn.Dropout(G.Must(nn.BatchNorm(x, n)), 0.5))
		loss := G.Must(G.Mul(G.Must(ops.Sum(G.Must(G.Square(y)))), G.Must(ops.Sum(scale))))
		_, err = train.New(loss, d, train.Group{Weights: G.Nodes{n.Weight, n.Mean}})
		require.ErrorContains(t, err, "running statistic")

		trainer := start(t, loss, d, train.Group{Weights: G.Nodes{n.Weight}})
		trainer.Seed(5)
		losses = append(losses, steps(t, trainer, 2))
		assert.NotEqual(t, losses[0][0], losses[0][1])
		graphtest.Close(t, losses[0], losses[len(losses)-1], 1e-13)

		before := values(t, n.Mean, n.Variance)
		require.NoError(t, G.Let(scale, tensor.New(tensor.WithBacking([]float64{1, math.Inf(1)}))))
		_, err = trainer.Step(1)
		require.ErrorIs(t, err, train.ErrDiverged)
		assert.Equal(t, before, values(t, n.Mean, n.Variance))
	})
}
