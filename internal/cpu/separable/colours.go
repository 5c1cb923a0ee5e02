package separable

import "github.com/gorgonia-spatial/spatial/internal/cpu/scratch"

// Colours are a source that need not lie in memory, and that goes to three planes of floats.
// Its lines go across one by one, as they are made. A shuffle's window would hold only 4 of
// its pixels, and yield one channel of them, so each lane loads a whole pixel instead.
type Colours struct {
	// Line returns 4 bytes for each pixel of a line, which it may write to memory.
	Line func(y int, memory *[]uint8) []uint8
	// Straight says that the fourth is an alpha by which the others must yet be multiplied.
	Straight bool
	// At serves where Line is nil, and is asked only for pixels that have a weight.
	At func(x, y int) [3]float32

	Scale, Offset [3]float32 // a level is stored as level*Scale + Offset
}

// A pixelTable is a Stretch as pixelsAcross takes it: every column has as many taps, all in the line.
type pixelTable struct {
	first   []int
	weights []float32
	taps    int
	line    []uint8 // for Colours.Line
}

// FitColours is Fit for DrawColours, and sets the filters too. The planes of dst have adjacent columns.
func (r *Resizer) FitColours(dst Layout, axes [2]Stretch) {
	r.Filters[0].stretch(&axes[0])
	r.Filters[1].stretch(&axes[1])
	r.Filters[2].Identity()
	// With a stride of 1, the offset of a line is its number.
	r.reset(&Geometry{Dst: dst, Src: Layout{Pixel: [3]int{1: 1}}, Channels: 3, Out: [3]int{axes[0].Out, axes[1].Out, 1}})
	r.route = byPixels
	r.table.measure(&r.Geometry, &r.Filters[0], r.route)
	r.pixels.fit(&r.Filters[0], &r.table, axes[0].In)
	r.ring = newRingShape(r.Filters[1].longest, 3*r.table.run, 1)
	r.floats = scratch.Resized(r.floats, r.ring.size())
}

func (p *pixelTable) fit(f *Filter, t *table, in int) {
	p.first, p.weights, p.taps = scratch.Resized(p.first, t.run), scratch.Resized(p.weights, t.run*f.longest), f.longest
	clear(p.first)
	clear(p.weights)
	for x := range t.length {
		taps := f.of(t.first + x)
		p.first[x] = min(int(taps[0].Pixel), in-p.taps)
		for _, tap := range taps {
			p.weights[(x/lanes*p.taps+int(tap.Pixel)-p.first[x])*lanes+x%lanes] = tap.Weight
		}
	}
}

// DrawColours is Draw for Colours. dst begins with the band.
func (r *Resizer) DrawColours(dst []float32, src *Colours, b Band, fills []float64) {
	r.prepare(b, fills)
	done := 0
	mixRows(r, dst, r.schedule.mixes, r.floats, &r.reals, single.FloatsDown, floatStep, func(needed int) int {
		for p := &r.pixels; done < needed; done++ {
			to, y := r.floats[r.ring.place(done):], r.schedule.lines[done]
			if src.Line == nil {
				r.askAcross(to, src, y)
				continue
			}
			single.PixelsAcross(to, src.Line(y, &p.line), p.first, p.weights, p.taps, &src.Scale, &src.Offset, src.Straight)
		}
		return done
	})
}

// askAcross is pixelsAcross for Colours that have no lines.
func (r *Resizer) askAcross(dst []float32, src *Colours, y int) {
	t, at := &r.table, src.At
	for x := range t.length {
		var red, green, blue float32
		for _, tap := range r.Filters[0].of(t.first + x) {
			c := at(int(tap.Pixel), y)
			red, green, blue = red+tap.Weight*c[0], green+tap.Weight*c[1], blue+tap.Weight*c[2]
		}
		dst[x] = red*src.Scale[0] + src.Offset[0]
		dst[t.run+x] = green*src.Scale[1] + src.Offset[1]
		dst[2*t.run+x] = blue*src.Scale[2] + src.Offset[2]
	}
}
