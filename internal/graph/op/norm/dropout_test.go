package norm_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/cuda/gpu"
	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/norm"
	"github.com/gorgonia-spatial/spatial/internal/testkit/gputest"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/internal/testkit/layerref"

	G "gorgonia.org/gorgonia"
)

func TestDropoutHasTheReferencesMaskOnEveryBackEnd(t *testing.T) {
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		for _, dtype := range graphtest.Floats {
			b := graphtest.New(dtype, 1)
			x, key := b.Input("x", 1, 2, 9001), b.Rand.Uint64()|1<<63
			keyNode := G.NodeFromAny(x.Graph(), tensor.New(tensor.WithBacking([]int64{int64(key)})), G.WithName("key"))
			y, err := gorgonia.Add("Dropout", G.Nodes{x, keyNode}, func(in []*op.Term) []*op.Term { return []*op.Term{norm.Dropout(in[0], in[1], 0.5)} })
			require.NoError(t, err)
			want := graphtest.Elements(t, x.Value())
			for i := range want {
				want[i] *= layerref.Dropout(key, i, 0.5)
			}
			graphtest.Close(t, want, graphtest.RunOn(t, d, y[0])[0], 0)
		}
	})
}

// Elements must agree half of the time, at every gap that an array's axes are likely to have.
func TestDropoutsMaskHasNoPattern(t *testing.T) {
	const size = 1 << 18
	mask := make([]float64, 2*size)
	for i := range mask {
		mask[i] = layerref.Dropout(7, i, 0.5) - 1
	}
	for _, gap := range []int{1, 2, 3, 4, 5, 8, 13, 16, 28, 64, 89, 256, 784, 987, 1024, 2048, 2584, 4096, 8192, size} {
		sum := 0.0
		for i := range size {
			sum += mask[i] * mask[i+gap]
		}
		assert.Less(t, math.Abs(sum), 4*math.Sqrt(size), gap)
	}
}
