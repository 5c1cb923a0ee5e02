package rules

import (
	"slices"

	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/norm"
)

// perChannel returns input i, which has a number for each channel, in the type of the first.
func (c *Call) perChannel(i int) term {
	x, t := c.In[0], c.In[i]
	want(len(x.Shape) >= 2 && slices.Equal(t.Shape, x.Shape[1:2]), "input %d is %v, want a number for each channel of %v", i, t.Shape, x.Shape)
	return array.Convert(t, x.Dtype)
}

func batchNorm(c *Call) term {
	return norm.Frozen(c.In[0], c.perChannel(1), c.perChannel(2), c.perChannel(3), c.perChannel(4), c.float("epsilon", 1e-5))
}

// NormedWeights returns the weights and the bias of a convolution that does a batch norm's work too.
// It returns nil unless both nodes have sound constants. Inputs that are not lowered yet are nil.
func NormedWeights(conv, batch *Call) []op.Tensor {
	if len(conv.In) < 2 || len(conv.In) > 3 || conv.Node.In[0] == nil || len(batch.In) != 5 {
		return nil
	}
	w := conv.In[1]
	if w == nil || op.LiteralOf(w) == nil || !w.IsFloat() || len(w.Shape) < 3 || w.Size() == 0 {
		return nil
	}
	zeros := op.Literal(formOf(w, w.Shape[:1]).Allocate())
	bias := zeros
	if len(conv.In) == 3 && conv.Node.In[2] != nil {
		bias = conv.In[2]
	}
	if slices.ContainsFunc(append(terms{bias}, batch.In[1:]...), func(t term) bool { return t == nil || op.LiteralOf(t) == nil || !t.Equal(zeros.Form) }) {
		return nil
	}
	normed := func(x, shift, mean term) term {
		c := Call{Model: batch.Model, Node: batch.Node, In: terms{x.Shaped(1, zeros.Size(), x.Size()/zeros.Size()), batch.In[1], shift, mean, batch.In[4]}}
		if y, err := c.Apply(); err == nil {
			return y[0].As(x.Form)
		}
		return x.Refuse(x.Form, ErrUnsupported)
	}
	weights, _ := op.Evaluate(normed(w, zeros, zeros), normed(bias, batch.In[2], batch.In[3])) // the nodes report any error themselves
	return weights
}

func instanceNorm(c *Call) term {
	scale, bias := c.perChannel(1), c.perChannel(2)
	return norm.Group(c.In[0], scale.Size(), scale, bias, c.float("epsilon", 1e-5))
}

func layerNorm(c *Call) terms {
	x, scale, bias, axis, epsilon := c.In[0], c.In[1], c.in(2), c.axis(-1), c.float("epsilon", 1e-5)
	axes, within := upTo(len(x.Shape))[axis:], x.Shape[axis:]
	mean := array.Mean.Of(x, axes...)
	if x.Size() == 0 {
		return terms{x, array.Convert(mean, tensor.Float32), array.Convert(mean, tensor.Float32)}
	}
	var y term
	if slices.Equal(scale.Shape, within) && (bias == nil || slices.Equal(bias.Shape, within)) {
		y = norm.Layer(x, len(axes), scale, bias, epsilon)
	} else if y = array.Mul.Of(norm.Layer(x, len(axes), nil, nil, epsilon), stretched(scale, x.Shape)); bias != nil {
		y = array.Add.Of(y, stretched(bias, x.Shape))
	}
	variance := array.Mean.Of(array.Square.Of(array.Sub.Of(x, mean)), axes...)
	return terms{y, array.Convert(mean, tensor.Float32), array.Convert(array.InverseSqrt.Of(array.Add.With(variance, epsilon)), tensor.Float32)}
}
