package nn_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/internal/cpu/window"
	"github.com/gorgonia-spatial/spatial/internal/testkit/gputest"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/internal/testkit/layerref"
	"github.com/gorgonia-spatial/spatial/ops/nn"
)

func onDevice(t *testing.T) runner {
	d := gputest.Open(t)
	return func(nodes ...*G.Node) [][]float64 { return graphtest.RunOn(t, d, nodes...) }
}

// geometry fills in the output's lengths.
func geometry(items, inputs, outputs int, in, size, stride, pad [3]int) window.Geometry {
	g := window.Geometry{Items: items, Inputs: inputs, Outputs: outputs, Groups: 1, In: in, Size: size, Stride: stride, Pad: pad, Dilation: [3]int{1, 1, 1}}
	for axis := range in {
		g.Out[axis] = (in[axis]+2*pad[axis]-size[axis])/stride[axis] + 1
	}
	return g
}

func TestConvOnADeviceEqualsTheReferenceAndRepeats(t *testing.T) {
	run, ones := onDevice(t), [3]int{1, 1, 1}
	for name, g := range map[string]window.Geometry{
		"sums in parts":            geometry(5, 1, 2, [3]int{1, 43, 44}, [3]int{1, 2, 3}, ones, [3]int{}),
		"few results":              geometry(1, 150, 3, [3]int{1, 3, 4}, [3]int{1, 3, 3}, [3]int{1, 2, 2}, [3]int{0, 1, 1}),
		"few results, transposed":  geometry(1, 2, 400, [3]int{1, 3, 4}, [3]int{1, 3, 3}, [3]int{1, 2, 2}, [3]int{0, 1, 1}),
		"several tiles and tables": geometry(2, 19, 18, [3]int{2, 5, 7}, [3]int{2, 3, 3}, ones, [3]int{1, 1, 0}),
		"stride over the filter":   geometry(2, 2, 32, [3]int{1, 9, 11}, [3]int{1, 2, 1}, [3]int{1, 3, 4}, [3]int{}),
		"filter over the stride":   geometry(1, 2, 8, [3]int{1, 7, 9}, [3]int{1, 3, 3}, [3]int{1, 2, 2}, [3]int{0, 3, 5}),
		"stride over the input":    geometry(2, 2, 3, [3]int{3, 4, 2}, [3]int{2, 3, 6}, [3]int{1 << 24, 1 << 24, 9}, [3]int{0, 1, 2}),
	} {
		var results [2][][]float64
		for i := range results {
			b := graphtest.New(G.Float32, 1)
			x, w := b.Input("x", -1, 1, shape(g.Items, g.Inputs, g.In[:])...), b.Input("w", -1, 1, shape(g.Outputs, g.Inputs, g.Size[:])...)
			bias := b.Input("bias", -1, 1, g.Outputs)
			got, dY := backward(t, run, b, G.Must(nn.Conv(x, w, bias, nn.Window{Stride: g.Stride[:], Pad: g.Pad[:]})), x, w, bias)
			y, dX, dW, dBias := layerref.Conv(g, valuesOf(t, x), valuesOf(t, w), valuesOf(t, bias), dY)
			allClose(t, got, tolerance(G.Float32), name, y, dX, dW, dBias)
			results[i] = got
		}
		assert.Equal(t, results[0], results[1], name)
	}
}

// A tile is filled up with zeros, and those must not meet an infinity.
func TestConvOnADeviceKeepsAnInfinityToItsWindows(t *testing.T) {
	b, inf := graphtest.New(G.Float32, 1), math.Inf(1)
	x, w := b.Values("x", []float64{1, 2, 3, 4, inf, 6, 7, 8}, 2, 1, 1, 4), b.Values("w", []float64{1, inf}, 2, 1, 1, 1)
	y := G.Must(nn.Conv(x, w, nil, nn.Window{Stride: []int{1, 2}}))
	dY := b.Values("dY", []float64{inf, 1, 1, 1, 1, 1, 1, 1}, y.Shape()...)
	gradients, err := G.Backpropagate(G.Nodes{y}, G.Nodes{dY}, G.Nodes{x})
	assert.NoError(t, err)
	assert.Equal(t, [][]float64{{1, 3, inf, inf, inf, 7, inf, inf}, {inf, 0, inf, 0, inf, 0, inf, 0}}, onDevice(t)(y, gradients[0]))
}

func TestConvKeepsAnInfiniteWeightOffThePadding(t *testing.T) {
	onEachMachine(t, func(t *testing.T, run runner, dtype tensor.Dtype) {
		b, inf, win := graphtest.New(dtype, 1), math.Inf(1), nn.Window{Pad: []int{0, 1}}
		x, w := b.Values("x", []float64{1, 2, 3}, 1, 1, 1, 3), b.Values("w", []float64{inf, 1, 2}, 1, 1, 1, 3)
		assert.Equal(t, [][]float64{{5, inf, inf}, {inf, inf, 7}}, run(G.Must(nn.Conv(x, w, nil, win)), G.Must(nn.ConvTranspose(x, w, nil, win))))
	})
}
