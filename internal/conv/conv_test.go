package conv_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/grad"
	"github.com/gorgonia-spatial/spatial/internal/conv"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
)

func TestLayerEqualsGorgoniasAndHasItsGradients(t *testing.T) {
	for _, dtype := range graphtest.Floats {
		for _, c := range []struct{ height, width, side int }{{4, 5, 3}, {3, 2, 1}, {1, 3, 3}, {2, 2, 7}} {
			b := graphtest.New(dtype, 1)
			x, weight, bias := b.Input("x", -1, 1, 2, 3, c.height, c.width), b.Input("w", -1, 1, 4, 3, c.side, c.side), b.Input("b", -1, 1, 4)
			y, err := conv.Layer(x, weight, bias, conv.Leaky)
			require.NoError(t, err)
			grad.Check(t, y, x, weight, bias)

			pad := []int{c.side / 2, c.side / 2}
			values := graphtest.Run(t, y, bias, G.Must(G.Conv2d(x, weight, []int{c.side, c.side}, pad, []int{1, 1}, nil)))
			for i, sum := range values[2] {
				sum += values[1][i/(c.height*c.width)%4]
				assert.InDelta(t, max(sum, 0.1*sum), values[0][i], 1e-5)
			}
		}
	}
}

func TestLayerRefusesWhatDoesNotFit(t *testing.T) {
	b := graphtest.New(G.Float32, 1)
	x, bias := b.Input("x", 0, 1, 1, 3, 4, 4), b.Input("bias", 0, 1, 2)
	for name, shape := range map[string][]int{"channels": {2, 4, 3, 3}, "even": {2, 3, 2, 2}, "oblong": {2, 3, 1, 3}, "outputs": {3, 3, 1, 1}} {
		_, err := conv.Layer(x, b.Input(name, 0, 1, shape...), bias, conv.Linear)
		require.ErrorContains(t, err, "(O,C,K,K) with K odd", name)
	}
}
