package gorgonia

import (
	"fmt"
	"math"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/norm"
)

// A BatchNorm is the kernel of one of ours that has running statistics. It takes x, the mean and the
// variance, and then the weight and the bias if it has them.
type BatchNorm struct {
	Expanded
	norm.Options
	Momentum float64
	Frozen   bool
}

// Expand implements [Formula].
func (k BatchNorm) Expand(l *Lowering, t *op.Term) *op.Term {
	x, mean, variance := t.In[0], t.In[1], t.In[2]
	weight, bias := k.Affine(t.In[3:])
	var track func([]float64) error
	if mean.Input != nil && variance.Input != nil { // as they are not in a gradient
		r := running{[2]*op.Input{mean.Input, variance.Input}, k.Momentum}
		l.State, track = append(l.State, r), r.blend
	}
	frozen := func() *op.Term { return norm.Frozen(x, weight, bias, mean, variance, k.Epsilon) }
	switch {
	case k.Frozen:
		return frozen()
	case l.modeOf == nil:
		return nil
	}
	return l.ByMode(nil, func() *op.Term { return norm.Batch(x, weight, bias, k.Epsilon, track) }, frozen)
}

// Derive implements [op.Kernel].
func (k BatchNorm) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	return t.Backward(i, formulaGrad{of: k, input: i}, d)
}

// blended moves a batch's statistics to where the running ones go next, and reports whether those are finite.
func blended(batch, old []float64, momentum float64) bool {
	for i := range batch {
		if batch[i] = momentum*batch[i] + (1-momentum)*old[i]; !(math.Abs(batch[i]) <= math.MaxFloat64) {
			return false
		}
	}
	return true
}

// running is the [State] of a [BatchNorm], which lies in the values of two inputs.
type running struct {
	inputs   [2]*op.Input
	momentum float64
}

// Get leaves out an input that has no value, which the next run reports.
func (r running) Get() (values []float64) {
	for _, in := range r.inputs {
		if t, err := in.Value(); err == nil {
			values = append(values, t.Floats()...)
		}
	}
	return values
}

func (r running) Set(values []float64) {
	for _, in := range r.inputs {
		if t, err := in.Value(); err == nil && values != nil {
			t.SetFloats(values)
			values = values[t.Size():]
		}
	}
}

func (r running) blend(batch []float64) error {
	old := r.Get()
	if len(old) != len(batch) {
		return fmt.Errorf("BatchNorm: %w: Mean or Variance has no value of its node's type and shape", op.ErrOption)
	}
	if blended(batch, old, r.momentum) {
		r.Set(batch)
	}
	return nil
}

// IsStatistic reports whether n is the running mean or variance of a [BatchNorm].
func IsStatistic(n *G.Node) bool {
	return slices.ContainsFunc(Users(n), func(user *G.Node) bool {
		_, ok := KernelOf(user).(BatchNorm)
		return ok && slices.Contains(Inputs(user)[1:3], n)
	})
}

// ownStatistics returns the inputs that hold the statistics of each [BatchNorm] that has one of
// the weights. A norm that has neither a weight nor a bias goes with any weight that its x depends on.
func ownStatistics(weights G.Nodes) (statistics G.Nodes) {
	for _, n := range nodesBeside(weights) {
		if _, ok := KernelOf(n).(BatchNorm); !ok {
			continue
		}
		owners := Inputs(n)[3:]
		if len(owners) == 0 {
			owners = Inputs(n)[:1]
		}
		if slices.ContainsFunc(owners, func(owner *G.Node) bool { return slices.ContainsFunc(Below(owner), weights.Contains) }) {
			statistics = append(statistics, Inputs(n)[1:3]...)
		}
	}
	return statistics
}
