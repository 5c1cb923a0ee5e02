package check

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// MaxDeformSide is the longest side, padding included, whose pixels float32 still counts.
const MaxDeformSide = 1 << 24

// An Attention is the sizes of a deformable attention.
type Attention struct {
	Items, Pixels, Heads, Channels, Queries, Points int
	Levels                                          [][2]int // along x and y
}

// Shape returns that of the result.
func (a Attention) Shape() []int { return []int{a.Items, a.Queries, a.Heads * a.Channels} }

// DeformAttention checks the inputs of that op.
func DeformAttention(src, positions, weights Array, levels [][]int) (a Attention, err error) {
	if err := Memory(nil, src, positions, weights); err != nil {
		return a, err
	}
	if len(src.Shape) != 4 || slices.Contains(src.Shape[1:], 0) {
		return a, src.wrongShape("(N,ΣHW,heads,C), with at least 1 of the last three")
	}
	a = Attention{Items: src.Shape[0], Heads: src.Shape[2], Channels: src.Shape[3]}
	for _, size := range levels {
		if len(size) != 2 || slices.Min(size) < 1 {
			return a, fmt.Errorf("%w: levels is %v, want (H,W) for each, both at least 1", ErrShape, levels)
		}
		if err := deformPlane("a level", size); err != nil {
			return a, err
		}
		a.Levels, a.Pixels = append(a.Levels, [2]int{size[1], size[0]}), a.Pixels+size[0]*size[1]
	}
	p := positions.Shape
	switch {
	case a.Pixels != src.Shape[1]:
		return a, src.wrongShape("(N,%d,heads,C) for levels %v", a.Pixels, levels)
	case len(p) != 6 || p[4] == 0 || !slices.Equal(p, []int{a.Items, p[1], a.Heads, len(levels), p[4], 2}):
		return a, positions.wrongShape("(%d,Q,%d,%d,P,2) for %s %v and levels %v", a.Items, a.Heads, len(levels), src.Name, src.Shape, levels)
	case !slices.Equal(weights.Shape, p[:5]):
		return a, weights.wrongShape("%v for %s %v", p[:5], positions.Name, p)
	}
	a.Queries, a.Points = p[1], p[4]
	return a, Shape("the result", a.Shape()...).Readable()
}

func deformPlane(name string, size []int) error {
	if slices.Max(size) > MaxDeformSide || size[0] > (math.MaxInt32-1)/size[1] {
		return fmt.Errorf("%w: %s is %v, want sides of at most 2²⁴, and under 2³¹-1 pixels", ErrSize, name, size)
	}
	return nil
}

// A Window is how a filter moves. Each list is nil, or has (H,W).
type Window struct {
	Stride, Pad, PadEnd, Dilation []int
	Groups                        int
}

// A Deformation is the sizes of a deformable convolution.
type Deformation struct {
	Items, Inputs, Outputs, Groups, OffsetGroups int
	In, Out, Size, Stride, Pad, Dilation         [2]int // along x and y
}

// Pixels counts those of one item of the result.
func (d *Deformation) Pixels() int { return d.Out[0] * d.Out[1] }

// Points counts those of the filter.
func (d *Deformation) Points() int { return d.Size[0] * d.Size[1] }

// Shape returns that of the result.
func (d *Deformation) Shape() []int { return []int{d.Items, d.Outputs, d.Out[1], d.Out[0]} }

// DeformConv checks the inputs of that op. mask and bias may be absent.
func DeformConv(src, offset, mask, w, bias Array, win Window) (d Deformation, err error) {
	if err := Memory(nil, src, offset, w); err != nil {
		return d, err
	}
	if d, err = deformFilter(src, w, win); err != nil {
		return d, err
	}
	if len(offset.Shape) == 4 {
		d.OffsetGroups = offset.Shape[1] / 2 / d.Points()
	}
	field := func(planes int) []int {
		return []int{d.Items, planes * d.OffsetGroups * d.Points(), d.Out[1], d.Out[0]}
	}
	switch {
	case d.OffsetGroups == 0 || d.Inputs%d.OffsetGroups != 0 || !slices.Equal(offset.Shape, field(2)):
		return d, offset.wrongShape("(%d,%d·G,%d,%d) for %s %v and %s %v, where the offset groups G divide the %d channels",
			d.Items, 2*d.Points(), d.Out[1], d.Out[0], src.Name, src.Shape, w.Name, w.Shape, d.Inputs)
	case !mask.Absent() && !slices.Equal(mask.Shape, field(1)):
		return d, mask.wrongShape("%v for %s %v", field(1), offset.Name, offset.Shape)
	case !bias.Absent() && !slices.Equal(bias.Shape, []int{d.Outputs}):
		return d, bias.wrongShape("[%d], a number for each output channel", d.Outputs)
	}
	return d, cmp.Or(Memory(nil, present(mask, bias)...), Shape("the result", d.Shape()...).Readable(),
		Shape("the array of samples", d.Items, d.Inputs, d.Size[1], d.Size[0], d.Out[1], d.Out[0]).Readable())
}

