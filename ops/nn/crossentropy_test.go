package nn_test

import (
	"math"
	"slices"
	"testing"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/internal/testkit/layerref"
	"github.com/gorgonia-spatial/spatial/ops/nn"
)

// The last two shapes have logits so far apart that many probabilities underflow.
func TestCrossEntropyEqualsTheReference(t *testing.T) {
	onEachMachine(t, func(t *testing.T, run runner, dtype tensor.Dtype) {
		for i, shape := range [][]int{{1, 3}, {530, 3}, {3, 1}, {2, 3, 23, 24}, {2, 4, 2, 3, 2}, {5, 300}, {2, 5, 9}} {
			b, spread, ignored := graphtest.New(dtype, 1), []float64{3, 2000}[i/5], []int{nn.Ignore, 1, 255}[i%3]
			logits, labelShape := b.Input("logits", -spread, spread, shape...), slices.Concat(shape[:1], shape[2:])
			labels := make([]int, tensor.ProdInts(labelShape))
			for j := range labels {
				if labels[j] = b.Rand.IntN(shape[1]); j%3 == 1 {
					labels[j] = ignored
				}
			}
			loss := G.Must(nn.CrossEntropyIgnoring(logits, input(b.Graph, "labels", labels, labelShape...), ignored))
			want, dLogits := layerref.CrossEntropy(valuesOf(t, logits), labels, shape[1], len(labels)/shape[0], ignored)
			allClose(t, run(loss, gradientOf(loss, logits)), tolerance(dtype)/10, shape, []float64{want}, dLogits)
		}
	})
}

func gradientOf(loss, x *G.Node) *G.Node {
	gradients, err := G.Grad(loss, x)
	if err != nil {
		panic(err)
	}
	return gradients[0]
}

func TestCrossEntropyIgnoresEvenLogitsThatAreNaN(t *testing.T) {
	onEachMachine(t, func(t *testing.T, run runner, dtype tensor.Dtype) {
		for first, want := range map[int64][][]float64{0: {{math.Ln2}, {-0.5, 0.5, 0, 0}}, nn.Ignore: {{math.NaN()}, {0, 0, 0, 0}}} {
			b := graphtest.New(dtype, 1)
			logits := b.Values("logits", []float64{3, 3, math.NaN(), 0}, 2, 2)
			loss := G.Must(nn.CrossEntropy(logits, input(b.Graph, "labels", []int64{first, nn.Ignore}, 2)))
			allClose(t, run(loss, gradientOf(loss, logits)), tolerance(dtype), first, want...)
		}
	})
}
