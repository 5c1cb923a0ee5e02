package main

import (
	"fmt"
	"math/rand/v2"
	"slices"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/cuda/gpu"
	"github.com/gorgonia-spatial/spatial/imageview/npy"
	"github.com/gorgonia-spatial/spatial/models"
	"github.com/gorgonia-spatial/spatial/models/train"
)

// A trainingStep describes a step of AdamW on the network of examples/stn, on one batch of
// noise. Its answer is the losses of the first few steps.
type trainingStep struct{ batch int }

// peer.py has these too.
const (
	stepRate, stepDecay = 1e-3, 0.05
	comparedSteps       = 4
)

const stepSide, stepWindow, stepClasses = 42, 21, 10

func (s trainingStep) problem() (*problem, error) {
	images, labels := pictures[float32]([]int{s.batch, 1, stepSide, stepSide}, false), make([]int, s.batch)
	fillWithNoise(images.Data, rand.New(rand.NewPCG(1, 2)))
	for i := range labels {
		labels[i] = i % stepClasses
	}
	p := &problem{
		task:      task{Op: opStep, Size: []int{stepWindow, stepWindow}},
		inputs:    map[string]npy.Array{"src": stored(images), "labels": integers(labels)},
		tolerance: 2e-3,
	}
	loss, weights, err := stepGraph(p.inputs["src"], labels)
	if err != nil {
		return nil, err
	}
	for i, w := range weights {
		p.inputs[fmt.Sprint("weight", i)] = npy.Of(slices.Clone(w.Value().Data().([]float32)), w.Shape()...)
	}
	var onCPU *learner
	p.run = func() (err error) {
		if onCPU, err = newLearner(loss, weights, nil); err != nil {
			return err
		}
		defer onCPU.Close()
		return onCPU.takeFirstSteps()
	}
	p.answers = func() []npy.Array { return onCPU.answers() }
	p.onDevice = func(w *workbench) deviceCall { return stepOnDevice(w, p.inputs["src"], labels) }
	return p, nil
}

func stepOnDevice(w *workbench, images npy.Array, labels []int) deviceCall {
	loss, weights, err := stepGraph(images, labels)
	var l *learner
	if err == nil {
		l, err = newLearner(loss, weights, w.device)
	}
	if w.err = err; err != nil {
		return deviceCall{}
	}
	w.cleanups = append(w.cleanups, l.Close)
	return deviceCall{run: l.step, waits: true, answers: func() ([]npy.Array, error) {
		err := l.takeFirstSteps()
		return l.answers(), err
	}}
}

// stepGraph builds the network, with the same initial weights each time.
func stepGraph(images npy.Array, labels []int) (loss *G.Node, weights G.Nodes, err error) {
	g := G.NewGraph()
	x := input(g, "images", images)
	localiser, err := models.NewMLP(x, models.MLPConfig{Name: "localiser", Hidden: []int{32, 32, 32}})
	if err != nil {
		return nil, nil, err
	}
	window, err := models.NewTransformer(x, localiser.Output, models.TransformerConfig{Name: "transformer", Size: []int{stepWindow, stepWindow}})
	if err != nil {
		return nil, nil, err
	}
	classifier, err := models.NewMLP(window.Output, models.MLPConfig{Name: "classifier", Hidden: []int{256, 128}, Outputs: stepClasses})
	if err != nil {
		return nil, nil, err
	}
	loss, err = models.CrossEntropy(classifier.Output, G.NodeFromAny(g, tensor.New(tensor.WithBacking(labels)), G.WithName("labels")))
	return loss, slices.Concat(localiser.Weights, window.Weights, classifier.Weights), err
}

// A learner is a trainer that remembers its first losses.
type learner struct {
	*train.Trainer
	losses []float64
}

func newLearner(loss *G.Node, weights G.Nodes, d *gpu.Device) (*learner, error) {
	trainer, err := train.New(loss, d, train.Group{Weights: weights, Rate: stepRate, Decay: stepDecay})
	return &learner{Trainer: trainer}, err
}

func (l *learner) step() error {
	loss, err := l.Step(1)
	if len(l.losses) < comparedSteps {
		l.losses = append(l.losses, loss)
	}
	return err
}

func (l *learner) takeFirstSteps() (err error) {
	for err == nil && len(l.losses) < comparedSteps {
		err = l.step()
	}
	return err
}

func (l *learner) answers() []npy.Array { return []npy.Array{npy.Of(l.losses, len(l.losses))} }
