package plan

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/internal/graph/inspect"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
)

func TestGorgoniasOpsAreRecognised(t *testing.T) {
	g := G.NewGraph()
	x := G.NewMatrix(g, G.Float32, G.WithName("x"), G.WithShape(4, 6))
	v := G.NewVector(g, G.Float32, G.WithName("v"), G.WithShape(4))
	kernelOf := func(n *G.Node, err error) op.Kernel {
		require.NoError(t, err)
		f, err := FormOf(n)
		require.NoError(t, err)
		k, _, err := lower(n, f)
		require.NoError(t, err)
		return k
	}
	sum, _, _ := array.NewReduce(array.Sum, x.Shape(), []int{1})
	top, _, _ := array.NewReduce(array.Max, x.Shape(), []int{0})
	move := func(shape []int, offset int, strides ...int) array.Rearrange {
		return array.Rearrange{{Shape: shape, To: array.Whole(shape), From: array.Window{Offset: offset, Strides: strides}}}
	}
	assert.Equal(t, array.Softplus, kernelOf(G.Softplus(x)))
	assert.Equal(t, array.NotEqual, kernelOf(G.Ne(x, x, true)))
	assert.Equal(t, array.Product{Batch: 1, Rows: 6, Inner: 4, Columns: 1, TransposeA: true}, kernelOf(G.Mul(v, x)))
	assert.Equal(t, sum, kernelOf(G.Sum(x, 1)))
	assert.Equal(t, top, kernelOf(G.Max(x, 0)))
	assert.Equal(t, number(6), kernelOf(G.SizeOf(1, x)))
	assert.Equal(t, op.Copy{}, kernelOf(G.Reshape(x, tensor.Shape{24})))
	assert.Equal(t, move([]int{6, 4}, 0, 1, 6), kernelOf(G.Transpose(x)))
	assert.Equal(t, move([]int{4, 2}, 1, 6, 2), kernelOf(G.Slice(x, nil, G.S(1, 5, 2))))
	assert.Len(t, kernelOf(G.Concat(1, x, x)), 2)
	_, repeated, err := G.Broadcast(x, v, G.NewBroadcastPattern(nil, []byte{1}))
	assert.Equal(t, move([]int{4, 6, 1}, 0, 1, 0, 1), kernelOf(repeated, err))

	var into G.Value
	assert.Same(t, &into, inspect.ReadTarget(G.Read(x, &into)))
	assert.Nil(t, inspect.ReadTarget(x))

	w := G.NewVector(G.NewGraph(), G.Float32, G.WithName("w"), G.WithShape(4))
	cost := G.Must(G.Sum(G.Must(G.Slice(w, G.S(1, 3)))))
	gradients, err := G.Grad(cost, w)
	assert.Equal(t, array.Rearrange{{Shape: []int{2}, To: array.Window{Offset: 1, Strides: []int{1}}, From: array.Whole([]int{2})}}, kernelOf(gradients[0], err))
	assert.True(t, inspect.IsGradient(gradients[0]))
	assert.False(t, inspect.IsGradient(cost))
}
