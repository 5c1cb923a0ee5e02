//go:build !cuda

package grad_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/grad"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/ops"
)

// BenchmarkOf runs the gradients of x and of the guide: those of Σy², and those of the squares of the guide's gradient.
func BenchmarkOf(b *testing.B) {
	for _, c := range []struct {
		op    string
		mode  ops.Mode
		shape []int
	}{
		{"GridSample", ops.Bilinear, []int{8, 3, 256, 256}}, {"GridSample", ops.Bicubic, []int{8, 3, 256, 256}},
		{"Warp", ops.Bilinear, []int{8, 3, 256, 256}}, {"Displace", ops.Bilinear, []int{1, 1, 96, 96, 96}},
	} {
		for order := 1; order <= 2; order++ {
			b.Run(fmt.Sprint(c.op, "/", c.mode, "/order", order), func(b *testing.B) {
				in, s, size := graphtest.New(G.Float32, 1), ops.Sampling{Mode: c.mode}, c.shape[2:]
				x, guide := in.Input("x", 0, 1, c.shape...), in.Values("theta", slices.Repeat([]float64{0.9, 0.1, 0, -0.1, 0.9, 0}, 8), 8, 2, 3)
				var y *G.Node
				switch c.op {
				case "Warp":
					y = G.Must(ops.Warp(x, guide, size, s))
				case "GridSample":
					theta := graphtest.New(G.Float32, 1).Values("theta", graphtest.Elements(b, guide.Value()), 8, 2, 3)
					grid := G.Must(ops.AffineGrid(theta, size, s))
					require.NoError(b, graphtest.Machine(b, grid.Graph(), nil).RunAll())
					guide = G.NodeFromAny(in.Graph, grid.Value(), G.WithName("grid"))
					y = G.Must(ops.GridSample(x, guide, s))
				default:
					guide = in.Input("flow", -2, 2, 1, 3, 96, 96, 96)
					y = G.Must(ops.Displace(x, guide, s))
				}
				for range order - 1 {
					first, err := grad.Of(sumOfSquares(y), guide)
					require.NoError(b, err)
					y = first[0]
				}
				_, err := grad.Of(sumOfSquares(y), x, guide)
				require.NoError(b, err)
				m := graphtest.Machine(b, in.Graph, nil)
				require.NoError(b, m.RunAll())
				for b.Loop() {
					require.NoError(b, m.RunAll())
				}
			})
		}
	}
}
