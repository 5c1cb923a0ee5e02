package ops

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
)

func TestNMSKeepsToItsThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	g := G.NewGraph()
	boxes := G.NewTensor(g, G.Float32, 3, G.WithShape(16, 10_000, 4), G.WithName("boxes"))
	scores := G.NewMatrix(g, G.Float32, G.WithShape(16, 10_000), G.WithName("scores"))
	for threads, want := range map[int]int{0: 8, 1: 1, 3: 3, 100: 8} {
		k, err := newSuppress(0.5, Suppression{Threads: threads}, G.Nodes{boxes, scores})
		require.NoError(t, err)
		require.Equal(t, want, k.workers(scores.Shape().TotalSize()), "Threads is %d", threads)
	}
	_, err := NMS(boxes, scores, 0.5, Suppression{Threads: -1})
	require.ErrorIs(t, err, ErrOption)
}
