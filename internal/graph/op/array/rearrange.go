package array

import (
	"slices"

	cpu "github.com/gorgonia-spatial/spatial/internal/cpu/array"
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
)

// A Window is part of a row-major array: its first element, and a stride for each axis.
type Window struct {
	Offset  int
	Strides []int
}

// Whole returns the window that is all of an array.
func Whole(shape []int) Window { return Window{Strides: op.RowMajor(shape)} }

// A Move copies a window of an input to a window of the output.
type Move struct {
	Shape    []int
	To, From Window
}

// Rearrange is the kernel of slicing, transposing, repeating and concatenating. It has
// a move for each input. What they do not reach is 0.
type Rearrange []Move

// axes lists the move's axes, the fastest first. Neighbours that act as one are merged.
func (m Move) axes() (to, from []device.Axis) {
	to, from = []device.Axis{{Length: 1, Stride: 1}}, []device.Axis{{Length: 1, Stride: 1}}
	for i, n := range slices.Backward(m.Shape) {
		a, b := device.Axis{Length: n, Stride: m.To.Strides[i]}, device.Axis{Length: n, Stride: m.From.Strides[i]}
		switch lastA, lastB := &to[len(to)-1], &from[len(from)-1]; {
		case n == 1:
		case lastA.Length == 1:
			*lastA, *lastB = a, b
		case a.Stride == lastA.Length*lastA.Stride && b.Stride == lastB.Length*lastB.Stride:
			lastA.Length *= n
			lastB.Length *= n
		default:
			to, from = append(to, a), append(from, b)
		}
	}
	return to, from
}

// Run returns the move of n adjacent elements.
func Run(n int) Move { return Move{[]int{n}, Whole([]int{n}), Whole([]int{n})} }

// AreRuns reports whether the moves fill an output of that size, and each has adjacent elements at both ends.
func (k Rearrange) AreRuns(size int) bool {
	return !k.leavesGaps(size) && !slices.ContainsFunc(k, func(m Move) bool {
		to, from := m.axes()
		return len(to) > 1 || to[0].Stride != 1 || from[0].Stride != 1
	})
}

func (k Rearrange) leavesGaps(size int) bool {
	moved := 0
	for _, m := range k {
		moved += op.Form{Shape: m.Shape}.Size()
	}
	return moved < size
}

// movers goes by the elements' size in bytes.
var movers = map[uintptr]func(m Move, out, in op.Tensor){1: move[uint8], 2: move[uint16], 4: move[uint32], 8: move[uint64]}

// Run implements [op.Kernel].
func (k Rearrange) Run(c op.Args) error {
	out := c.Out[0]
	if k.leavesGaps(out.Size()) {
		clear(out.Raw)
	}
	for i, m := range k {
		movers[out.Dtype.Size()](m, out, c.In[i])
	}
	return nil
}

func move[E any](m Move, out, in op.Tensor) {
	to, from := m.axes()
	cpu.Move(op.Bits[E](out), cpu.Walk{Start: m.To.Offset, Axes: to}, op.Bits[E](in), cpu.Walk{Start: m.From.Offset, Axes: from})
}

// Launch implements [op.DeviceKernel].
func (k Rearrange) Launch(c op.Args) (err error) {
	out, elem := c.Out[0], c.Out[0].Elem()
	if k.leavesGaps(out.Size()) {
		err = c.Queue.Zero(elem, out.Ptr, out.Size())
	}
	for i := 0; i < len(k) && err == nil; i++ {
		to, from := k[i].axes()
		err = c.Queue.Copy(elem, out.Ptr+device.Ptr(k[i].To.Offset*elem.Size()), to, c.In[i].Ptr+device.Ptr(k[i].From.Offset*elem.Size()), from)
	}
	return err
}

// Derive takes the way back, and first adds up the copies of what was repeated.
func (k Rearrange) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	m := k[i]
	var repeated []int
	for axis, n := range m.Shape {
		if n > 1 && m.From.Strides[axis] == 0 {
			repeated = append(repeated, axis)
		}
	}
	if repeated != nil {
		d = Sum.Of(Move{m.Shape, Whole(m.Shape), m.To}.Of(d, m.Shape...), repeated...)
		m.Shape, m.To = d.Shape, Whole(d.Shape)
	}
	return Move{m.Shape, m.From, m.To}.Of(d, t.In[i].Shape...)
}

// Of returns the term of one move into zeros of a shape, which may be a mere change of shape.
func (m Move) Of(x *op.Term, shape ...int) *op.Term {
	out := op.Form{Dtype: x.Dtype, Shape: shape}
	to, from := m.axes()
	if all := out.Size(); x.Size() == all && slices.Equal(to, from) && to[0].Length == all && m.To.Offset == m.From.Offset {
		return x.As(out)
	}
	return op.Call("Rearrange", Rearrange{m}, out, x)
}
