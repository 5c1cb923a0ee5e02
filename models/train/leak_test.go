package train_test

import (
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/models"
	"github.com/gorgonia-spatial/spatial/models/train"
)

func TestStepLeaksNothing(t *testing.T) {
	b := graphtest.New(G.Float32, 1)
	images := b.Input("images", 0, 1, 2, 1, 4, 4)
	labels := G.NodeFromAny(b.Graph, tensor.New(tensor.WithBacking([]int{0, 1})), G.WithName("labels"))
	stn, err := models.NewTransformer(images, images, models.TransformerConfig{Name: "stn", Size: []int{3, 3}})
	require.NoError(t, err)
	classifier, err := models.NewMLP(stn.Output, models.MLPConfig{Name: "classifier", Hidden: []int{4}, Outputs: 2})
	require.NoError(t, err)
	loss := G.Must(models.CrossEntropy(classifier.Output, labels))
	trainer, err := train.New(loss, nil, train.Group{Weights: slices.Concat(stn.Weights, classifier.Weights), Rate: 1e-3})
	require.NoError(t, err)
	defer trainer.Close()

	after := func(steps int) (heap uint64, goroutines int) {
		for range steps {
			_, err := trainer.Step(1)
			require.NoError(t, err)
		}
		runtime.GC()
		runtime.GC() // pools are emptied by the second
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return stats.HeapAlloc, runtime.NumGoroutine()
	}
	heapBefore, goroutinesBefore := after(100)
	heap, goroutines := after(10000)
	t.Logf("heap %d -> %d bytes, goroutines %d -> %d", heapBefore, heap, goroutinesBefore, goroutines)
	assert.Less(t, heap, heapBefore+16*10000, "as much as 16 bytes a step")
	assert.LessOrEqual(t, goroutines, goroutinesBefore+runtime.GOMAXPROCS(0), "the last step's helpers may still be ending")
}
