package machine_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/ops"
)

func onBothMachines(b *testing.B, name string, g *G.ExprGraph) {
	run := func(vm G.VM) func(*testing.B) {
		return func(b *testing.B) {
			b.ReportAllocs()
			require.NoError(b, vm.RunAll())
			for b.Loop() {
				vm.Reset()
				require.NoError(b, vm.RunAll())
			}
		}
	}
	b.Run(name+"/ours", run(graphtest.Machine(b, g, nil)))
	b.Run(name+"/tape", run(graphtest.Tape(b, g)))
}

func BenchmarkWarp(b *testing.B) {
	shape, turn := []int{16, 3, 1024, 1024}, []float32{0.94, -0.34, 0, 0.34, 0.94, 0}
	pixels := make([]float32, 16*3<<20)
	for i := range pixels {
		pixels[i] = float32(i % 251)
	}
	dst := kernels.ViewOf(make([]float32, len(pixels)), shape...)
	b.Run("kernel", func(b *testing.B) {
		for b.Loop() {
			require.NoError(b, kernels.Warp(dst, kernels.ViewOf(pixels, shape...), kernels.ViewOf(turn, 1, 2, 3), ops.Sampling{}))
		}
	})
	inputs := func() (x, theta *G.Node) {
		g := G.NewGraph()
		return G.NodeFromAny(g, dense(pixels, shape...), G.WithName("x")), G.NodeFromAny(g, dense(turn, 1, 2, 3), G.WithName("theta"))
	}
	x, theta := inputs()
	read(G.Must(ops.Warp(x, theta, shape[2:], ops.Sampling{})))
	onBothMachines(b, "warp", x.Graph())
	x, theta = inputs()
	read(G.Must(ops.GridSample(x, G.Must(ops.AffineGrid(theta, shape[2:], ops.Sampling{})), ops.Sampling{})))
	onBothMachines(b, "grid", x.Graph())
}

func BenchmarkGridSampleWithGradients(b *testing.B) {
	g := graphtest.New(G.Float32, 1)
	x, grid := g.Input("x", 0, 1, 8, 64, 128, 128), g.Input("grid", -1, 1, 8, 128, 128, 2)
	_, err := G.Grad(G.Must(G.Sum(G.Must(ops.GridSample(x, grid, ops.Sampling{})))), x, grid)
	require.NoError(b, err)
	onBothMachines(b, "both", g.Graph)
}
