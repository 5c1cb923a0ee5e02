package sampler

import "github.com/gorgonia-spatial/spatial/kernels/internal/loop"

// A box is lengths along x, y, z and the batch.
type box [4]int

const itemAxis = 3

func (b *box) count() int { return b[0] * b[1] * b[2] * b[3] }

// padded returns count rounded up to whole vectors.
func (b *box) padded() int { return ceilDiv(b.count(), loop.Lanes) * loop.Lanes }

// indices yields the number and the x, y and z of each element of one item.
func (b box) indices(yield func(i int, k [3]int) bool) {
	var k [3]int
	for i := 0; k[2] < b[2] && yield(i, k); i++ {
		if k[0]++; k[0] == b[0] {
			k[0], k[1] = 0, k[1]+1
		}
		if k[1] == b[1] {
			k[1], k[2] = 0, k[2]+1
		}
	}
}

// A span is a box of output pixels. Rows hold it with x fastest.
type span struct {
	item   int    // the first
	corner [3]int // x, y, z
	shape  box
}

// A tiling numbers the spans of a batch. A span is a rectangle, unless whole
// slices or whole items are so small that it takes several, so that no shape of
// output leaves the rows nearly empty.
//
// Spans that follow each other are stacked downwards in an image and backwards
// in a volume, so that they read nearby pixels whatever the rotation.
type tiling struct {
	size    box // of the output
	whole   box // of a span that no edge cuts
	count   box // of spans
	perItem int
}

const (
	spanWidth = 128 // unless the output is too low to fill a span with that
	stackSize = 24
)

func newTiling(size [3]int, batch int, joinItems bool) tiling {
	if min(size[0], size[1], size[2]) == 0 {
		return tiling{}
	}
	t := tiling{size: box{size[0], size[1], size[2], batch}, whole: box{size[0], 1, 1, 1}}
	if widest := max(spanWidth, loop.Span/size[1]/loop.Lanes*loop.Lanes); size[0] > widest {
		t.whole[0] = ceilDiv(size[0], ceilDiv(size[0], widest)*loop.Lanes) * loop.Lanes
	}
	t.whole[1] = min(size[1], loop.Span/t.whole[0])
	if t.whole[0] == size[0] && t.whole[1] == size[1] {
		t.whole[2] = min(size[2], loop.Span/t.whole.count())
		if joinItems && t.whole[2] == size[2] {
			t.whole[itemAxis] = loop.Span / t.whole.count()
		}
	}
	for axis, n := range t.size {
		t.count[axis] = ceilDiv(n, t.whole[axis])
	}
	t.perItem = t.count[0] * t.count[1] * t.count[2]
	return t
}

func (t *tiling) spans() int { return t.perItem * t.count[itemAxis] }

// span returns the span of a given number.
func (t *tiling) span(number int) (s span) {
	var k box
	k[itemAxis], number = number/t.perItem, number%t.perItem
	if t.count[2] == 1 {
		k[0], k[1] = unstack(number, t.count[0], t.count[1])
	} else {
		number, k[2] = unstack(number, t.count[0]*t.count[1], t.count[2])
		k[0], k[1] = number%t.count[0], number/t.count[0]
	}
	for axis, n := range &t.whole {
		k[axis] *= n
		s.shape[axis] = min(n, t.size[axis]-k[axis])
	}
	s.item, s.corner[0], s.corner[1], s.corner[2] = k[itemAxis], k[0], k[1], k[2]
	return s
}

// unstack walks a table by stacks: up to stackSize layers of a column, then the
// same layers of the next column.
func unstack(number, columns, layers int) (column, layer int) {
	first := number / columns / stackSize * stackSize
	number -= first * columns
	size := min(stackSize, layers-first)
	return number / size, first + number%size
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
