package loop

import (
	"math"

	"github.com/gorgonia-spatial/spatial/internal/simd/lane"
	"github.com/gorgonia-spatial/spatial/internal/testkit/twins"
)

// source draws any mode and padding. Half are so large that whole vectors lie inside.
func (d draw[T]) source() (s Source[T], size float64) {
	s.Taps, s.HalfUp, size = 1<<d.IntN(3), d.IntN(2) == 0, float64(6+d.IntN(2)*26)
	padding := d.IntN(4)
	s.Wraps, s.Reflects = padding == 0, padding == 1
	for axis := range s.Axes {
		last := T(size) - T(d.IntN(3)) - 1
		a := Axis[T]{Stride: 1 + d.Int32N(1<<20), Last: last, Period: last + 1, Least: T(math.Inf(-1)), Most: T(math.Inf(1)), Low: -4, High: last + 4}
		if s.Reflects {
			a.Mirror = -T(d.IntN(2)) / 2
			a.Period = 2 * (last - 2*a.Mirror)
		}
		switch d.IntN(3) {
		case 0:
			a.Low, a.High = 0, last
		case 1:
			if s.Taps > 1 {
				a.Least, a.Most = T(s.Taps/2-1), last-T(s.Taps/2-1)
			}
		}
		s.Axes[axis] = a
	}
	return s, size
}

// blocks returns the arguments that every loop which finds n blocks begins with.
func (d draw[T]) blocks(n int, s Source[T], rest ...any) []any {
	return append([]any{twins.Zeros[int32](d.Source, n), twins.Zeros[Row[T]](d.Source, 2*s.Taps), twins.Zeros[uint8](d.Source, n), s}, rest...)
}

// scattered returns positions that lie inside a source (half the time), round it, or outside it, and a few odd ones.
func (d draw[T]) scattered(n int, size float64) []T {
	limits := [][2]float64{{1, size - 4}, {-5, size + 5}, {-3 * size, 3 * size}, {size + 2, size + 5}}[max(0, d.IntN(6)-2)]
	x := twins.Floats[T](d.Source, n, limits[0], limits[1])
	if d.IntN(2) == 0 {
		twins.Spoil(d.Source, x)[d.IntN(n)] = -FarOut
	}
	return x
}

func blockArguments[T Float]() arguments[T] {
	return arguments[T]{
		"LocateRamps": func(d draw[T]) []any {
			s, size := d.source()
			height, width := 1+d.IntN(4), Lanes+d.IntN(20)
			// Only eighths give the same positions with and without fused multiply-add.
			eighths := func(low, high float64) T { return lane.Floor(8*twins.Float[T](d.Source, low, high)) / 8 }
			ramp := func() [3]T { return [3]T{eighths(-4, size+4), eighths(-1, 1), eighths(-2, 2)} }
			ramps, inner := [2][3]T{ramp(), ramp()}, size > 8 && d.IntN(3) == 0
			for axis := 0; inner && axis < 2; axis++ {
				ramps[axis] = [3]T{eighths(12, 16), eighths(-0.25, 0.25), eighths(-1, 1)}
			}
			return d.blocks(height*width, s, ramps, height, width, inner)
		},
		"LocateGrid": func(d draw[T]) []any {
			s, size := d.source()
			height, width := 1+d.IntN(3), Lanes+d.IntN(20)
			down := 2*width + d.IntN(3)
			return d.blocks(height*width, s, d.scattered((height-1)*down+2*width, size), [2][3]T{{1, 1, -0.5}, {2, 0.5, 0}}, height, width, down, d.ahead)
		},
		"LocateRows": func(d draw[T]) []any {
			s, size := d.source()
			width, position := d.n-d.IntN(min(Lanes, d.n-Lanes+1)), twins.Zeros[Row[T]](d.Source, 2)
			both := d.scattered(2*width, size) // alike, or few calls would lie inside along both axes
			for axis := range position {
				copy(position[axis][:], both[axis*width:][:width])
			}
			return d.blocks(width, s, position, width)
		},
	}
}

// canvas draws one with the sizes of its arrays, and offsets that reach both ends of the source.
func (d draw[T]) canvas(taps int) (c Canvas, dst, src int, offset, next []int32) {
	c = Canvas{Taps: taps, Channels: 1 + d.IntN(Group), Height: 1 + d.IntN(5), Width: Lanes + d.IntN(20), Ahead: d.ahead, SourceAhead: -d.ahead}
	c.Down, c.SourceDown = c.Width*c.Channels+d.IntN(3), taps*c.Channels+d.IntN(3)
	if c.Stream = d.IntN(3) == 0; c.Stream {
		c.Width = 4 * Lanes
		c.Down = c.Width * (c.Channels + d.IntN(2))
	}
	if c.Strip = c.Width; c.Width%Lanes == 0 && d.IntN(2) == 0 {
		c.Strip = Lanes
	}
	d.n = c.Height * c.Width
	return c, (c.Height-1)*c.Down + c.Width*c.Channels, cellStarts - 1 + (taps-1)*c.SourceDown + taps*c.Channels, d.offsets(cellStarts), d.offsets(1 << 30)
}

