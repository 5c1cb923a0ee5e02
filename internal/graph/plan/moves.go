package plan

import (
	"fmt"
	"slices"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/inspect"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// This file lowers those of Gorgonia's ops that only move elements.

// gather is the kernel that copies a window of the input, and nothing else.
func (c call) gather(shape []int, from array.Window) (op.Kernel, error) {
	if c.in[0].Size() == sizeOf(shape) && (op.Tensor{Form: op.Form{Shape: shape}, Strides: from.Strides}).IsRowMajor() {
		return c.copyKernel()
	}
	return array.Rearrange{{Shape: shape, To: array.Whole(shape), From: from}}, c.checkSize(sizeOf(shape))
}

// repeatKernel repeats each element along an axis, as NumPy's repeat does.
func (c call) repeatKernel() (op.Kernel, error) {
	size, shape := c.in[0].Size(), c.in[0].Shape
	inner := sizeOf(shape[min(c.Axis()+1, len(shape)):])
	return c.gather([]int{size / inner, c.out.Size() / size, inner}, array.Window{Strides: []int{inner, 0, 1}})
}

func (c call) transposeKernel() (op.Kernel, error) {
	pattern, strides := c.Permutation(), op.RowMajor(c.in[0].Shape)
	if len(pattern) != len(strides) {
		return nil, nil
	}
	shape, from := make([]int, len(pattern)), make([]int, len(pattern))
	for i, axis := range pattern {
		shape[i], from[i] = c.in[0].Shape[axis], strides[axis]
	}
	return c.gather(shape, array.Window{Strides: from})
}

func (c call) concatKernel() (op.Kernel, error) {
	var k array.Rearrange
	to, axis, size := array.Whole(c.out.Shape), c.Axis(), 0
	for _, f := range c.in {
		if len(f.Shape) != len(c.out.Shape) || axis < 0 || f.Dtype != c.out.Dtype {
			return nil, nil
		}
		k = append(k, array.Move{Shape: f.Shape, To: to, From: array.Whole(f.Shape)})
		to.Offset += f.Shape[axis] * to.Strides[axis]
		size += f.Size()
	}
	return k, c.checkSize(size)
}

// window returns the part of its first input that a slice, or its gradient, is about.
func (c call) window() (shape []int, w array.Window, err error) {
	shape, w = slices.Clone(c.in[0].Shape), array.Whole(c.in[0].Shape)
	if c.Slice() == nil {
		return shape, w, nil
	}
	axis := c.Axis()
	start, end, step, err := tensor.SliceDetails(c.Slice(), shape[axis])
	if err == nil && (step < 0 || start == end) {
		err = fmt.Errorf("%w: the slice is %d:%d:%d, want at least one element, in rising order", kernels.ErrShape, start, end, step)
	}
	step = max(step, 1)
	w.Offset = start * w.Strides[axis]
	w.Strides[axis] *= step
	shape[axis] = device.Blocks(end-start, step)
	return shape, w, err
}

func (c call) sliceKernel() (op.Kernel, error) {
	shape, from, err := c.window()
	if err != nil {
		return nil, err
	}
	k, err := c.gather(shape, from)
	if err != nil {
		err = fmt.Errorf("%w; give the slice a length that is a multiple of its step", err)
	}
	return k, err
}

func (c call) sliceGradKernel() (op.Kernel, error) {
	shape, to, err := c.window()
	if err == nil && sizeOf(shape) != c.in[1].Size() {
		err = fmt.Errorf("%w: the slice's gradient is %v, want %v", kernels.ErrShape, c.in[1].Shape, shape)
	}
	return array.Rearrange{{Shape: shape, To: to, From: array.Whole(shape)}}, err
}

// sliceBounds are those that a slice's node had when it was planned.
type sliceBounds struct {
	node   *G.Node
	bounds [3]int
}

func boundsOf(n *G.Node) sliceBounds {
	if s := inspect.OpOf(n).Slice(); s != nil {
		return sliceBounds{n, [3]int{s.Start(), s.End(), s.Step()}}
	}
	return sliceBounds{node: n}
}

func (s sliceBounds) moved() bool { return s != boundsOf(s.node) }
