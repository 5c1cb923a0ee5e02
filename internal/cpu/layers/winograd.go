package layers

import (
	"github.com/gorgonia-spatial/spatial/internal/cpu/linalg"
	"github.com/gorgonia-spatial/spatial/internal/cpu/window"
	"github.com/gorgonia-spatial/spatial/internal/ints"
	"github.com/gorgonia-spatial/spatial/internal/parallel"
)

// Winograd's method (Lavin and Gray's F(4×4, 3×3)) makes a square of 4×4 outputs from 36
// products a channel, in place of 144. The 6×6 inputs of a square and each filter become 36
// terms; for each term, the sums over the channels are a matrix product; and the 36 sums
// become the square. Here a vector runs along a panel of channels, not along x.
//
// A filter's terms are four times its size, so they are made in the cache, just before each use.
const (
	square = 4
	reach  = 6 // the side of what a square reads
	terms  = reach * reach

	blockSquares = 104 // at most; they share the cost of making the filters
	passInputs   = 64  // the channels whose filters are made at once
)

// suitsWinograd reports whether the method saves enough to repay its transforms.
func suitsWinograd(g *window.Geometry) bool {
	if g.Size != [3]int{1, 3, 3} || g.Stride != ones || g.Dilation != ones || g.Groups > 1 || g.In[0] > 1 || g.Out[0] > 1 || g.Pad[0] != 0 {
		return false
	}
	// Costs are in products of vectors.
	const ofSquare, ofFilter = 400, 200 // the transforms of a panel
	squares := float64(g.Items * ints.CeilDiv(g.Out[1], square) * ints.CeilDiv(g.Out[2], square))
	in, out := float64(ints.CeilDiv(g.Inputs, panel)), float64(ints.CeilDiv(g.Outputs, panel))
	byTerms := squares*(in+out)*ofSquare + float64(g.Inputs)*out*(squares*terms+ofFilter*max(1, squares/blockSquares))
	return min(g.Inputs, g.Outputs) >= panel && byTerms < products(g)/lanes
}

// byWinograd gives each job a few panels of a block's output channels.
func (k *conv[T]) byWinograd() {
	g, n := &k.Geometry, workers(&k.Geometry)
	whole := *g // in whole squares
	whole.Out[1], whole.Out[2] = ints.RoundUp(g.Out[1], square), ints.RoundUp(g.Out[2], square)
	pixels := blockSquares * square * square
	if total := g.Items * window.Count(whole.Out); total > pixels*2/3 && total <= pixels {
		pixels = pixels * 2 / 3 // two cores then share no input
	}
	all := cut(&whole, pixels, pixels, box{1, 1, square, square})
	panels := ints.CeilDiv(k.Outputs, panel)
	// A tile is 3 panels wide, and 2 serve nearly as well where they cut more evenly.
	share := evenly(panels, min(2+one(panels%2 == 1 || panels%3 == 0), ints.CeilDiv(panels*all.count(), n)), 1) * panel
	shares, extent := ints.CeilDiv(k.Outputs, share), all.extent
	all.whole = box{g.Items, 1, g.Out[1], g.Out[2]}
	parallel.Run(n, all.count()*shares, func(q *parallel.Queue) {
		s := k.newSquarer(extent, share)
		defer s.giveBack()
		for job := range q.Jobs {
			first := job % shares * share
			s.run(all.at(job/shares), first, min(share, k.Outputs-first))
		}
	})
}

// A squarer is one worker of Winograd's method, with its memory.
type squarer[T float] struct {
	*conv[T]
	arena
	block    block // whose terms it holds
	moderate bool  // says that of the block's pixels

	pixels  []T // of a panel of one item, with each pixel's channels together
	strip   []T // one row of squares, transformed only along one axis
	inputs  []T // (terms, squares, Inputs)
	taps    []T // (passInputs, 3, 3, panel)
	columns []T // (panels, reach, passInputs, 3, panel): filters that are transformed only along y
	filters []T // (reach, passInputs, share): a row of their terms
	sums    []T // (terms, squares, share)
	biases  []T // zeros, and then a panel's own

	share, depth                          int
	squareStep, termStep, sumStep, filter int // padded, so that rows fall in different sets of the cache
	rowAt, depthAt                        []int
}

