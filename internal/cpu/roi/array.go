package roi

import (
	"unsafe"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/cpu/linalg"
	"github.com/gorgonia-spatial/spatial/internal/cpu/scratch"
)

// A View is the View of package kernels.
type View[T any] struct {
	Data           []T
	Shape, Strides []int
}

func (v View[T]) stride(axis int) int { return check.Of("", v.Data, v.Shape, v.Strides).Stride(axis) }

func lanes[T Float]() int { return vectorBytes / int(unsafe.Sizeof(T(0))) }

// aligned returns n elements that start a cache line, from memory that it grows as needed.
func aligned[T Float](memory *[]T, n int) []T {
	const line = 64
	size := int(unsafe.Sizeof(T(0)))
	*memory = scratch.Resized(*memory, n+line/size)
	skip := int(-uintptr(unsafe.Pointer(&(*memory)[0]))%line) / size
	return (*memory)[skip:][:n]
}

// An array is (N,C,H,W) or (N,C,D,H,W).
type array[T Float] struct {
	data          []T
	item, channel int    // strides
	step, size    [3]int // along x, y and z

	// Its pixels are runs of this length and step: one run if they are evenly spaced, and else its rows.
	runLength, runStep int
}

func arrayOf[T Float](v View[T]) *array[T] {
	a := &array[T]{data: v.Data, item: v.stride(0), channel: v.stride(1), size: [3]int{1, 1, 1}, runLength: 1}
	even := true
	for axis := range len(v.Shape) - 2 {
		n, step := v.Shape[len(v.Shape)-1-axis], v.stride(len(v.Shape)-1-axis)
		if a.runLength == 1 {
			a.runStep = step
		}
		even = even && (n == 1 || step == a.runLength*a.runStep)
		a.size[axis], a.step[axis], a.runLength = n, step, a.runLength*n
	}
	if !even {
		a.runLength, a.runStep = a.size[0], a.step[0]
	}
	return a
}

func (a *array[T]) pixels() int { return a.size[0] * a.size[1] * a.size[2] }

// A block is some channels of one item.
type block struct{ item, first, channels int }

// from returns the data from the start of a block on.
func (a *array[T]) from(b block) []T { return a.data[b.item*a.item+b.first*a.channel:] }

// runStart returns the offset of the run that starts at a pixel, counted in row-major order.
func (a *array[T]) runStart(pixel int) int {
	if pixel == 0 {
		return 0
	}
	row := pixel / a.size[0]
	return row%a.size[1]*a.step[1] + row/a.size[1]*a.step[2]
}

// pack interleaves a block into pixels of the given width. What it leaves of each is 0.
func (a *array[T]) pack(packed []T, width int, b block) {
	if b.channels < width {
		clear(packed)
	}
	for p, n := 0, a.pixels(); p < n; p += a.runLength {
		move(matrix[T]{packed[p*width:], width, 1}, matrix[T]{a.from(b)[a.runStart(p):], a.runStep, a.channel}, a.runLength, b.channels)
	}
}

// unpack is the reverse of pack.
func (a *array[T]) unpack(packed []T, width int, b block) {
	for p, n := 0, a.pixels(); p < n; p += a.runLength {
		move(matrix[T]{a.from(b)[a.runStart(p):], a.runStep, a.channel}, matrix[T]{packed[p*width:], width, 1}, a.runLength, b.channels)
	}
}

// fill sets every element of a block.
func (a *array[T]) fill(b block, v T) {
	for c := range b.channels {
		for p, n := 0, a.pixels(); p < n; p += a.runLength {
			run := a.from(b)[c*a.channel+a.runStart(p):]
			if v == 0 && a.runStep == 1 {
				clear(run[:a.runLength])
				continue
			}
			for i := range a.runLength {
				run[i*a.runStep] = v
			}
		}
	}
}

// A matrix has a row for each pixel and a column for each channel.
type matrix[T Float] struct {
	data           []T
	pixel, channel int // strides
}

func move[T Float](dst, src matrix[T], pixels, channels int) {
	switch square := min(pixels, channels) >= lanes[T](); {
	case square && dst.pixel == 1 && src.channel == 1:
		linalg.Transpose(dst.data, src.data, pixels, channels, dst.channel, src.pixel)
	case square && dst.channel == 1 && src.pixel == 1:
		linalg.Transpose(dst.data, src.data, channels, pixels, dst.pixel, src.channel)
	case square && dst.channel == 1 && src.channel == 1:
		for p := range pixels {
			copy(dst.data[p*dst.pixel:][:channels], src.data[p*src.pixel:])
		}
	default:
		for c := range channels {
			to, from := dst.data[c*dst.channel:], src.data[c*src.channel:]
			for p := range pixels {
				to[p*dst.pixel] = from[p*src.pixel]
			}
		}
	}
}
