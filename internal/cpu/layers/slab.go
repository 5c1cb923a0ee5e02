package layers

import "github.com/gorgonia-spatial/spatial/internal/cpu/window"

// The output of a convolution is cut into blocks. The part of an array that one block reads
// or writes is copied to a slab, where it is padded, and where a strided axis is sorted by
// phase: positions 0, 2, 4, then 1, 3, 5. Each tap of the window then reads whole vectors, at
// one distance from all of them. So two short lists of offsets stand for the matrix of
// patches that im2col would build, and a slab is hardly larger than what it was copied from.

// A layout says where the elements of an array lie in a slab: by channel, item, phase, z, y and x.
type layout struct {
	g        window.Geometry // whose input is the array
	extent   box             // of a whole block
	phases   [3]int
	step     box // between neighbours in the slab
	phase    int // the length of one
	pitch    int // from channel to channel
	plane    int // the same in the array
	itemSize int // in the array
}

// inputLayout is that of what the windows of a block read.
func inputLayout(g window.Geometry, extent box) layout {
	l := layout{g: g, extent: extent, phase: 1, plane: window.Count(g.In), itemSize: g.Inputs * window.Count(g.In)}
	extent[3] = roundUp(extent[3], lanes)
	for axis := 2; axis >= 0; axis-- {
		l.phases[axis], l.step[axis+1] = min(g.Stride[axis], (g.Size[axis]-1)*g.Dilation[axis]+1), l.phase
		l.phase *= extent[axis+1] + (g.Size[axis]-1)*g.Dilation[axis]/g.Stride[axis]
	}
	l.step[0] = window.Count(l.phases) * l.phase
	if l.pitch = roundUp(extent[0]*l.step[0], lanes); l.pitch%(16*lanes) == 0 {
		l.pitch += 2 * lanes // or the channels would fight for a few sets of the cache
	}
	return l
}

// outputLayout is that of a block itself: its vectors, one after another.
func outputLayout(g window.Geometry, extent box) layout {
	out := window.Pointwise(g.Items, g.Outputs, g.Outputs)
	out.In = g.Out
	return inputLayout(out, extent)
}

// vectors returns where the first tap of each of a whole block's vectors lies.
func (l *layout) vectors() []int {
	at := make([]int, 0, l.extent.vectors())
	for n := range l.extent[0] {
		for z := range l.extent[1] {
			for y := range l.extent[2] {
				for x := 0; x < l.extent[3]; x += lanes {
					at = append(at, n*l.step[0]+z*l.step[1]+y*l.step[2]+x)
				}
			}
		}
	}
	return at
}

