package sampler

import (
	"cmp"
	"math"
	"math/bits"
	"unsafe"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/cpu/loop"
)

// A CPU does not foresee reads that cross the rows of an image, so without help
// a rotation spends half its time waiting for memory. Nothing in this file
// changes a result.

// The first cache of most CPUs: the bytes in a line, its sets, and the lines in a set.
const cacheLine, sets, ways = 64, 64, 8

// A drift is how far the positions move from one span of a stack to the next.
type drift[T Float] struct {
	step    [3]T
	next    [3]int // the corner of the span that would follow the last
	follows bool   // the last span did follow the one before
}

// moveTo notes the span that is being located. Spans are stacked along an axis.
func (d *drift[T]) moveTo(at *span, axis int) {
	d.follows, d.next = d.next == at.corner, at.corner
	d.next[axis] += at.shape[axis]
}

// note takes the last step into the mean, which evens out a grid's noise. The
// jump from one stack to the next says nothing of the steps to come.
func (d *drift[T]) note(axis int, step T) {
	if d.follows {
		d.step[axis] += (step - d.step[axis]) / 4
	}
}

// ahead returns the distance from the source pixels that a channel reads now to
// those wanted soon: the next channel's if there are many, or else its own in a
// coming span, supposing that the positions keep drifting as they do.
func (l *locator[T]) ahead(src *layout, channel int) int { return l.aheadBy(5, src, channel) }

// aheadBy is ahead that looks so many spans on in a volume, where a span reads several slices.
func (l *locator[T]) aheadBy(spans T, src *layout, channel int) (distance int) {
	if src.channels > loop.Group {
		if channel+1 < src.channels {
			return src.channel
		}
		distance = -channel * src.channel
	}
	return distance + l.drifted(src, [...]T{2: 1, 3: spans}[l.rank])
}

// drifted returns how far the positions will move in some spans.
func (l *locator[T]) drifted(src *layout, spans T) (distance int) {
	for axis := range l.rank {
		distance += int(spans*l.drift.step[axis]) * src.pixel[axis]
	}
	return distance
}

// travelsEvenly reports whether a call's matrices would move all the positions of a span
// alike, from nearly every span to the next.
func (s *sampler[S, T]) travelsEvenly() bool {
	const fewestSpans = 64 // of an item, as nothing tells where the next item begins
	return !s.Projective && !s.Padding.Rule().Repeats() && !s.Mode.picks() && s.tiles.perItem >= fewestSpans
}

// travel returns the distance in the source by which an affine map moves from one span to another.
func (m *pixelMap) travel(from, to *span, src *layout) (distance int) {
	x, y := float64(to.corner[0]-from.corner[0]), float64(to.corner[1]-from.corner[1])
	return int(m.folded[0][0]*x+m.folded[0][1]*y)*src.pixel[0] + int(m.folded[1][0]*x+m.folded[1][1]*y)*src.pixel[1]
}

// line returns the span's width if it is better read column by column, because
// each of its lines would evict what the next one needs, and otherwise 0. That
// happens in volumes, and where a steep line crosses rows whose pitch is a power
// of two, since those share a few sets of the cache.
func (l *locator[T]) line(src *layout) int {
	if l.width%loop.Lanes != 0 {
		return 0
	}
	travel := func(axis int) float64 { return math.Abs(float64(l.position[axis][l.width-1] - l.position[axis][0])) }
	const forScratch = 3 // of the ways, which the rows take
	if l.rank == 3 || src.evicts(travel(0), travel(1), ways-forScratch) {
		return l.width
	}
	return 0
}

// evicts reports whether a line that travels so far across and down meets more cache
// lines than their sets hold, in so many ways.
func (l *layout) evicts(across, down float64, ways int) bool {
	const wayBytes = sets * cacheLine
	columns := max(1, across*float64(l.pixel[0]*l.bytesEach)/cacheLine)
	setsReached := wayBytes / max(alignment(l.pixel[1]*l.bytesEach, wayBytes), cacheLine)
	return down > columns*float64(setsReached*ways)
}

// byColumns is line for blocks, of which it looks at the middle line.
func (b *blockRows[T]) byColumns(src *layout, shape *box) bool {
	const leastHarmful = 512 // alignment of the pitch, in bytes
	if shape[0]%loop.Lanes != 0 || src.pixel[1]*src.bytesEach%leastHarmful != 0 {
		return false
	}
	line := b.offset[shape[1]/2*shape[0]:][:shape[0]]
	travel, pitch := float64(line[len(line)-1])-float64(line[0]), float64(src.pixel[1])
	down := math.Round(travel / pitch)
	return src.evicts(math.Abs(travel-down*pitch)/float64(src.pixel[0]), math.Abs(down), ways)
}

// alignment returns the greatest power of two that divides n, up to most.
func alignment(n, most int) int { return 1 << bits.TrailingZeros(uint(n|most)) }

// next returns the distance from a span's group of channels to the one that is
// loaded or stored after it.
func (l *layout) next(at *span, channel int) int {
	if channel+loop.Group < l.channels {
		return loop.Group * l.channel
	}
	return cmp.Or(at.shape[2]*l.pixel[2], at.shape[1]*l.pixel[1]) - channel*l.channel
}

// afterBundle returns the distance from a sweep's bundle to the next one in other cache
// lines. After the last comes the first again, but moved.
func (l *layout) afterBundle(s *sweep, moved int) int {
	step := loop.Bundle
	if l.channel == 1 {
		step = cacheLine / l.bytesEach
	}
	if step < s.left() {
		return step * l.channel
	}
	return (s.first-s.channel)*l.channel + moved
}

// outgrowsCache reports whether a result is better written straight to memory,
// which saves reading what it overwrites.
func outgrowsCache(a check.Array) bool {
	bytes := a.Size
	for _, n := range a.Shape {
		bytes *= n
	}
	return bytes >= 8<<20
}

// streamable reports whether a rectangle's lines are whole, aligned vectors.
func streamable[T Float](data []T, l loop.Layout) bool {
	return l.Width%loop.Lanes == 0 && l.Down%loop.Lanes == 0 && uintptr(unsafe.Pointer(&data[0]))%32 == 0
}

// wholeLines reports whether the lines of a rectangle, which begins with data and has
// these lengths and strides, are whole cache lines.
func wholeLines[E Element](data []E, distances ...int) bool {
	misfit := uintptr(unsafe.Pointer(&data[0]))
	for _, n := range distances {
		misfit |= uintptr(n) * unsafe.Sizeof(data[0])
	}
	return misfit%cacheLine == 0
}
