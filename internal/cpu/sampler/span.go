package sampler

import (
	"github.com/gorgonia-spatial/spatial/internal/cpu/loop"
	"github.com/gorgonia-spatial/spatial/internal/ints"
)

// A box is lengths along x, y, z and the batch.
type box [4]int

const itemAxis = 3

func (b *box) count() int { return b[0] * b[1] * b[2] * b[3] }

// padded returns count rounded up to whole vectors.
func (b *box) padded() int { return ints.RoundUp(b.count(), loop.Lanes) }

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
	stack   int // spans in a stack

	joinItems bool
}

// A spanForm is the width of a span, unless the output is too low to fill one with
// that, and the number of spans in a stack.
type spanForm struct{ width, stack int }

// Long lines suit the destination, and square spans the source.
var (
	wideSpans   = spanForm{128, 24}
	floatSpans  = spanForm{64, 8}   // for images of float32, where loops are fast enough to wait for the source
	volumeSpans = spanForm{128, 16} // the slices of a stack stay in the cache for the stack beside it
	squareSpans = spanForm{32, 4}   // for bundles
)

func newTiling(size [3]int, batch int, joinItems bool) (t tiling) {
	if min(size[0], size[1], size[2]) > 0 {
		t.size, t.joinItems = box{size[0], size[1], size[2], batch}, joinItems
		t.cut(wideSpans)
	}
	return t
}

// cut cuts the output into spans of a form.
func (t *tiling) cut(form spanForm) {
	size := &t.size
	if size[0] == 0 {
		return
	}
	t.whole = box{size[0], 1, 1, 1}
	if widest := max(form.width, loop.Span/size[1]/loop.Lanes*loop.Lanes); size[0] > widest {
		t.whole[0] = ints.CeilDiv(size[0], ints.CeilDiv(size[0], widest)*loop.Lanes) * loop.Lanes
	}
	t.whole[1] = min(size[1], loop.Span/t.whole[0])
	if t.whole[0] == size[0] && t.whole[1] == size[1] {
		t.whole[2] = min(size[2], loop.Span/t.whole.count())
		if t.joinItems && t.whole[2] == size[2] {
			t.whole[itemAxis] = loop.Span / t.whole.count()
		}
	}
	for axis, n := range t.size {
		t.count[axis] = ints.CeilDiv(n, t.whole[axis])
	}
	t.perItem = t.count[0] * t.count[1] * t.count[2]
	t.stack = form.stack
}

func (t *tiling) spans() int { return t.perItem * t.count[itemAxis] }

// span returns the span of a given number.
func (t *tiling) span(number int) (s span) {
	var k box
	k[itemAxis], number = number/t.perItem, number%t.perItem
	if t.count[2] == 1 {
		k[0], k[1] = t.unstack(number, t.count[0], t.count[1])
	} else {
		number, k[2] = t.unstack(number, t.count[0]*t.count[1], t.count[2])
		k[0], k[1] = number%t.count[0], number/t.count[0]
	}
	for axis, n := range &t.whole {
		k[axis] *= n
		s.shape[axis] = min(n, t.size[axis]-k[axis])
	}
	s.item, s.corner[0], s.corner[1], s.corner[2] = k[itemAxis], k[0], k[1], k[2]
	return s
}

// jobs returns the number of jobs that each take a span in up to atOnce of the channels.
func (t *tiling) jobs(channels, atOnce int) int { return t.spans() * ints.CeilDiv(channels, atOnce) }

// job returns the span of one of those, and its channels from first up to end. Those go
// through all an item's spans before the next begin, so that what neighbouring spans
// share is still in the cache.
func (t *tiling) job(job, channels, atOnce int) (at span, first, end int) {
	if channels <= atOnce {
		return t.span(job), 0, channels
	}
	turn, shares := job/t.perItem, ints.CeilDiv(channels, atOnce)
	first = turn % shares * atOnce
	return t.span(turn/shares*t.perItem + job%t.perItem), first, min(first+atOnce, channels)
}

// unstack walks a table by stacks: some layers of a column, then the
// same layers of the next column.
func (t *tiling) unstack(number, columns, layers int) (column, layer int) {
	first := number / columns / t.stack * t.stack
	number -= first * columns
	size := min(t.stack, layers-first)
	return number / size, first + number%size
}
