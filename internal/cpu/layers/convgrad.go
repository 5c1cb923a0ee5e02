package layers

import (
	"github.com/gorgonia-spatial/spatial/internal/cpu/linalg"
	"github.com/gorgonia-spatial/spatial/internal/cpu/scratch"
	"github.com/gorgonia-spatial/spatial/internal/cpu/window"
	"github.com/gorgonia-spatial/spatial/internal/ints"
	"github.com/gorgonia-spatial/spatial/internal/parallel"
)

// ConvTranspose sets dX to the gradient of a convolution's input, after an epilogue that does not halve.
//
// At a stride of 1 that is itself a convolution, of dY with a wide border. Where the border would
// be much of the work, or the channels are few, each tap is rather added to where it was read.
func ConvTranspose[T float](g window.Geometry, dX, w, dY []T, e Epilogue[T]) {
	if isLinear(&g) && g.In == ones {
		multiply(dX, matrix(dY, g.Items), matrix(w, g.Outputs), new(e))
		return
	}
	back := g
	back.Inputs, back.Outputs, back.In, back.Out = g.Outputs, g.Inputs, g.Out, g.In
	for axis, side := range g.Size {
		back.Pad[axis] = (side-1)*g.Dilation[axis] - g.Pad[axis]
	}
	inputs, outputs, area := g.Inputs/g.Groups, g.Outputs/g.Groups, window.Count(g.Size)
	thin := 4*window.Count(g.In) < 5*window.Count(g.Out) && g.Items*window.Count(g.In) >= mostPixels && inputs > 2
	if g.Stride != ones || !thin && !g.IsDepthwise() && !suitsWinograd(&back) {
		(&conv[T]{flattened(g), dY, dX, w, e}).scatter()
		return
	}
	turned, giveBack := scratch.Borrow[T](len(w))
	defer giveBack()
	inPieces(g.Inputs, float64(back.Taps()), func(from, to int) {
		for c := from; c < to; c++ {
			for o := range outputs {
				filter := turned[(c*outputs+o)*area:][:area]
				for tap, v := range w[((c/inputs*outputs+o)*inputs+c%inputs)*area:][:area] {
					filter[area-1-tap] = v
				}
			}
		}
	})
	Conv(back, dX, dY, turned, e)
}

// enoughJobs is how many a gradient is worth cutting into on any machine, since its cuts decide the order of its sums.
func enoughJobs(g *window.Geometry) int {
	const productsInJob, most = 1 << 19, 64
	return int(max(1, min(products(g)/productsInJob, most)))
}

// scatter runs a convolution backward, from y to x. It gives each job some input channels of a whole
// item, since the blocks of an item overlap: whole groups, or else part of the only one.
func (k *conv[T]) scatter() {
	g := &k.Geometry
	inputs, outputs, area, plane := g.Inputs/g.Groups, g.Outputs/g.Groups, window.Count(g.Size), window.Count(g.In)
	all := cutRuns(g, min(mostPixels, max(leastPixels, secondCache/outputs)), 0)
	l, blocks := runLayout(g, all.extent), all.count()/g.Items
	share := max(1, min(ints.CeilDiv(g.Inputs, ints.CeilDiv(enoughJobs(g), g.Items)), secondCache/2/l.pitch))
	if share = min(g.Inputs, ints.RoundUp(share, ints.CeilDiv(linalg.TileRows, area))); g.Groups > 1 {
		share = ints.RoundUp(share, inputs)
	}
	shares, atOnce := ints.CeilDiv(g.Inputs, share), min(share, inputs)
	values, places := l.room(share)
	parallel.Run(workers(g), g.Items*shares, func(q *parallel.Queue) {
		a := newArena[T](values, places+atOnce*area+outputs)
		defer a.giveBack()
		sums, rowAt, depthAt := newSlab[T](&a, &l, share), l.taps(&a, atOnce), a.multiples(outputs, window.Count(g.Out))
		for job := range q.Jobs {
			item, first := job/shares, job%shares*share
			channels, at := min(share, g.Inputs-first), (item*g.Inputs+first)*plane
			clear(k.x[at:][:channels*plane])
			for i := range blocks {
				b := all.at(item*blocks + i)
				sums.moveTo(b)
				clear(sums.data)
				for c := first; c < first+channels; c += atOnce {
					o := c / inputs * outputs
					linalg.Tile[T]()(sums.data[(c-first)*l.pitch:], k.w[o*g.Taps()+c%inputs*area:], k.y[(item*g.Outputs+o)*window.Count(g.Out)+b.first(g.Out):],
						nil, rowAt[:min(atOnce, channels)*area], depthAt, l.pixels(b), 1, g.Taps(), 1, true)
				}
				sums.addTo(k.x, first, channels)
			}
			for c := 0; c < channels && (k.e.Bias != nil || k.e.Slope != 1); c++ {
				loopsOf[T]().ActivateRows(k.x[at+c*plane:], k.x[at+c*plane:], 1, plane, 0, 0, k.e.bias(first+c), k.e.Slope)
			}
			k.e.finish(at, plane, channels, plane)
		}
	})
}

