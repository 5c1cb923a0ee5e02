package train_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/cuda/gpu"
	"github.com/gorgonia-spatial/spatial/grad"
	"github.com/gorgonia-spatial/spatial/internal/testkit/gputest"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/models"
	"github.com/gorgonia-spatial/spatial/models/train"
	"github.com/gorgonia-spatial/spatial/ops"
	"github.com/gorgonia-spatial/spatial/ops/nn"
)

// unitSlopes is the mean squared difference from 1 of the length of y's gradient in x, along some axes.
func unitSlopes(t *testing.T, y, x *G.Node, axes ...int) *G.Node {
	slopes, err := grad.Of(G.Must(ops.Sum(y)), x)
	require.NoError(t, err)
	lengths := G.Must(G.Sqrt(G.Must(ops.Sum(G.Must(G.Square(slopes[0])), axes...))))
	return G.Must(ops.Mean(G.Must(G.Square(G.Must(G.Sub(lengths, G.NewConstant(float32(1))))))))
}

// lower trains, all on the device if there is one, and returns the first loss and the last.
func lower(t *testing.T, loss *G.Node, d *gpu.Device, steps int, group train.Group) (first, last float64) {
	trainer, err := train.New(loss, d, group)
	require.NoError(t, err)
	assert.Empty(t, trainer.HostOps())
	for step := range steps {
		last, err = trainer.Step(train.Cosine(step, steps))
		require.NoError(t, err)
		if step == 0 {
			first = last
		}
	}
	require.NoError(t, trainer.Close())
	return first, last
}

func TestTrainerLowersAGradientPenalty(t *testing.T) {
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		b := graphtest.New(G.Float32, 1)
		x, w, theta := b.Input("x", 0, 1, 4, 1, 6, 6), b.Input("w", -0.3, 0.3, 2, 1, 3, 3), b.Values("theta", []float64{0.9, 0.1, 0, -0.1, 0.9, 0}, 1, 2, 3)
		y := G.Must(nn.Conv(G.Must(ops.Warp(x, theta, []int{6, 6}, ops.Sampling{})), w, nil, nn.Window{}))
		critic, err := models.NewMLP(G.Must(nn.MaxPool(G.Must(nn.LeakyReLU(y, 0.2)), []int{2, 2}, nn.Window{})), models.MLPConfig{Name: "critic", Hidden: []int{8}, Outputs: 1})
		require.NoError(t, err)
		first, last := lower(t, unitSlopes(t, critic.Output, x, 1, 2, 3), d, 50, train.Group{Weights: append(critic.Weights, w, theta), Rate: 0.02})
		assert.Greater(t, first, 0.5)
		assert.Less(t, last, 0.02)
	})
}

// Only the eikonal term says what the field is away from the line x = 0, where it is 0.
func TestTrainerLearnsADistanceFromAnEikonalLoss(t *testing.T) {
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		b, s := graphtest.New(G.Float32, 1), ops.Sampling{Pixels: true}
		start := make([]float64, 3*4)
		for i := range start {
			start[i] = 2*float64(i%4) + 0.3*b.Rand.Float64()
		}
		field, line := b.Values("field", start, 1, 1, 3, 4), b.Values("line", []float64{0, 0, 0, 1, 0, 2}, 1, 1, 3, 2)
		var inside []float64
		for range 60 {
			inside = append(inside, 3*b.Rand.Float64(), 2*b.Rand.Float64())
		}
		points := b.Values("points", inside, 1, 1, 60, 2)
		onLine := G.Must(ops.Mean(G.Must(G.Square(G.Must(ops.GridSample(field, line, s))))))
		loss := G.Must(G.Add(onLine, unitSlopes(t, G.Must(ops.GridSample(field, points, s)), points, -1)))
		_, last := lower(t, loss, d, 150, train.Group{Weights: G.Nodes{field}, Rate: 0.1})
		assert.Less(t, last, 1e-3)
		for i, v := range graphtest.Elements(t, field.Value()) {
			assert.Less(t, math.Abs(v-float64(i%4)), 0.15, "pixel %d is %v", i, v)
		}
	})
}