func drawArguments[T Float]() arguments[T] {
	copying := func(d draw[T], values func(n int) any) []any {
		c, dst, src, offset, next := d.canvas(1)
		for range len(offset) / 4 {
			offset[d.IntN(len(offset))] = Outside
		}
		return []any{values(dst), values(src), values(c.Channels), offset, next, c}
	}
	drawing := func(d draw[T], taps int, low, high float64, values func(n int) any) []any {
		c, dst, src, offset, next := d.canvas(taps)
		d.n = len(offset)
		weight := d.rows(2*taps, low, high)
		for i := 0; low == 0 && i < d.n; i++ { // an axis's weights sum to 1
			weight[0][i], weight[2][i] = 1-weight[1][i], 1-weight[3][i]
		}
		return []any{values(dst), values(src), offset, next, weight, c}
	}
	floats := func(d draw[T]) func(int) any { return func(n int) any { return d.spoiled(n) } }
	bytes := func(d draw[T]) func(int) any { return func(n int) any { return d.bytes(n) } }
	return arguments[T]{
		"CopyFloats":     func(d draw[T]) []any { return copying(d, floats(d)) },
		"CopyBytes":      func(d draw[T]) []any { return copying(d, bytes(d)) },
		"DrawFloats":     func(d draw[T]) []any { return drawing(d, 2+2*d.IntN(2), -1, 1, floats(d)) },
		"DrawBytes":      func(d draw[T]) []any { return drawing(d, 2, 0, 1, bytes(d)) },
		"DrawCubicBytes": func(d draw[T]) []any { return drawing(d, 4, -0.25, 1, bytes(d)) },
	}
}

func bundleArguments[T Float]() arguments[T] {
	moving := func(d draw[T]) []any {
		at := Rectangle{Height: 1 + d.IntN(3), Width: Lanes + d.IntN(12), Channels: Bundle, Right: 1, Ahead: d.ahead}
		at.Down = at.Width + d.IntN(3)
		at.Channel = at.Height*at.Down + d.IntN(3)
		if d.IntN(3) > 0 {
			at.Width, at.Channels, at.Channel = 1+d.IntN(9), 1+d.IntN(Bundle), 1
			at.Right = at.Channels + d.IntN(3)
			at.Down = at.Width*at.Right + d.IntN(3)
		}
		size := 1 + (at.Channels-1)*at.Channel + (at.Height-1)*at.Down + (at.Width-1)*at.Right
		return []any{d.spoiled(at.Height * at.Width * Bundle), d.spoiled(size), at}
	}
	cells := func(d draw[T]) []any {
		d.n = 2 + d.IntN(20)
		origin, down, offset := d.IntN(1<<20), Bundle*(2+d.IntN(3)), d.offsets(6)
		for i := range offset {
			offset[i] = int32(origin) + Bundle*offset[i]
		}
		return []any{offset, d.values(d.n * Bundle), d.spoiled(7*Bundle + down), d.values(4 * d.n), origin, down}
	}
	return arguments[T]{
		"Bundle": moving, "Unbundle": moving, "Drain": moving, "BlendBundles": cells, "ScatterBundles": cells, "DotBundles": cells,
		"ScatterQuads": func(d draw[T]) []any {
			origin, down, offset := d.IntN(1<<20), Group*(2+d.IntN(3)), d.offsets(60)
			for i := range offset {
				offset[i] = int32(origin) + Group*offset[i]
			}
			return []any{offset, d.rows(Group, -1, 1), d.rows(4, 0, 1), d.values(61*Group + down), origin, down}
		},
		"DrainQuads": func(d draw[T]) []any {
			at := Rectangle{Height: 1 + d.IntN(3), Width: Lanes + d.IntN(12), Channels: 1 + d.IntN(Group), Right: 1, Ahead: d.ahead}
			at.Down = at.Width + d.IntN(3)
			at.Channel = at.Height*at.Down + d.IntN(3)
			return []any{d.spoiled(at.Height * at.Width * Group), d.spoiled((at.Channels-1)*at.Channel + (at.Height-1)*at.Down + at.Width), at}
		},
	}
}
