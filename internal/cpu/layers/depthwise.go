package layers

import (
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/cpu/window"
	"github.com/gorgonia-spatial/spatial/internal/ints"
	"github.com/gorgonia-spatial/spatial/internal/parallel"
)

// A depthwise convolution makes one product of each value that a tap loads, so loading and copying
// are its cost. Its slab therefore has a single copy for each phase, and its loop goes down a few
// rows at once, where one load serves all the taps in a column of the filter.

// suitsStencil leaves weights that are not finite to the direct convolution, which mends what they spoil.
func (k *conv[T]) suitsStencil() bool {
	return k.IsDepthwise() && k.Out[1] > 1 && !k.e.Halve && !isNaN(0*loopsOf[T]().Total(k.w))
}

// columns sorts taps into runs that lie in successive rows of the slab, and step apart among the
// weights. It lists for each the first tap's place, its number, and the run's length.
func columns(a *arena, taps []int, step, row int) []int {
	list, lengths := take[int](a, 3*len(taps))[:0], take[int](a, len(taps))
	for tap := range slices.Backward(taps) {
		lengths[tap] = 1
		if next := tap + step; next < len(taps) && taps[next] == taps[tap]+row && lengths[next] < stencilHeight {
			lengths[tap], lengths[next] = 1+lengths[next], 0
		}
	}
	for tap, length := range lengths {
		if length > 0 {
			list = append(list, taps[tap], tap, length)
		}
	}
	return list
}

// byStencil gives each job some channels of a block.
func (k *conv[T]) byStencil() {
	g, n, plane := &k.Geometry, workers(&k.Geometry), window.Count(k.Out)
	all := cut(g, firstCache/(g.Stride[1]*g.Stride[2]), 0, box{1, 1, stencilRows, lanes})
	all.extent[1] = 1
	l := newLayout(g, all.extent, 1, 2)
	atOnce := max(1, min(k.Inputs, firstCache/l.pitch))
	share := ints.RoundUp(ints.CeilDiv(k.Inputs, sharesFor(n, all.count())), atOnce)
	shares, step := ints.CeilDiv(k.Inputs, share), g.Size[2]*g.Stride[1]
	values, places := l.room(atOnce)
	parallel.Run(n, all.count()*shares, func(q *parallel.Queue) {
		loops, a := loopsOf[T](), newArena[T](values+atOnce*all.extent[2]*lanes, places+5*k.Taps())
		defer a.giveBack()
		source, wide := newSlab[T](&a, &l, atOnce), take[T](&a, atOnce*all.extent[2]*lanes)
		list := columns(&a, l.taps(&a, 1), step, l.lengths[2])
		for job := range q.Jobs {
			b, first := all.at(job/shares), job%shares*share
			rows, width := b.extent[2], b.extent[3]
			source.moveTo(b)
			for c, end := first, min(first+share, k.Inputs); c < end; c += atOnce {
				channels, at := min(atOnce, end-c), (b.start[0]*k.Outputs+c)*plane+b.first(k.Out)
				source.load(k.x, c, channels)
				sums, sumsPlane, sumsRow := k.y[at:], plane, k.Out[2]
				if width < lanes {
					sums, sumsPlane, sumsRow = wide, rows*lanes, lanes
				}
				loops.Stencil(sums, k.w[c*k.Taps():], source.data, k.e.biasFrom(c), list, channels, rows, width, sumsPlane, sumsRow, l.pitch, l.lengths[2], k.Taps(), step, k.e.Slope)
				if width < lanes {
					loops.CopyBoxes(k.y[at:], wide, channels, rows, width, plane, k.Out[2], sumsPlane, sumsRow)
				}
				count, length := runs(rows, width, k.Out[2])
				for r := range count {
					k.e.finish(at+r*k.Out[2], length, channels, plane)
				}
			}
		}
	})
}