func (k *conv[T]) newSquarer(extent box, share int) squarer[T] {
	s := squarer[T]{conv: k, share: share, depth: evenly(k.Inputs, passInputs, 1)}
	odd := func(n int) int { return (ints.CeilDiv(n, panel) | 1) * panel }
	squares, width := extent.count()/square/square, extent[3]+reach-square
	s.squareStep = odd(k.Inputs)
	s.termStep, s.sumStep, s.filter = odd(squares*s.squareStep), odd(squares*share), odd(s.depth*share)
	parts := [...]*[]T{&s.pixels, &s.strip, &s.inputs, &s.taps, &s.columns, &s.filters, &s.sums, &s.biases}
	sizes, total := [...]int{
		(extent[2] + reach - square) * width * panel, reach * width * panel, terms * s.termStep,
		s.depth * 9 * panel, reach * s.depth * 3 * share, reach * s.filter, terms * s.sumStep, 2 * panel,
	}, 0
	for _, size := range sizes {
		total += size
	}
	s.arena = newArena[T](total, squares+s.depth)
	for i, size := range sizes {
		*parts[i] = take[T](&s.arena, size)
	}
	s.rowAt, s.depthAt = s.multiples(squares, share), s.multiples(s.depth, share)
	clear(s.biases)
	return s
}

func (b block) squares() (down, across int) {
	return ints.CeilDiv(b.extent[2], square), ints.CeilDiv(b.extent[3], square)
}

// run computes some output channels of a block. Those that a value which is not moderate would spoil are done directly.
func (s *squarer[T]) run(b block, first, count int) {
	if b != s.block {
		s.block, s.moderate = b, true
		for i := 0; i < b.extent[0]*ints.CeilDiv(s.Inputs, panel) && s.moderate; i++ {
			s.moderate = s.read(i%b.extent[0], i/b.extent[0]*panel)
		}
	}
	spoiled := ^uint(0) // has a bit for each panel
	if s.moderate {
		spoiled = s.multiply(first, count)
	}
	for o := 0; o < count; o += panel {
		channels := min(panel, count-o)
		if spoiled>>(o/panel)&1 != 0 {
			s.runDirectly(b, first+o, channels)
			continue
		}
		for item := range b.extent[0] {
			s.write(item, s.sums[o:], first+o, channels)
		}
	}
}

func (k *conv[T]) runDirectly(b block, first, channels int) {
	rows := b.extent[2]
	if b.extent[3] < k.Out[2] {
		rows = 1 + one(k.e.Halve)
	}
	l := runLayout(&k.Geometry, box{1, 1, rows, b.extent[3]})
	c := k.newConvolver(&l, channels)
	defer c.giveBack()
	for n := range b.extent[0] {
		for y := 0; y < b.extent[2]; y += rows {
			c.run(block{box{b.start[0] + n, 0, b.start[2] + y, b.start[3]}, box{1, 1, min(rows, b.extent[2]-y), b.extent[3]}}, first, channels)
		}
	}
}

// runs returns how many runs of adjacent elements a rectangle of a plane has, and their length.
func runs(rows, width, planeWidth int) (count, length int) {
	if width == planeWidth {
		return 1, rows * width
	}
	return rows, width
}

// read makes the terms of a panel of input channels of one of the block's items, and reports whether they are moderate.
func (s *squarer[T]) read(item, first int) (ok bool) {
	loops, b, plane := loopsOf[T](), s.block, window.Count(s.In)
	down, across := b.squares()
	top, left, height, width := b.start[2]-s.Pad[1], b.start[3]-s.Pad[2], down*square+reach-square, across*square+reach-square
	// The pixels have the padding above and below, and the strip that on both sides.
	above, before := min(max(0, -top), height), min(max(0, -left), width)
	rows, columns := max(0, min(height, s.In[1]-top)-above), max(0, min(width, s.In[2]-left)-before)
	columns *= one(rows > 0)
	for y := range reach {
		clear(s.strip[y*width*panel:][:before*panel])
		clear(s.strip[(y*width+before+columns)*panel : (y+1)*width*panel])
	}
	if columns > 0 {
		pixels, channels := s.pixels[:height*columns*panel], min(panel, s.Inputs-first)
		inside := pixels[above*columns*panel:][:rows*columns*panel]
		clear(pixels[:above*columns*panel])
		clear(pixels[(above+rows*one(channels == panel))*columns*panel:])
		from := s.x[((b.start[0]+item)*s.Inputs+first)*plane+(top+above)*s.In[2]+left+before:]
		count, length := runs(rows, columns, s.In[2])
		for r := range count {
			linalg.Transpose(inside[r*length*panel:], from[r*s.In[2]:], channels, length, panel, plane)
		}
	}
	moderate := func(term int) bool { return isModerate(s.strip[term*width*panel:][:width*panel]) }
	for row := range down {
		if columns > 0 {
			loops.InputTerms(s.strip[before*panel:], s.pixels[row*square*columns*panel:], columns, panel, panel, width*panel, columns*panel)
		}
		// Term 1 takes in the middle four of the strip's six rows, and the strips beside it have the other two.
		if !moderate(1) || row == 0 && !moderate(0) || row == down-1 && !moderate(reach-1) {
			return false
		}
		to := s.inputs[(item*down+row)*across*s.squareStep+first:]
		for y := range reach {
			loops.InputTerms(to[y*reach*s.termStep:], s.strip[y*width*panel:], across, s.squareStep, square*panel, s.termStep, panel)
		}
	}
	return true
}

