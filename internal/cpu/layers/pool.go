package layers

import (
	"math"

	"github.com/gorgonia-spatial/spatial/internal/cpu/window"
	"github.com/gorgonia-spatial/spatial/internal/ints"
	"github.com/gorgonia-spatial/spatial/internal/parallel"
)

// Halves reports whether a pool is the usual one: 2×2 pixels, side by side, with no padding.
func Halves(g window.Geometry) bool {
	return g.Size == [3]int{1, 2, 2} && g.Stride == g.Size && g.Pad == [3]int{} && g.Dilation == ones &&
		g.Out == [3]int{g.In[0], g.In[1] / 2, g.In[2] / 2}
}

// eachImage visits the images of a pool that halves, by their first elements in the input and
// the output. It joins those whose rows follow on, and gives the number of output rows.
func eachImage(g window.Geometry, visit func(in, out, rows int)) {
	in, out := g.In[1]*g.In[2], g.Out[1]*g.Out[2]
	inPieces(g.Items*g.Inputs*g.In[0], float64(in)*perElement, func(from, to int) {
		if g.In[1]%2 == 0 {
			visit(from*in, from*out, (to-from)*g.Out[1])
			return
		}
		for i := from; i < to; i++ {
			visit(i*in, i*out, g.Out[1])
		}
	})
}

// MaxPool sets y to the greatest element of each window of x, or NaN, times slope if that is negative.
func MaxPool[T float](g window.Geometry, y, x []T, slope T) {
	loops := loopsOf[T]()
	if Halves(g) {
		eachImage(g, func(in, out, rows int) {
			loops.Halve(y[out:], x[in:], rows, g.Out[2], g.Out[2], g.In[2])
			if slope != 1 {
				loops.ActivateRows(y[out:], y[out:], 1, rows*g.Out[2], 0, 0, 0, slope)
			}
		})
		return
	}
	// A slab repays its copying if its vectors are mostly full, and mostly not padding.
	if window.Count(g.Out) < lanes/4 || g.Size[0] > g.In[0] || g.Size[1] > g.In[1] || g.Size[2] > g.In[2] {
		eachWinner(g, x, func(int, int) {}, func(out, winner int) { y[out] = x[winner] })
		Activate(y, y, 1, Epilogue[T]{Slope: slope})
		return
	}
	g = asPlanes(g)
	all, plane := cutRuns(&g, max(leastPixels, 3*firstCache/swell(&g)), 0), window.Count(g.Out)
	l := runLayout(&g, all.extent)
	share := max(1, min(g.Inputs, 2*firstCache/l.pitch))
	shares := ints.CeilDiv(g.Inputs, share)
	values, places := l.room(share)
	parallel.Run(workers(&g), all.count()*shares, func(q *parallel.Queue) {
		a := newArena[T](values, places+g.Taps())
		defer a.giveBack()
		source, taps := newSlab[T](&a, &l, share), l.taps(&a, 1)
		source.padding = T(math.Inf(-1))
		for job := range q.Jobs {
			b, first := all.at(job/shares), job%shares*share
			channels, tops := min(share, g.Inputs-first), y[first*plane+b.first(g.Out):]
			source.moveTo(b)
			source.load(x, first, channels)
			if loops.Maxima(tops, source.data, taps, channels, l.pixels(b), plane, l.pitch); slope != 1 {
				loops.ActivateRows(tops, tops, channels, l.pixels(b), plane, plane, 0, slope)
			}
		}
	})
}

// asPlanes makes a pool one item, with a group for each plane.
func asPlanes(g window.Geometry) window.Geometry {
	planes := g.Items * g.Inputs
	g.Items, g.Inputs, g.Outputs, g.Groups = 1, planes, planes, planes
	return g
}

