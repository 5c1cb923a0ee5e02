package main

import (
	"errors"
	"slices"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/examples/internal/train"
	"github.com/gorgonia-spatial/spatial/models"
)

// A batch is the memory that the graphs read their inputs from.
type batch struct {
	side   int
	images []float32
	labels []int
}

func newBatch(size, side int) batch {
	return batch{side, make([]float32, size*side*side), make([]int, size)}
}

// A learner is a network with one machine to train it and one to test it.
type learner struct {
	network
	trainer *train.Trainer
	tester  G.VM

	// What the latest run gave. Only a transformer has the last two.
	scores, theta, windows G.Value
}

func newLearner(b batch, build func(images *G.Node) (network, error)) (*learner, error) {
	g, size := G.NewGraph(), len(b.labels)
	images := G.NodeFromAny(g, tensor.New(tensor.WithShape(size, 1, b.side, b.side), tensor.WithBacking(b.images)), G.WithName("images"))
	labels := G.NodeFromAny(g, tensor.New(tensor.WithShape(size), tensor.WithBacking(b.labels)), G.WithName("labels"))
	n, err := build(images)
	if err != nil {
		return nil, err
	}
	loss, err := models.CrossEntropy(n.logits, labels)
	if err != nil {
		return nil, err
	}
	l := &learner{network: n}
	if l.trainer, err = train.New(loss, n.groups...); err != nil {
		return nil, err
	}

	// These come after the trainer, so that its steps do not pay for them.
	G.Read(n.logits, &l.scores)
	if n.transformer != nil {
		G.Read(n.transformer.Theta, &l.theta)
		G.Read(n.transformer.Output, &l.windows)
	}
	l.tester = G.NewTapeMachine(g.SubgraphRoots(n.logits))
	return l, nil
}

// predict returns the class of each picture in the batch.
func (l *learner) predict() ([]int, error) {
	defer l.tester.Reset()
	if err := l.tester.RunAll(); err != nil {
		return nil, err
	}
	var classes []int
	for row := range slices.Chunk(l.scores.Data().([]float32), l.logits.Shape()[1]) {
		classes = append(classes, slices.Index(row, slices.Max(row)))
	}
	return classes, nil
}

func (l *learner) close() error { return errors.Join(l.trainer.Close(), l.tester.Close()) }
