package layers

import (
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/cpu/window"
	"github.com/gorgonia-spatial/spatial/internal/ints"
)

// The output of a window is cut into blocks, and what a block reads is copied to a slab. There each
// tap of the window finds its values for the whole block side by side, in the output's order, with
// the padding among them. So a list of offsets stands for the matrix of patches that im2col would
// build, vectors run on from row to row however short those are, and sums go straight to the output.
//
// For that, each tap needs a copy of its own, except along the block's slowest axis: there the
// taps that meet the same rows share one, which is a little longer. A 3×3 filter takes 3 copies.

// A layout says where the elements of the input lie in a slab: by channel, item, copy, z, y and x.
type layout struct {
	g               *window.Geometry
	extent          box     // of a whole block
	shared          [3]bool // along which axes taps share copies
	copies, lengths [3]int
	copySize        int
	item, pitch     int // from item to item, and from channel to channel
}

// runLayout is the one in which each tap is one run.
func runLayout(g *window.Geometry, extent box) layout {
	return newLayout(g, extent, slices.IndexFunc(extent[1:], func(n int) bool { return n > 1 }))
}

// newLayout lets taps share copies along some axes, where that takes less room.
func newLayout(g *window.Geometry, extent box, shared ...int) layout {
	l := layout{g: g, extent: extent, copies: g.Size, lengths: [3]int(extent[1:])}
	for axis, side := range g.Size {
		reach := (side - 1) * g.Dilation[axis]
		phases, length := min(g.Stride[axis], reach+1), l.lengths[axis]+reach/g.Stride[axis]
		if slices.Contains(shared, axis) && phases*length < side*l.lengths[axis] {
			l.shared[axis], l.copies[axis], l.lengths[axis] = true, phases, length
		}
	}
	l.copySize = ints.RoundUp(window.Count(l.lengths), lanes)
	l.item = window.Count(l.copies) * l.copySize
	l.pitch = (extent[0]*l.item/lanes | 1) * lanes // odd, or the channels would fight for a few sets of the cache
	return l
}

// swell estimates how many elements a slab has for each channel and pixel of a block.
func swell(g *window.Geometry) int {
	if g.Out[1] == 1 {
		return g.Size[0] * g.Size[1] * min(g.Stride[2], g.Size[2])
	}
	return g.Size[0] * min(g.Stride[1], g.Size[1]) * g.Size[2]
}

// pixels returns how many elements of a copy lie from a block's first pixel to its last.
func (l *layout) pixels(b block) int {
	return ((b.extent[1]-1)*l.extent[2]+b.extent[2]-1)*l.extent[3] + b.extent[3]
}

// taps returns where each tap of so many channels begins, in the weights' order.
func (l *layout) taps(a *arena, channels int) []int {
	area := window.Count(l.g.Size)
	at := take[int](a, channels*area)
	for tap := range area {
		number, within := 0, 0
		for axis, i := range position(tap, l.g.Size) {
			if within *= l.lengths[axis]; l.shared[axis] {
				distance := i * l.g.Dilation[axis]
				i, within = distance%l.g.Stride[axis], within+distance/l.g.Stride[axis]
			}
			number = number*l.copies[axis] + i
		}
		at[tap] = number*l.copySize + within
	}
	for tap := area; tap < len(at); tap++ {
		at[tap] = at[tap-area] + l.pitch
	}
	return at
}

// position returns that of element i of a volume.
func position(i int, lengths [3]int) [3]int {
	return [3]int{i / lengths[2] / lengths[1], i / lengths[2] % lengths[1], i % lengths[2]}
}

// A patch is a rectangle of one channel that is in both the slab and the input.
type patch struct{ inSlab, inPlane, rows, width int }

// precedes reports whether q is the same rectangle, one column further.
func (p patch) precedes(q patch) bool {
	return q == patch{q.inSlab, p.inPlane + 1, p.rows, p.width}
}

// patch returns those of a copy of a block's first item, as the first and their number along z. The rest is padding.
func (l *layout) patch(b block, number int) (p patch, depth int) {
	g := l.g
	var lengths [3]int
	for axis, offset := range position(number, l.copies) {
		stride, length := g.Stride[axis], b.extent[axis+1]+l.lengths[axis]-l.extent[axis+1]
		if !l.shared[axis] {
			offset *= g.Dilation[axis]
		}
		origin := b.start[axis+1]*stride + offset - g.Pad[axis]
		first, end := ints.CeilDiv(max(0, -origin), stride), min(length, ints.CeilDiv(max(0, g.In[axis]-origin), stride))
		if lengths[axis] = end - first; end <= first {
			return patch{}, 0
		}
		p.inSlab, p.inPlane = p.inSlab*l.lengths[axis]+first, p.inPlane*g.In[axis]+origin+first*stride
	}
	return patch{number*l.copySize + p.inSlab, p.inPlane, lengths[1], lengths[2]}, lengths[0]
}

