package layers

import (
	"github.com/gorgonia-spatial/spatial/internal/cpu/window"
	"github.com/gorgonia-spatial/spatial/internal/parallel"
)

// ConvTranspose is [ConvInputGrad] with an epilogue, which does not halve.
func ConvTranspose[T float](g window.Geometry, dX, w, dY []T, e Epilogue[T]) {
	ConvInputGrad(g, dX, w, dY)
	if e.Bias != nil || e.Slope != 1 {
		Activate(dX, dX, window.Count(g.In), e)
	}
	if e.Finish != nil {
		inPieces(len(dX), perElement, func(from, to int) { e.Finish(from, to-from) })
	}
}

// ConvInputGrad sets dX to the gradient of a convolution's input.
//
// At a stride of 1 that is itself a convolution, of dY with a wide border. On small planes
// the border would be most of the work, so there each tap is added to where it was read.
func ConvInputGrad[T float](g window.Geometry, dX, w, dY []T) {
	if g.Groups > 1 {
		eachGroup(g, dX, w, dY, func(one window.Geometry, _, _ int, dX, w, dY []T) { ConvInputGrad(one, dX, w, dY) })
		return
	}
	g = flattened(g)
	all, back := cut(g, blockVectors, itemVectors, 1), g
	back.Inputs, back.Outputs, back.In, back.Out = g.Outputs, g.Inputs, g.Out, g.In
	for axis, side := range g.Size {
		back.Pad[axis] = (side-1)*g.Dilation[axis] - g.Pad[axis]
	}
	if g.Stride != [3]int{1, 1, 1} || all.count() <= g.Items && !suitsWinograd(back) {
		scatter(g, all, dX, w, dY)
		if total := loopsOf[T]().Total(w); isNaN(0 * total) {
			mend(&g, dX, g.In, func(plane int, at [3]int) T { return inputGradSum(&g, w, dY, plane/g.Inputs, plane%g.Inputs, at) })
		}
		return
	}
	turned, giveBack := borrow[T](len(w))
	defer giveBack()
	area := window.Count(g.Size)
	inPieces(g.Inputs, float64(back.Taps()), func(from, to int) {
		for o := range g.Outputs {
			for c := from; c < to; c++ {
				filter := turned[(c*g.Outputs+o)*area:][:area]
				for tap, v := range w[(o*g.Inputs+c)*area:][:area] {
					filter[area-1-tap] = v
				}
			}
		}
	})
	Conv(back, dX, dY, Filters[T]{Weights: turned}, Epilogue[T]{Slope: 1})
}

// scatter gives each job some input channels of whole items, since the blocks of an item overlap.
func scatter[T float](g window.Geometry, all blocks, dX, w, dY []T) {
	groups := pieces(g.Items, all.extent[0])
	inputs, outputs, across := share(g, g.Inputs, groups), evenly(g.Outputs, passDepth, 1), g.Size[2]
	in, out, shares := inputLayout(g, all.extent), outputLayout(g, all.extent), pieces(g.Inputs, inputs)
	inAt, outAt, depthAt := in.vectors(), out.vectors(), multiples(outputs, out.pitch)
	// One column of the window is added at a time. A vector that straddled two recent
	// stores would have to wait for them.
	columns := make([][]int, across)
	for tap, at := range in.taps(inputs) {
		columns[tap%across] = append(columns[tap%across], at)
	}

	parallel.Run(workers(g), groups*shares, func(q *parallel.Queue) {
		sums, slopes, tile := newSlab[T](&in, inputs), newSlab[T](&out, outputs), loopsOf[T]().Tile
		defer sums.giveBack()
		defer slopes.giveBack()
		for job := range q.Jobs {
			firstBlock, first := job/shares*(all.count()/groups), job%shares*inputs
			channels, items := min(inputs, g.Inputs-first), all.at(firstBlock)
			rows := channels * g.Size[0] * g.Size[1]
			for n := range items.extent[0] {
				clear(dX[(items.start[0]+n)*in.itemSize+first*in.plane:][:channels*in.plane])
			}
			for i := range all.count() / groups {
				b := all.at(firstBlock + i)
				sums.moveTo(b)
				slopes.moveTo(b)
				clear(sums.data)
				for o := 0; o < g.Outputs; o += outputs {
					depth, weights := min(outputs, g.Outputs-o), w[o*g.Taps()+first*window.Count(g.Size):]
					slopes.load(dY, o, depth)
					for x, rowAt := range columns {
						for r := 0; r < rows; r += tileRows {
							tile(sums.data, weights[r*across+x:], slopes.data,
								rowAt[r:min(rows, r+tileRows)], inAt, outAt[:b.vectors], depthAt[:depth], across, g.Taps(), true)
						}
					}
				}
				sums.addTo(dX, first, channels)
			}
		}
	})
}

