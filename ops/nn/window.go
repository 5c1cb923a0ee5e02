package nn

import (
	"fmt"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/cpu/window"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// A Window says how a filter or a pool moves over its input. Each list is nil, or has a
// number of at most 2²⁴ for each of (H,W) or (D,H,W). Along an axis, the result's length is
//
//	(length + Pad + PadEnd - size) / Stride + 1, rounded down.
type Window struct {
	// Stride is the step from one position to the next. nil means 1, or the size in a pool.
	Stride []int

	// Pad is added before and after each axis. nil means none.
	Pad []int

	// PadEnd, unless it is nil, is added after each axis in place of Pad. With it, an
	// even size at a stride of 1 can keep the input's size.
	PadEnd []int
}

// maxStep keeps the arithmetic on a window's numbers within 32 bits.
const maxStep = 1 << 24

// imageForm returns the form of a batch of images or volumes.
func imageForm(x *G.Node) (op.Form, error) {
	f, err := op.FloatFormOf("x", x)
	if err == nil && len(f.Shape) != 4 && len(f.Shape) != 5 {
		err = fmt.Errorf("%w: x is %v, want (N,C,H,W) or (N,C,D,H,W)", kernels.ErrShape, f.Shape)
	}
	return f, err
}

// checkSteps checks a list that has a number for each spatial axis of x.
func checkSteps(name string, steps []int, least int, x []int) error {
	if len(steps) != len(x)-2 || slices.Min(steps) < least || slices.Max(steps) > maxStep {
		return fmt.Errorf("%w: %s is %v, want %d numbers from %d to %d for x %v", kernels.ErrOption, name, steps, len(x)-2, least, maxStep, x)
	}
	return nil
}

// withDefaults replaces the empty lists.
func (w Window) withDefaults(stride []int) Window {
	if len(w.Stride) == 0 {
		w.Stride = stride
	}
	if len(w.Pad) == 0 {
		w.Pad = make([]int, len(stride))
	}
	if len(w.PadEnd) == 0 {
		w.PadEnd = w.Pad
	}
	return w
}

// over moves a window of the given size over x. It returns the form of the result too.
func (w Window) over(x op.Form, outputs int, size []int) (window.Geometry, op.Form, error) {
	g, out := window.Pointwise(x.Shape[0], x.Shape[1], outputs), op.Form{Dtype: x.Dtype, Shape: []int{x.Shape[0], outputs}}
	for _, err := range []error{
		checkSteps("Stride", w.Stride, 1, x.Shape), checkSteps("Pad", w.Pad, 0, x.Shape), checkSteps("PadEnd", w.PadEnd, 0, x.Shape),
	} {
		if err != nil {
			return g, out, err
		}
	}
	for i, length := range x.Shape[2:] {
		room := length + w.Pad[i] + w.PadEnd[i] - size[i]
		if room < 0 {
			return g, out, fmt.Errorf("%w: the window is %v, want one that fits in x %v with Pad %v and PadEnd %v",
				kernels.ErrShape, size, x.Shape, w.Pad, w.PadEnd)
		}
		axis := i + len(g.In) - len(size)
		g.In[axis], g.Size[axis], g.Stride[axis], g.Pad[axis] = length, size[i], w.Stride[i], w.Pad[i]
		g.Out[axis] = room/w.Stride[i] + 1
		out.Shape = append(out.Shape, g.Out[axis])
	}
	return g, out, nil
}
