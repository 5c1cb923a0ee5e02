package machine_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/models/train"
	"github.com/gorgonia-spatial/spatial/ops"
	"github.com/gorgonia-spatial/spatial/ops/machine"
)

// chain returns a graph of so many nodes, of which a quarter are weights.
func chain(nodes int) (loss *G.Node, weights G.Nodes) {
	b := graphtest.New(G.Float32, 1)
	x := b.Input("x", -1, 1, 4)
	y := x
	for i := range nodes / 4 {
		weights = append(weights, b.Input(fmt.Sprint("w", i), 0.5, 1, 4))
		y = must(G.Tanh(must(G.Add(must(G.HadamardProd(y, weights[i])), x))))
	}
	return must(ops.Sum(y)), weights
}

// Building a chain takes Gorgonia quadratic time, so give this a -benchtime such as 3x.
func BenchmarkGrowth(b *testing.B) {
	for _, nodes := range []int{500, 1000, 5000, 10000} {
		b.Run(fmt.Sprint("grad.Of/", nodes), func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				loss, weights := chain(nodes)
				b.StartTimer()
				of(loss, weights...)
			}
		})
	}
	for _, nodes := range []int{1000, 10000} {
		loss, weights := chain(nodes)
		measure := func(name string, f func() error) {
			b.Run(fmt.Sprint(name, "/", nodes), func(b *testing.B) {
				for b.Loop() {
					require.NoError(b, f())
				}
			})
		}
		forward := graphtest.Machine(b, loss.Graph(), nil)
		require.NoError(b, forward.RunAll())
		measure("run", forward.RunAll)
		newTrainer := func() (*train.Trainer, error) { return train.New(loss, nil, train.Group{Weights: weights, Rate: 1e-3}) }
		measure("train.New", func() error { _, err := newTrainer(); return err })
		trainer, err := newTrainer()
		require.NoError(b, err)
		measure("Step", func() error { _, err := trainer.Step(1); return err })
		measure("run beside a trainer", forward.RunAll)
		require.NoError(b, trainer.Close())
		of(loss, weights...)
		measure("machine.New with gradients", func() error { _, err := machine.New(loss.Graph(), nil); return err })
	}
}
