package sampler

import "github.com/gorgonia-spatial/spatial/kernels/internal/loop"

// A layout holds the strides of a validated view by their role. An axis of
// length 1 has stride 0, so a batch of 1 serves any item.
type layout struct {
	item, channel int
	pixel         [3]int // along x, y and z
	channels      int
	bytesEach     int // of an element
}

// start returns the offset of a channel's first pixel.
func (l *layout) start(item, channel int) int { return item*l.item + channel*l.channel }

// offset returns the offset of a pixel within a channel.
func (l *layout) offset(p *[3]int) int { return p[0]*l.pixel[0] + p[1]*l.pixel[1] + p[2]*l.pixel[2] }

// An array is a view whose elements are E, seen by loops that compute in T.
type array[E Element, T Float] struct {
	data []E
	layout

	// data again, under its type, if that has vector loops.
	floats []T
	bytes  []uint8
	loops  *loop.Set[T]

	large bool // too large to stay in the cache
}

// imageOf opens (N,C,H,W) or (N,C,D,H,W).
func imageOf[T Float, E Element](v View[E]) *array[E, T] {
	return open[T](v, 1, len(v.Shape)-1)
}

// gridOf opens (N,H,W,2) or (N,D,H,W,3), whose channels are x, y and z.
func gridOf[T Float, E Element](v View[E]) *array[E, T] {
	return open[T](v, len(v.Shape)-1, len(v.Shape)-2)
}

func open[T Float, E Element](v View[E], channelAxis, xAxis int) *array[E, T] {
	shape := v.array("")
	a := &array[E, T]{data: v.Data, loops: loop.Best[T](), large: outgrowsCache(shape)}
	a.floats, _ = any(v.Data).([]T)
	a.bytes, _ = any(v.Data).([]uint8)
	a.item, a.channel, a.channels = shape.Stride(0), shape.Stride(channelAxis), v.Shape[channelAxis]
	a.bytesEach = shape.Size
	for axis := range len(v.Shape) - 2 {
		a.pixel[axis] = shape.Stride(xAxis - axis)
	}
	return a
}

// rows is an array with its element type hidden.
type rows[T Float] interface {
	load(dst []loop.Row[T], at span, channel int)
	store(src []loop.Row[T], at span, channel int)
}

// window returns the offset of a span's first pixel, and the span's layout.
// Lines that follow without a gap count as one.
func (l *layout) window(at *span, channel int) (start int, w loop.Layout) {
	w = loop.Layout{Height: at.height, Width: at.width, Channel: l.channel, Right: l.pixel[0], Down: l.pixel[1]}
	if w.Width == 1 {
		w.Right = w.Down
	}
	if w.Down == w.Width*w.Right {
		w.Height, w.Width = 1, w.Height*w.Width
	}
	return l.start(at.item, channel) + l.offset(&at.corner), w
}

// atOnce returns how many of the channels one vector loop can move: all if they
// are interleaved, 1 if they are planar, and otherwise 0.
func atOnce(l loop.Layout, channels int) int {
	switch {
	case l.Width < loop.Lanes:
		return 0
	case l.Right == 1:
		return 1
	case l.Right == channels && l.Channel == 1:
		return channels
	}
	return 0
}

// load reads len(dst) channels of a span, and zeroes the rows' padding.
func (a *array[E, T]) load(dst []loop.Row[T], at span, channel int) {
	start, l := a.window(&at, channel)
	if step, ahead := atOnce(l, len(dst)), a.next(&at, channel); step > 0 && a.floats != nil {
		for c := 0; c < len(dst); c += step {
			a.loops.Load(dst[c:c+step], a.floats[start+c*l.Channel:], l.Height, l.Width, l.Down, ahead)
		}
	} else {
		loop.LoadAny(dst, a.data[start:], l)
	}
	for c := range dst {
		clear(dst[c][at.count():at.padded()])
	}
}

// store writes len(src) channels of a span.
func (a *array[E, T]) store(src []loop.Row[T], at span, channel int) {
	start, l := a.window(&at, channel)
	step, ahead := atOnce(l, len(src)), a.next(&at, channel)
	if step == 0 || a.floats == nil && a.bytes == nil {
		loop.StoreAny(a.data[start:], src, l)
		return
	}
	for c := 0; c < len(src); c, start = c+step, start+l.Channel {
		switch {
		case a.bytes != nil:
			a.loops.StoreBytes(a.bytes[start:], src[c:c+step], l.Height, l.Width, l.Down, ahead)
		case a.large && step == 1 && streamable(a.floats[start:], l):
			a.loops.Stream(a.floats[start:], src[c][:], l.Height, l.Width, l.Down)
		default:
			a.loops.Store(a.floats[start:], src[c:c+step], l.Height, l.Width, l.Down, ahead)
		}
	}
}

// zero clears a box of pixels, from first to last inclusive, in all channels of an item.
func (a *array[E, T]) zero(item int, first, last [3]int) {
	for z := first[2]; z <= last[2]; z++ {
		start, l := a.window(&span{item, [3]int{first[0], first[1], z}, last[0] - first[0] + 1, last[1] - first[1] + 1}, 0)
		for c := range a.channels {
			for y := range l.Height {
				line := a.data[start+c*l.Channel+y*l.Down:]
				if l.Right == 1 {
					clear(line[:l.Width])
					continue
				}
				for x := range l.Width {
					line[x*l.Right] = 0
				}
			}
		}
	}
}
