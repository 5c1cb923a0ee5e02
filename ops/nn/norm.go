package nn

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/norm"
)

// A Norm holds the parameters of (x - mean) / √(variance + Eps) · Weight + Bias. The norms
// lose no digits to a mean that is far from 0.
type Norm struct {
	Weight, Bias   *G.Node // may be nil
	Mean, Variance *G.Node // BatchNorm's running statistics: named inputs
	Eps, Momentum  float64 // 0 means 1e-5, and 0.1
	Frozen         bool    // use the running statistics in training too
}

// BatchNorm normalises each channel of x, which is (N,C,...). The nodes of n are (C).
//
// In training it goes by the batch, and each run that succeeds moves the values of Mean and Variance,
// in place, by Momentum toward the batch's. In evaluation it goes by those values. If they have
// none yet, they start at 0 and 1. If both nodes are nil, it always goes by the batch.
//
// Mean and Variance are not weights to train. Weight files and checkpoints take them along by themselves.
func BatchNorm(x *G.Node, n Norm) (*G.Node, error) {
	f, err := channelsOf(x)
	if err == nil {
		err = n.check(f, f.Shape[1:2])
	}
	if err == nil {
		err = n.prepareStatistics(f)
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("BatchNorm: %w", err)
	case n.Mean == nil:
		return gorgonia.Compose("BatchNorm", stateless{Options: n.options()}, f, n.after(x)...)
	}
	k := gorgonia.BatchNorm{Options: n.options(), Momentum: cmp.Or(n.Momentum, 0.1), Frozen: n.Frozen}
	return gorgonia.Apply("BatchNorm", k, f, n.after(x, n.Mean, n.Variance)...)
}

// GroupNorm normalises each of so many groups of an item's channels. x is (N,C,...), and Weight
// and Bias are (C). A group for each channel is instance norm.
func GroupNorm(x *G.Node, groups int, n Norm) (*G.Node, error) {
	f, err := channelsOf(x)
	if err == nil && (groups < 1 || f.Shape[1]%groups != 0) {
		err = fmt.Errorf("%w: groups is %d, want a divisor of the channels of %v", op.ErrOption, groups, f.Shape)
	}
	if err == nil {
		err = cmp.Or(n.check(f, f.Shape[1:2]), n.checkStateless())
	}
	if err != nil {
		return nil, fmt.Errorf("GroupNorm: %w", err)
	}
	return gorgonia.Compose("GroupNorm", stateless{Options: n.options(), groups: groups}, f, n.after(x)...)
}

// LayerNorm normalises x over its last so many axes, whose shape Weight and Bias have.
func LayerNorm(x *G.Node, axes int, n Norm) (*G.Node, error) {
	f, err := op.FloatFormOf("x", x)
	if err == nil && (axes < 1 || axes > len(f.Shape)) {
		err = fmt.Errorf("%w: axes is %d, want a count of the last axes of %v", op.ErrOption, axes, f.Shape)
	}
	if err == nil {
		err = cmp.Or(n.check(f, f.Shape[len(f.Shape)-axes:]), n.checkStateless())
	}
	if err != nil {
		return nil, fmt.Errorf("LayerNorm: %w", err)
	}
	return gorgonia.Compose("LayerNorm", stateless{Options: n.options(), axes: axes}, f, n.after(x)...)
}

func (n Norm) options() norm.Options {
	return norm.Options{Epsilon: cmp.Or(n.Eps, 1e-5), HasWeight: n.Weight != nil, HasBias: n.Bias != nil}
}

// after appends those of Weight and Bias that are not nil.
func (n Norm) after(inputs ...*G.Node) G.Nodes {
	return slices.DeleteFunc(append(inputs, n.Weight, n.Bias), func(input *G.Node) bool { return input == nil })
}

// A stateless norm goes by groups, by axes, or else by the batch.
type stateless struct {
	norm.Options
	groups, axes int
}

func (s stateless) Compose(in []*op.Term) *op.Term {
	weight, bias := s.Affine(in[1:])
	switch {
	case s.groups > 0:
		return norm.Group(in[0], s.groups, weight, bias, s.Epsilon)
	case s.axes > 0:
		return norm.Layer(in[0], s.axes, weight, bias, s.Epsilon)
	}
	return norm.Batch(in[0], weight, bias, s.Epsilon, nil)
}

func channelsOf(x *G.Node) (op.Form, error) {
	f, err := op.FloatFormOf("x", x)
	if err == nil && len(f.Shape) < 2 {
		err = fmt.Errorf("%w: x is %v, want (N,C,...)", op.ErrShape, f.Shape)
	}
	return f, err
}

// check wants each node to be nil, or to have x's type and the given shape.
func (n Norm) check(x op.Form, shape []int) error {
	if !(n.Eps >= 0 && n.Eps <= math.MaxFloat32 && n.Momentum >= 0 && n.Momentum <= 1) {
		return fmt.Errorf("%w: Eps is %v and Momentum %v, want a finite number from 0 on, and 0 to 1", op.ErrOption, n.Eps, n.Momentum)
	}
	for i, node := range (G.Nodes{n.Weight, n.Bias, n.Mean, n.Variance}) {
		if node == nil {
			continue
		}
		name := [...]string{"Weight", "Bias", "Mean", "Variance"}[i]
		switch f, err := op.FormOf(name, node); {
		case err != nil:
			return err
		case f.Dtype != x.Dtype:
			return fmt.Errorf("%w: %s is %v, want %v as x is", op.ErrType, name, f.Dtype, x.Dtype)
		case !slices.Equal(f.Shape, shape):
			return fmt.Errorf("%w: %s is %v, want %v for x %v", op.ErrShape, name, f.Shape, shape, x.Shape)
		}
	}
	return nil
}

func (n Norm) checkStateless() error {
	if n.Mean != nil || n.Variance != nil || n.Frozen {
		return fmt.Errorf("%w: Mean, Variance or Frozen is set, want none: only BatchNorm has running statistics", op.ErrOption)
	}
	return nil
}

// prepareStatistics checks Mean and Variance, and gives them their first values if they have none.
func (n Norm) prepareStatistics(x op.Form) error {
	switch {
	case n.Mean == nil && n.Variance == nil && !n.Frozen:
		return nil
	case n.Mean == nil || n.Variance == nil || !n.Mean.IsVar() || !n.Variance.IsVar() || n.Mean == n.Variance:
		return fmt.Errorf("%w: Mean is %v and Variance %v, want two input nodes with different names (G.WithName)", op.ErrOption, n.Mean, n.Variance)
	}
	for first, node := range (G.Nodes{n.Mean, n.Variance}) {
		if node.Value() != nil {
			continue
		}
		value, t := op.Form{Dtype: x.Dtype, Shape: x.Shape[1:2]}.Reuse(nil)
		t.SetFloats(slices.Repeat([]float64{float64(first)}, t.Size()))
		if err := G.Let(node, value); err != nil {
			return err
		}
	}
	return nil
}
