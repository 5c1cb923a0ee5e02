package layers

import (
	"sync/atomic"

	"github.com/gorgonia-spatial/spatial/internal/cpu/window"
	"github.com/gorgonia-spatial/spatial/internal/parallel"
)

// Winograd's method (Lavin and Gray's F(4×4, 3×3)) makes a square of 4×4 outputs from 36
// products a channel, in place of 144. The 6×6 inputs of a square and each filter become 36
// terms; for each term, the sums over the channels are a matrix product; and the 36 sums
// become the square. Here a vector runs along a panel of channels, not along x, so that
// small planes waste no lanes.
const (
	square        = 4
	reach         = 6 // the side of what a square reads
	terms         = reach * reach
	squareVectors = 112     // of a block, at most: about 50 squares, which all use a filter while it is in the cache
	cachedFilters = 1 << 17 // terms that stay there anyway, so that small blocks cost nothing
)

// suitsWinograd reports whether the method saves enough to repay its transforms.
func suitsWinograd(g window.Geometry) bool {
	if g.Size != [3]int{1, 3, 3} || g.Stride != [3]int{1, 1, 1} || g.Dilation != g.Stride || g.Groups > 1 || g.In[0] > 1 || g.Out[0] > 1 || min(g.Inputs, g.Outputs) < panel {
		return false
	}
	squares := pieces(g.Out[1], square) * pieces(g.Out[2], square)
	direct := 9 * float64(g.Out[1]*roundUp(g.Out[2], lanes)) * float64(g.Outputs)
	return g.Items*squares >= 8 && 1.5*terms*float64(squares)*float64(roundUp(g.Outputs, panel)) < direct
}

// panelSize is the length of a panel of filters as terms: (terms, Inputs, panel).
func panelSize(g window.Geometry) int { return terms * g.Inputs * panel }

// packPanel writes the terms of the filters from first on, and reports whether they are moderate.
func packPanel[T float](g window.Geometry, packed, w []T, first int) (ok bool) {
	const area, chunk = 9, 16 // channels at a time
	var rows, taps [panel * chunk * area]T
	var columns [chunk * reach * 3 * panel]T
	loops := loopsOf[T]()
	for c := 0; c < g.Inputs; c += chunk {
		channels := min(chunk, g.Inputs-c)
		loops.CopyRows(rows[:], w[first*g.Taps()+c*area:], min(panel, g.Outputs-first), channels*area, chunk*area, g.Taps())
		loops.Transpose(taps[:], rows[:], panel, channels*area, panel, chunk*area)
		for x := range 3 {
			loops.FilterTerms(columns[x*panel:], taps[x*panel:], channels, reach*3*panel, area*panel, 3*panel, 3*panel)
		}
		for y := range reach {
			loops.FilterTerms(packed[(y*reach*g.Inputs+c)*panel:], columns[y*3*panel:], channels, panel, reach*3*panel, g.Inputs*panel, panel)
		}
	}
	size := g.Inputs * panel
	return isModerate(packed[(reach+1)*size:][:size]) // the term (1, 1) takes in every weight
}

func packAll[T float](g window.Geometry, packed, w []T) (ok bool) {
	var failed atomic.Bool
	inPieces(pieces(g.Outputs, panel), float64(panelSize(g))*perElement, func(from, to int) {
		for p := from; p < to; p++ {
			if !packPanel(g, packed[p*panelSize(g):], w, p*panel) {
				failed.Store(true)
			}
		}
	})
	return !failed.Load()
}

// A winograd is one call. The terms of a block's input are (terms, squares, Inputs).
type winograd[T float] struct {
	g       window.Geometry
	y, x    []T
	w       Filters[T]
	e       Epilogue[T]
	in, out layout

	squareStep, termStep int // in the input's terms; padded, so that rows fall in different sets of the cache
	sumStep              int // from term to term in a panel's sums

	failed atomic.Bool // a pixel or a weight is not moderate
}

// convolveByWinograd gives up, with y partly written, on a pixel or a weight that is not moderate.
func convolveByWinograd[T float](g window.Geometry, y, x []T, w Filters[T], e Epilogue[T]) (ok bool) {
	ofItems := squareVectors
	if panelSize(g) <= cachedFilters/pieces(g.Outputs, panel) {
		ofItems = itemVectors
	}
	all := cut(g, squareVectors, ofItems, square)
	extent := box{all.extent[0], 1, roundUp(all.extent[2], square), roundUp(all.extent[3], square)}
	k := winograd[T]{g: g, y: y, x: x, w: w, e: e, in: inputLayout(g, extent), out: outputLayout(g, extent)}
	squares := extent[0] * extent[2] / square * extent[3] / square
	k.squareStep = (pieces(g.Inputs, panel) | 1) * panel
	k.termStep, k.sumStep = (squares|1)*k.squareStep, (squares|1)*panel
	if w.packed == nil && all.count() > 1 {
		var giveBack func()
		k.w.packed, giveBack = borrow[T](pieces(g.Outputs, panel) * panelSize(g))
		defer giveBack()
		if !packAll(g, k.w.packed, w.Weights) {
			return false
		}
	}
	if n := workers(g); all.count() >= 4*n {
		k.byBlocks(all, n)
	} else {
		k.byPanels(all, n)
	}
	return !k.failed.Load()
}

