//go:build !cuda

package gorgonia_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
	"github.com/gorgonia-spatial/spatial/ops/machine"
)

// Among 2¹⁸ hashes of 32 bits, two are almost sure to be equal.
func collision(t *testing.T, hash func(i int) uint32) (a, b int) {
	seen := map[uint32]int{}
	for i := range 1 << 20 {
		h := hash(i)
		if other, ok := seen[h]; ok {
			return other, i
		}
		seen[h] = i
	}
	require.Fail(t, "no collision")
	return 0, 0
}

func TestNodesStayApartThoughTheirInputsHaveOneHash(t *testing.T) {
	name := func(i int) string { return fmt.Sprintf("%x", uint64(i)*0x9e3779b97f4a7c15) }
	i, j := collision(t, func(i int) uint32 {
		var n G.Node
		for _, set := range []G.NodeConsOpt{G.WithShape(2, 2), G.WithType(G.TensorType{Dims: 2, Of: G.Float64}), G.WithName(name(i))} {
			set(&n)
		}
		return n.Hashcode()
	})
	g := G.NewGraph()
	a, b := matrix(g, name(i), 1, 2, 3, 4), matrix(g, name(j), 5, 6, 7, 8)
	require.Equal(t, a.Hashcode(), b.Hashcode())
	ofA, ofB := G.Must(gorgonia.Reshape(a, 4)), G.Must(gorgonia.Reshape(b, 4))
	assert.NotEqual(t, ofA.Hashcode(), ofB.Hashcode())
	assert.Equal(t, G.Nodes{b}, gorgonia.Inputs(ofB))
	assert.Same(t, ofA, G.Must(gorgonia.Reshape(a, 4)))
	assert.Same(t, ofB, G.Must(gorgonia.Reshape(b, 4)))

	assert.Same(t, G.Must(G.Neg(a)), G.Must(G.Neg(b)))
	_, err := machine.New(g, nil)
	assert.ErrorContains(t, err, "by chance")
}
