// Package train lowers a loss with AdamW, on the CPU or on a GPU, and saves checkpoints.
//
//	trainer, err := train.New(loss, nil, train.Group{Weights: model.Weights, Rate: 1e-3})
//	for step := range steps {
//		// Bind or fill the next batch.
//		value, err := trainer.Step(train.Cosine(step, steps))
//	}
//	err = trainer.Close()
//
// A step runs as a machine of package machine does, and always in training mode. On a device it
// uploads the inputs that have changed, downloads the loss and the new weights, and waits once.
package train

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/vm"
	"github.com/gorgonia-spatial/spatial/ops/machine"
)

// ErrDiverged is wrapped by the error of a step whose loss or gradients are NaN or infinite.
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
// It changes the weights' values in place, on the CPU and on a device alike. You may read
// or change them between steps.
type Trainer struct {
	runner  vm.Runner
	loss    *G.Node
	inputs  map[*G.Node]bool // that the loss depends on
	groups  []Group
	weights []*weight
	steps   int
	seed    uint64

	moments    op.Tensor // of all the weights
	settings   op.Tensor // for [adamW]
	verdict    op.Tensor // of [judge], in the latest step
	statements G.Nodes   // the G.Reads and G.Sets that a step carries out
	nodes      int       // that the graph had when those were listed
	state      []gorgonia.State
	draws      bool
	addresses  []uintptr // of the weights, when they were last found to lie apart
}

// A weight is one of the user's nodes, with its moments.
type weight struct {
	node         *G.Node
	mean, square op.Tensor
	group        int
}

// New plans the steps that lower loss, a float32 or float64 scalar, on a device or on the
// CPU if d is nil. It leaves the graph as it is: G.Grad need not have been called, and may
// have been. The loss may be made of gradients, as a gradient penalty is: see grad.Of.
//
// A step also fills each G.Read, such as one of a metric, and carries out each G.Set, unless
// that needs an input which the loss does not.
func New(loss *G.Node, d machine.Device, groups ...Group) (t *Trainer, err error) {
	defer op.Recover("train.New", &err)
	t = &Trainer{loss: loss, groups: slices.Clone(groups), seed: rand.Uint64()}
	t.runner = vm.Runner{Device: d, Describe: t.describe, ModeOf: func(G.Op) gorgonia.Mode { return gorgonia.Training }}
	if err = t.addWeights(); err == nil {
		t.allocate()
		t.findStatements()
		err = t.runner.Plan()
	}
	if err != nil {
		return nil, fmt.Errorf("train.New: %w", err)
	}
	return t, nil
}

// addWeights checks the arguments, and lists the weights.
func (t *Trainer) addWeights() error {
	loss, err := op.FloatFormOf("loss", t.loss)
	switch {
	case err != nil:
		return err
	case len(loss.Shape) > 0:
		return fmt.Errorf("%w: loss is %v, want a scalar, such as ops.Mean gives", op.ErrShape, loss.Shape)
	}
	t.inputs = map[*G.Node]bool{}
	for _, n := range gorgonia.Below(t.loss) {
		t.inputs[n] = n.IsVar()
	}
	groupOf := map[*G.Node]int{}
	for g, group := range t.groups {
		if !isRate(group.Rate) || !isRate(group.Decay) {
			return fmt.Errorf("%w: groups[%d] has Rate %v and Decay %v, want finite numbers, not below 0", op.ErrOption, g, group.Rate, group.Decay)
		}
		for i, n := range group.Weights {
			what := fmt.Sprintf("groups[%d].Weights[%d]", g, i)
			f, err := op.FloatFormOf(what, n)
			switch other, listed := groupOf[n]; {
			case err != nil:
				return err
			case !t.inputs[n]:
				return fmt.Errorf("%w: %s is %v, want an input node that the loss depends on", op.ErrOption, what, n)
			case gorgonia.IsStatistic(n):
				return fmt.Errorf("%w: %s is %v, a BatchNorm's running statistic; want only weights, as a step moves the statistics by itself", op.ErrOption, what, n)
			case f.Dtype != loss.Dtype:
				return fmt.Errorf("%w: %s is %v, want %v as the loss is", op.ErrType, what, f.Dtype, loss.Dtype)
			case listed && other != g:
				return fmt.Errorf("%w: %s is %v, which groups[%d] has too; want each weight in one group", op.ErrOption, what, n, other)
			case !listed: // shared weights are often listed twice
				t.weights, groupOf[n] = append(t.weights, &weight{node: n, group: g}), g
			}
		}
	}
	if len(t.weights) == 0 {
		return fmt.Errorf("%w: there are no weights, want a Group with some", op.ErrOption)
	}
	return nil
}

// allocate puts each weight's two moments side by side, in one array for all.
func (t *Trainer) allocate() {
	size := 0
	for _, w := range t.weights {
		size += 2 * gorgonia.Leaf(w.node).Size()
	}
	t.moments = op.Form{Dtype: t.loss.Dtype(), Shape: []int{size}}.Allocate()
	rest := t.moments.Raw
	for _, w := range t.weights {
		f := gorgonia.Leaf(w.node).Form
		w.mean, w.square, rest = f.In(rest), f.In(rest[f.Bytes():]), rest[2*f.Bytes():]
	}
	numbers := func(n int) op.Tensor { return op.Form{Dtype: G.Float64, Shape: []int{n}}.Allocate() }
	t.settings, t.verdict = numbers(1+len(t.groups)*settingsInGroup), numbers(2)
	op.Data[float64](t.settings)[0] = math.Inf(1)
}

func isRate(v float64) bool { return v >= 0 && !math.IsInf(v, 1) }

// Seed decides the random numbers of all later steps, such as dropout's. By default it is random.
func (t *Trainer) Seed(seed uint64) { t.seed = seed }

// Clip makes later steps scale the gradients down, all by one factor, whenever their norm is above
// limit, as PyTorch's clip_grad_norm_ does. By default the limit is infinite. Like the rates, it is not in a checkpoint.
func (t *Trainer) Clip(limit float64) error {
	if !(limit > 0) {
		return fmt.Errorf("Clip: %w: limit is %v, want a number above 0, or infinity for none", op.ErrOption, limit)
	}
	op.Data[float64](t.settings)[0] = limit
	return nil
}

// GradientNorm returns the root of the sum of the squares of all gradients in the latest step,
// before any clipping. It is NaN if that step diverged.
func (t *Trainer) GradientNorm() float64 { return op.Data[float64](t.verdict)[1] }

// Keep says that inputs which are not trained, such as frozen weights, seldom change. The rules
// are those of [machine.Machine.Keep].
func (t *Trainer) Keep(inputs ...*G.Node) error {
	for i, n := range inputs {
		if !t.inputs[n] {
			return fmt.Errorf("Keep: %w: inputs[%d] is %v, want an input node that the loss depends on", op.ErrOption, i, n)
		}
	}
	t.runner.Keep(inputs...)
	return nil
}

// HostOps names the ops that a trainer on a device runs on the host. See [machine.Machine.HostOps].
func (t *Trainer) HostOps() []string { return t.runner.HostOps() }

// Steps returns the number of steps taken, those of a loaded checkpoint included.
func (t *Trainer) Steps() int { return t.steps }

// Sync brings the moments back from a device, as Save and Close do. The weights are always up to date.
func (t *Trainer) Sync() error { return check.Named("Sync", t.runner.Sync()) }

// Close frees the trainer's memory on a device. Call it before closing that.
func (t *Trainer) Close() error { return check.Named("Close", t.runner.Close()) }