// MaxPoolGrad gives each element of dY to its window's first greatest element, or last NaN,
// through the gate of an activation.
func MaxPoolGrad[T float](g window.Geometry, dX, x, dY []T, slope T) {
	if Halves(g) {
		eachImage(g, func(in, out, rows int) {
			if g.In[1]%2 == 1 || g.In[2]%2 == 1 { // no window has the last row or column
				clear(dX[in:][:(2*rows+g.In[1]%2)*g.In[2]])
			}
			loopsOf[T]().HalveGrad(dX[in:], x[in:], dY[out:], rows, g.Out[2], g.In[2], slope)
		})
		return
	}
	eachWinner(g, x, func(from, to int) { clear(dX[from:to]) }, func(out, winner int) { dX[winner] += gated(x[winner], dY[out], slope) })
}

// AtWinners sets y to the element of values, which has the shape of x, that lies where x wins each window.
func AtWinners[T float](g window.Geometry, y, x, values []T) {
	eachWinner(g, x, func(int, int) {}, func(out, winner int) { y[out] = values[winner] })
}

// eachWinner visits each element of a pool's output with the element of x that wins its window.
// A worker first calls begin with the part of x that it has to itself.
func eachWinner[T float](g window.Geometry, x []T, begin func(from, to int), visit func(out, winner int)) {
	plane, rows := window.Count(g.In), g.Out[0]*g.Out[1]
	inPieces(g.Items*g.Inputs, float64(plane+rows*g.Out[2])*perElement, func(from, to int) {
		begin(from*plane, to*plane)
		for row := from * rows; row < to*rows; row++ {
			front, depth := g.Reach(0, row%rows/g.Out[1])
			top, height := g.Reach(1, row%g.Out[1])
			corner := row/rows*plane + (front*g.In[1]+top)*g.In[2]
			for i := range g.Out[2] {
				left, width := g.Reach(2, i)
				visit(row*g.Out[2]+i, corner+left+winnerOf(x[corner+left:], &g, depth, height, width))
			}
		}
	})
}

// winnerOf searches so many taps of a window that begins with x.
func winnerOf[T float](x []T, g *window.Geometry, depth, height, width int) (winner int) {
	best := x[0]
	for z := range depth {
		for y := range height {
			at := (z*g.Dilation[0]*g.In[1] + y*g.Dilation[1]) * g.In[2]
			for range width {
				if beats(x[at], best) {
					winner, best = at, x[at]
				}
				at += g.Dilation[2]
			}
		}
	}
	return winner
}

// eachRow visits each row of the small array, which is g's output, with the starts of the
// rows of the large one that its windows cover.
func eachRow(g window.Geometry, visit func(small int, large []int)) {
	copies := g.Size[0] * g.Size[1]
	inPieces(g.Items*g.Inputs*g.Out[0]*g.Out[1], float64(copies*g.In[2])*perElement, func(from, to int) {
		large := make([]int, 0, copies)
		for row := from; row < to; row++ {
			large = large[:0]
			for z := range g.Size[0] {
				for y := range g.Size[1] {
					large = append(large, ((row/g.Out[1]*g.Size[0]+z)*g.In[1]+row%g.Out[1]*g.Size[1]+y)*g.In[2])
				}
			}
			visit(row*g.Out[2], large)
		}
	})
}

// Upsample fills each window of y with its element of x.
func Upsample[T float](g window.Geometry, y, x []T) {
	factor := g.Size[2]
	eachRow(g, func(small int, large []int) {
		row := y[large[0]:][:g.In[2]]
		if factor == 2 {
			loopsOf[T]().RepeatTwice(row, x[small:][:g.Out[2]])
		} else {
			repeat(row, x[small:][:g.Out[2]], factor)
		}
		for _, at := range large[1:] {
			copy(y[at:], row)
		}
	})
}

// UpsampleGrad sets each element of dX to the sum of its window of dY.
func UpsampleGrad[T float](g window.Geometry, dX, dY []T) {
	factor := g.Size[2]
	eachRow(g, func(small int, large []int) {
		sums := dX[small:][:g.Out[2]]
		clear(sums)
		for _, at := range large {
			for phase := range factor {
				for i := range sums {
					sums[i] += dY[at+i*factor+phase]
				}
			}
		}
	})
}
