package layers

import (
	"github.com/gorgonia-spatial/spatial/internal/cpu/linalg"
	"github.com/gorgonia-spatial/spatial/internal/cpu/window"
	"github.com/gorgonia-spatial/spatial/internal/ints"
	"github.com/gorgonia-spatial/spatial/internal/parallel"
)

// Sizes, in elements.
const (
	firstCache  = 1 << 12 // what stays there beside the sums and the weights
	secondCache = 1 << 16 // likewise
	leastPixels = 96      // of a block, unless the plane has fewer
	mostPixels  = 768
)

var ones = [3]int{1, 1, 1}

// A conv is the arguments of one convolution.
type conv[T float] struct {
	window.Geometry
	y, x, w []T // or, in a gradient, what has their shapes
	e       Epilogue[T]
}

// Conv sets y to the convolution of x and w, after an epilogue.
func Conv[T float](g window.Geometry, y, x, w []T, e Epilogue[T]) {
	if !e.Halve {
		g = flattened(g)
	}
	switch k := (&conv[T]{g, y, x, w, e}); {
	case isLinear(&g):
		multiply(y, matrix(x, g.Items), matrix(w, g.Outputs).Transposed(), &k.e)
	case suitsWinograd(&g):
		k.byWinograd()
	case k.suitsStencil():
		k.byStencil()
	default:
		k.directly()
	}
}

// isPointwise reports whether each pixel reads only itself.
func isPointwise(g *window.Geometry) bool {
	return g.Size == ones && g.Stride == ones && g.In == g.Out && g.Pad == [3]int{}
}

// flattened makes one row of each plane if it can, so that blocks may end anywhere.
func flattened(g window.Geometry) window.Geometry {
	if isPointwise(&g) {
		g.In = [3]int{1, 1, window.Count(g.In)}
		g.Out = g.In
	}
	return g
}

// products counts the multiply-adds of a convolution, or of one of its gradients.
func products(g *window.Geometry) float64 {
	return float64(g.Items*g.Outputs*window.Count(g.Out)) * float64(g.Taps())
}

func workers(g *window.Geometry) int {
	elements := g.Items * (g.Inputs*window.Count(g.In) + g.Outputs*window.Count(g.Out))
	return parallel.Workers(products(g)*perProduct + float64(elements)*perElement)
}

// sharesFor returns into how many jobs to cut each block, so that a worker who comes late holds nobody up.
func sharesFor(workers, blocks int) int {
	const jobsPerWorker = 6
	return ints.CeilDiv((workers-1)*2*jobsPerWorker+1, blocks)
}

// isLinear reports whether the window covers each item once, which makes the layer a matrix product.
func isLinear(g *window.Geometry) bool {
	return g.Size == g.In && g.Out == ones && g.Dilation == ones && g.Pad == [3]int{} && g.Groups == 1
}

func matrix[T float](data []T, rows int) linalg.Matrix[T] {
	return linalg.Matrix[T]{Data: data, Rows: rows, Columns: len(data) / rows, RowStride: len(data) / rows, ColumnStride: 1}
}

// multiply sets y to a·b after an epilogue, with a channel in each column.
func multiply[T float](y []T, a, b linalg.Matrix[T], e *Epilogue[T]) {
	linalg.Product[T]{C: matrix(y, a.Rows), A: a, B: b, Batch: 1, Finish: func(at, n int) { e.AlongRows(y, at, n) }}.Run()
}

// directly gives each job some output channels of a block: whole groups, or else part of the only one.
func (k *conv[T]) directly() {
	g, inputs, outputs := &k.Geometry, k.Inputs/k.Groups, k.Outputs/k.Groups
	pixels := min(max(secondCache/(inputs*swell(g)), leastPixels), mostPixels)
	all := cutRuns(g, pixels, 0)
	if k.e.Halve {
		all = cut(g, pixels, 0, box{1, 1, 2, 3 * lanes})
	}
	l, n := runLayout(g, all.extent), workers(g)
	shares := sharesFor(n, all.count())
	share := min(outputs, ints.RoundUp(ints.CeilDiv(outputs, shares), linalg.TileRows))
	if k.Groups > 1 {
		share = outputs * max(1, min(ints.CeilDiv(k.Groups, shares), 2*firstCache/(inputs*l.pitch)))
	}
	shares = ints.CeilDiv(k.Outputs, share)
	parallel.Run(n, all.count()*shares, func(q *parallel.Queue) {
		c := k.newConvolver(&l, share)
		defer c.giveBack()
		for job := range q.Jobs {
			first := job % shares * share
			c.run(all.at(job/shares), first, min(share, k.Outputs-first))
		}
	})
}

