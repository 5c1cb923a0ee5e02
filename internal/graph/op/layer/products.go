package layer

import (
	"fmt"
	"math"

	"github.com/gorgonia-spatial/spatial/internal/cpu/window"
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/ints"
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
	for axis, step := range g.Dilation {
		if step*(g.Size[axis]+g.Stride[axis]) > most/2 {
			return fmt.Errorf("%w: the window is %v with Stride %v and Dilation %v, want it to reach under 2²⁹ pixels on a device",
				kernels.ErrSize, g.Size, g.Stride, g.Dilation)
		}
	}
	return nil
}

func productNeeds(g window.Geometry, products ...device.Product) op.Needs {
	needs := op.Needs{Err: fitsDevice(g)}
	for _, p := range products {
		needs.Scratch = max(needs.Scratch, p.ScratchBytes())
	}
	return needs
}

// byChannel is an array (items, channels, pixels) whose rows are a group's channels, and whose
// columns or terms are the pixels of all items.
func byChannel(ptr device.Ptr, channels, groups int, lengths [3]int) device.Operand {
	pixels := window.Count(lengths)
	return device.Operand{
		Ptr: ptr, Lengths: lengths,
		Item: device.Walk{Stride: channels / groups * pixels}, Down: device.Walk{Stride: pixels}, Across: device.Walk{Stride: channels * pixels, Step: unitStep},
	}
}

// byFilter is the weights, with a row for each of a group's output channels.
func byFilter(ptr device.Ptr, g window.Geometry) device.Operand {
	return device.Operand{
		Ptr: ptr, Lengths: g.Size,
		Item: device.Walk{Stride: g.Outputs / g.Groups * g.Taps()}, Down: device.Walk{Stride: g.Taps()}, Across: device.Walk{Stride: window.Count(g.Size), Step: unitStep},
	}
}

// forwardProduct's items are the groups, its columns are the output's pixels, and its terms are the taps.
func forwardProduct(e device.Elem, g window.Geometry, y, x, w device.Ptr) device.Product {
	p := device.Product{
		Elem: e, Rows: g.Outputs / g.Groups, Items: device.Plain(g.Groups), Slope: Identity,
		Columns: device.Counter{Volumes: g.Items, Lengths: g.Out}, Terms: device.Counter{Volumes: g.Inputs / g.Groups, Lengths: g.Size},
		Left: byFilter(w, g), Right: byChannel(x, g.Inputs, g.Groups, g.In), Out: byChannel(y, g.Outputs, g.Groups, g.Out),
	}
	p.Right.Origin, p.Right.Down.Step, p.Right.Across.Step = [3]int{-g.Pad[0], -g.Pad[1], -g.Pad[2]}, g.Dilation, g.Stride
	return p
}

// weightGradProduct is the forward one with its columns and terms exchanged.
func weightGradProduct(e device.Elem, g window.Geometry, dW, x, dY device.Ptr) device.Product {
	p := forwardProduct(e, g, dY, x, dW)
	p.Columns, p.Terms, p.Left, p.Out = p.Terms, p.Columns, p.Out, p.Left
	p.Right.Down, p.Right.Across = p.Right.Across, p.Right.Down
	return p
}

// transposedProducts spend no work on the gaps that a stride s leaves. Along an axis, tap
// a·s + b joins output q - a to pixel q·s + b - pad. So b is the item, q the column and a the term.
// A dilation multiplies a and b. It may leave pixels out, and then a product of no terms first fills all.
func transposedProducts(e device.Elem, g window.Geometry, dX, w, dY device.Ptr) []device.Product {
	p := device.Product{
		Elem: e, Rows: g.Inputs / g.Groups, Slope: Identity,
		Items: device.Plain(g.Groups), Columns: device.Counter{Volumes: g.Items, Lengths: g.In}, Terms: device.Plain(0),
		Left: byFilter(w, g), Right: byChannel(dY, g.Outputs, g.Groups, g.Out), Out: byChannel(dX, g.Inputs, g.Groups, g.In),
	}
	fill, leavesOut := p, false
	p.Terms.Volumes = g.Outputs / g.Groups
	p.Left.Down.Stride, p.Left.Across.Stride = p.Left.Across.Stride, p.Left.Down.Stride
	p.Left.Item.Step, p.Out.Item.Step = unitStep, g.Dilation
	for axis, pad := range g.Pad {
		end, d := max(1, g.In[axis]+pad), g.Dilation[axis]
		s := min(g.Stride[axis], end) // past which only the first output reads any pixel
		common := gcd(s, d)
		period := s / common // of the taps that meet the same pixels
		first := ints.CeilDiv(max(0, pad-(period-1)*d), s)
		p.Items.Lengths[axis], p.Terms.Lengths[axis] = period, ints.CeilDiv(g.Size[axis], period)
		p.Columns.Lengths[axis] = max(1, ints.CeilDiv(end, s)-first)
		p.Left.Across.Step[axis], p.Right.Down.Step[axis], p.Out.Across.Step[axis] = period, -d/common, s
		p.Right.Origin[axis], p.Out.Origin[axis] = first, first*s-pad
		leavesOut = leavesOut || pad < 0 || min(s, d) > 1
	}
	if leavesOut {
		return []device.Product{fill, p}
	}
	return []device.Product{p}
}

func gcd(a, b int) int {
	for b > 0 {
		a, b = b, a%b
	}
	return a
}
