package rules

import (
	"math"
	"reflect"
	"slices"

	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/index"
)

// reduction returns the rule of a statistic that has the given value for no elements.
func reduction(s array.Statistic, ofNothing float64) func(*Call) terms {
	return one(func(c *Call) term {
		x, given := c.In[0], c.list("axes", 1)
		if len(given) == 0 && c.flag("noop_with_empty_axes") {
			return x
		}
		axes := axesOrAll(given, len(x.Shape))
		switch {
		case x.Size() == 0:
			out := x.Form
			for _, axis := range axes {
				out = withAxis(out, axis, 1)
			}
			return c.kept(stretched(saturated(x, ofNothing), out.Shape), axes...)
		case s == array.Mean && !x.IsFloat():
			x = array.Convert(x, tensor.Float64)
		}
		return c.kept(array.Convert(s.Of(x, axes...), c.In[0].Dtype), axes...)
	})
}

// saturated is scalar, where an infinity stands for an end of an integer type's range.
func saturated(like term, value float64) term {
	if like.IsFloat() || !math.IsInf(value, 0) {
		return scalar(like, value)
	}
	var end int64
	if like.Dtype.Kind() >= reflect.Int && like.Dtype.Kind() <= reflect.Int64 {
		end = -1 << (like.Dtype.Bits() - 1)
	}
	if value > 0 {
		end = ^end
	}
	return array.Convert(literal(tensor.Int64, []int64{end}), like.Dtype)
}

// kept drops the axes that were reduced, unless the node keeps them.
func (c *Call) kept(y term, axes ...int) term {
	if c.int("keepdims", 1) == 0 {
		return without(y, axes...)
	}
	return y
}

func globalPool(s array.Statistic) func(*Call) terms {
	return one(func(c *Call) term {
		x := c.In[0]
		want(len(x.Shape) > 2, "the input is %v, want (N,C) and sides", x.Shape)
		return s.Of(x, upTo(len(x.Shape))[2:]...)
	})
}

func extreme(least bool) func(*Call) terms {
	return one(func(c *Call) term {
		k := index.Extreme{Axis: c.axis(0), Least: least, Last: c.flag("select_last_index")}
		return c.kept(k.Of(c.In[0]), k.Axis)
	})
}

// topK always sorts, which is one of the orders that a node without "sorted" allows.
func topK(c *Call) terms {
	x, axis, k := c.In[0], c.axis(-1), c.int("k", -1)
	if !c.moved("k", 1) {
		k = int(min(c.number(1, -1), math.MaxInt32))
	}
	want(k >= 0 && k <= x.Shape[axis], "k is %d, want 0 to %d", k, x.Shape[axis])
	if out := withAxis(x.Form, axis, k); out.Size() == 0 {
		return terms{empty(out), indices(nil, out.Shape...)}
	}
	values, places := array.TopK(x, k, axis, c.int("largest", 1) == 0)
	return terms{values, places}
}

func softmax(c *Call) term {
	x := c.In[0]
	if c.Model.Opset >= 13 {
		return array.Softmax(x, c.axis(-1))
	}
	axis := c.axis(1) // from which on all axes count as one
	return array.Softmax(x.Shaped(count(x.Shape[:axis]), count(x.Shape[axis:])), 1).Shaped(slices.Clone(x.Shape)...)
}
