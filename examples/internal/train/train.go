// Package train runs the examples' training steps: Adam on a TapeMachine that
// computes nothing but the loss and the gradients asked for.
package train

//go:generate go run -C gen . -out ../avx2_amd64.s -stubs ../avx2_amd64.go -pkg train

import (
	"errors"
	"fmt"
	"math"

	G "gorgonia.org/gorgonia"
)

// A Group is weights that learn alike. They are row-major float32 tensors.
type Group struct {
	Weights G.Nodes
	Rate    float64 // Adam's learning rate at its peak
	Decay   float64 // the weight decay of AdamW
}

// A Trainer lowers a loss, step by step.
type Trainer struct {
	machine    G.VM
	loss       G.Value
	parameters []*parameter
	steps      int
}

type parameter struct {
	node     *G.Node
	group    Group
	gradient G.Value
	moments
}

// New differentiates a float32 loss. A step also fills any G.Read that is already
// set on a node that the loss depends on.
func New(loss *G.Node, groups ...Group) (*Trainer, error) {
	t := new(Trainer)
	var weights G.Nodes
	for _, group := range groups {
		for _, n := range group.Weights {
			if n.Dtype() != G.Float32 || n.IsScalar() {
				return nil, fmt.Errorf("cannot train %v: want a float32 tensor", n)
			}
			m := moments{make([]float32, n.DataSize()), make([]float32, n.DataSize())}
			t.parameters, weights = append(t.parameters, &parameter{node: n, group: group, moments: m}), append(weights, n)
		}
	}
	gradients, err := G.Grad(loss, weights...)
	if err != nil {
		return nil, err
	}
	G.Read(loss, &t.loss)
	for i, p := range t.parameters {
		G.Read(gradients[i], &p.gradient)
	}
	// G.Grad also adds a gradient for the data, which is as costly as the first layer.
	t.machine = G.NewTapeMachine(loss.Graph().SubgraphRoots(append(gradients, loss)...))
	return t, nil
}

// Step runs the graph on the values now bound, moves the weights at the given
// fraction of their peak rates, and returns the loss from before the move.
func (t *Trainer) Step(fraction float64) (float64, error) {
	defer t.machine.Reset()
	if err := t.machine.RunAll(); err != nil {
		return 0, err
	}
	loss := float64(t.loss.Data().(float32))
	if math.IsNaN(loss) || math.IsInf(loss, 0) {
		return loss, errors.New("training diverged: the loss is not finite")
	}
	t.steps++
	for _, p := range t.parameters {
		w, g := p.node.Value().Data().([]float32), p.gradient.Data().([]float32)
		p.update(w, g, t.steps, fraction*p.group.Rate, p.group.Decay)
	}
	return loss, nil
}

// Close frees the machine.
func (t *Trainer) Close() error { return t.machine.Close() }

// Cosine is the fraction of the peak rate for a step from 0 to steps-1. It rises
// over the first twentieth, and falls to 0 along half a cosine.
func Cosine(step, steps int) float64 {
	warm := min(1, 20*float64(step+1)/float64(steps))
	return warm * (1 + math.Cos(math.Pi*float64(step)/float64(steps))) / 2
}