// A slab is one worker's memory in a layout.
type slab[T float] struct {
	*layout
	data    []T
	padding T

	block   block
	patches []patch // of the block's first item
	padded  int     // so many channels have their padding in place
}

// room returns the Ts and the ints that a slab of so many channels takes.
func (l *layout) room(channels int) (values, places int) {
	return channels*l.pitch + lanes, 4 * window.Count(l.copies) * l.lengths[0]
}

func newSlab[T float](a *arena, l *layout, channels int) slab[T] {
	values, places := l.room(channels)
	return slab[T]{layout: l, data: take[T](a, values), patches: take[patch](a, places/4)[:0]}
}

// moveTo makes the slab stand for a block. Padding that lies where the last block's did is kept.
func (s *slab[T]) moveTo(b block) {
	if b == s.block {
		return
	}
	old, same := s.patches, b.extent == s.block.extent
	s.block, s.patches = b, old[:0]
	for number := range window.Count(s.copies) {
		p, depth := s.patch(b, number)
		for range depth {
			i := len(s.patches)
			same = same && i < len(old) && old[i] == patch{p.inSlab, old[i].inPlane, p.rows, p.width}
			s.patches = append(s.patches, p)
			p.inSlab += s.lengths[1] * s.lengths[2]
			p.inPlane += s.g.Stride[0] * s.g.In[1] * s.g.In[2]
		}
	}
	if !same || len(s.patches) != len(old) {
		s.padded = 0
	}
}

// load fills the slab with some channels of the input.
func (s *slab[T]) load(x []T, first, channels int) {
	if channels > s.padded {
		fill(s.data[:channels*s.pitch+lanes], s.padding)
		s.padded = channels
	}
	g, plane, move := s.g, window.Count(s.g.In), loopsOf[T]().CopyBoxes
	switch stride := g.Stride[2]; {
	case stride == 2:
		move = loopsOf[T]().CopyEvens
	case stride > 2:
		move = func(dst, src []T, planes, rows, width, dstPlane, dstRow, srcPlane, srcRow int) {
			copyEvery(stride, dst, src, planes, rows, width, dstPlane, dstRow, srcPlane, srcRow)
		}
	}
	// A few channels at a time stay in the first cache for all their copies.
	for c, most := 0, max(1, firstCache/s.item); c < channels; c += most {
		for n := range s.block.extent[0] {
			to, from := s.data[c*s.pitch+n*s.item:], x[((s.block.start[0]+n)*g.Inputs+first+c)*plane:]
			planes, down := min(most, channels-c), g.Stride[1]*g.In[2]
			for i := 0; i < len(s.patches); i++ {
				if p, q := s.patches[i], s.patches[min(i+1, len(s.patches)-1)]; g.Stride[2] == 2 && (p.precedes(q) || q.precedes(p)) {
					if i++; q.precedes(p) {
						p, q = q, p
					}
					loopsOf[T]().SplitPairs(to[p.inSlab:], to[q.inSlab:], from[p.inPlane:], planes, p.rows, p.width, s.pitch, s.lengths[2], plane, down)
				} else {
					move(to[p.inSlab:], from[p.inPlane:], planes, p.rows, p.width, s.pitch, s.lengths[2], plane, down)
				}
			}
		}
	}
}

// addTo adds the slab of one item to some channels of the input's gradient.
func (s *slab[T]) addTo(dX []T, first, channels int) {
	g, plane, add := s.g, window.Count(s.g.In), loopsOf[T]().AddBoxes
	switch stride := g.Stride[2]; {
	case stride == 2:
		add = loopsOf[T]().AddToEvens
	case stride > 2:
		add = func(dst, src []T, planes, rows, width, dstPlane, dstRow, srcPlane, srcRow int) {
			addToEvery(stride, dst, src, planes, rows, width, dstPlane, dstRow, srcPlane, srcRow)
		}
	}
	to := dX[(s.block.start[0]*g.Inputs+first)*plane:]
	for _, p := range s.patches {
		add(to[p.inPlane:], s.data[p.inSlab:], channels, p.rows, p.width, plane, g.Stride[1]*g.In[2], s.pitch, s.lengths[2])
	}
}

func fill[T float](x []T, value T) {
	if value == 0 {
		clear(x)
		return
	}
	x[0] = value
	for done := 1; done < len(x); done *= 2 {
		copy(x[done:], x[:done])
	}
}
