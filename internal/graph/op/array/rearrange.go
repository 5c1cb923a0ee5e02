package array

import (
	"slices"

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

// CanRearrange reports whether Rearrange takes elements of that form.
func CanRearrange(f op.Form) bool { return movers[f.Dtype.Size()] != nil }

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

func (k Rearrange) leavesGaps(out op.Tensor) bool {
	moved := 0
	for _, m := range k {
		moved += op.Form{Shape: m.Shape}.Size()
	}
	return moved < out.Size()
}

// movers goes by the elements' size in bytes.
var movers = map[uintptr]func(m Move, out, in op.Tensor){1: move[uint8], 2: move[uint16], 4: move[uint32], 8: move[uint64]}

// Run implements [op.Kernel].
func (k Rearrange) Run(out op.Tensor, in []op.Tensor) error {
	if k.leavesGaps(out) {
		clear(out.Raw)
	}
	for i, m := range k {
		movers[out.Dtype.Size()](m, out, in[i].Packed())
	}
	return nil
}

// offset returns the place of element i of the axes.
func offset(axes []device.Axis, i int) (at int) {
	for _, a := range axes {
		at, i = at+i%a.Length*a.Stride, i/a.Length
	}
	return at
}

// move works through matrices made of the two fastest axes, a band of rows at a time. A
// transposed band goes in short runs, so that its rows share the cache lines that they read.
func move[E any](m Move, out, in op.Tensor) {
	const band = 32
	dst, src := op.Bits[E](out)[m.To.Offset:], op.Bits[E](in)[m.From.Offset:]
	to, from := m.axes()
	if len(to) == 1 {
		to, from = append(to, device.Axis{Length: 1}), append(from, device.Axis{Length: 1})
	}
	length, rows := to[0].Length, to[1].Length
	bands, run := device.Blocks(rows, band), length
	if from[0].Stride > 1 {
		run = band
	}
	inPieces(bands*device.Count(to[2:]), cheap*float64(length*min(rows, band)), func(first, end int) {
		for job := first; job < end; job++ {
			dst, src, top := dst[offset(to[2:], job/bands):], src[offset(from[2:], job/bands):], job%bands*band
			for x := 0; x < length; x += run {
				for y := top; y < min(top+band, rows); y++ {
					moveRun(dst[y*to[1].Stride+x*to[0].Stride:], src[y*from[1].Stride+x*from[0].Stride:],
						min(run, length-x), to[0].Stride, from[0].Stride)
				}
			}
		}
	})
}

func moveRun[E any](dst, src []E, n, dstStep, srcStep int) {
	if dstStep == 1 && srcStep == 1 {
		copy(dst[:n], src)
		return
	}
	for i := range n {
		dst[i*dstStep] = src[i*srcStep]
	}
}

// Launch implements [op.DeviceKernel].
func (k Rearrange) Launch(q device.Queue, out op.Tensor, in []op.Tensor) (err error) {
	elem := out.Elem()
	if k.leavesGaps(out) {
		err = q.Zero(elem, out.Ptr, out.Size())
	}
	for i := 0; i < len(k) && err == nil; i++ {
		to, from := k[i].axes()
		err = q.Copy(elem, out.Ptr+device.Ptr(k[i].To.Offset*elem.Size()), to, in[i].Ptr+device.Ptr(k[i].From.Offset*elem.Size()), from)
	}
	return err
}
