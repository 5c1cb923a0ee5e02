package sampler

import (
	"github.com/gorgonia-spatial/spatial/internal/cpu/loop"
	"github.com/gorgonia-spatial/spatial/internal/element"
)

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
	floats  []T
	singles []float32
	bytes   []uint8
	words   []uint16
	signed  bool // the words are int16
	loops   *loop.Set[T]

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
	shape := v.array()
	a := &array[E, T]{data: v.Data, loops: loop.Best[T](), large: outgrowsCache(shape)}
	a.floats, _ = any(v.Data).([]T)
	a.singles, _ = any(v.Data).([]float32)
	a.words, a.signed = element.Words(v.Data)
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

// A window is where a span lies in an array: rectangles of one layout, along two
// further axes. Nearly always there is one.
type window struct {
	start int
	loop.Layout
	length, stride [2]int
}

// window returns a span's window. Axes that follow without a gap count as one.
func (l *layout) window(at *span, channel int) (w window) {
	length, stride, last := box{1, 1, 1, 1}, [4]int{}, -1
	for axis, step := range &[4]int{l.pixel[0], l.pixel[1], l.pixel[2], l.item} {
		switch n := at.shape[axis]; {
		case n == 1:
		case last >= 0 && step == length[last]*stride[last]:
			length[last] *= n
		default:
			last++
			length[last], stride[last] = n, step
		}
	}
	w.start, w.Channel = l.start(at.item, channel)+l.offset(&at.corner), l.channel
	w.Width, w.Height, w.length[0], w.length[1] = length[0], length[1], length[2], length[3]
	w.Right, w.Down, w.stride[0], w.stride[1] = stride[0], stride[1], stride[2], stride[3]
	return w
}

func (w *window) isFlat() bool { return w.length[0] == 1 }

// rectangles yields the number of each rectangle's first pixel in the span, and
// its offset in the array.
func (w *window) rectangles(yield func(first, start int) bool) {
	for k := range w.length[0] * w.length[1] {
		if !yield(k*w.Width*w.Height, w.start+k%w.length[0]*w.stride[0]+k/w.length[0]*w.stride[1]) {
			return
		}
	}
}

// atOnce returns how many of the channels one vector loop can move: all if they
// are interleaved, 1 if they are planar, and otherwise 0.
func atOnce(l *loop.Layout, channels int) int {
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
	w := a.window(&at, channel)
	switch step, ahead := atOnce(&w.Layout, len(dst)), a.next(&at, channel); {
	case !w.isFlat():
		a.loadRectangles(dst, &w)
	case step > 0 && a.floats != nil:
		for c := 0; c < len(dst); c += step {
			a.loops.Load(dst[c:c+step], a.floats[w.start+c*w.Channel:], w.Height, w.Width, w.Down, ahead)
		}
	case step > 0 && a.singles != nil:
		for c := 0; c < len(dst); c += step {
			a.loops.LoadSingles(dst[c:c+step], a.singles[w.start+c*w.Channel:], w.Height, w.Width, w.Down, ahead)
		}
	default:
		loop.LoadAny(dst, a.data[w.start:], w.Layout)
	}
	for c := range dst {
		clear(dst[c][at.shape.count():at.shape.padded()])
	}
}

func (a *array[E, T]) loadRectangles(dst []loop.Row[T], w *window) {
	var part [1]loop.Row[T]
	for c := range dst {
		for first, start := range w.rectangles {
			loop.LoadAny(part[:], a.data[start+c*w.Channel:], w.Layout)
			copy(dst[c][first:], part[0][:w.Width*w.Height])
		}
	}
}

// store writes len(src) channels of a span.
func (a *array[E, T]) store(src []loop.Row[T], at span, channel int) {
	w := a.window(&at, channel)
	step, ahead := atOnce(&w.Layout, len(src)), a.next(&at, channel)
	switch {
	case !w.isFlat():
		a.storeRectangles(src, &w)
		return
	case step == 0 || a.floats == nil && a.bytes == nil && a.words == nil:
		loop.StoreAny(a.data[w.start:], src, w.Layout)
		return
	}
	for c, start := 0, w.start; c < len(src); c, start = c+step, start+w.Channel {
		switch {
		case a.bytes != nil:
			a.loops.StoreBytes(a.bytes[start:], src[c:c+step], w.Height, w.Width, w.Down, ahead)
		case a.words != nil:
			a.loops.StoreWords(a.words[start:], src[c:c+step], w.Height, w.Width, w.Down, ahead, a.signed)
		case a.large && step == 1 && streamable(a.floats[start:], w.Layout):
			a.loops.Stream(a.floats[start:], src[c][:], w.Height, w.Width, w.Down)
		default:
			a.loops.Store(a.floats[start:], src[c:c+step], w.Height, w.Width, w.Down, ahead)
		}
	}
}

func (a *array[E, T]) storeRectangles(src []loop.Row[T], w *window) {
	var part [1]loop.Row[T]
	for c := range src {
		for first, start := range w.rectangles {
			copy(part[0][:w.Width*w.Height], src[c][first:])
			loop.StoreAny(a.data[start+c*w.Channel:], part[:], w.Layout)
		}
	}
}

// zero clears a region of an item, in the channels from channels[0] up to channels[1].
func (a *array[E, T]) zero(item int, channels [2]int, r *region) {
	at := span{item, r.first, r.shape()}
	for c := channels[0]; c < channels[1]; c++ {
		w := a.window(&at, c)
		n := channels[1] - c
		if w.Channel == 1 && w.Right == n || w.Right == 1 && w.Channel == w.Width { // the channels leave no gaps
			w.Width, w.Right, c = w.Width*n, 1, channels[1]
		}
		for _, start := range w.rectangles {
			for y := range w.Height {
				line := a.data[start+y*w.Down:]
				if w.Right == 1 {
					clear(line[:w.Width])
					continue
				}
				for x := range w.Width {
					line[x*w.Right] = 0
				}
			}
		}
	}
}
