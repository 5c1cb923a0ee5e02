package golden

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/cuda/gpu"
	"github.com/gorgonia-spatial/spatial/grad"
	"github.com/gorgonia-spatial/spatial/imageview/npy"
	"github.com/gorgonia-spatial/spatial/internal/testkit/gputest"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/ops"
	"github.com/gorgonia-spatial/spatial/ops/nn"
)

// twiceDifferentiated are the cases of record_second.py.
var twiceDifferentiated = map[string]func(x G.Nodes) (*G.Node, error){
	"conv": layers["conv"], "pool": layers["pool-padded"], "upsample": layers["upsample"], "concat": layers["concat"],

	"conv-volume": func(x G.Nodes) (*G.Node, error) { return nn.Conv(x[0], x[1], nil, nn.Window{}) },
	"linear":      func(x G.Nodes) (*G.Node, error) { return nn.LeakyReLU(G.Must(nn.Linear(x[0], x[1], x[2])), 0.1) },
	"pool-volume": func(x G.Nodes) (*G.Node, error) { return nn.MaxPool(x[0], []int{2, 2, 2}, nn.Window{}) },
	"reductions": func(x G.Nodes) (*G.Node, error) {
		return G.HadamardProd(G.Must(ops.Mean(G.Must(ops.Max(x[0], 1)), 0)), G.Must(ops.Sum(x[0], 0, 1)))
	},
	"softmax": func(x G.Nodes) (*G.Node, error) {
		return G.HadamardProd(G.Must(G.SoftMax(x[0], 1)), G.Must(G.LogSoftMax(G.Must(G.Tanh(x[0])), 0)))
	},
	"network": func(x G.Nodes) (*G.Node, error) {
		features := G.Must(nn.MaxPool(G.Must(nn.ReLU(G.Must(nn.Conv(x[0], x[1], x[2], nn.Window{Pad: []int{1, 1}})))), []int{2, 2}, nn.Window{}))
		labels := G.NodeFromAny(x[0].Graph(), tensor.New(tensor.WithBacking([]int{2, 0})), G.WithName("labels"))
		return nn.CrossEntropy(G.Must(nn.Linear(G.Must(nn.Flatten(features)), x[3], nil)), labels)
	},
	"grid":         func(x G.Nodes) (*G.Node, error) { return ops.AffineGrid(x[0], []int{3, 3}, ops.Sampling{}) },
	"sample":       func(x G.Nodes) (*G.Node, error) { return ops.GridSample(x[0], x[1], ops.Sampling{}) },
	"sample-cubic": func(x G.Nodes) (*G.Node, error) { return ops.GridSample(x[0], x[1], ops.Sampling{Mode: ops.Bicubic}) },
	"warp":         func(x G.Nodes) (*G.Node, error) { return ops.Warp(x[0], x[1], []int{3, 3, 3}, ops.Sampling{}) },
	"warp-cubic": func(x G.Nodes) (*G.Node, error) {
		return ops.Warp(x[0], x[1], []int{3, 3}, ops.Sampling{Mode: ops.Bicubic})
	},
}

func TestSecondDerivativesEqualPyTorchs(t *testing.T) {
	arrays, err := npy.LoadArchive("testdata/second.npz")
	require.NoError(t, err)
	values := func(name string) []float64 {
		floats, err := npy.Floats[float64](arrays[name])
		require.NoError(t, err, name)
		return floats
	}
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		for dtype, tolerance := range map[tensor.Dtype]float64{G.Float32: 2e-5, G.Float64: 1e-12} {
			for name, function := range twiceDifferentiated {
				b := graphtest.New(dtype, 1)
				var x, squares G.Nodes
				for input := name + " x0"; arrays[input].Data != nil; input = fmt.Sprint(name, " x", len(x)) {
					x = append(x, b.Values(input, values(input), arrays[input].Shape...))
				}
				first, err := grad.Of(G.Must(ops.Sum(G.Must(G.Sin(G.Must(function(x)))))), x...)
				require.NoError(t, err, name)
				for _, gradient := range first {
					squares = append(squares, G.Must(ops.Sum(G.Must(G.Square(gradient)))))
				}
				second, err := grad.Of(G.Must(G.ReduceAdd(squares)), x...)
				require.NoError(t, err, name)
				for i, got := range graphtest.RunOn(t, d, second...) {
					graphtest.Close(t, values(fmt.Sprint(name, " ddx", i)), got, tolerance, "%s %d in %v", name, i, dtype)
				}
			}
		}
	})
}
