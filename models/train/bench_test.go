package train_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/blas/gonum"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/models"
	"github.com/gorgonia-spatial/spatial/models/train"
)

// A stack adds layers that end in a ReLU, and returns their output and weights.
type stack func(b *testing.B, x *G.Node, name string, widths ...int) (*G.Node, G.Nodes)

func gorgoniasLayers(_ *testing.B, x *G.Node, name string, widths ...int) (*G.Node, G.Nodes) {
	var weights G.Nodes
	x = G.Must(G.Reshape(x, tensor.Shape{x.Shape()[0], -1}))
	for i, width := range widths {
		w := G.NewMatrix(x.Graph(), G.Float32, G.WithName(fmt.Sprint(name, "w", i)), G.WithShape(x.Shape()[1], width), G.WithInit(G.GlorotU(1)))
		bias := G.NewMatrix(x.Graph(), G.Float32, G.WithName(fmt.Sprint(name, "b", i)), G.WithShape(1, width), G.WithInit(G.Zeroes()))
		x = G.Must(G.Rectify(G.Must(G.BroadcastAdd(G.Must(G.Mul(x, w)), bias, nil, []byte{0}))))
		weights = append(weights, w, bias)
	}
	return x, weights
}

func fusedLayers(b *testing.B, x *G.Node, name string, widths ...int) (*G.Node, G.Nodes) {
	m, err := models.NewMLP(x, models.MLPConfig{Name: name, Hidden: widths})
	require.NoError(b, err)
	return m.Output, m.Weights
}

// digitModel has the shape of examples/stn's transformer on the RTS task.
func digitModel(b *testing.B, layers stack) (loss *G.Node, weights G.Nodes) {
	g := graphtest.New(G.Float32, 1)
	images := g.Input("images", 0, 1, 64, 1, 42, 42)
	labels := G.NodeFromAny(g.Graph, tensor.New(tensor.WithBacking(make([]int, 64))), G.WithName("labels"))
	features, weights := layers(b, images, "localiser", 32, 32, 32)
	stn, err := models.NewTransformer(images, features, models.TransformerConfig{Name: "stn", Size: []int{21, 21}})
	require.NoError(b, err)
	features, more := layers(b, stn.Output, "classifier", 256, 128)
	last, err := models.NewMLP(features, models.MLPConfig{Name: "last", Outputs: 10})
	require.NoError(b, err)
	return G.Must(models.CrossEntropy(last.Output, labels)), slices.Concat(weights, stn.Weights, more, last.Weights)
}

// The rate is so low that the model stays as it is, and so does the cost of a step.
const idleRate = 1e-9

func stepsOfGorgoniasAdam(prune bool) func(b *testing.B) {
	return func(b *testing.B) {
		loss, weights := digitModel(b, gorgoniasLayers)
		gradients, err := G.Grad(loss, weights...)
		require.NoError(b, err)
		g := loss.Graph()
		if prune {
			g = g.SubgraphRoots(append(gradients, loss)...)
		}
		machine, solver := G.NewTapeMachine(g, G.BindDualValues(weights...)), G.NewAdamSolver(G.WithLearnRate(idleRate))
		defer machine.Close()
		for b.Loop() {
			require.NoError(b, machine.RunAll())
			require.NoError(b, solver.Step(G.NodesToValueGrads(weights)))
			machine.Reset()
		}
	}
}

func stepsOfTrainer(layers stack) func(b *testing.B) {
	return func(b *testing.B) {
		loss, weights := digitModel(b, layers)
		trainer, err := train.New(loss, nil, train.Group{Weights: weights, Rate: idleRate})
		require.NoError(b, err)
		defer trainer.Close()
		for b.Loop() {
			_, err := trainer.Step(1)
			require.NoError(b, err)
		}
	}
}

// BenchmarkStep starts from a plain Gorgonia training step and removes one waste at a time.
func BenchmarkStep(b *testing.B) {
	G.Use(gonum.Implementation{})
	b.Run("plain", stepsOfGorgoniasAdam(false))
	b.Run("pruned", stepsOfGorgoniasAdam(true))
	train.UseFastBLAS()
	b.Run("fast product", stepsOfGorgoniasAdam(true))
	b.Run("trainer", stepsOfTrainer(gorgoniasLayers))
	b.Run("fused layers", stepsOfTrainer(fusedLayers))
}
