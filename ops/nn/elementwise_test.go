package nn_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	G "gorgonia.org/gorgonia"

	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/grad"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/ops"
	"github.com/gorgonia-spatial/spatial/ops/nn"
)

func TestElementwiseLayersHaveSecondDerivatives(t *testing.T) {
	for name, layer := range map[string]func(x, w *G.Node) (*G.Node, error){
		"SiLU":      func(x, _ *G.Node) (*G.Node, error) { return nn.SiLU(x) },
		"GELU":      func(x, _ *G.Node) (*G.Node, error) { return nn.GELU(x) },
		"HardSwish": func(x, _ *G.Node) (*G.Node, error) { return nn.HardSwish(x) },
		"Clamp":     func(x, _ *G.Node) (*G.Node, error) { return nn.Clamp(x, -1, 2) },
		"Softmax":   func(x, _ *G.Node) (*G.Node, error) { return nn.Softmax(x, 1) },
		"Pad": func(x, _ *G.Node) (*G.Node, error) {
			return nn.Pad(x, nn.Padding{Before: []int{1, 2}, Mode: nn.Reflect})
		},
		"TopK":  func(x, _ *G.Node) (*G.Node, error) { y, _, err := nn.TopK(x, 2, 1); return y, err },
		"PReLU": nn.PReLU,
		"Div":   ops.Div,
	} {
		t.Run(name, func(t *testing.T) {
			b := graphtest.New(G.Float64, 1)
			x, w := b.Input("x", -4, 4, 2, 3, 3), b.Input("w", 0.5, 1, 3)
			y := G.Must(ops.Mul(G.Must(layer(x, w)), G.Must(ops.Sum(w))))
			grad.Check(t, y, x, w)
			gradients, err := grad.Of(G.Must(ops.Sum(G.Must(ops.Mul(y, y)))), x)
			assert.NoError(t, err)
			grad.Check(t, gradients[0], x, w)
		})
	}
}

func TestElementwiseLayersRefuseBadArguments(t *testing.T) {
	b := graphtest.New(G.Float32, 1)
	x, four := b.Input("x", 0, 1, 2, 3, 5), b.Input("four", 0, 1, 4)
	double := G.NewVector(b.Graph, G.Float64, G.WithShape(5), G.WithName("double"))
	refused := func(want error) func(*G.Node, error) {
		return func(_ *G.Node, err error) { t.Helper(); assert.ErrorIs(t, err, want) }
	}
	refused(kernels.ErrShape)(ops.Add(x, four))
	refused(kernels.ErrShape)(ops.Add(x, nil))
	refused(kernels.ErrType)(ops.Mul(x, double))
	refused(kernels.ErrShape)(nn.PReLU(x, four))
	refused(kernels.ErrShape)(nn.SiLU(nil))
	refused(kernels.ErrShape)(nn.Softmax(x, 3))
	refused(kernels.ErrOption)(nn.Clamp(x, math.NaN(), 1))
	refused(kernels.ErrShape)(nn.Pad(x, nn.Padding{Before: []int{-3}}))
	refused(kernels.ErrSize)(nn.Pad(x, nn.Padding{Before: []int{1 << 14}, Mode: nn.Circular}))
	refused(kernels.ErrOption)(nn.Pad(x, nn.Padding{Before: []int{1}, Mode: nn.Reflect, Value: 1}))
	_, _, err := nn.TopK(x, 4, 1)
	assert.ErrorIs(t, err, kernels.ErrOption)
}

func TestBroadcastsTakeConstantsAndAnyRank(t *testing.T) {
	b := graphtest.New(G.Float64, 1)
	mean := G.NewConstant(tensor.New(tensor.WithBacking([]float64{1, 2})))
	centred := G.Must(ops.Sub(b.Values("x", []float64{1, 2, 3, 4}, 2, 2), mean))
	assert.Equal(t, []float64{0, 0, 2, 2}, graphtest.RunOn(t, nil, centred)[0])

	small := b.Input("small", -1, 1, 2, 1, 2, 1, 2, 1, 2, 1, 2)
	grad.Check(t, G.Must(ops.Mul(b.Input("large", -1, 1, 2, 2, 2, 2, 2, 2, 2, 2, 2), small)), small)
}
