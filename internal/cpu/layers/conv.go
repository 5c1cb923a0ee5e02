package layers

import (
	"github.com/gorgonia-spatial/spatial/internal/cpu/window"
	"github.com/gorgonia-spatial/spatial/internal/parallel"
)

const (
	blockVectors = 96  // of a block, at most
	itemVectors  = 24  // of a block of several small items
	passDepth    = 160 // the taps that a tile sums in registers, if the window has no more
	jobChannels  = 128 // of a job's sums, at most
)

// Filters are a convolution's weights.
type Filters[T float] struct {
	Weights []T
	packed  []T // as Winograd's terms, or nil
}

// Pack returns filters that make [Conv] faster, with the same results, or false if there are
// none. They hold w, and a copy four times its size.
func Pack[T float](g window.Geometry, w []T) (Filters[T], bool) {
	if !suitsWinograd(g) {
		return Filters[T]{}, false
	}
	packed := aligned(make([]T, pieces(g.Outputs, panel)*panelSize(g)+slack))
	wantHugePages(packed)
	if !packAll(g, packed, w) {
		return Filters[T]{}, false
	}
	return Filters[T]{w, packed}, true
}

// Conv sets y to the convolution of x and w, after an epilogue.
func Conv[T float](g window.Geometry, y, x []T, w Filters[T], e Epilogue[T]) {
	if e.Finish != nil {
		defer inPieces(len(y), perElement, func(from, to int) { e.Finish(from, to-from) })
	}
	if g.Groups > 1 {
		eachGroup(g, x, w.Weights, y, func(one window.Geometry, _, group int, x, w, y []T) {
			part := Epilogue[T]{Slope: e.Slope, Halve: e.Halve}
			if e.Bias != nil {
				part.Bias = e.Bias[group*one.Outputs:]
			}
			Conv(one, y, x, Filters[T]{Weights: w}, part)
		})
		return
	}
	if suitsWinograd(g) && convolveByWinograd(g, y, x, w, e) {
		return
	}
	if !e.Halve {
		g = flattened(g)
	}
	convolveDirectly(g, y, x, w.Weights, e)
}

func eachGroup[T float](g window.Geometry, x, w, y []T, visit func(one window.Geometry, item, group int, x, w, y []T)) {
	one, parts := g, g.Items*g.Groups
	one.Items, one.Groups, one.Inputs, one.Outputs = 1, 1, g.Inputs/g.Groups, g.Outputs/g.Groups
	part := func(all []T, i, n int) []T { return all[i*len(all)/n:][:len(all)/n] }
	for i := range parts {
		visit(one, i/g.Groups, i%g.Groups, part(x, i, parts), part(w, i%g.Groups, g.Groups), part(y, i, parts))
	}
}

// flattened makes one row of each plane if the window is one pixel, so that no lanes go unused.
func flattened(g window.Geometry) window.Geometry {
	if ones := [3]int{1, 1, 1}; g.Size == ones && g.Stride == ones && g.In == g.Out && g.Pad == [3]int{} {
		g.In = [3]int{1, 1, window.Count(g.In)}
		g.Out = g.In
	}
	return g
}

// products counts the multiply-adds of a convolution, or of one of its gradients.
func products(g window.Geometry) float64 {
	return float64(g.Items*g.Outputs*window.Count(g.Out)) * float64(g.Taps())
}

func workers(g window.Geometry) int { return parallel.Workers(products(g) * perProduct) }

// enoughJobs is how many jobs a convolution is worth cutting into, on any machine.
func enoughJobs(g window.Geometry) int {
	const productsInJob, most = 1 << 19, 64
	return int(max(1, min(products(g)/productsInJob, most)))
}

// share returns how many of the channels a job should take, if other cuts have made so many
// jobs. It keeps enough of them to repay the copying of the slab that they all read.
func share(g window.Geometry, channels, jobs int) int {
	const repays = 64 // products for each element copied
	least := pieces(repays, window.Count(g.Size))
	return min(channels, evenly(channels, min(jobChannels, max(least, pieces(channels*jobs, enoughJobs(g)))), tileRows))
}

// convolveDirectly gives each job some output channels of a block. It goes through the input
// channels in passes, each of a slab that stays in the cache.
func convolveDirectly[T float](g window.Geometry, y, x, w []T, e Epilogue[T]) {
	area, vectors := window.Count(g.Size), blockVectors
	inputs := evenly(g.Inputs, pieces(passDepth, area), 1)
	if g.Taps() > 2*passDepth || area == 1 {
		vectors /= 2
	}
	all := cut(g, vectors, itemVectors, 1+one(e.Halve))
	outputs := share(g, g.Outputs, all.count())
	in, out, shares := inputLayout(g, all.extent), outputLayout(g, all.extent), pieces(g.Outputs, outputs)
	inAt, outAt, taps, rowAt := in.vectors(), out.vectors(), in.taps(inputs), multiples(outputs, out.pitch)

	parallel.Run(workers(g), all.count()*shares, func(q *parallel.Queue) {
		source, sums, tile := newSlab[T](&in, inputs), newSlab[T](&out, outputs), loopsOf[T]().Tile
		defer source.giveBack()
		defer sums.giveBack()
		for job := range q.Jobs {
			b, first := all.at(job/shares), job%shares*outputs
			rows := min(outputs, g.Outputs-first)
			source.moveTo(b)
			sums.moveTo(b)
			for c := 0; c < g.Inputs; c += inputs {
				channels := min(inputs, g.Inputs-c)
				source.load(x, c, channels)
				for r := 0; r < rows; r += tileRows {
					tile(sums.data, w[(first+r)*g.Taps()+c*area:], source.data,
						rowAt[r:min(rows, r+tileRows)], outAt, inAt[:b.vectors], taps[:channels*area], g.Taps(), 1, c > 0)
				}
			}
			mendSums(&g, sums, x, w, first, rows)
			sums.store(y, first, rows, e)
		}
	})
}
