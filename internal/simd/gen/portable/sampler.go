package portable

import (
	"go/token"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/vec"
)

func ramp(v vec.V) {
	line, width, origin, dx, dy := v.Array("dst"), v.Int("width"), v.Scalar("origin"), v.Scalar("dx"), v.Scalar("dy")
	y := v.New(0)
	v.Repeat(v.Argument("height"), 1, func() {
		dst, start, x := v.Pointer(line), v.AddProduct(v.New(origin), y, dy), v.New(v.Counting())
		v.Repeat(width, v.Lanes, func() {
			v.Write(dst, v.AddProduct(v.New(start), x, dx))
			v.Advance(dst, v.Lanes)
			v.Update(x, vec.Add, v.Lanes)
		})
		v.Advance(line, width)
		v.Update(y, vec.Add, 1)
	})
}

// bounds lets only the greatest keep NaN, which is cheaper.
func bounds(v vec.V) {
	x := v.Array("x")
	lows, highs := v.Repeated(x, 4), v.Repeated(x, 4)
	v.Steps(v.Length("x"), []int{len(lows) * v.Lanes, v.Lanes}, func(step int, at []vec.Mem) {
		for k := range step / v.Lanes {
			value := v.Read(at[0].Next(k * v.Lanes))
			v.Update(lows[k], vec.AtMost, value)
			v.Update(highs[k], vec.Max, value)
		}
	}, x)
	high := v.Reduce(vec.Max, highs...)
	v.Store(v.Result(0), v.Do(vec.Min, v.Reduce(vec.AtMost, lows...), high), 1)
	v.Store(v.Result(1), high, 1)
}

// Row moves an address to the same place in a later row.
func Row(m vec.Mem, k int) vec.Mem { return m.Next(k * twin.Loop.Int("Pitch")) }

// prefetchAt fetches at some of a vector's offsets. Every fourth finds nearly every cache line.
func prefetchAt(v vec.V, ahead, offsets vec.Mem, every int) {
	if !v.Prefetches {
		every = v.Lanes
	}
	for k := 0; k < v.Lanes; k += every {
		v.Prefetch(ahead.At(v.LoadInt(offsets.Next(k))), 2)
	}
}

// Gather returns a twin that adds to dst, or else has weights of 0 and 1.
func Gather(adds bool) func(vec.V) {
	return func(v vec.V) {
		src := v.Array("src")
		ahead := v.Pointer(src.At(v.Int("ahead")))
		v.Along(v.Length("dst"), v.Lanes, func(at []vec.Mem) {
			prefetchAt(v, ahead, at[1], 4)
			values, weight := v.Gather(src, at[1], v.Lanes), v.Read(at[2])
			if values = v.Do(vec.AndNot, values, v.Do(vec.Equal, weight, 0)); adds {
				values = v.AddProduct(v.Read(at[0]), weight, values)
			}
			v.Write(at[0], values)
		}, v.Array("dst"), v.Array("offset"), v.Array("weight"))
	}
}

// scatter adds rounded products, one at a time, and touches no pixel of weight 0.
func scatter(v vec.V) {
	dst := v.Array("dst")
	ahead := v.Pointer(dst.At(v.Int("ahead")))
	v.Along(v.Length("g"), v.Lanes, func(at []vec.Mem) {
		prefetchAt(v, ahead, at[1], 4)
		weight := v.Read(at[2])
		unused, products := v.Bits(v.Do(vec.Equal, weight, 0)), v.Spill(v.Mul(weight, at[0]))
		for k := range v.Lanes {
			v.Unless(unused, token.AND, 1<<k, func() { v.AddLane(dst.At(v.LoadInt(at[1].Next(k))), products, k) })
		}
	}, v.Array("g"), v.Array("offset"), v.Array("weight"))
}

// EachOfRectangle runs body for vectors that cover a rectangle of interleaved pixels, with the same of each channel's row.
func EachOfRectangle(v vec.V, rowsName, pixelsName string, body func(rows []vec.Mem, pixels vec.Mem)) {
	rows, pixels, width, down := v.Array(rowsName), v.Array(pixelsName), v.Int("width"), v.Int("down")
	ahead := v.Bytes(pixels, "ahead")
	v.Switch(v.NewInt(v.Length(rowsName)), vec.UpTo(twin.Loop.Int("Group")), func(channels int) {
		v.Repeat(v.Argument("height"), 1, func() {
			v.Along(width, v.Lanes, func(at []vec.Mem) {
				lines := 1
				if v.Prefetches {
					lines = (v.Lanes*at[1].Size + 63) / 64
				}
				v.PrefetchAhead(ahead, vec.List(lines, func(k int) vec.Mem { return at[1].As(64).Next(k) })...)
				body(vec.List(channels, func(c int) vec.Mem { return Row(at[0], c) }), at[1].As(pixels.Size))
			}, rows, pixels.As(channels*pixels.Size))
			v.Advance(rows, width)
			v.Advance(pixels, down)
		})
	})
}

func stream(v vec.V) {
	dst, src, width := v.Array("dst"), v.Array("src"), v.Int("width")
	v.Repeat(v.Argument("height"), 1, func() {
		v.Along(width, v.Lanes, func(at []vec.Mem) { v.Stream(at[0], v.Read(at[1])) }, dst, src)
		v.Advance(src, width)
		v.Advance(dst, v.Argument("down"))
	})
}

// Admit leaves it to store to multiply pixels, which are int32, by the stride, which has 64 bits.
func Admit(v vec.V, store func(offsets vec.Mem, pixels vec.Vec)) {
	first, last := v.Scalar("first"), v.Scalar("last")
	v.Along(v.Length("offset"), v.Lanes, func(at []vec.Mem) {
		pixel := v.Read(at[1])
		inside := v.Do(vec.And, v.Do(vec.LessOrEqual, first, pixel), v.Do(vec.LessOrEqual, pixel, last))
		for _, factor := range at[2:] {
			v.Write(factor, v.Do(vec.And, inside, factor))
		}
		store(at[0], v.Do(vec.Truncate, v.Do(vec.And, inside, pixel)))
	}, v.Array("offset"), v.Array("pixel"), v.Array("weight"), v.Array("slope"))
}
