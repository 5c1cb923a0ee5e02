package sampler

import "github.com/gorgonia-spatial/spatial/kernels/internal/loop"

// A span is a rectangle of output pixels in one slice of one item.
type span struct {
	item          int
	corner        [3]int // x, y, z
	width, height int
}

func (s span) count() int { return s.width * s.height }

// padded returns count rounded up to whole vectors.
func (s span) padded() int { return ceilDiv(s.count(), loop.Lanes) * loop.Lanes }

// A tiling numbers the spans of a batch. It depends on the output's size alone,
// which keeps sums in one order for any number of threads.
//
// Spans that follow each other are stacked downwards in an image and backwards
// in a volume, so that they read nearby pixels whatever the rotation.
type tiling struct {
	size          [3]int
	width, height int // of a whole span
	across, down  int // spans in a slice
	perItem       int
}

const (
	spanWidth = 128 // unless the output is too low to fill a span with that
	stackSize = 24
)

func newTiling(size [3]int) tiling {
	if size[0] == 0 || size[1] == 0 || size[2] == 0 {
		return tiling{}
	}
	t := tiling{size: size, width: size[0]}
	if widest := max(spanWidth, loop.Span/size[1]/loop.Lanes*loop.Lanes); t.width > widest {
		t.width = ceilDiv(size[0], ceilDiv(size[0], widest)*loop.Lanes) * loop.Lanes
	}
	t.height = loop.Span / t.width
	t.across, t.down = ceilDiv(size[0], t.width), ceilDiv(size[1], t.height)
	t.perItem = t.across * t.down * size[2]
	return t
}

// span returns the span of a given number.
func (t *tiling) span(number int) span {
	item, number := number/t.perItem, number%t.perItem
	var x, y, z int
	if t.size[2] == 1 {
		x, y = unstack(number, t.across, t.down)
	} else {
		x, z = unstack(number, t.across*t.down, t.size[2])
		x, y = x%t.across, x/t.across
	}
	x, y = x*t.width, y*t.height
	return span{item, [3]int{x, y, z}, min(t.width, t.size[0]-x), min(t.height, t.size[1]-y)}
}

// unstack walks a table by stacks: up to stackSize layers of a column, then the
// same layers of the next column.
func unstack(number, columns, layers int) (column, layer int) {
	first := number / (columns * stackSize) * stackSize
	number -= first * columns
	size := min(stackSize, layers-first)
	return number / size, first + number%size
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
