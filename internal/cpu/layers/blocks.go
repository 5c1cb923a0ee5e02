package layers

import "github.com/gorgonia-spatial/spatial/internal/cpu/window"

// A box is positions or lengths along the items, z, y and x.
type box [4]int

// vectors counts those that cover the rows of a box of lengths.
func (b box) vectors() int { return b[0] * b[1] * b[2] * pieces(b[3], lanes) }

// A block is part of the output.
type block struct {
	start, extent box
	vectors       int // so many of the first of a whole block's vectors cover it
}

// blocks is the output cut along one axis, and into thin slices along those before it.
type blocks struct{ whole, extent box }

// cut makes blocks of about so many vectors, which start at multiples of so many rows. Items
// are joined only up to the second number of vectors.
func cut(g window.Geometry, vectors, ofItems, rows int) blocks {
	b := blocks{whole: box{g.Items, g.Out[0], g.Out[1], g.Out[2]}, extent: box{1, 1, min(rows, g.Out[1]), 1}}
	b.extent[3] = min(b.whole[3], evenly(b.whole[3], vectors/rows*lanes, lanes))
	for axis := 2; axis >= 0 && b.extent[axis+1] == b.whole[axis+1]; axis-- {
		if axis == 0 {
			vectors = ofItems
		}
		unit := b.extent[axis]
		b.extent[axis] = min(b.whole[axis], evenly(b.whole[axis], max(1, vectors/b.extent.vectors())*unit, unit))
	}
	return b
}

func (b blocks) count() int {
	n := 1
	for axis, length := range b.whole {
		n *= pieces(length, b.extent[axis])
	}
	return n
}

func (b blocks) at(i int) (k block) {
	for axis := 3; axis >= 0; axis-- {
		n := pieces(b.whole[axis], b.extent[axis])
		k.start[axis], i = i%n*b.extent[axis], i/n
		k.extent[axis] = min(b.extent[axis], b.whole[axis]-k.start[axis])
	}
	covered := k.extent
	if covered[2] > 1 {
		covered[3] = b.extent[3]
	}
	k.vectors = covered.vectors()
	return k
}
