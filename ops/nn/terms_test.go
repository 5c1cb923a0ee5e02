package nn_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/layer"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
)

func TestMatMulBroadcastsItsBatch(t *testing.T) {
	onEachMachine(t, func(t *testing.T, run runner, dtype tensor.Dtype) {
		for _, c := range []struct {
			a, b, out     []int
			rows, columns int
			pairs         [][2]int // the matrices that each of the result's is made of
		}{
			{[]int{2, 3, 4}, []int{4, 5}, []int{2, 3, 5}, 3, 5, [][2]int{{0, 0}, {1, 0}}},
			{[]int{3, 4}, []int{2, 4, 5}, []int{2, 3, 5}, 3, 5, [][2]int{{0, 0}, {0, 1}}},
			{[]int{2, 1, 3, 4}, []int{2, 4, 5}, []int{2, 2, 3, 5}, 3, 5, [][2]int{{0, 0}, {0, 1}, {1, 0}, {1, 1}}},
			{[]int{4}, []int{2, 4, 5}, []int{2, 5}, 1, 5, [][2]int{{0, 0}, {0, 1}}},
			{[]int{2, 3, 4}, []int{4}, []int{2, 3}, 3, 1, [][2]int{{0, 0}, {1, 0}}},
		} {
			g := graphtest.New(dtype, 1)
			inputs := G.Nodes{g.Input("a", -1, 1, c.a...), g.Input("b", -1, 1, c.b...)}
			nodes, err := gorgonia.Add("MatMul", inputs, func(in []*op.Term) []*op.Term {
				product, err := array.MatMul(in[0], in[1])
				require.NoError(t, err)
				return []*op.Term{product}
			})
			require.NoError(t, err)
			require.Equal(t, c.out, slices.Clone([]int(nodes[0].Shape())))
			got, dY := backward(t, run, g, nodes[0], inputs...)
			a, b := valuesOf(t, inputs[0]), valuesOf(t, inputs[1])
			y, dA, dB := make([]float64, len(dY)), make([]float64, len(a)), make([]float64, len(b))
			for at := range y {
				pair, row, column := c.pairs[at/c.columns/c.rows], at/c.columns%c.rows, at%c.columns
				for k := range 4 {
					i, j := (pair[0]*c.rows+row)*4+k, (pair[1]*4+k)*c.columns+column
					y[at], dA[i], dB[j] = y[at]+a[i]*b[j], dA[i]+dY[at]*b[j], dB[j]+dY[at]*a[i]
				}
			}
			allClose(t, got, tolerance(dtype), c, y, dA, dB)
		}
	})
}

// ONNX's output_shape may ask for more than the filter reaches, over a single axis too.
func TestTransposedLineTakesNegativePads(t *testing.T) {
	onEachMachine(t, func(t *testing.T, run runner, dtype tensor.Dtype) {
		b := graphtest.New(dtype, 1)
		inputs := G.Nodes{b.Values("x", []float64{1, 2}, 1, 1, 2), b.Values("w", []float64{10, 100}, 1, 1, 2), b.Values("bias", []float64{1}, 1)}
		nodes, err := gorgonia.Add("ConvTranspose", inputs, func(in []*op.Term) []*op.Term {
			y, err := layer.TransposedOf(in[0], in[1], in[2], layer.Window{Stride: []int{2}, Dilation: []int{2}, Pad: []int{-2}, PadEnd: []int{-1}})
			require.NoError(t, err)
			return []*op.Term{y}
		})
		require.NoError(t, err)
		require.Equal(t, [][]float64{{1, 1, 11, 1, 121, 1, 201, 1}}, run(nodes...))
	})
}