// A weightGrad is how the gradient of the weights is cut up. A job takes some input channels, and
// some of their groups' output channels. If those are too few jobs, the blocks are shared out in parts too.
type weightGrad[T float] struct {
	conv[T]
	all                   blocks
	l                     layout
	inputs, outputs       int // of a job, within a group
	groups                int // of a job
	across, down, bundles int // jobs along those three
	parts                 int
}

// ConvWeightGrad sets dW to the gradient of a convolution's weights.
func ConvWeightGrad[T float](g window.Geometry, dW, x, dY []T) {
	if isLinear(&g) {
		linalg.Multiply(matrix(dW, g.Outputs), matrix(dY, g.Items).Transposed(), matrix(x, g.Items))
		return
	}
	const jobTaps, jobOutputs = 320, 128
	k := weightGrad[T]{conv: conv[T]{Geometry: flattened(g), x: x, y: dY, w: dW}, groups: 1}
	k.all = cutRuns(&k.Geometry, mostPixels, mostPixels)
	k.l = runLayout(&k.Geometry, k.all.extent)
	inputs, outputs := g.Inputs/g.Groups, g.Outputs/g.Groups
	k.inputs = evenly(inputs, max(1, min(ints.CeilDiv(jobTaps, window.Count(g.Size)), secondCache/k.l.pitch)), 1)
	k.outputs = evenly(outputs, jobOutputs, 1)
	if k.inputs == inputs && k.outputs == outputs {
		k.groups = evenly(g.Groups, max(1, 2*firstCache/(inputs*k.l.pitch)), 1)
	}
	k.across, k.down, k.bundles = ints.CeilDiv(inputs, k.inputs), ints.CeilDiv(outputs, k.outputs), ints.CeilDiv(g.Groups, k.groups)
	jobs := k.across * k.down * k.bundles
	k.parts = min(k.all.count(), max(1, enoughJobs(&g)/jobs))
	later, giveBack := scratch.Borrow[T]((k.parts - 1) * len(dW))
	defer giveBack()
	parallel.Run(workers(&g), k.parts*jobs, func(q *parallel.Queue) { k.work(q, later) })
	if k.parts > 1 {
		inPieces(len(dW), float64(k.parts)*perElement, func(from, to int) {
			loopsOf[T]().AddBoxes(dW[from:], later[from:], 1, k.parts-1, to-from, 0, 0, 0, len(dW))
		})
	}
	k.mendWeights()
}

// work adds the first part's sums to the gradient, and the others' to later.
func (k *weightGrad[T]) work(q *parallel.Queue, later []T) {
	l, loops, area, plane := &k.l, loopsOf[T](), window.Count(k.Size), window.Count(k.Out)
	inputs, outputs, item := k.Inputs/k.Groups, k.Outputs/k.Groups, ints.RoundUp(l.extent.count()/l.extent[0], lanes)
	row := l.extent[0]*item + lanes // in slopes, which is dY with each item filled up to whole vectors
	values, places := l.room(k.groups * k.inputs)
	a := newArena[T](values+k.groups*k.outputs*row, places+k.inputs*area+row/lanes)
	defer a.giveBack()
	source, taps := newSlab[T](&a, l, k.groups*k.inputs), l.taps(&a, k.inputs)
	slopes, vectors := take[T](&a, k.groups*k.outputs*row), take[int](&a, row/lanes)
	for job := range q.Jobs {
		c, o, group := job%k.across*k.inputs, job/k.across%k.down*k.outputs, job/k.across/k.down%k.bundles*k.groups
		channels, rows, groups := min(k.inputs, inputs-c), min(k.outputs, outputs-o), min(k.groups, k.Groups-group)
		part, sums := job/k.across/k.down/k.bundles, k.w
		if o += group * outputs; part > 0 {
			sums = later[(part-1)*len(k.w):]
		}
		sums = sums[o*k.Taps()+c*area:]
		for r := range groups * rows {
			clear(sums[r*k.Taps():][:channels*area])
		}
		for i := part * k.all.count() / k.parts; i < (part+1)*k.all.count()/k.parts; i++ {
			b := k.all.at(i)
			n := l.pixels(b)
			if b.extent != source.block.extent {
				clear(slopes)
				vectors = vectors[:0]
				for v := range b.extent[0] * ints.CeilDiv(n, lanes) {
					vectors = append(vectors, v/ints.CeilDiv(n, lanes)*l.item+v%ints.CeilDiv(n, lanes)*lanes)
				}
			}
			source.moveTo(b)
			source.load(k.x, group*inputs+c, groups*channels)
			loops.CopyBoxes(slopes, k.y[(b.start[0]*k.Outputs+o)*plane+b.first(k.Out):], groups*rows, b.extent[0], n, row, ints.RoundUp(n, lanes), plane, k.Outputs*plane)
			for r := 0; r < groups*rows; r += min(dotRows, rows-r%rows) {
				loops.Dots(sums[r*k.Taps():], slopes[r*row:], source.data[r/rows*channels*l.pitch:], taps[:channels*area], vectors, min(dotRows, rows-r%rows), k.Taps(), row)
			}
		}
	}
}
