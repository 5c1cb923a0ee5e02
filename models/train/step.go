package train

import (
	"fmt"
	"math"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/cpu/linalg"
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// Step runs the graph on the values now bound, moves the weights at the given fraction of
// each group's Rate, and returns the loss from before the move.
//
// If the loss is not finite, the error wraps [ErrDiverged] and nothing has moved, so you
// may go on with another batch. Nothing moves after an error about an input either. A
// finite loss whose gradient is not finite does spoil the weights, as it does in PyTorch.
func (t *Trainer) Step(fraction float64) (loss float64, err error) {
	defer op.Recover("Step", &err)
	if !isRate(fraction) {
		return 0, fmt.Errorf("Step: %w: fraction is %v, want a finite number, not below 0", kernels.ErrOption, fraction)
	}
	for i, g := range t.groups {
		s := linalg.NewAdamStep(t.steps+1, fraction*g.Rate, g.Decay)
		copy(t.rates[i*ratesInGroup:], []float64{s.Keep, s.Rate, s.Epsilon})
	}
	into, values := []op.Tensor{t.loss}, make([]G.Value, len(t.reads))
	for i, r := range t.reads {
		var to op.Tensor
		values[i], to = r.form.Reuse(*r.into)
		into = append(into, to)
	}
	if err = t.bind(); err == nil {
		err = t.plan.Run(into)
	}
	if err != nil {
		return 0, fmt.Errorf("Step: %w", err)
	}
	for i, r := range t.reads {
		*r.into = values[i]
	}
	if loss = scalar(t.loss); !isFinite(loss) {
		return loss, fmt.Errorf("Step: %w: the loss is %v", ErrDiverged, loss)
	}
	t.steps++
	return loss, nil
}

// bind gives the replica's inputs the values of the user's.
func (t *Trainer) bind() error {
	owners := make(map[*byte]*G.Node, len(t.weights))
	for _, w := range t.weights {
		value, err := op.TensorOf(w.node.Value(), w.form)
		if err != nil || !value.IsRowMajor() {
			if value, err = w.pack(); err != nil {
				return err
			}
		}
		if other := owners[&value.Raw[0]]; other != nil {
			return fmt.Errorf("%w: the weights %s and %s have one tensor, want one node for it", kernels.ErrOverlap, other.Name(), w.node.Name())
		}
		owners[&value.Raw[0]] = w.node
	}
	for _, n := range t.replica.Inputs {
		if n.Value() == nil {
			return fmt.Errorf("%w: %s has no value, want one from G.Let", kernels.ErrOption, n.Name())
		}
		if input := t.replica.Copies[n]; input.Value() != n.Value() {
			if err := G.Let(input, n.Value()); err != nil {
				return fmt.Errorf("%s: %w", n.Name(), err)
			}
		}
	}
	return nil
}

// pack binds a row-major copy to a weight that is a slice or is transposed.
func (w *weight) pack() (op.Tensor, error) {
	old, err := newest(w.node, w.form)
	if err != nil {
		return old, err
	}
	value, packed := w.form.Reuse(nil)
	old.PackInto(packed.Raw)
	return packed, G.Let(w.node, value)
}

func scalar(t op.Tensor) float64 {
	if t.Dtype == G.Float32 {
		return float64(op.Data[float32](t)[0])
	}
	return op.Data[float64](t)[0]
}

func isFinite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

// ratesInGroup is the number of fields in a linalg.AdamStep.
const ratesInGroup = 3

// adamW changes a weight and its two moments, unless the loss is not finite. It takes the
// gradient, the rates of all groups and the loss.
type adamW struct{ group int }

func (k adamW) RunAll(state, in []op.Tensor) error {
	if r := op.Data[float64](in[1])[k.group*ratesInGroup:]; isFinite(scalar(in[2])) {
		op.ByType(state[0], adam[float32], adam[float64])(state, in[0], linalg.AdamStep{Keep: r[0], Rate: r[1], Epsilon: r[2]})
	}
	return nil
}

func adam[T kernels.Float](state []op.Tensor, gradient op.Tensor, s linalg.AdamStep) {
	linalg.Adam(op.Data[T](state[0]), op.Data[T](state[1]), op.Data[T](state[2]), op.Data[T](gradient), s)
}

func (k adamW) LaunchAll(q device.Queue, state, in []op.Tensor) error {
	w, rates := state[0], in[1].Ptr+device.Ptr(k.group*ratesInGroup*device.Float64.Size())
	return q.Each(w.Elem().Kernel("adam"), w.Size(), w.Size(), w.Ptr, state[1].Ptr, state[2].Ptr, in[0].Ptr, rates, in[2].Ptr)
}

// Cosine is a schedule: the fraction of the peak rate for a step from 0 to steps-1. It rises
// over the first twentieth, and falls to 0 along half a cosine. Outside that range it is 0.
func Cosine(step, steps int) float64 {
	if step < 0 || step >= steps {
		return 0
	}
	warm := min(1, 20*float64(step+1)/float64(steps))
	return warm * (1 + math.Cos(math.Pi*float64(step)/float64(steps))) / 2
}
