package array

import (
	"slices"
	"unsafe"

	"github.com/gorgonia-spatial/spatial/internal/cpu/linalg"
)

// A Walk is the places of some elements in an array: the first one's, and their axes, the fastest first.
type Walk struct {
	Start int
	Axes  []Axis
}

// Move copies elements of src to places in dst whose axes have the same lengths. It may reorder both lists.
//
// It works through tiles of two axes: the fastest of dst, and the next or else the one along which src lies.
func Move[E any](dst []E, to Walk, src []E, from Walk) {
	if len(to.Axes) == 1 {
		to.Axes, from.Axes = append(to.Axes, Axis{Length: 1}), append(from.Axes, Axis{Length: 1})
	}
	tileWidth, tileRows := 1<<13, max(1, 1<<13/to.Axes[0].Length)
	if along := slices.IndexFunc(from.Axes, func(a Axis) bool { return a.Stride == 1 }); along > 0 && from.Axes[0].Stride != 0 {
		to.Axes[1], to.Axes[along], from.Axes[1], from.Axes[along] = to.Axes[along], to.Axes[1], from.Axes[along], from.Axes[1]
		tileWidth, tileRows = 64, 64*max(1, 64/to.Axes[0].Length)
	}
	width, rows := to.Axes[0].Length, to.Axes[1].Length
	across, down := max(1, width/tileWidth), max(1, rows/tileRows)
	cut := func(i, parts, length int) (first, n int) {
		first = i*(length/parts) + min(i, length%parts)
		return first, length/parts + one(i < length%parts)
	}
	inPieces(across*down*Count(to.Axes[2:]), 2*cheap*float64(width/across*(rows/down)), func(first, end int) {
		for job := first; job < end; job++ {
			x, w := cut(job%across, across, width)
			y, h := cut(job/across%down, down, rows)
			corner := func(walk Walk) Walk {
				walk.Start += offset(walk.Axes[2:], job/across/down) + x*walk.Axes[0].Stride + y*walk.Axes[1].Stride
				return walk
			}
			moveTile(dst, corner(to), src, corner(from), w, h)
		}
	})
}

func moveTile[E any](dst []E, to Walk, src []E, from Walk, width, rows int) {
	dstStep, dstRow, srcStep, srcRow := to.Axes[0].Stride, to.Axes[1].Stride, from.Axes[0].Stride, from.Axes[1].Stride
	size := unsafe.Sizeof(dst[0])
	switch turns := dstStep == 1 && srcRow == 1 && srcStep > 1 && dstRow > 0 && min(width, rows) >= 8; {
	case dstStep == 1 && srcStep == 1 && width >= 8:
		for y := range rows {
			copy(dst[to.Start+y*dstRow:][:width], src[from.Start+y*srcRow:])
		}
		return
	case turns && size == 4:
		linalg.Transpose(bits[float32](dst[to.Start:]), bits[float32](src[from.Start:]), width, rows, dstRow, srcStep)
		return
	case turns && size == 8:
		linalg.Transpose(bits[float64](dst[to.Start:]), bits[float64](src[from.Start:]), width, rows, dstRow, srcStep)
		return
	case width < min(8, rows): // the inner loop takes the longer side
		width, rows, dstStep, dstRow, srcStep, srcRow = rows, width, dstRow, dstStep, srcRow, srcStep
	}
	for y := range rows {
		d, s := to.Start+y*dstRow, from.Start+y*srcRow
		for range width {
			dst[d] = src[s]
			d, s = d+dstStep, s+srcStep
		}
	}
}

// bits takes elements for Ts of the same size.
func bits[T, E any](s []E) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(s))), len(s))
}
