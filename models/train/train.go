// Package train lowers a loss with AdamW, on the CPU or on a GPU, and saves checkpoints.
//
//	trainer, err := train.New(loss, nil, train.Group{Weights: model.Weights, Rate: 1e-3})
//	for step := range steps {
//		// Bind or fill the next batch.
//		value, err := trainer.Step(train.Cosine(step, steps))
//	}
//	err = trainer.Close()
//
// A step runs as a machine of package machine does. On a device the weights and their
// moments stay there: a step uploads the other inputs, downloads the loss, and waits once.
package train

import (
	"errors"
	"fmt"
	"math"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/grad"
	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/plan"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/ops/machine"
)

// ErrDiverged is wrapped by the error of a step whose loss is NaN or infinite.
var ErrDiverged = errors.New("training diverged")

// A Group is weights that learn alike, by AdamW as PyTorch has it, with its default betas
// (0.9 and 0.999) and epsilon (1e-8).
type Group struct {
	Weights G.Nodes // input nodes with values, of the loss's type
	Rate    float64 // the learning rate at its peak
	Decay   float64 // each step first multiplies a weight by 1 - rate*Decay
}

// A Trainer lowers a loss, step by step. It is for one goroutine at a time.
//
// It changes the weights' values in place. On a device those on the host fall behind until
// [Trainer.Sync] or [Trainer.Close]; machines, other trainers and models.SaveWeights fetch
// the newest by themselves. To change a weight between steps, call Sync first, or bind
// another tensor with G.Let.
type Trainer struct {
	replica *op.Replica // the gradients are added to a copy of the graph
	plan    *plan.Plan
	groups  []Group
	weights []*weight
	steps   int

	loss  op.Tensor
	rates []float64 // the input with each group's linalg.AdamStep
	reads []read
}

// A weight is one of the user's nodes with its moments, which are inputs of the replica.
type weight struct {
	node, mean, square *G.Node
	form               op.Form
	group              int
}

// New plans the steps that lower loss, a float32 or float64 scalar, on a device or on the
// CPU if d is nil. It leaves the graph as it is: G.Grad need not have been called, and may
// have been. The loss may be made of gradients, as a gradient penalty is: see [grad.Of]. A step
// also fills each G.Read that is already set, such as one of a metric, unless that needs an
// input which the loss does not.
func New(loss *G.Node, d machine.Device, groups ...Group) (t *Trainer, err error) {
	defer op.Recover("train.New", &err)
	t = &Trainer{replica: op.NewReplica(), groups: slices.Clone(groups)}
	var goal plan.Goal
	if err = t.copyGraph(loss); err == nil {
		goal, err = t.goal(loss)
	}
	if err == nil {
		t.plan, err = plan.New(goal, d)
	}
	if err != nil {
		return nil, fmt.Errorf("train.New: %w", err)
	}
	return t, nil
}

// copyGraph checks the arguments, and fills the replica and the list of weights.
func (t *Trainer) copyGraph(loss *G.Node) error {
	f, err := op.FloatFormOf("loss", loss)
	switch {
	case err != nil:
		return err
	case len(f.Shape) > 0:
		return fmt.Errorf("%w: loss is %v, want a scalar, such as ops.Mean gives", kernels.ErrShape, f.Shape)
	}
	t.loss = f.In(op.Allocate(f.Bytes()))
	if _, err := t.replica.Add(loss); err != nil {
		return err
	}
	for g, group := range t.groups {
		if !isRate(group.Rate) || !isRate(group.Decay) {
			return fmt.Errorf("%w: groups[%d] has Rate %v and Decay %v, want finite numbers, not below 0", kernels.ErrOption, g, group.Rate, group.Decay)
		}
		for i, n := range group.Weights {
			if err := t.addWeight(fmt.Sprintf("groups[%d].Weights[%d]", g, i), n, g); err != nil {
				return err
			}
		}
	}
	if len(t.weights) == 0 {
		return fmt.Errorf("%w: there are no weights, want a Group with some", kernels.ErrOption)
	}
	return nil
}

func isRate(v float64) bool { return v >= 0 && !math.IsInf(v, 1) }

