package rules

import (
	"math"
	"slices"

	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/index"
	"github.com/gorgonia-spatial/spatial/internal/ints"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/models/onnx/internal/file"
)

func concat(c *Call) term {
	if !c.has("axis") {
		fail(file.ErrFormat, "the attribute axis is missing")
	}
	axis, like := c.axis(0), c.In[0]
	var filled terms
	for _, part := range c.In {
		want(len(part.Shape) == len(like.Shape), "%v and %v differ in rank", like.Shape, part.Shape)
		if part.Size() > 0 {
			filled, like = append(filled, part), part
		}
	}
	// ONNX Runtime lets an empty part have any other lengths, and PyTorch's exports count on that.
	for _, part := range filled {
		want(withAxis(part.Form, axis, 0).Equal(withAxis(like.Form, axis, 0)), "%v and %v differ in more than axis %d", part.Shape, like.Shape, axis)
	}
	switch len(filled) {
	case 0:
		return array.Concat(axis, c.In...)
	case 1:
		return like
	}
	return array.Concat(axis, filled...)
}

func expand(c *Call) term {
	return stretched(c.In[0], broadcast(c.In[0].Shape, checked(c.integers(1))))
}

func tile(c *Call) term {
	x, repeats := c.In[0], checked(c.integers(1))
	want(len(repeats) == len(x.Shape), "the repeats are %v, want one for each axis of %v", repeats, x.Shape)
	var once, repeated, shape []int
	for axis, n := range x.Shape {
		once, repeated = append(once, 1, n), append(repeated, repeats[axis], n)
		shape = append(shape, count(checked([]int{repeats[axis], n})))
	}
	return array.Spread(x.Shaped(once...), repeated).Shaped(checked(shape)...)
}

func transpose(c *Call) term {
	x, order := c.In[0], c.ints("perm")
	if !c.has("perm") {
		order = upTo(len(x.Shape))
		slices.Reverse(order)
	}
	want(len(order) == len(x.Shape), "perm is %v, want each axis of %v", order, x.Shape)
	return array.Transpose(x, axesOf(order, len(x.Shape))...)
}

func slice(c *Call) term {
	x, starts, ends, axes, steps := c.In[0], c.list("starts", 1), c.list("ends", 2), c.list("axes", 3), c.integers(4)
	if axes == nil {
		axes = upTo(len(starts))
	}
	if steps == nil {
		steps = ones(len(starts))
	}
	want(len(ends) == len(starts) && len(axes) == len(starts) && len(steps) == len(starts) && !slices.Contains(steps, 0),
		"starts, ends, axes and steps are %v, %v, %v and %v, want as many of each, and no step of 0", starts, ends, axes, steps)
	shape, from := slices.Clone(x.Shape), array.Whole(x.Shape)
	var flipped []int
	for i, axis := range axesOf(axes, len(shape)) {
		n, step := shape[axis], max(steps[i], -steps[i])
		low, high := within(starts[i], n, 0, n), within(ends[i], n, 0, n)
		if steps[i] < 0 {
			low, high = within(ends[i], n, -1, n-1)+1, within(starts[i], n, 0, n-1)+1
		}
		if shape[axis] = 0; high <= low {
			continue
		}
		if shape[axis] = (high-low-1)/step + 1; steps[i] < 0 {
			low, flipped = high-1-(shape[axis]-1)*step, append(flipped, axis)
		}
		from.Offset += low * from.Strides[axis]
		from.Strides[axis] *= min(step, n)
	}
	if count(shape) == 0 {
		return empty(formOf(x, shape))
	}
	x = array.Move{Shape: shape, To: array.Whole(shape), From: from}.Of(x, shape...)
	for _, axis := range flipped {
		x = index.Take(x, array.Sub.Of(indices([]int{-1}), index.Count(shape[axis])), axis)
	}
	return x
}

