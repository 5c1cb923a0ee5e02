package ops

import (
	"testing"

	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
)

func TestNMSPassesOnItsThreads(t *testing.T) {
	g := G.NewGraph()
	boxes := G.NewTensor(g, G.Float32, 3, G.WithShape(16, 10_000, 4), G.WithName("boxes"))
	scores := G.NewMatrix(g, G.Float32, G.WithShape(16, 10_000), G.WithName("scores"))
	var k nmsKernel
	require.NoError(t, k.configure(Suppression{Threads: 3}, G.Nodes{boxes, scores}))
	require.Equal(t, 3, k.options().Threads)
	_, err := NMS(boxes, scores, 0.5, Suppression{Threads: -1})
	require.ErrorIs(t, err, ErrOption)
}
