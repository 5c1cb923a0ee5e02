package layer

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/cpu/window"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// A Window is nn.Window, which explains it, over one, two or three axes. Here the pads of a
// transposed convolution may be negative, and a pool's may be more than half its size.
type Window struct {
	Stride, Pad, PadEnd, Dilation []int
	Groups                        int
	OutputPad                     []int
	Ceil, ExcludePad              bool
}

// maxStep keeps the arithmetic on a window's numbers within 32 bits.
const maxStep = 1 << 24

// checkSteps checks a list that has a number for each spatial axis of x.
func checkSteps(name string, steps []int, least int, x []int) error {
	if len(steps) != len(x)-2 || slices.Min(steps) < least || slices.Max(steps) > maxStep {
		return fmt.Errorf("%w: %s is %v, want %d numbers from %d to %d for x %v", kernels.ErrOption, name, steps, len(x)-2, least, maxStep, x)
	}
	return nil
}

func checkPlanes(x op.Form) error {
	switch {
	case !x.IsFloat():
		return fmt.Errorf("%w: x is %v, want float32 or float64", kernels.ErrType, x.Dtype)
	case len(x.Shape) < 3 || len(x.Shape) > 5:
		return fmt.Errorf("%w: x is %v, want (N,C) and 1 to 3 sides", kernels.ErrShape, x.Shape)
	}
	return nil
}

// takesOnly refuses the options that a layer would ignore.
func (w Window) takesOnly(names ...string) error {
	set := []bool{w.Groups != 0 && w.Groups != 1, slices.ContainsFunc(w.OutputPad, func(n int) bool { return n != 0 }), w.Ceil, w.ExcludePad}
	for i, name := range []string{"Groups", "OutputPad", "Ceil", "ExcludePad"} {
		if set[i] && !slices.Contains(names, name) {
			return fmt.Errorf("%w: %s is set, and means nothing to this layer", kernels.ErrOption, name)
		}
	}
	return nil
}

// complete replaces the empty lists, and checks all.
func (w *Window) complete(x []int, leastPad int) error {
	fill := func(name string, list *[]int, value, least int) error {
		if len(*list) == 0 {
			*list = slices.Repeat([]int{value}, len(x)-2)
		}
		return checkSteps(name, *list, least, x)
	}
	if len(w.PadEnd) == 0 {
		w.PadEnd = w.Pad
	}
	return cmp.Or(fill("Stride", &w.Stride, 1, 1), fill("Pad", &w.Pad, 0, leastPad), fill("PadEnd", &w.PadEnd, 0, leastPad),
		fill("Dilation", &w.Dilation, 1, 1), fill("OutputPad", &w.OutputPad, 0, 0))
}

// span is the distance from the first tap to the last along an axis, both included.
func (w Window) span(size []int, i int) int { return (size[i]-1)*w.Dilation[i] + 1 }

// triple fills a list up to z, y and x.
func triple(list []int, rest int) [3]int {
	all := [3]int{rest, rest, rest}
	copy(all[3-len(list):], list)
	return all
}

// between returns the geometry of a complete window from one shape to another.
func (w Window) between(in, out, size []int) window.Geometry {
	return window.Geometry{
		Items: in[0], Inputs: in[1], Outputs: out[1], Groups: max(1, w.Groups), In: triple(in[2:], 1), Out: triple(out[2:], 1),
		Size: triple(size, 1), Stride: triple(w.Stride, 1), Pad: triple(w.Pad, 0), Dilation: triple(w.Dilation, 1),
	}
}

// over moves a window of the given size over x. It returns the form of the result too.
func (w *Window) over(x op.Form, outputs int, size []int) (g window.Geometry, out op.Form, err error) {
	if err := w.complete(x.Shape, 0); err != nil {
		return g, out, err
	}
	out = op.Form{Dtype: x.Dtype, Shape: []int{x.Shape[0], outputs}}
	for i, length := range x.Shape[2:] {
		room, stride := length+w.Pad[i]+w.PadEnd[i]-w.span(size, i), w.Stride[i]
		if rounded := room + stride - 1; w.Ceil && rounded/stride*stride < length+w.Pad[i] {
			room = rounded // unless the last window would begin in the padding
		}
		if room < 0 {
			return g, out, fmt.Errorf("%w: the window is %v, want one that fits in x %v with Pad %v, PadEnd %v and Dilation %v",
				kernels.ErrShape, size, x.Shape, w.Pad, w.PadEnd, w.Dilation)
		}
		out.Shape = append(out.Shape, room/stride+1)
	}
	return w.between(x.Shape, out.Shape, size), out, out.Check("the result")
}

// under is the reverse of over: x has the lengths of the geometry's output.
func (w *Window) under(x op.Form, outputs int, size []int) (g window.Geometry, out op.Form, err error) {
	if err := w.complete(x.Shape, -maxStep); err != nil {
		return g, out, err
	}
	out = op.Form{Dtype: x.Dtype, Shape: []int{x.Shape[0], outputs}}
	for i, length := range x.Shape[2:] {
		if w.OutputPad[i] >= max(w.Stride[i], w.Dilation[i]) {
			return g, out, fmt.Errorf("%w: OutputPad is %v, want less than Stride %v or Dilation %v", kernels.ErrOption, w.OutputPad, w.Stride, w.Dilation)
		}
		out.Shape = append(out.Shape, (length-1)*w.Stride[i]+w.span(size, i)-w.Pad[i]-w.PadEnd[i]+w.OutputPad[i])
	}
	if slices.Min(out.Shape) < 1 {
		return g, out, fmt.Errorf("%w: Pad is %v and PadEnd %v, which leave a result of %v", kernels.ErrShape, w.Pad, w.PadEnd, out.Shape)
	}
	return w.between(out.Shape, x.Shape, size), out, out.Check("the result")
}

// pool is over for a pool, each of whose windows must hold a pixel.
func (w *Window) pool(x op.Form, size []int) (g window.Geometry, out op.Form, err error) {
	if err := checkPlanes(x); err != nil {
		return g, out, err
	}
	if err := checkSteps("size", size, 1, x.Shape); err != nil {
		return g, out, err
	}
	if len(w.Stride) == 0 {
		w.Stride = size
	}
	if g, out, err = w.over(x, x.Shape[1], size); err != nil {
		return g, out, err
	}
	for axis, length := range g.Out {
		for i := range length {
			if _, taps := g.Reach(axis, i); taps == 0 {
				return g, out, fmt.Errorf("%w: with Pad %v, PadEnd %v and Dilation %v, a window of %v holds no pixel of x %v",
					kernels.ErrOption, w.Pad, w.PadEnd, w.Dilation, size, x.Shape)
			}
		}
	}
	return g, out, nil
}
