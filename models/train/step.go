package train

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	G "gorgonia.org/gorgonia"

	"context"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/cpu/adam"
	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// Step runs the graph on the values now bound, moves the weights at the given fraction of
// each group's Rate, and returns the loss from before the move.
//
// If the loss or a gradient is not finite, the error wraps [ErrDiverged] and nothing has moved,
// not even running statistics, so you may go on with another batch. Nothing moves after an error
// about an input either.
func (t *Trainer) Step(fraction float64) (loss float64, err error) {
	defer op.Recover("Step", &err)
	if !isRate(fraction) {
		return 0, fmt.Errorf("Step: %w: fraction is %v, want a finite number, not below 0", op.ErrOption, fraction)
	}
	for i, g := range t.groups {
		s := adam.NewStep(t.steps+1, fraction*g.Rate, g.Decay)
		copy(stepIn(op.Data[float64](t.settings), i), []float64{s.Keep, s.Rate, s.Epsilon})
	}
	err = t.run()
	loss = op.Data[float64](t.verdict)[0]
	switch {
	case err != nil:
		return 0, fmt.Errorf("Step: %w", err)
	case !isFinite(loss):
		return loss, fmt.Errorf("Step: %w: the loss is %v", ErrDiverged, loss)
	case !isFinite(t.GradientNorm()):
		return loss, fmt.Errorf("Step: %w: the loss is %v, but a gradient or a statistic is not finite", ErrDiverged, loss)
	}
	t.steps++
	return loss, check.Named("Step", t.runner.Commit())
}

func (t *Trainer) run() error {
	if err := cmp.Or(t.runner.Refresh(t.findStatements()), t.checkApart()); err != nil {
		return err
	}
	into, values := []op.Tensor{t.verdict}, map[*G.Value]G.Value{}
	for _, n := range t.statements {
		if target := gorgonia.ReadTarget(n); target != nil {
			value, to := gorgonia.Leaf(gorgonia.Inputs(n)[0]).Reuse(*target)
			into, values[target] = append(into, to), value
		}
	}
	if err := t.runner.Run(context.Background(), into); err != nil {
		return err
	}
	for target, value := range values {
		*target = value
	}
	return nil
}

// checkApart refuses weights that share elements, as one that is a view of another does.
func (t *Trainer) checkApart() (err error) {
	values, addresses := make([]op.Tensor, len(t.weights)), make([]uintptr, len(t.weights))
	for i, w := range t.weights {
		if values[i], err = gorgonia.ValueOf(w.node); err != nil {
			return err
		}
		addresses[i] = values[i].Address()
	}
	if slices.Equal(addresses, t.addresses) {
		return nil
	}
	owners := map[uintptr]*G.Node{}
	for i, overlaps := range op.Overlapping(values) {
		if !overlaps {
			continue
		}
		for _, at := range values[i].Offsets() {
			element, w := addresses[i]+uintptr(at)*values[i].Dtype.Size(), t.weights[i].node
			if other := owners[element]; other != nil {
				return fmt.Errorf("%w: the weights %s and %s have one tensor, or views of it; want one node for it, and ops such as G.Transpose for the rest",
					kernels.ErrOverlap, other.Name(), w.Name())
			}
			owners[element] = w
		}
	}
	t.addresses = addresses
	return nil
}

func isFinite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

// Cosine is a schedule: the fraction of the peak rate for a step from 0 to steps-1. It rises
// over the first twentieth, and falls to 0 along half a cosine. Outside that range it is 0.
func Cosine(step, steps int) float64 {
	if step < 0 || step >= steps {
		return 0
	}
	warm := min(1, 20*float64(step+1)/float64(steps))
	return warm * (1 + math.Cos(math.Pi*float64(step)/float64(steps))) / 2
}
