package weighted

import (
	"github.com/gorgonia-spatial/spatial/internal/cpu/linalg"
	"github.com/gorgonia-spatial/spatial/internal/cpu/scratch"
	"github.com/gorgonia-spatial/spatial/internal/ints"
)

// The backward pass goes by waves of tiles. The workers first share out a wave's tiles, for the gradients
// of the samples, the offsets and the mask. They then share out the source's channels, to scatter the
// samples' gradients. One product gives the wave's part of the weight's gradient.
const (
	wave      = 16 * tile
	wavePitch = wave + 16
)

// A convGradient is a backward pass in the making.
type convGradient[T float] struct {
	*Conv[T]
	d                     ConvArrays[T]
	dDst, source, dSource []T // the last two have their channels last

	// Of the wave.
	first, count      int
	incoming, columns lines[T]
	dSamples          []T // for each tile, point of the filter, pixel and channel
}

// Backward writes the gradients that are not nil.
func (c *Conv[T]) Backward(d ConvArrays[T], dDst []T) {
	var borrowed []func()
	defer func() {
		for _, giveBack := range borrowed {
			giveBack()
		}
	}()
	borrow := func(n int) []T {
		memory, giveBack := scratch.Borrow[T](n)
		borrowed = append(borrowed, giveBack)
		return memory
	}
	pixels := c.Items * c.Pixels()
	pitch := min(wavePitch, ints.RoundUp(pixels, tile)+wavePitch-wave)
	g := &convGradient[T]{Conv: c, d: d, dDst: dDst, incoming: lines[T]{borrow(c.Outputs * pitch), pitch}}
	if g.wantsFields() || d.Weight != nil {
		source, giveBack := c.interleaved()
		g.source, borrowed = source, append(borrowed, giveBack)
	}
	if g.wantsFields() || d.Source != nil {
		g.dSamples = borrow(c.terms() * pitch)
	}
	if d.Source != nil {
		g.dSource = borrow(len(d.Source))
		clearAll(g.dSource)
	}
	var part []T
	if d.Weight != nil {
		g.columns, part = lines[T]{borrow(c.terms() * pitch), pitch}, borrow(len(d.Weight))
		clearAll(d.Weight)
	}
	for ; g.first < pixels; g.first += wave {
		g.count = min(wave, pixels-g.first)
		work(ints.CeilDiv(g.count, tile), c.cost(g.count), tile, tile*c.Inputs+tilePitch*c.terms(), g.throughTile)
		if d.Source != nil {
			g.spread()
		}
		if d.Weight != nil {
			g.addToWeight(part)
		}
	}
	for channel := range d.Bias {
		var sum float64
		for item := range c.Items {
			for _, v := range c.planeOf(dDst, run{item: item, count: c.Pixels()}, channel) {
				sum += float64(v)
			}
		}
		d.Bias[channel] = T(sum)
	}
	if d.Source != nil {
		turnAll(d.Source, g.dSource, c.In[0]*c.In[1], c.Inputs)
	}
}

func (g *convGradient[T]) wantsFields() bool { return g.d.Offset != nil || g.d.Mask != nil }

// dSamplesOf returns the gradients of a field's samples, from a channel on.
func (g *convGradient[T]) dSamplesOf(number int, f field, channel int) lines[T] {
	return lines[T]{g.dSamples[((number*g.Points()+f.point)*tile+f.at)*g.Inputs+channel:], g.Inputs}
}

func (g *convGradient[T]) throughTile(t *taps[T], number int) {
	incoming, n := g.incoming.from(number*tile), min(tile, g.count-number*tile)
	for r := range g.runs(g.first + number*tile) {
		for channel := range g.Outputs {
			copy(incoming.data[channel*incoming.step+r.at:], g.planeOf(g.dDst, r, channel))
		}
		if g.d.Weight != nil {
			g.unfold(t, g.columns.from(number*tile), g.source, r)
		}
	}
	if g.dSamples == nil {
		return
	}
	dColumns := lines[T]{t.spare[tile*g.Inputs:], tilePitch}
	for group := range g.Groups {
		linalg.MultiplyAlone(g.group(dColumns, group, g.terms(), n), g.filters(g.Weight, group).Transposed(), g.group(incoming, group, g.Outputs, n))
	}
	for point := range g.Points() {
		turn(g.dSamplesOf(number, field{point: point}, 0), lines[T]{dColumns.data[point*tilePitch:], g.Points() * tilePitch}, g.Inputs, n)
	}
	if !g.wantsFields() {
		return
	}
	p, width := PlaneOf(&g.Deformation), g.Inputs/g.OffsetGroups
	g.eachField(t, number, 0, g.OffsetGroups, func(f field, weight []T) {
		t.differentiate(g.dSamplesOf(number, f, f.group*width), g.pixelsOf(g.source, f.item, f.group*width), width, &p, weight)
		to := g.of(&g.d, f)
		copy(to.position[0], t.gradient.position[0][:f.count])
		copy(to.position[1], t.gradient.position[1][:f.count])
		copy(to.weight, t.gradient.weight[:f.count])
	})
}

// eachField locates those of a tile, for the offset groups from first up to end.
func (g *convGradient[T]) eachField(t *taps[T], number, first, end int, visit func(f field, weight []T)) {
	p := PlaneOf(&g.Deformation)
	for r := range g.runs(g.first + number*tile) {
		g.start(t, r)
		for point := range g.Points() {
			for group := first; group < end; group++ {
				f := field{r, group, point}
				visit(f, g.locate(t, &p, f))
			}
		}
	}
}

// spread adds the wave's part to the source's gradient.
func (g *convGradient[T]) spread() {
	p, width, cost := PlaneOf(&g.Deformation), g.Inputs/g.OffsetGroups, float64(g.count)*float64(g.terms()*corners)
	share := shareOf(g.Inputs, 1, cost)
	work(ints.CeilDiv(g.Inputs, share), cost, tile, 0, func(t *taps[T], job int) {
		low, high := job*share, min(g.Inputs, (job+1)*share)
		for number := range ints.CeilDiv(g.count, tile) {
			g.eachField(t, number, low/width, ints.CeilDiv(high, width), func(f field, weight []T) {
				first, end := max(low, f.group*width), min(high, (f.group+1)*width)
				t.spread(g.dSamplesOf(number, f, first), g.pixelsOf(g.dSource, f.item, first), end-first, &p, weight)
			})
		}
	})
}

// addToWeight adds the wave's part to the weight's gradient.
func (g *convGradient[T]) addToWeight(part []T) {
	linalg.Product[T]{
		C: g.filters(part, 0), A: g.group(g.incoming, 0, g.Outputs, g.count), B: g.group(g.columns, 0, g.terms(), g.count).Transposed(),
		Batch: g.Groups, CStep: len(part) / g.Groups, AStep: g.Outputs / g.Groups * g.incoming.step, BStep: g.terms() / g.Groups * g.columns.step,
		Finish: func(at, n int) { loopsOf[T]().AddScaled(g.d.Weight[at:][:n], part[at:], 1) },
	}.Run()
}
