package array

import "slices"

// A Picking takes rows of each item of a batch by their indices, of which -1 stands for zeros.
// Its steps count the source's elements in row-major order. Items share a list of indices that is short.
type Picking struct {
	Items, Picks, Length    int // the result's shape
	ItemStep, RowStep, Step int // of the source
}

// rows visits those of some rows of the result that have a source, with the place of their first element there.
func (p Picking) rows(indices []int, from, to int, visit func(row, first int)) {
	for at := from; at < to; {
		item, end := at/p.Picks, min(to, (at/p.Picks+1)*p.Picks)
		for _, i := range indices[at%len(indices):][:end-at] {
			if i >= 0 {
				visit(at*p.Length, item*p.ItemStep+i*p.RowStep)
			}
			at++
		}
	}
}

// Pick fills dst from src, whose axes are listed with the fastest first.
func Pick[E any](p Picking, dst, src []E, axes []Axis, indices []int) {
	rowMajor := len(axes) == 0 || slices.Equal(axes, []Axis{{axes[0].Length, 1}})
	inPieces(p.Items*p.Picks, 1+cheap*float64(p.Length), func(from, to int) {
		clear(dst[from*p.Length : to*p.Length])
		p.rows(indices, from, to, func(row, first int) {
			switch {
			case rowMajor && p.Length == 1:
				dst[row] = src[first]
			case rowMajor && p.Step <= 1:
				copy(dst[row:][:p.Length], src[first:])
			default:
				for i := range p.Length {
					dst[row+i] = src[offset(axes, first+i*p.Step)]
				}
			}
		})
	})
}

// PickGrad is the gradient of [Pick], for a row-major source.
func PickGrad[T Float](p Picking, dSrc, dDst []T, indices []int) {
	clear(dSrc)
	p.rows(indices, 0, p.Items*p.Picks, func(row, first int) {
		for i, v := range dDst[row:][:p.Length] {
			dSrc[first+i*p.Step] += v
		}
	})
}