// byBlocks gives each job a block.
func (k *winograd[T]) byBlocks(all blocks, workers int) {
	parallel.Run(workers, all.count(), func(q *parallel.Queue) {
		w := k.newWorker()
		defer w.giveBack()
		inputs, giveBack := borrow[T](terms * k.termStep)
		defer giveBack()
		for job := range q.Jobs {
			for c := 0; c < k.g.Inputs && !k.failed.Load(); c += panel {
				w.read(inputs, all.at(job), c)
			}
			for o := 0; o < k.g.Outputs; o += panel {
				w.write(inputs, all.at(job), o)
			}
		}
	})
}

// byPanels has all the workers share each block.
func (k *winograd[T]) byPanels(all blocks, workers int) {
	inputs, giveBack := borrow[T](terms * k.termStep)
	defer giveBack()
	eachPanel := func(b block, channels int, do func(*squarer[T], []T, block, int)) {
		parallel.Run(workers, pieces(channels, panel), func(q *parallel.Queue) {
			w := k.newWorker()
			defer w.giveBack()
			for job := range q.Jobs {
				do(w, inputs, b, job*panel)
			}
		})
	}
	for i := 0; i < all.count() && !k.failed.Load(); i++ {
		eachPanel(all.at(i), k.g.Inputs, (*squarer[T]).read)
		eachPanel(all.at(i), k.g.Outputs, (*squarer[T]).write)
	}
}

// A squarer is one worker of a winograd, with its memory.
type squarer[T float] struct {
	*winograd[T]
	source, result slab[T] // which share their memory
	pixels         []T     // a slab with each pixel's channels together
	strip          []T     // one row of squares, transformed only along y
	sums, filters  []T
	giveBack       func()
}

func (k *winograd[T]) newWorker() *squarer[T] {
	slabSize, stripSize, filtersSize := panel*max(k.in.pitch, k.out.pitch), reach*k.in.step[2]*panel, 0
	if k.w.packed == nil {
		filtersSize = panelSize(k.g)
	}
	memory, giveBack := borrow[T](2*slabSize + stripSize + terms*k.sumStep + filtersSize)
	take := func(n int) (part []T) {
		part, memory = memory[:n], memory[n:]
		return part
	}
	data := take(slabSize)
	return &squarer[T]{
		k, slab[T]{layout: &k.in, data: data}, slab[T]{layout: &k.out, data: data},
		take(slabSize), take(stripSize), take(terms * k.sumStep), take(filtersSize), giveBack,
	}
}

func (b block) squares() (down, across int) {
	return pieces(b.extent[2], square), pieces(b.extent[3], square)
}

// read writes the terms of a panel of a block's input channels.
func (w *squarer[T]) read(inputs []T, b block, first int) {
	loops, in := loopsOf[T](), &w.in
	w.source.moveTo(b)
	channels := min(panel, w.g.Inputs-first)
	w.source.load(w.x, first, channels)
	clear(w.source.data[channels*in.pitch:][:(panel-channels)*in.pitch])
	loops.Transpose(w.pixels, w.source.data, panel, b.extent[0]*in.step[0], panel, in.pitch)
	down, across := b.squares()
	width := across*square + reach - square
	for row := range b.extent[0] * down {
		top := row/down*in.step[0] + row%down*square*in.step[2]
		loops.InputTerms(w.strip, w.pixels[top*panel:], width, panel, panel, width*panel, in.step[2]*panel)
		if !w.isModerateStrip(b.start[2]+row%down*square, width*panel) {
			w.failed.Store(true)
		}
		for y := range reach {
			loops.InputTerms(inputs[y*reach*w.termStep+row*across*w.squareStep+first:], w.strip[y*width*panel:],
				across, w.squareStep, square*panel, w.termStep, panel)
		}
	}
}

// isModerateStrip looks at the strip whose outputs begin at row y, and whose terms have that length.
// Term 1 takes in the middle four of its six rows, and the strips beside it have the other two.
func (w *squarer[T]) isModerateStrip(y, length int) bool {
	moderate := func(term int) bool { return isModerate(w.strip[term*length:][:length]) }
	return moderate(1) && (y > 0 || moderate(0)) && (y+square < w.g.Out[1] || moderate(reach-1))
}

// write computes a panel of a block's output channels.
func (w *squarer[T]) write(inputs []T, b block, first int) {
	loops, out, filters := loopsOf[T](), &w.out, w.filters
	if w.w.packed != nil {
		filters = w.w.packed[first/panel*panelSize(w.g):]
	} else if !packPanel(w.g, filters, w.w.Weights, first) {
		w.failed.Store(true)
	}
	if w.failed.Load() {
		return
	}
	down, across := b.squares()
	squares, size := b.extent[0]*down*across, w.g.Inputs*panel
	for term := range terms {
		loops.Multiply(w.sums[term*w.sumStep:], inputs[term*w.termStep:], filters[term*size:][:size], squares, w.squareStep)
	}
	width := across * square
	for row := range b.extent[0] * down {
		for y := range reach {
			loops.FromTerms(w.strip[y*width*panel:], w.sums[y*reach*w.sumStep+row*across*panel:], across, square*panel, panel, panel, w.sumStep)
		}
		top := row/down*out.step[0] + row%down*square*out.step[2]
		loops.FromTerms(w.pixels[top*panel:], w.strip, width, panel, panel, out.step[2]*panel, width*panel)
	}
	loops.Transpose(w.result.data, w.pixels, b.extent[0]*out.step[0], panel, out.pitch, panel)
	w.result.moveTo(b)
	w.result.store(w.y, first, min(panel, w.g.Outputs-first), w.e)
}
