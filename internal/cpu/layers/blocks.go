package layers

import (
	"github.com/gorgonia-spatial/spatial/internal/cpu/window"
	"github.com/gorgonia-spatial/spatial/internal/ints"
)

// A box is positions or lengths along the items, z, y and x.
type box [4]int

func (b box) count() int { return b[0] * b[1] * b[2] * b[3] }

// A block is part of the output.
type block struct{ start, extent box }

// first returns where a block begins in a plane of those lengths.
func (b block) first(lengths [3]int) int {
	return (b.start[1]*lengths[1]+b.start[2])*lengths[2] + b.start[3]
}

// blocks is the output cut along one axis, and into thin slices along those before it.
type blocks struct{ whole, extent box }

// cut makes blocks of about so many pixels, whose sides are multiples of a unit's. Items are
// joined only up to the second number of pixels.
func cut(g *window.Geometry, pixels, ofItems int, unit box) blocks {
	b := blocks{whole: box{g.Items, g.Out[0], g.Out[1], g.Out[2]}}
	for axis, length := range b.whole {
		b.extent[axis] = min(length, unit[axis])
	}
	for axis := 3; axis >= 0 && (axis == 3 || b.extent[axis+1] == b.whole[axis+1]); axis-- {
		if axis == 0 {
			pixels = ofItems
		}
		least := b.extent[axis]
		b.extent[axis] = min(b.whole[axis], evenly(b.whole[axis], max(1, pixels/b.extent.count())*least, least))
	}
	return b
}

// cutRuns makes blocks that are adjacent elements of a plane, and if it can whole vectors.
func cutRuns(g *window.Geometry, pixels, ofItems int) blocks {
	if g.Out[2] > pixels {
		return cut(g, pixels, 0, box{1, 1, 1, 3 * lanes})
	}
	rows := 1
	for rows*g.Out[2]%lanes != 0 && 2*rows*g.Out[2] <= pixels {
		rows *= 2
	}
	return cut(g, pixels, ofItems, box{1, 1, rows, g.Out[2]})
}

func (b blocks) count() int {
	n := 1
	for axis, length := range b.whole {
		n *= ints.CeilDiv(length, b.extent[axis])
	}
	return n
}

func (b blocks) at(i int) (k block) {
	for axis := 3; axis >= 0; axis-- {
		n := ints.CeilDiv(b.whole[axis], b.extent[axis])
		k.start[axis], i = i%n*b.extent[axis], i/n
		k.extent[axis] = min(b.extent[axis], b.whole[axis]-k.start[axis])
	}
	return k
}