func split(c *Call) (parts terms) {
	x, axis, lengths, outputs := c.In[0], c.axis(0), c.list("split", 1), len(c.Node.Out)
	rest := x.Shape[axis]
	want(c.int("num_outputs", outputs) == outputs && (lengths == nil || len(lengths) == outputs),
		"it has %d outputs, and asks for another number", outputs)
	for i := range outputs {
		length, start := min(rest, ints.CeilDiv(x.Shape[axis], outputs)), x.Shape[axis]-rest
		if lengths != nil {
			length = lengths[i]
		}
		rest -= length
		want(length >= 0 && rest >= 0 && (rest == 0 || i < outputs-1), "the lengths %v do not make up axis %d of %v", lengths, axis, x.Shape)
		parts = append(parts, array.Slice(x, axis, start, start+length))
	}
	return parts
}

func pad(c *Call) term {
	x, pads, axes := c.In[0], c.list("pads", 1), axesOrAll(c.integers(3), len(c.In[0].Shape))
	want(len(pads) == 2*len(axes), "the pads are %v, want two for each of the axes %v", pads, axes)
	shape, before, after := slices.Clone(x.Shape), make([]int, len(x.Shape)), make([]int, len(x.Shape))
	for i, axis := range axes {
		low, high := pads[i], pads[len(axes)+i]
		start, end := max(0, -low), x.Shape[axis]+min(0, high)
		want(start <= end, "the pads %v remove more than all of %v", pads, c.In[0].Shape)
		if start > 0 || high < 0 {
			x = array.Slice(x, axis, start, end)
		}
		before[axis], after[axis] = max(0, low), max(0, high)
		shape[axis] = x.Shape[axis] + before[axis] + after[axis]
	}
	mode, fill := c.text("mode", "constant"), scalar(x, c.float("value", 0))
	if !c.moved("value", 2) && c.in(2) != nil && c.In[2].Size() > 0 {
		want(c.In[2].Size() == 1, "the value is %v, want one number", c.In[2].Form)
		fill = c.In[2].Shaped()
	}
	switch {
	case slices.Equal(checked(shape), x.Shape):
		return x
	case x.Size() == 0:
		want(mode == "constant" || count(shape) == 0, "%v has no elements to repeat", x.Shape)
		return stretched(fill, shape)
	}
	if c.in(2) == nil && c.float("value", 0) == 0 {
		fill = nil
	}
	checkPieces(x.Shape, before, after, mode)
	return array.Pad(x, before, after, padModes[mode], fill)
}

var padModes = map[string]array.PadMode{"reflect": array.PadReflect, "edge": array.PadEdge, "wrap": array.PadWrap}

// checkPieces bounds the copies that padding is made of.
func checkPieces(shape, before, after []int, mode string) {
	const most = 1 << 16
	pieces := 1.0
	for axis, n := range shape {
		period := math.Inf(1)
		if mode == "reflect" || mode == "wrap" {
			period = float64(max(n-1, 1))
		}
		if added := float64(before[axis]) + float64(after[axis]); added > 0 {
			pieces *= 3 + added/period
		}
	}
	if pieces > most {
		fail(kernels.ErrSize, "padding %v by %v and %v takes more than %d pieces", shape, before, after, most)
	}
}

// triangle is the operator Trilu.
func triangle(c *Call) term {
	x, rank := c.In[0], len(c.In[0].Shape)
	want(rank >= 2, "the input is %v, want matrices", x.Shape)
	if x.Size() == 0 {
		return x
	}
	side, k := array.GreaterOrEqual, indices([]int{0})
	if c.int("upper", 1) == 0 {
		side = array.LessOrEqual
	}
	if c.in(1) != nil {
		want(c.In[1].Size() == 1, "k is %v, want one number", c.In[1].Form)
		k = c.In[1].Shaped()
	}
	// In x's own type the mask costs no pass of its own.
	rows, columns, counts := x.Shape[rank-2], x.Shape[rank-1], tensor.Int64
	if x.IsFloat() && max(rows, columns) < 1<<24 {
		counts = x.Dtype
	}
	diagonal := array.Sub.Of(array.Convert(index.Count(columns), counts), array.Convert(index.Count(rows), counts).Shaped(rows, 1))
	return array.Keep.Of(array.Convert(side.Of(diagonal, array.Convert(k, counts)), x.Dtype), x)
}