func deformFilter(src, w Array, win Window) (d Deformation, err error) {
	d.Groups = cmp.Or(win.Groups, 1)
	switch {
	case len(src.Shape) != 4 || slices.Contains(src.Shape[1:], 0):
		return d, src.wrongShape("(N,C,H,W), with at least 1 of the last three")
	case d.Groups < 0 || src.Shape[1]%d.Groups != 0:
		return d, fmt.Errorf("%w: Groups is %d, want a divisor of the %d channels of %s %v", ErrOption, d.Groups, src.Shape[1], src.Name, src.Shape)
	case len(w.Shape) != 4 || w.empty() || w.Shape[1] != src.Shape[1]/d.Groups || w.Shape[0]%d.Groups != 0:
		return d, w.wrongShape("(out,%d,H,W) for %s %v, with out a multiple of Groups %d", src.Shape[1]/d.Groups, src.Name, src.Shape, d.Groups)
	}
	d.Items, d.Inputs, d.Outputs = src.Shape[0], src.Shape[1], w.Shape[0]
	d.In, d.Size = [2]int{src.Shape[3], src.Shape[2]}, [2]int{w.Shape[3], w.Shape[2]}
	if len(win.PadEnd) == 0 {
		win.PadEnd = win.Pad
	}
	var padEnd, padded [2]int
	if err := cmp.Or(steps(&d.Stride, "Stride", win.Stride, 1), steps(&d.Pad, "Pad", win.Pad, 0),
		steps(&padEnd, "PadEnd", win.PadEnd, 0), steps(&d.Dilation, "Dilation", win.Dilation, 1)); err != nil {
		return d, err
	}
	for axis, n := range d.In {
		padded[1-axis] = n + d.Pad[axis] + padEnd[axis]
		if d.Size[axis]-1 > (padded[1-axis]-1)/d.Dilation[axis] {
			return d, fmt.Errorf("%w: the window is %v, want one that fits in %s %v with Pad %v, PadEnd %v and Dilation %v",
				ErrShape, w.Shape[2:], src.Name, src.Shape, win.Pad, win.PadEnd, win.Dilation)
		}
		d.Out[axis] = (padded[1-axis]-1-(d.Size[axis]-1)*d.Dilation[axis])/d.Stride[axis] + 1
	}
	return d, deformPlane("a padded plane of "+src.Name, padded[:])
}

// steps reads a list of a Window. If it is empty, it means the least that it may hold.
func steps(to *[2]int, name string, list []int, least int) error {
	switch {
	case len(list) == 0:
		*to = [2]int{least, least}
	case len(list) != 2 || slices.Min(list) < least || slices.Max(list) > MaxDeformSide:
		return fmt.Errorf("%w: %s is %v, want 2 numbers from %d to %d", ErrOption, name, list, least, MaxDeformSide)
	default:
		*to = [2]int{list[1], list[0]}
	}
	return nil
}

// Result checks the result of an op whose inputs have passed.
func Result(dst Array, shape []int, inputs ...Array) error {
	if !slices.Equal(dst.Shape, shape) {
		return dst.wrongShape("%v", shape)
	}
	return Memory([]Array{dst}, present(inputs...)...)
}

// Gradients is [Result] for a backward pass. A gradient is absent, or has its input's shape.
func Gradients(gradients []Array, dDst Array, shape []int, inputs ...Array) error {
	if !slices.Equal(dDst.Shape, shape) {
		return dDst.wrongShape("%v", shape)
	}
	for i, gradient := range gradients {
		if err := gradientOf(gradient, inputs[i]); err != nil {
			return err
		}
	}
	return Memory(gradients, append(present(inputs...), dDst)...)
}

// Splat checks the inputs of that op, and returns the batch of its result.
func Splat(src, flow Array) (batch int, err error) {
	shape, err := OutputShape(Flow, src, flow, nil)
	if err != nil {
		return 0, err
	}
	if !slices.Equal(src.Shape[2:], shape[2:]) {
		return 0, flow.wrongShape("%v for %s %v", slices.Concat(flow.Shape[:2], src.Shape[2:]), src.Name, src.Shape)
	}
	return shape[0], nil
}
