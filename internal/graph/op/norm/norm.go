// Package norm holds the kernels of batch, group and layer norms and of dropout, and makes their terms.
//
// The constructors check no shapes. x is (N,C,...) unless said otherwise. A weight or a bias may be
// nil, and may have any shape with the right number of elements.
package norm

import (
	"fmt"
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/cpu/norms"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
)

// Options are the part of a node's kernel that all norms have.
type Options struct {
	Epsilon            float64
	HasWeight, HasBias bool
}

// Affine finds the weight and the bias in a list of those that the norm has.
func (o Options) Affine(given []*op.Term) (weight, bias *op.Term) {
	if o.HasWeight {
		weight = given[0]
	}
	if o.HasBias {
		bias = given[len(given)-1]
	}
	return weight, bias
}

// Batch normalises each channel by its mean and variance in the batch. Each run that succeeds
// hands those to track, unless that is nil: the means, and then the unbiased variances.
func Batch(x, weight, bias *op.Term, epsilon float64, track func(statistics []float64) error) *op.Term {
	l := layoutOf(x, 0)
	if l.Count() == 1 {
		return x.Refuse(x.Form, fmt.Errorf("%w: BatchNorm trains on %v, want more than one value in each channel", op.ErrShape, x.Shape))
	}
	y, moments := normalized("BatchNorm", l, x, weight, bias, epsilon)
	if track != nil {
		y.Effects = []op.Effect{{Value: moments, Store: func(value op.Tensor) error {
			m, count := norms.MomentsIn(value.Floats()), float64(l.Count())
			for c := range l.Channels {
				m.Centre[c] += m.Excess[c]
				m.Variance[c] *= count / (count - 1)
			}
			return track(slices.Concat(m.Centre, m.Variance))
		}}}
	}
	return y
}

// Frozen normalises each channel by a given mean and variance. It is made of elementwise terms, which a plan can fuse.
func Frozen(x, weight, bias, mean, variance *op.Term, epsilon float64) *op.Term {
	shape := slices.Repeat([]int{1}, len(x.Shape))
	shape[1] = x.Shape[1]
	spread := func(t *op.Term) *op.Term { return array.Spread(t.Shaped(shape...), x.Shape) }
	factor := array.InverseSqrt.Of(array.Add.With(variance, epsilon))
	if weight != nil {
		factor = array.Mul.Of(factor, weight.As(factor.Form))
	}
	y := array.Mul.Of(array.Sub.Of(x, spread(mean)), spread(factor))
	if bias != nil {
		y = array.Add.Of(y, spread(bias))
	}
	return y
}

// Group normalises each of so many groups of an item's channels. The weight and the bias go by channel.
func Group(x *op.Term, groups int, weight, bias *op.Term, epsilon float64) *op.Term {
	y, _ := normalized("GroupNorm", layoutOf(x, groups), x, weight, bias, epsilon)
	return y
}

// Layer normalises any x over its last so many axes. The weight and the bias have an element for each of theirs.
func Layer(x *op.Term, axes int, weight, bias *op.Term, epsilon float64) *op.Term {
	count := op.Form{Shape: x.Shape[len(x.Shape)-axes:]}.Size()
	y, _ := normalized("LayerNorm", norms.Layout{Items: x.Size() / count, Channels: count, Pixels: 1, Groups: 1}, x, weight, bias, epsilon)
	return y
}

func layoutOf(x *op.Term, groups int) norms.Layout {
	return norms.Layout{Items: x.Shape[0], Channels: x.Shape[1], Pixels: op.Form{Shape: x.Shape[2:]}.Size(), Groups: groups}
}

func normalized(name string, l norms.Layout, x, weight, bias *op.Term, epsilon float64) (y, moments *op.Term) {
	if weight == nil && bias == nil {
		l = l.Joined()
	}
	or := func(given *op.Term, neutral float64) *op.Term {
		if given != nil {
			return given
		}
		return array.Spread(op.Number(neutral, x), []int{l.Channels})
	}
	moments = op.Call(name+"Moments", measure{l, epsilon}, op.Form{Dtype: x.Dtype, Shape: []int{norms.MomentRows, l.Sets()}}, x)
	return op.Call(name, normalize{l, epsilon}, x.Form, x, or(weight, 1), or(bias, 0), moments), moments
}