// ConvWeightGrad sets dW to the gradient of a convolution's weights.
//
// A job takes some input and some output channels. If those are too few jobs, the blocks are
// shared out too, and the partial sums are added in order.
func ConvWeightGrad[T float](g window.Geometry, dW, x, dY []T) {
	if g.Groups > 1 {
		clear(dW)
		term := make([]T, len(dW)/g.Groups)
		eachGroup(g, x, dW, dY, func(one window.Geometry, _, _ int, x, dW, dY []T) {
			ConvWeightGrad(one, term, x, dY)
			loopsOf[T]().AddRows(dW, term, 1, len(term), 0, 0)
		})
		return
	}
	g = flattened(g)
	all, area := cut(g, blockVectors, blockVectors, 1), window.Count(g.Size)
	inputs, outputs := evenly(g.Inputs, min(jobChannels, pieces(2*passDepth, area)), 1), evenly(g.Outputs, jobChannels, 1)
	across, down := pieces(g.Inputs, inputs), pieces(g.Outputs, outputs)
	parts := min(all.count(), max(1, enoughJobs(g)/(across*down)))
	in, out := inputLayout(g, all.extent), outputLayout(g, all.extent)
	inAt, taps := in.vectors(), in.taps(inputs)
	later, giveBack := borrow[T]((parts - 1) * len(dW))
	defer giveBack()

	parallel.Run(workers(g), parts*down*across, func(q *parallel.Queue) {
		source, slopes, dots := newSlab[T](&in, inputs), newSlab[T](&out, outputs), loopsOf[T]().Dots
		defer source.giveBack()
		defer slopes.giveBack()
		for job := range q.Jobs {
			part, o, c, sums := job/across/down, job/across%down*outputs, job%across*inputs, dW
			if part > 0 {
				sums = later[(part-1)*len(dW):]
			}
			rows, channels := min(outputs, g.Outputs-o), min(inputs, g.Inputs-c)
			sums = sums[o*g.Taps()+c*area:]
			for r := range rows {
				clear(sums[r*g.Taps():][:channels*area])
			}
			for i := part * all.count() / parts; i < (part+1)*all.count()/parts; i++ {
				b := all.at(i)
				source.moveTo(b)
				slopes.moveTo(b)
				source.load(x, c, channels)
				slopes.load(dY, o, rows)
				for r := 0; r < rows; r += tileRows {
					dots(sums[r*g.Taps():], slopes.data[r*out.pitch:], source.data,
						taps[:channels*area], inAt[:b.vectors], min(tileRows, rows-r), g.Taps(), out.pitch)
				}
			}
		}
	})
	if parts > 1 {
		inPieces(len(dW), float64(parts)*perElement, func(from, to int) {
			loopsOf[T]().AddRows(dW[from:], later[from:], parts-1, to-from, 0, len(dW))
		})
	}
	// What is not finite in x shows in every output channel, and in dY in every tap.
	if !isFinite(dW, g.Taps(), 1) || !isFinite(dW, g.Outputs, g.Taps()) {
		mend(&g, dW, g.Size, func(filter int, tap [3]int) T { return weightGradSum(&g, x, dY, filter/g.Inputs, filter%g.Inputs, tap) })
	}
}