// A convolver is one worker of a direct convolution, with its memory.
type convolver[T float] struct {
	*conv[T]
	arena
	source      slab[T] // without data, if x serves as it is
	taps, rowAt []int
	atOnce      int // output channels
	sums        []T // of those, before they are halved
}

// newConvolver is for jobs of up to so many output channels.
func (k *conv[T]) newConvolver(l *layout, share int) convolver[T] {
	inputs, pixels := k.Inputs/k.Groups, l.extent.count()
	c := convolver[T]{conv: k, atOnce: min(share, ints.RoundUp(max(1, firstCache/pixels), linalg.TileRows))}
	channels, sums, row := inputs*ints.CeilDiv(share, k.Outputs/k.Groups), 0, window.Count(k.Out)
	if k.e.Halve {
		sums, row = c.atOnce*pixels, pixels
	} else if isPointwise(l.g) {
		c.arena = newArena[T](0, inputs+c.atOnce)
		c.taps, c.rowAt = c.multiples(inputs, row), c.multiples(c.atOnce, row)
		return c
	}
	values, places := l.room(channels)
	c.arena = newArena[T](values+sums, places+k.Taps()+c.atOnce)
	c.source, c.sums = newSlab[T](&c.arena, l, channels), take[T](&c.arena, sums)
	c.taps, c.rowAt = l.taps(&c.arena, inputs), c.multiples(c.atOnce, row)
	return c
}

// read returns some input channels of a block, the distance between them, and the block's length.
func (c *convolver[T]) read(b block, first, channels int) (source []T, pitch, n int) {
	if c.source.data == nil {
		return c.x[(b.start[0]*c.Inputs+first)*c.In[2]+b.start[3]:], c.In[2], b.extent[3]
	}
	if b != c.source.block || c.Groups > 1 {
		c.source.moveTo(b)
		c.source.load(c.x, first, channels)
	}
	return c.source.data, c.source.pitch, c.source.pixels(b)
}

// run computes some output channels of a block.
func (c *convolver[T]) run(b block, first, count int) {
	inputs, outputs, plane := c.Inputs/c.Groups, c.Outputs/c.Groups, window.Count(c.Out)
	source, pitch, n := c.read(b, first/outputs*inputs, ints.CeilDiv(count, outputs)*inputs)
	for o, rows := first, 0; o < first+count; o += rows {
		at := (b.start[0]*c.Outputs+o)*plane + b.first(c.Out)
		sums, row := c.sums, 0
		if c.e.Halve {
			row = c.source.extent.count()
		} else {
			sums, row = c.y[at:], plane
		}
		w, from := c.w[o*len(c.taps):], source[(o/outputs-first/outputs)*inputs*pitch:]
		rows = min(c.atOnce, first+count-o, outputs-o%outputs)
		linalg.Tile[T]()(sums, w, from, c.e.biasFrom(o), c.rowAt[:rows], c.taps, n, len(c.taps), 1, c.e.Slope, false)
		if c.source.data != nil {
			c.mend(sums, row, b, o, rows)
		}
		if c.e.Halve {
			c.halve(b, o, rows)
		} else {
			c.e.finish(at, n, rows, plane)
		}
	}
}

// halve writes the greatest of each 2×2 sums.
func (c *convolver[T]) halve(b block, first, channels int) {
	whole, lengths, b := c.source.extent, c.lengths(), halved(b)
	for i := 0; i < channels && b.extent.count() > 0; i++ {
		at := (b.start[0]*c.Outputs+first+i)*window.Count(lengths) + b.first(lengths)
		for z := range b.extent[1] {
			loopsOf[T]().Halve(c.y[at+z*lengths[1]*lengths[2]:], c.sums[c.rowAt[i]+z*whole[2]*whole[3]:], b.extent[2], b.extent[3], lengths[2], whole[3])
		}
		c.e.finish(at, b.extent.count(), 1, 0)
	}
}

// lengths returns those of a plane of y.
func (k *conv[T]) lengths() [3]int {
	if k.e.Halve {
		return [3]int{k.Out[0], k.Out[1] / 2, k.Out[2] / 2}
	}
	return k.Out
}

func halved(b block) block {
	for axis := 2; axis < 4; axis++ {
		b.start[axis], b.extent[axis] = b.start[axis]/2, b.extent[axis]/2
	}
	return b
}
