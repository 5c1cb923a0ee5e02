package golden

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/cuda/gpu"
	"github.com/gorgonia-spatial/spatial/imageview/npy"
	"github.com/gorgonia-spatial/spatial/internal/testkit/gputest"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/ops"
	"github.com/gorgonia-spatial/spatial/ops/nn"
)

// layers are those of record_layers.py.
var layers = map[string]func(x G.Nodes) (*G.Node, error){
	"conv": func(x G.Nodes) (*G.Node, error) {
		return nn.Conv(x[0], x[1], x[2], nn.Window{Stride: []int{2, 1}, Pad: []int{1, 2}})
	},
	"conv-deep": func(x G.Nodes) (*G.Node, error) {
		return nn.LeakyReLU(G.Must(nn.Conv(x[0], x[1], x[2], nn.Window{Pad: []int{1, 1}})), 0.1)
	},
	"conv-volume": func(x G.Nodes) (*G.Node, error) {
		return nn.Conv(x[0], x[1], nil, nn.Window{Stride: []int{1, 2, 3}, Pad: []int{1, 0, 2}})
	},
	"linear": func(x G.Nodes) (*G.Node, error) { return nn.Linear(x[0], x[1], x[2]) },
	"pool":   func(x G.Nodes) (*G.Node, error) { return nn.MaxPool(x[0], []int{2, 2}, nn.Window{}) },
	"pool-padded": func(x G.Nodes) (*G.Node, error) {
		return nn.MaxPool(x[0], []int{3, 2}, nn.Window{Stride: []int{2, 1}, Pad: []int{1, 1}})
	},
	"pool-volume": func(x G.Nodes) (*G.Node, error) {
		return nn.MaxPool(x[0], []int{2, 2, 2}, nn.Window{Stride: []int{1, 2, 2}, Pad: []int{1, 0, 1}})
	},
	"relu":     func(x G.Nodes) (*G.Node, error) { return nn.ReLU(x[0]) },
	"leaky":    func(x G.Nodes) (*G.Node, error) { return nn.LeakyReLU(x[0], 0.1) },
	"upsample": func(x G.Nodes) (*G.Node, error) { return nn.Upsample(x[0], []int{2, 3}) },
	"concat":   func(x G.Nodes) (*G.Node, error) { return nn.Slice(G.Must(nn.Concat(2, x...)), 1, 1, 3) },
	"conv-grouped": func(x G.Nodes) (*G.Node, error) {
		return nn.Conv(x[0], x[1], x[2], nn.Window{Stride: []int{2, 1}, Pad: []int{1, 2}, Dilation: []int{2, 3}, Groups: 2})
	},
	"conv-depthwise": func(x G.Nodes) (*G.Node, error) {
		return nn.Conv(x[0], x[1], nil, nn.Window{Stride: []int{2, 2, 2}, Pad: []int{1, 1, 1}, Groups: 3})
	},
	"transposed": func(x G.Nodes) (*G.Node, error) {
		win := nn.Window{Stride: []int{2, 3}, Pad: []int{1, 0}, OutputPad: []int{1, 2}, Groups: 2, Dilation: []int{2, 1}}
		return nn.ConvTranspose(x[0], x[1], x[2], win)
	},
	"transposed-volume": func(x G.Nodes) (*G.Node, error) {
		return nn.ConvTranspose(x[0], x[1], nil, nn.Window{Stride: []int{2, 2, 2}, Pad: []int{0, 1, 1}})
	},
	"pool-dilated": func(x G.Nodes) (*G.Node, error) {
		return nn.MaxPool(x[0], []int{3, 2}, nn.Window{Stride: []int{2, 3}, Pad: []int{1, 0}, Dilation: []int{2, 3}, Ceil: true})
	},
	"average": func(x G.Nodes) (*G.Node, error) {
		return nn.AvgPool(x[0], []int{3, 3}, nn.Window{Stride: []int{2, 3}, Pad: []int{1, 1}, Ceil: true})
	},
	"average-volume": func(x G.Nodes) (*G.Node, error) {
		return nn.AvgPool(x[0], []int{2, 3, 3}, nn.Window{Stride: []int{2, 2, 2}, Pad: []int{1, 1, 1}, Ceil: true, ExcludePad: true})
	},
	"silu":      func(x G.Nodes) (*G.Node, error) { return nn.SiLU(x[0]) },
	"gelu":      func(x G.Nodes) (*G.Node, error) { return nn.GELU(x[0]) },
	"hardswish": func(x G.Nodes) (*G.Node, error) { return nn.HardSwish(x[0]) },
	"clamp":     func(x G.Nodes) (*G.Node, error) { return nn.Clamp(x[0], -1, 0.5) },
	"prelu":     func(x G.Nodes) (*G.Node, error) { return nn.PReLU(x[0], x[1]) },
	"softmax":   func(x G.Nodes) (*G.Node, error) { return nn.Softmax(x[0], 1) },
	"broadcast": func(x G.Nodes) (*G.Node, error) {
		sum := G.Must(ops.Add(G.Must(ops.Add(x[1], G.Must(G.Exp(x[2])))), G.Must(G.Exp(x[0]))))
		return ops.Div(G.Must(ops.Sub(G.Must(ops.Mul(x[0], x[1])), x[2])), G.Must(G.Exp(sum)))
	},
	"pad":           padded(nn.Padding{Before: []int{0, 2}, After: []int{1, -1}, Value: 3}),
	"pad-reflect":   padded(nn.Padding{Before: []int{1, 2}, After: []int{2, 1}, Mode: nn.Reflect}),
	"pad-replicate": padded(nn.Padding{Before: []int{1, 1, 1}, Mode: nn.Replicate}),
	"pad-circular":  padded(nn.Padding{Before: []int{1, 2}, After: []int{2, 1}, Mode: nn.Circular}),
	"topk": func(x G.Nodes) (*G.Node, error) {
		values, _, err := nn.TopK(x[0], 3, 1)
		return values, err
	},
}

func padded(p nn.Padding) func(G.Nodes) (*G.Node, error) {
	return func(x G.Nodes) (*G.Node, error) { return nn.Pad(x[0], p) }
}

func TestLayersEqualPyTorchs(t *testing.T) { checkLayers(t, "testdata/layers.npz", layers) }

func checkLayers(t *testing.T, file string, layers map[string]func(x G.Nodes) (*G.Node, error)) {
	arrays, err := npy.LoadArchive(file)
	require.NoError(t, err)
	values := func(name string) []float64 {
		floats, err := npy.Floats[float64](arrays[name])
		require.NoError(t, err, name)
		return floats
	}
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		for name, layer := range layers {
			b, want := graphtest.New(G.Float32, 1), []string{name + " y"}
			input := func(name string) *G.Node { return b.Values(name, values(name), arrays[name].Shape...) }
			var x G.Nodes
			for i := 0; arrays[fmt.Sprint(name, " x", i)].Data != nil; i++ {
				x, want = append(x, input(fmt.Sprint(name, " x", i))), append(want, fmt.Sprint(name, " dx", i))
			}
			y := G.Must(layer(x))
			require.Equal(t, arrays[name+" y"].Shape, []int(y.Shape()), name)
			gradients, err := G.Grad(G.Must(ops.Sum(G.Must(G.HadamardProd(y, input(name+" dy"))))), x...)
			require.NoError(t, err)
			for i, got := range graphtest.RunOn(t, d, append(G.Nodes{y}, gradients...)...) {
				graphtest.Close(t, values(want[i]), got, 4e-6, want[i])
			}
		}
	})
}