// taps returns how far each tap of so many channels is from the first, in the weights' order.
func (l *layout) taps(channels int) []int {
	area := window.Count(l.g.Size)
	at := make([]int, channels*area)
	for tap := range area {
		phase := 0
		for axis, i := range position(tap, l.g.Size) {
			i *= l.g.Dilation[axis]
			phase = phase*l.phases[axis] + i%l.g.Stride[axis]
			at[tap] += i / l.g.Stride[axis] * l.step[axis+1]
		}
		at[tap] += phase * l.phase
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

// A patch is a rectangle of one channel that is in both the slab and the array.
type patch struct{ inSlab, inArray, rows, width int }

// patches appends those of a block. The rest of its slab is padding.
func (l *layout) patches(list []patch, b block) []patch {
	g := &l.g
	for phase := range window.Count(l.phases) {
		var lengths [3]int
		inSlab, inArray, empty := phase*l.phase, 0, false
		for axis, offset := range position(phase, l.phases) {
			stride := g.Stride[axis]
			origin := b.start[axis+1]*stride + offset - g.Pad[axis]
			first := pieces(max(0, -origin), stride)
			end := min(b.extent[axis+1]+((g.Size[axis]-1)*g.Dilation[axis]-offset)/stride, pieces(max(0, g.In[axis]-origin), stride))
			lengths[axis], empty = end-first, empty || end <= first
			inSlab, inArray = inSlab+first*l.step[axis+1], inArray*g.In[axis]+origin+first*stride
		}
		for n := 0; n < b.extent[0] && !empty; n++ {
			for z := range lengths[0] {
				list = append(list, patch{
					inSlab + n*l.step[0] + z*l.step[1], inArray + (b.start[0]+n)*l.itemSize + z*g.Stride[0]*g.In[1]*g.In[2],
					lengths[1], lengths[2],
				})
			}
		}
	}
	return list
}

// A slab is one worker's memory in a layout.
type slab[T float] struct {
	*layout
	data     []T
	patches  []patch
	giveBack func()
}

// moveTo makes the slab stand for a block.
func (s *slab[T]) moveTo(b block) { s.patches = s.layout.patches(s.patches[:0], b) }

// rowStep is the distance in the array between the rows of a patch.
func (l *layout) rowStep() int { return l.g.Stride[1] * l.g.In[2] }

// load fills the slab with zeros and some channels of the array.
func (s *slab[T]) load(array []T, first, channels int) {
	clear(s.data[:channels*s.pitch])
	s.copyFrom(array, first, channels)
}

// copyFrom is load, but leaves the padding as it is.
func (s *slab[T]) copyFrom(array []T, first, channels int) {
	move := loopsOf[T]().CopyRows
	switch stride := s.g.Stride[2]; {
	case stride == 2:
		move = loopsOf[T]().CopyEvens
	case stride > 2:
		move = func(dst, src []T, rows, width, dstRow, srcRow int) {
			for r := range rows {
				for i := range width {
					dst[r*dstRow+i] = src[r*srcRow+i*stride]
				}
			}
		}
	}
	for _, p := range s.patches {
		for c := range channels {
			move(s.data[c*s.pitch+p.inSlab:], array[(first+c)*s.plane+p.inArray:], p.rows, p.width, s.step[2], s.rowStep())
		}
	}
}

// addTo adds the slab to some channels of the array.
func (s *slab[T]) addTo(array []T, first, channels int) {
	add := loopsOf[T]().AddRows
	if stride := s.g.Stride[2]; stride > 1 {
		add = func(dst, src []T, rows, width, dstRow, srcRow int) {
			for r := range rows {
				for i, v := range src[r*srcRow:][:width] {
					dst[r*dstRow+i*stride] += v
				}
			}
		}
	}
	for _, p := range s.patches {
		for c := range channels {
			add(array[(first+c)*s.plane+p.inArray:], s.data[c*s.pitch+p.inSlab:], p.rows, p.width, s.rowStep(), s.step[2])
		}
	}
}

// store writes the slab of an output, through an epilogue, to some channels of the array.
func (s *slab[T]) store(array []T, first, channels int, e Epilogue[T]) {
	if e.Halve {
		s.storeHalved(array, first, channels, e)
		return
	}
	activate := loopsOf[T]().ActivateRows
	for _, p := range s.patches {
		for c := range channels {
			activate(array[(first+c)*s.plane+p.inArray:], s.data[c*s.pitch+p.inSlab:], p.rows, p.width, s.rowStep(), s.step[2],
				e.bias(first+c), e.Slope)
		}
	}
}

// storeHalved pools first: a bias and an activation keep the order of what they are applied to.
func (s *slab[T]) storeHalved(array []T, first, channels int, e Epilogue[T]) {
	loops, whole := loopsOf[T](), s.g.In
	height, width := whole[1]/2, whole[2]/2
	for _, p := range s.patches {
		at, rows, columns := position(p.inArray, whole), p.rows/2, p.width/2
		corner := (at[0]*height+at[1]/2)*width + at[2]/2 // at[0] counts the images of earlier items too
		for c := 0; c < channels && min(rows, columns) > 0; c++ {
			to := array[(first+c)*whole[0]*height*width+corner:]
			loops.Halve(to, s.data[c*s.pitch+p.inSlab:], rows, columns, width, s.step[2])
			loops.ActivateRows(to, to, rows, columns, width, width, e.bias(first+c), e.Slope)
		}
	}
}
