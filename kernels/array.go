package kernels

import "github.com/gorgonia-spatial/spatial/kernels/internal/loop"

// A layout holds the strides of a validated view by their role. An axis of
// length 1 has stride 0, so a batch of 1 serves any item.
type layout struct {
	item, channel int
	pixel         [3]int // along x, y and z
	channels      int
}

// start returns the offset of a channel's first pixel.
func (l *layout) start(item, channel int) int { return item*l.item + channel*l.channel }

// An array is a view whose elements are E, seen by loops that compute in T.
type array[E Element, T Float] struct {
	data []E
	layout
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
	a := &array[E, T]{data: v.Data, large: outgrowsCache(shape)}
	a.item, a.channel, a.channels = shape.Stride(0), shape.Stride(channelAxis), v.Shape[channelAxis]
	for axis := range len(v.Shape) - 2 {
		a.pixel[axis] = shape.Stride(xAxis - axis)
	}
	return a
}

// plane returns the data from the first pixel of one channel.
func (a *array[E, T]) plane(item, channel int) []E {
	return a.data[a.start(item, channel):]
}

// rows is an array with its element type hidden.
type rows[T Float] interface {
	load(dst []loop.Row[T], at span, channel int)
	store(src []loop.Row[T], at span, channel int)
}

// window returns the data from a span's first pixel, and the span's layout.
// Lines that follow without a gap count as one.
func (a *array[E, T]) window(at span, channel int) ([]E, loop.Layout) {
	start := at.corner[0]*a.pixel[0] + at.corner[1]*a.pixel[1] + at.corner[2]*a.pixel[2]
	l := loop.Layout{Height: at.height, Width: at.width, Channel: a.channel, Right: a.pixel[0], Down: a.pixel[1]}
	if l.Width == 1 {
		l.Right = l.Down
	}
	if l.Down == l.Width*l.Right {
		l.Height, l.Width = 1, at.count()
	}
	return a.plane(at.item, channel)[start:], l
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
	data, l := a.window(at, channel)
	floats, isFloats := any(data).([]T)
	if step := atOnce(l, len(dst)); step > 0 && isFloats {
		for c := 0; c < len(dst); c += step {
			loop.Best[T]().Load(dst[c:c+step], floats[c*l.Channel:], l.Height, l.Width, l.Down, a.next(at, channel))
		}
	} else {
		loop.LoadAny(dst, data, l)
	}
	for c := range dst {
		clear(dst[c][at.count():at.padded()])
	}
}

// store writes len(src) channels of a span.
func (a *array[E, T]) store(src []loop.Row[T], at span, channel int) {
	data, l := a.window(at, channel)
	floats, isFloats := any(data).([]T)
	bytes, isBytes := any(data).([]uint8)
	step := atOnce(l, len(src))
	if step == 0 || !isFloats && !isBytes {
		loop.StoreAny(data, src, l)
		return
	}
	for c := 0; c < len(src); c += step {
		switch start, loops := c*l.Channel, loop.Best[T](); {
		case isBytes:
			loops.StoreBytes(bytes[start:], src[c:c+step], l.Height, l.Width, l.Down, a.next(at, channel))
		case a.large && step == 1 && streamable(floats[start:], l):
			loops.Stream(floats[start:], src[c][:], l.Height, l.Width, l.Down)
		default:
			loops.Store(floats[start:], src[c:c+step], l.Height, l.Width, l.Down, a.next(at, channel))
		}
	}
}

// zero clears a box of pixels, from first to last inclusive, in all channels of an item.
func (a *array[E, T]) zero(item int, first, last [3]int) {
	width := last[0] - first[0] + 1
	for c := range a.channels {
		for z := first[2]; z <= last[2]; z++ {
			for y := first[1]; y <= last[1]; y++ {
				line := a.plane(item, c)[first[0]*a.pixel[0]+y*a.pixel[1]+z*a.pixel[2]:]
				if a.pixel[0] == 1 {
					clear(line[:width])
					continue
				}
				for x := range width {
					line[x*a.pixel[0]] = 0
				}
			}
		}
	}
}
