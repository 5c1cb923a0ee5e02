package array

import "slices"

// A Picking takes rows of each item of a batch by their indices, of which -1 stands for zeros.
// Its steps count the source's elements in row-major order. Items share a list of indices that is short.
type Picking struct {
	Items, Picks, Length    int // the result's shape
	ItemStep, RowStep, Step int // of the source
}

// rows visits each row of the result that has a source, with the place of its first element there.
func (p Picking) rows(indices []int, visit func(row, first int)) {
	for at := range p.Items * p.Picks {
		if i := indices[at%len(indices)]; i >= 0 {
			visit(at*p.Length, at/p.Picks*p.ItemStep+i*p.RowStep)
		}
	}
}

// Pick fills dst from src, whose axes are listed with the fastest first.
func Pick[E any](p Picking, dst, src []E, axes []Axis, indices []int) {
	clear(dst)
	rowMajor := len(axes) == 0 || slices.Equal(axes, []Axis{{axes[0].Length, 1}})
	p.rows(indices, func(row, first int) {
		if rowMajor && p.Step <= 1 {
			copy(dst[row:][:p.Length], src[first:])
			return
		}
		for i := range p.Length {
			dst[row+i] = src[offset(axes, first+i*p.Step)]
		}
	})
}

// PickGrad is the gradient of [Pick], for a row-major source.
func PickGrad[T Float](p Picking, dSrc, dDst []T, indices []int) {
	clear(dSrc)
	p.rows(indices, func(row, first int) {
		for i, v := range dDst[row:][:p.Length] {
			dSrc[first+i*p.Step] += v
		}
	})
}
