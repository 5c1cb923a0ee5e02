package nn_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/ops"
	"github.com/gorgonia-spatial/spatial/ops/nn"
)

func TestLayersRefuseBadInput(t *testing.T) {
	b := graphtest.New(G.Float32, 1)
	node := func(shape ...int) *G.Node { return b.Input(fmt.Sprint(shape), 0, 1, shape...) }
	x, w, two := node(1, 3, 4, 4), node(2, 3, 3, 3), []int{2, 2}
	double := G.NewVector(b.Graph, G.Float64, G.WithName("double"), G.WithShape(2))
	whole := G.NewVector(b.Graph, G.Int, G.WithName("whole"), G.WithShape(2))
	refused := func(_ *G.Node, err error) func(kind error, text string) {
		return func(kind error, text string) {
			t.Helper()
			assert.ErrorIs(t, err, kind)
			assert.ErrorContains(t, err, text)
		}
	}
	refused(nn.Conv(nil, w, nil, nn.Window{}))(ops.ErrShape, "Conv: bad shape: x is nil")
	refused(nn.Conv(x, nil, nil, nn.Window{}))(ops.ErrShape, "w is nil")
	refused(nn.Conv(node(3, 4, 4), w, nil, nn.Window{}))(ops.ErrShape, "x is [3 4 4], want (N,C,H,W)")
	refused(nn.Conv(x, node(2, 4, 3, 3), nil, nn.Window{}))(ops.ErrShape, "w is [2 4 3 3], want (out, 3)")
	refused(nn.Conv(x, node(2, 3, 1, 1, 1), nil, nn.Window{}))(ops.ErrShape, "and 2 sides")
	refused(nn.Conv(x, w, node(3), nn.Window{}))(ops.ErrShape, "bias is [3], want [2]")
	refused(nn.Conv(x, w, double, nn.Window{}))(ops.ErrType, "bias is float64, want float32")
	refused(nn.Conv(x, node(2, 3, 5, 1), nil, nn.Window{Stride: two}))(ops.ErrShape, "the window is [5 1]")
	refused(nn.Conv(x, w, nil, nn.Window{Stride: []int{1, 0}}))(ops.ErrOption, "Stride is [1 0]")
	refused(nn.Conv(x, w, nil, nn.Window{Pad: []int{1}}))(ops.ErrOption, "Pad is [1], want 2 numbers")
	refused(nn.Conv(x, w, nil, nn.Window{PadEnd: []int{-1, 0}}))(ops.ErrOption, "PadEnd is [-1 0]")
	refused(nn.Conv(x, w, nil, nn.Window{Pad: []int{0, math.MaxInt}}))(ops.ErrOption, "to 16777216")
	refused(nn.Conv(x, w, nil, nn.Window{Pad: []int{1 << 20, 1 << 20}}))(ops.ErrSize, "the result")
	refused(nn.Conv(x, w, nil, nn.Window{Dilation: two}))(ops.ErrShape, "Dilation [2 2]")
	refused(nn.Conv(x, w, nil, nn.Window{Groups: 2}))(ops.ErrOption, "Groups is 2, want a divisor of the 3 channels")
	refused(nn.Conv(x, node(2, 1, 3, 3), nil, nn.Window{Groups: 3}))(ops.ErrShape, "a multiple of Groups 3")
	refused(nn.Conv(x, w, nil, nn.Window{Ceil: true}))(ops.ErrOption, "Ceil is set")
	refused(nn.ConvTranspose(x, w, nil, nn.Window{}))(ops.ErrShape, "w is [2 3 3 3], want (3, out/groups)")
	refused(nn.ConvTranspose(x, node(3, 2, 1, 1), nil, nn.Window{Stride: two, OutputPad: two}))(ops.ErrOption, "OutputPad is [2 2]")
	refused(nn.ConvTranspose(x, node(3, 2, 1, 1), nil, nn.Window{Pad: two}))(ops.ErrShape, "leave a result of [1 2 0 0]")
	refused(nn.MaxPool(x, two, nn.Window{Pad: []int{1, 1}, Dilation: []int{5, 1}}))(ops.ErrOption, "holds no pixel")
	refused(nn.AvgPool(x, two, nn.Window{Groups: 3}))(ops.ErrOption, "Groups is set")
	refused(nn.Linear(x, node(4, 2), nil))(ops.ErrShape, "Linear: bad shape: w is [4 2], want (out, 4)")
	refused(nn.Linear(node(), node(1, 1), nil))(ops.ErrShape, "x is a scalar")
	refused(nn.Linear(x, node(2, 4), node(1, 2)))(ops.ErrShape, "bias is [1 2]")
	refused(nn.MaxPool(x, nil, nn.Window{}))(ops.ErrOption, "size is []")
	refused(nn.MaxPool(x, []int{5, 5}, nn.Window{}))(ops.ErrShape, "the window is [5 5]")
	refused(nn.MaxPool(x, two, nn.Window{Pad: two}))(ops.ErrOption, "at most half")
	refused(nn.MaxPool(x, two, nn.Window{PadEnd: two}))(ops.ErrOption, "at most half")
	refused(nn.Upsample(x, []int{2, 0}))(ops.ErrOption, "factor is [2 0]")
	refused(nn.Upsample(x, []int{1 << 20, 1 << 20}))(ops.ErrSize, "elements")
	refused(nn.ReLU(whole))(ops.ErrType, "x is int")
	refused(nn.LeakyReLU(x, math.NaN()))(ops.ErrOption, "slope is NaN")
	refused(nn.AddBias(x, node(4)))(ops.ErrShape, "bias is [4], want [3]")
	refused(nn.AddBias(node(4), node(4)))(ops.ErrShape, "want (N,C,...)")
	refused(nn.Flatten(node()))(ops.ErrShape, "x is a scalar")
	refused(nn.Concat(0))(ops.ErrShape, "xs is empty")
	refused(nn.Concat(4, x))(ops.ErrShape, "axis is 4")
	refused(nn.Concat(1, x, w))(ops.ErrShape, "xs[1] is [2 3 3 3]")
	refused(nn.Concat(3, x, node(2)))(ops.ErrShape, "xs[1] is [2]")
	refused(nn.Concat(0, node(2), double))(ops.ErrType, "xs[1] is float64")
	refused(nn.Slice(x, 1, 2, 2))(ops.ErrShape, "start and end are 2 and 2")
	refused(nn.Slice(x, -1, 0, 5))(ops.ErrShape, "≤ 4 for axis 3")
}
