package rules

import (
	"slices"

	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/layer"
	"github.com/gorgonia-spatial/spatial/models/onnx/internal/file"
)

// perSide returns a list that has so many numbers for each axis of the input after (N,C).
func (c *Call) perSide(name string, each, otherwise int) []int {
	x, list := c.In[0].Shape, c.ints(name)
	want(len(x) > 2 && count(x) > 0, "the input is %v, want (N,C) and sides, none of them 0", x)
	if list == nil {
		list = slices.Repeat([]int{otherwise}, each*(len(x)-2))
	}
	want(len(list) == each*(len(x)-2), "%s is %v, want %d for each side of %v", name, list, each, x)
	return list
}

// window reads what convolutions and pools have in common, and returns the rule for automatic pads, if any.
func (c *Call) window() (w layer.Window, auto string) {
	pads, auto := c.perSide("pads", 2, 0), c.text("auto_pad", "NOTSET")
	w = layer.Window{Stride: c.perSide("strides", 1, 1), Dilation: c.perSide("dilations", 1, 1), Groups: c.int("group", 1)}
	w.Pad, w.PadEnd = pads[:len(pads)/2], pads[len(pads)/2:]
	if w.Groups < 1 || slices.Min(w.Stride) < 1 || slices.Min(pads) < 0 {
		fail(op.ErrOption, "group, strides and pads are %d, %v and %v, want at least 1, 1 and 0", w.Groups, w.Stride, pads)
	}
	if auto != "NOTSET" && slices.Max(pads) > 0 {
		fail(file.ErrFormat, "it has both pads and auto_pad")
	}
	return w, auto
}

// share divides the padding of side i between its ends.
func share(w layer.Window, i, total int, auto string) {
	if w.Pad[i] = total >> 1; auto != "SAME_UPPER" {
		w.Pad[i] = total - total>>1
	}
	w.PadEnd[i] = total - w.Pad[i]
}

func isSame(auto string) bool { return auto == "SAME_UPPER" || auto == "SAME_LOWER" }

// sliding returns the window of a convolution or a pool of some size.
func (c *Call) sliding(size []int) layer.Window {
	w, auto := c.window()
	for i, length := range c.In[0].Shape[2:] {
		if lastStart := (length - 1) / w.Stride[i] * w.Stride[i]; isSame(auto) {
			share(w, i, max(0, lastStart+(size[i]-1)*w.Dilation[i]+1-length), auto)
		}
	}
	w.Ceil = c.flag("ceil_mode") && !isSame(auto)
	return w
}

// filter returns the size of the weights.
func (c *Call) filter() []int {
	x, w := c.In[0].Shape, c.In[1].Shape
	want(len(w) == len(x) && len(w) > 2 && count(w) > 0, "the input is %v and the weights %v, want two axes and as many sides in each", x, w)
	want(!c.has("kernel_shape") || slices.Equal(c.ints("kernel_shape"), w[2:]), "kernel_shape is %v, but the weights are %v", c.ints("kernel_shape"), w)
	return w[2:]
}

func conv(c *Call) term { return must(layer.ConvOf(c.In[0], c.In[1], c.in(2), c.sliding(c.filter()))) }

func deformConv(c *Call) term {
	size, offset := c.filter(), c.In[2].Shape
	if len(size) != 2 {
		fail(ErrUnsupported, "the input is %v, want images (N,C,H,W)", c.In[0].Shape)
	}
	groups := c.int("offset_group", 1)
	want(len(offset) == 4 && offset[1]/2/count(size) == groups, "the offsets are %v, want %d for each of offset_group %d", offset, 2*count(size), groups)
	return must(layer.DeformConvOf(c.In[0], c.In[2], c.in(4), c.In[1], c.in(3), c.sliding(size)))
}

func convTranspose(c *Call) term {
	size, extra, wanted := c.filter(), c.perSide("output_padding", 1, 0), c.ints("output_shape")
	w, auto := c.window()
	want(wanted == nil || len(wanted) == len(size) || len(wanted) == len(size)+2, "output_shape is %v, want %d sides", wanted, len(size))
	for i, length := range c.In[0].Shape[2:] {
		switch full := (length-1)*w.Stride[i] + (size[i]-1)*w.Dilation[i] + 1 + extra[i]; {
		case wanted != nil:
			total := full - wanted[len(wanted)-len(size)+i]
			share(w, i, max(0, total), auto)
			w.PadEnd[i] += min(0, total)
		case isSame(auto):
			share(w, i, full-length*w.Stride[i], auto)
		}
		w.PadEnd[i] -= extra[i]
	}
	return must(layer.TransposedOf(c.In[0], c.In[1], c.in(2), w))
}

func maxPool(c *Call) term {
	x, size := c.In[0], c.perSide("kernel_shape", 1, 0)
	if !x.IsFloat() {
		x = array.Convert(x, tensor.Float64)
	}
	return array.Convert(must(layer.MaxPoolOf(x, size, c.sliding(size))), c.In[0].Dtype)
}

func averagePool(c *Call) term {
	size := c.perSide("kernel_shape", 1, 0)
	w := c.sliding(size)
	w.ExcludePad = !c.flag("count_include_pad")
	return must(layer.AvgPoolOf(c.In[0], size, w))
}