// multiply sets the sums of some output channels. It returns a bit for each panel whose weights are not moderate.
func (s *squarer[T]) multiply(first, count int) (spoiled uint) {
	const area = 9
	loops, tile, size := loopsOf[T](), linalg.Tile[T](), s.depth*3*panel
	down, across := s.block.squares()
	rowAt, panels := s.rowAt[:s.block.extent[0]*down*across], ints.CeilDiv(count, panel)
	for c := 0; c < s.Inputs; c += s.depth {
		channels := min(s.depth, s.Inputs-c)
		for p := range panels {
			taps, outputs := s.taps[:channels*area*panel], min(panel, count-p*panel)
			if outputs < panel {
				clear(taps)
			}
			linalg.Transpose(taps, s.w[((first+p*panel)*s.Inputs+c)*area:], outputs, channels*area, panel, s.Inputs*area)
			for x := range 3 {
				loops.FilterTerms(s.columns[p*reach*size+x*panel:], taps[x*panel:], channels, 3*panel, area*panel, size, 3*panel)
			}
			spoiled |= uint(one(!isModerate(s.columns[(p*reach+1)*size:][:channels*3*panel]))) << p // term 1 takes in every weight
		}
		for y := range reach {
			for p := range panels {
				loops.FilterTerms(s.filters[p*panel:], s.columns[(p*reach+y)*size:], channels, s.share, 3*panel, s.filter, panel)
			}
			for x := range reach {
				term := y*reach + x
				tile(s.sums[term*s.sumStep:], s.inputs[term*s.termStep+c:], s.filters[x*s.filter:], nil, rowAt, s.depthAt[:channels], panels*panel, s.squareStep, 1, 1, c > 0)
			}
		}
	}
	return spoiled
}

// write turns the sums of a panel into output channels of one of the block's items.
func (s *squarer[T]) write(item int, sums []T, first, channels int) {
	loops, b, lengths, zeros, biases := loopsOf[T](), s.block, s.lengths(), s.biases[:panel], s.biases[panel:]
	down, across := b.squares()
	width, columns := across*square, b.extent[3]
	copy(biases, s.e.biasFrom(first))
	for row := range down {
		from := sums[(item*down+row)*across*s.share:]
		for y := range reach {
			loops.FromTerms(s.strip[y*width*panel:], from[y*reach*s.sumStep:], zeros, across, square*panel, s.share, panel, s.sumStep)
		}
		loops.FromTerms(s.pixels[row*square*columns*panel:], s.strip, biases, columns, panel, panel, columns*panel, width*panel)
	}
	if s.e.Halve {
		if b = halved(b); b.extent.count() == 0 {
			return
		}
		corners := []int{0, panel, columns * panel, (columns + 1) * panel}
		for y := range b.extent[2] {
			loops.Maxima(s.pixels[y*b.extent[3]*panel:], s.pixels[2*y*columns*panel:], corners, b.extent[3], panel, panel, 2*panel)
		}
	}
	if s.e.Slope != 1 {
		loops.ActivateRows(s.pixels, s.pixels, 1, b.extent[2]*b.extent[3]*panel, 0, 0, 0, s.e.Slope)
	}
	plane := window.Count(lengths)
	count, length := runs(b.extent[2], b.extent[3], lengths[2])
	for r := range count {
		at := ((b.start[0]+item)*s.Outputs+first)*plane + b.first(lengths) + r*lengths[2]
		linalg.Transpose(s.y[at:], s.pixels[r*length*panel:], length, channels, plane, panel)
		s.e.finish(at, length, channels, plane)
	}
}