func (t *Trainer) addWeight(what string, n *G.Node, group int) error {
	f, err := op.FloatFormOf(what, n)
	listed := slices.IndexFunc(t.weights, func(w *weight) bool { return w.node == n })
	switch {
	case err != nil:
		return err
	case !n.IsVar() || t.replica.Copies[n] == nil:
		return fmt.Errorf("%w: %s is %v, want an input node that the loss depends on", kernels.ErrOption, what, n)
	case f.Dtype != t.loss.Dtype:
		return fmt.Errorf("%w: %s is %v, want %v as the loss is", kernels.ErrType, what, f.Dtype, t.loss.Dtype)
	case listed >= 0 && t.weights[listed].group != group:
		return fmt.Errorf("%w: %s is %v, which groups[%d] has too; want each weight in one group", kernels.ErrOption, what, n, t.weights[listed].group)
	case listed >= 0: // shared weights are often listed twice
		return nil
	}
	name := fmt.Sprint("weight ", len(t.weights))
	t.weights = append(t.weights, &weight{n, t.newInput("the mean of "+name, f), t.newInput("the square of "+name, f), f, group})
	return nil
}

// newInput adds an input of zeros to the replica.
func (t *Trainer) newInput(name string, f op.Form) *G.Node {
	return G.NodeFromAny(t.replica.Graph, f.New(), G.WithName(name))
}

// goal adds the gradients, and returns what a step has to do.
func (t *Trainer) goal(loss *G.Node) (plan.Goal, error) {
	cost := t.replica.Copies[loss]
	goal := plan.Goal{Results: G.Nodes{cost}}
	var copies G.Nodes
	for _, w := range t.weights {
		copies = append(copies, t.replica.Copies[w.node])
	}
	gradients, err := grad.Of(cost, copies...)
	if err != nil {
		return goal, err
	}
	if err := t.addReads(loss.Graph(), &goal); err != nil {
		return goal, err
	}
	rates := t.newInput("the rates of a step", op.Form{Dtype: G.Float64, Shape: []int{len(t.groups) * ratesInGroup}})
	t.rates = rates.Value().Data().([]float64)
	for i, w := range t.weights {
		goal.Updates = append(goal.Updates, plan.Update{
			Name: "AdamW", Kernel: adamW{w.group}, State: G.Nodes{copies[i], w.mean, w.square}, Reads: G.Nodes{gradients[i], rates, cost},
		})
	}
	return goal, nil
}

// Keep promises that inputs which are not trained, such as frozen weights, stay as they are
// between steps. The rules are those of [machine.Machine.Keep].
func (t *Trainer) Keep(inputs ...*G.Node) error {
	for i, n := range inputs {
		if !t.replica.Inputs.Contains(n) {
			return fmt.Errorf("Keep: %w: inputs[%d] is %v, want an input node that the loss depends on", kernels.ErrOption, i, n)
		}
	}
	for _, n := range inputs {
		t.plan.Keep(t.replica.Copies[n])
	}
	return nil
}

// HostOps names the ops that a trainer on a device runs on the host. See [machine.Machine.HostOps].
func (t *Trainer) HostOps() []string { return t.plan.HostOps() }

// Steps returns the number of steps taken, those of a loaded checkpoint included.
func (t *Trainer) Steps() int { return t.steps }

// Sync brings the weights' values on the host up to date. On the CPU they always are.
func (t *Trainer) Sync() error {
	for _, w := range t.weights {
		if _, err := newest(w.node, w.form); err != nil {
			return fmt.Errorf("Sync: %w", err)
		}
	}
	return nil
}

// valueOf returns a node's memory on the host.
func valueOf(n *G.Node, f op.Form) (op.Tensor, error) {
	if n.Value() == nil {
		return op.Tensor{}, fmt.Errorf("%w: %s has no value, want one from G.Let or G.WithInit", kernels.ErrOption, n.Name())
	}
	t, err := op.TensorOf(n.Value(), f)
	return t, check.Named(n.Name(), err)
}

// newest is valueOf, fetched from the device if it is newer there.
func newest(n *G.Node, f op.Form) (op.Tensor, error) {
	t, err := valueOf(n, f)
	if err == nil {
		err = check.Named(n.Name(), op.Fetch(t))
	}
	return t, err
}

// Close leaves the trained values in the weights' nodes, and frees the rest. Call it before
// closing the device.
func (t *Trainer) Close() error { return check.Named("Close", t.plan.Close()) }
