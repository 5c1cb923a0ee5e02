package layer

import (
	"fmt"
	"math"

	"github.com/gorgonia-spatial/spatial/internal/cpu/window"
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// On a device, the convolution and each of its gradients is one device.Product.

var unitStep = [3]int{1, 1, 1}

// fitsDevice refuses a geometry whose positions the kernels cannot count.
func fitsDevice(g window.Geometry) error {
	const most = math.MaxInt32 / 2 // which leaves room for padding
	if g.Items*max(window.Count(g.In), window.Count(g.Out)) > most || window.Count(g.Size) > most/max(g.Inputs, g.Outputs) {
		return fmt.Errorf("%w: %d items of %v become %v by a window of %v, want under 2³⁰ pixels and taps on a device",
			kernels.ErrSize, g.Items, g.In, g.Out, g.Size)
	}
	return nil
}

// byChannel is an array (items, channels, pixels) whose rows are channels, and whose
// columns or terms are the pixels of all items.
func byChannel(ptr device.Ptr, channels int, lengths [3]int) device.Operand {
	pixels := window.Count(lengths)
	return device.Operand{Ptr: ptr, Lengths: lengths, Down: device.Walk{Stride: pixels}, Across: device.Walk{Stride: channels * pixels, Step: unitStep}}
}

// byFilter is the weights, with a row for each output channel.
func byFilter(ptr device.Ptr, g window.Geometry) device.Operand {
	return device.Operand{Ptr: ptr, Lengths: g.Size, Down: device.Walk{Stride: g.Taps()}, Across: device.Walk{Stride: window.Count(g.Size), Step: unitStep}}
}

// forwardProduct's columns are the output's pixels, and its terms are the taps.
func forwardProduct(e device.Elem, g window.Geometry, y, x, w device.Ptr) device.Product {
	pixels := window.Count(g.In)
	return device.Product{
		Elem: e, Rows: g.Outputs, Items: device.Plain(1), Slope: Identity,
		Columns: device.Counter{Volumes: g.Items, Lengths: g.Out}, Terms: device.Counter{Volumes: g.Inputs, Lengths: g.Size},
		Left: byFilter(w, g), Out: byChannel(y, g.Outputs, g.Out),
		Right: device.Operand{
			Ptr: x, Lengths: g.In, Origin: [3]int{-g.Pad[0], -g.Pad[1], -g.Pad[2]},
			Down: device.Walk{Stride: pixels, Step: unitStep}, Across: device.Walk{Stride: g.Inputs * pixels, Step: g.Stride},
		},
	}
}

// weightGradProduct is the forward one with its columns and terms exchanged.
func weightGradProduct(e device.Elem, g window.Geometry, dW, x, dY device.Ptr) device.Product {
	p := forwardProduct(e, g, dY, x, dW)
	p.Columns, p.Terms, p.Left, p.Out = p.Terms, p.Columns, p.Out, p.Left
	p.Right.Down, p.Right.Across = p.Right.Across, p.Right.Down
	return p
}

// inputGradProduct spends no work on the gaps that a stride s leaves. Along an axis, tap
// a·s + b joins output q - a to pixel q·s + b - pad. So b is the item, q the column and a the term.
func inputGradProduct(e device.Elem, g window.Geometry, dX, w, dY device.Ptr) device.Product {
	pixels := window.Count(g.Out)
	p := device.Product{
		Elem: e, Rows: g.Inputs, Slope: Identity,
		Items: device.Plain(1), Columns: device.Plain(g.Items), Terms: device.Plain(g.Outputs),
		Left: byFilter(w, g), Out: byChannel(dX, g.Inputs, g.In),
		Right: device.Operand{
			Ptr: dY, Lengths: g.Out,
			Down: device.Walk{Stride: pixels, Step: [3]int{-1, -1, -1}}, Across: device.Walk{Stride: g.Outputs * pixels, Step: unitStep},
		},
	}
	p.Left.Down.Stride, p.Left.Across.Stride = p.Left.Across.Stride, p.Left.Down.Stride
	p.Left.Item.Step, p.Out.Item.Step = unitStep, unitStep
	for axis, pad := range g.Pad {
		end := g.In[axis] + pad
		s := min(g.Stride[axis], end) // past which only the first output reads any pixel
		first := pad / s
		p.Items.Lengths[axis], p.Columns.Lengths[axis], p.Terms.Lengths[axis] = s, device.Blocks(end, s)-first, device.Blocks(g.Size[axis], s)
		p.Left.Across.Step[axis], p.Out.Across.Step[axis] = s, s
		p.Right.Origin[axis], p.Out.Origin[axis] = first, first*s-pad
	}
	return p
}
