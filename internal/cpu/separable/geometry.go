package separable

import "math"

// A Layout holds a picture's strides, in elements.
type Layout struct {
	Bytes   bool // the elements are uint8, and otherwise float32
	Channel int
	Pixel   [3]int // along x, y and z
}

// Data is the elements of one item, under their type.
type Data struct {
	Bytes  []uint8
	Floats []float32
}

// A Geometry is all that a Resizer must know of a call besides the filters.
type Geometry struct {
	Dst, Src Layout
	Channels int
	Items    int    // of the source, which tells only whether the cache may hold it
	In, Out  [3]int // along x, y and z
	Picks    bool   // every pixel has one tap
	Stream   bool   // the output is too large for the cache; the caller must fence after drawing
	WildFill bool   // the fill is not between 0 and 255
}

// MostTaps is the greatest number of taps that an output pixel may have across, and
// down. A sum of so many keeps five digits in float32.
const MostTaps = 1024

// Supported reports whether a Resizer can read and write these layouts.
func (g *Geometry) Supported() bool {
	writable := g.Dst.Pixel[0] == 1 || g.Dst.Pixel[0] == g.Channels && g.Dst.Channel == 1
	return writable && g.Src.window() <= g.lineExtent() && g.lineExtent() < math.MaxInt32/4
}

// Planes returns the number of planes in an item.
func (g *Geometry) Planes() int {
	if g.Dst.Pixel[0] == 1 && g.Src.Channel > g.Src.Pixel[0] {
		return g.Channels
	}
	return 1
}

// LineChannels returns the number of channels in a line.
func (g *Geometry) LineChannels() int { return g.Channels / g.Planes() }

// Cost returns the rough nanoseconds that an element of the output takes, given the source's
// pixels for each of the output's along x, the taps along x, and the new lines for each row.
func (g *Geometry) Cost(scale, taps, lines float64) float64 {
	bytes := g.Src.Bytes && g.Dst.Bytes
	switch {
	case !HasAssembly && bytes && g.Picks:
		return 2
	case !HasAssembly:
		return 5 + 2.2*taps*lines
	case bytes:
		taps = math.Ceil(taps / 2)
	}
	// Where the pixels of a half lie far apart, each needs its own terms.
	_, channels := g.runs()
	pixels := math.Ceil(lanes / 2 / float64(channels))
	windows := min(max(pixels*scale*float64(g.Src.Pixel[0]*g.Src.elementSize())/windowBytes, 1), pixels)
	return 0.2 + 0.05*taps*windows*lines
}

// lineExtent returns the distance from the first element of a source's line to the end of its last.
func (g *Geometry) lineExtent() int {
	return (g.In[0]-1)*g.Src.Pixel[0] + (g.LineChannels()-1)*g.Src.Channel + 1
}

// isDense reports whether a source's line is whole pixels with nothing between them.
func (g *Geometry) isDense() bool {
	return g.Src.Pixel[0] == g.LineChannels() && (g.Src.Pixel[0] == 1 || g.Src.Channel == 1)
}

// runs returns how many unbroken runs a line of the output has, and how many channels each has.
func (g *Geometry) runs() (runs, channels int) {
	if g.Dst.Pixel[0] == 1 {
		return g.LineChannels(), 1
	}
	return 1, g.Channels
}

func (l *Layout) elementSize() int {
	if l.Bytes {
		return 1
	}
	return 4
}

// window returns the number of elements in a window.
func (l *Layout) window() int { return windowBytes / l.elementSize() }
