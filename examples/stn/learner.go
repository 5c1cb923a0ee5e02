package main

import (
	"cmp"
	"errors"
	"slices"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/models"
	"github.com/gorgonia-spatial/spatial/models/train"
	"github.com/gorgonia-spatial/spatial/ops/machine"
)

// A batch is the memory that the graph reads its inputs from.
type batch struct {
	side   int
	images []float32
	labels []int
}

func newBatch(size, side int) batch {
	return batch{side, make([]float32, size*side*side), make([]int, size)}
}

// inputs starts a graph on the batch.
func (b batch) inputs() (images, labels *G.Node) {
	g, size := G.NewGraph(), len(b.labels)
	images = G.NodeFromAny(g, tensor.New(tensor.WithShape(size, 1, b.side, b.side), tensor.WithBacking(b.images)), G.WithName("images"))
	labels = G.NodeFromAny(g, tensor.New(tensor.WithShape(size), tensor.WithBacking(b.labels)), G.WithName("labels"))
	return images, labels
}

// A learner trains and tests two networks of one graph, or one of them. They share no weight,
// so lowering the sum of their losses trains each as if it were alone.
type learner struct {
	stn, baseline *network // nil if left out
	trainer       *train.Trainer
	tester        *machine.Machine

	// What the latest step and the latest test gave.
	losses, scores [2]G.Value
	warps, windows G.Value // warps is the thetas, or the splines' points
}

func newLearner(stn, baseline *network, labels *G.Node, d machine.Device) (*learner, error) {
	l := &learner{stn: stn, baseline: baseline}
	var losses, logits G.Nodes
	var groups []train.Group
	for i, n := range l.networks {
		loss, err := models.CrossEntropy(n.logits, labels)
		if err != nil {
			return nil, err
		}
		G.Read(loss, &l.losses[i])
		if loss, err = n.smoothed(loss); err != nil {
			return nil, err
		}
		losses, groups = append(losses, loss), append(groups, n.groups...)
	}
	total, err := G.ReduceAdd(losses)
	if err != nil {
		return nil, err
	}
	if l.trainer, err = train.New(total, d, groups...); err != nil {
		return nil, err
	}

	// These come after the trainer, so that its steps do not pay for them.
	for i, n := range l.networks {
		G.Read(n.logits, &l.scores[i])
		logits = append(logits, n.logits)
	}
	if stn != nil {
		G.Read(cmp.Or(stn.transformer.Theta, stn.transformer.Points), &l.warps)
		G.Read(stn.transformer.Output, &l.windows)
	}
	if l.tester, err = machine.New(labels.Graph().SubgraphRoots(logits...), d); err != nil {
		return nil, errors.Join(err, l.trainer.Close())
	}
	return l, nil
}

// networks yields those that are not left out, each with its place in a pair.
func (l *learner) networks(yield func(int, *network) bool) {
	for i, n := range []*network{l.stn, l.baseline} {
		if n != nil && !yield(i, n) {
			return
		}
	}
}

func (l *learner) weights() G.Nodes { return slices.Concat(l.stn.weights(), l.baseline.weights()) }

// learn takes one step on the batch, at a fraction of the peak rates.
func (l *learner) learn(fraction float64) (losses pair, err error) {
	if _, err := l.trainer.Step(fraction); err != nil {
		return losses, err
	}
	for i := range l.networks {
		losses[i] = float64(l.losses[i].Data().(float32))
	}
	return losses, nil
}

// startTest has the tester take the newest weights once, and not for every batch.
func (l *learner) startTest() error { return l.tester.Keep(l.weights()...) }

// predict returns the class that each network gives each picture in the batch.
func (l *learner) predict() (classes [2][]int, err error) {
	if err := l.tester.RunAll(); err != nil {
		return classes, err
	}
	for i := range l.networks {
		scores := l.scores[i]
		for row := range slices.Chunk(scores.Data().([]float32), scores.Shape()[1]) {
			classes[i] = append(classes[i], slices.Index(row, slices.Max(row)))
		}
	}
	return classes, nil
}

func (l *learner) close() {
	// The results are in by now.
	_ = l.tester.Close()
	_ = l.trainer.Close()
}
