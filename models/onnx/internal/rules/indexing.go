package rules

import (
	"bytes"
	"slices"

	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/index"
)

func gather(c *Call) term {
	x, picks, axis := c.In[0], c.In[1], c.axis(0)
	taken := index.Take(x, picks, axis)
	if op.LiteralOf(picks) != nil && picks.Size() == 1 { // a slice needs no index at run time, and often no copy
		if i, n := c.number(1, 0), x.Shape[axis]; i >= float64(-n) && i < float64(n) {
			start := within(int(i), n, 0, n)
			return array.Slice(x, axis, start, start+1).As(taken.Form)
		}
	}
	return taken
}

// alongAxis checks the indices of GatherElements and ScatterElements.
func (c *Call) alongAxis() int {
	x, picks, axis := c.In[0].Shape, c.In[1].Shape, c.axis(0)
	for i := range max(len(x), len(picks)) {
		want(len(x) == len(picks) && (i == axis || picks[i] <= x[i]), "the indices are %v, want them within %v but for axis %d", picks, x, axis)
	}
	return axis
}

func gatherElements(c *Call) term { return index.TakeAlong(c.In[0], c.In[1], c.alongAxis()) }

// byTuples checks the indices of GatherND and ScatterND, and returns what they point at.
func (c *Call) byTuples(batchAxes int) term {
	x, picks := c.In[0].Shape, c.In[1].Shape
	want(batchAxes >= 0 && batchAxes < len(picks) && picks[len(picks)-1] > 0 && picks[len(picks)-1] <= len(x)-batchAxes && slices.Equal(x[:batchAxes], picks[:batchAxes]),
		"the indices are %v, want tuples for axes of %v after a batch of %d axes", picks, x, batchAxes)
	return index.TakeAt(c.In[0], c.In[1], batchAxes)
}

func gatherND(c *Call) term { return c.byTuples(c.int("batch_dims", 0)) }

func (c *Call) merge() index.Merge {
	return map[string]index.Merge{"add": index.Add, "mul": index.Mul, "max": index.Max, "min": index.Min}[c.text("reduction", "none")]
}

func scatterElements(c *Call) term {
	x, picks, updates, axis := c.In[0], c.In[1], c.In[2], c.alongAxis()
	want(slices.Equal(updates.Shape, picks.Shape), "the updates are %v, want %v like the indices", updates.Shape, picks.Shape)
	if updates.Size() == 0 {
		return x
	}
	return index.PutAlong(x, picks, updates, axis, c.merge())
}

func scatterND(c *Call) term {
	x, picks, updates, shape := c.In[0], c.In[1], c.In[2], c.byTuples(0).Shape
	want(slices.Equal(updates.Shape, shape), "the updates are %v, want %v", updates.Shape, shape)
	if updates.Size() == 0 {
		return x
	}
	return index.PutAt(x, picks, updates, c.merge())
}

func nonZero(c *Call) term {
	shape := c.In[0].Shape
	if len(shape) == 0 { // as in ONNX Runtime
		shape = []int{1}
	}
	mask := literal(tensor.Bool, elements[bool](c, 0, tensor.Bool), shape...)
	return index.NonZero(mask, bytes.Count(op.LiteralOf(mask).Raw, []byte{1}))
}
