package avx2

import (
	"go/token"

	"github.com/mmcloughlin/avo/build"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/portable"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/vec"
)

func admit(v vec.V) {
	stride := apply(build.VPBROADCASTQ, v.Argument("stride"))
	strideTop := apply(build.VPSRLQ, 32, stride)
	portable.Admit(v, func(offsets vec.Mem, pixels vec.Vec) {
		for first := 0; first < v.Lanes; first += 4 {
			if first > 0 {
				pixels = upperHalf(pixels)
			}
			// AVX2 multiplies 32 by 32 bits, and a stride may have more.
			long := apply(build.VPMOVZXDQ, xmm(pixels))
			top := apply(build.VPSLLQ, 32, apply(build.VPMULUDQ, long, strideTop))
			v.Store(offsets.Next(first), apply(build.VPADDQ, top, apply(build.VPMULUDQ, long, stride)), 4)
		}
	})
}

func addOffsets(v vec.V) {
	v.Along(v.Length("dst"), 4, func(at []vec.Mem) { v.Store(at[0], apply(build.VPADDQ, at[1], inRegister(at[2])), 4) },
		v.Array("dst"), v.Array("a"), v.Array("b"))
}

func blendBytes(v vec.V) {
	lines, dst, weight, right := portable.Corners(v, v.Array("src"), "down"), v.Array("dst"), v.Array("weight"), v.Int("right")
	// A load takes 8 bytes. So as to stay in the source, the upper line's begins with its pair and the lower line's ends with it.
	early := v.Compute(nil, v.Compute(nil, 8, token.SUB, right), token.SUB, v.Length("dst"))
	do(build.SUBQ, early, lines[1].Base)
	// These shuffles make a pair of 32-bit pixels out of each load.
	second := v.Do(vec.And, apply(build.VPBROADCASTB, fromInt(right)), v.Table(4, func(i int) int { return -(i % 2) }))
	upper := apply(build.VPADDB, v.Table(1, func(i int) int { return i&8 + i&3 }), second)
	shuffles := []vec.Vec{upper, apply(build.VPADDB, upper, apply(build.VPBROADCASTB, fromInt(early)))}

	v.Switch(v.NewInt(v.Length("dst")), vec.UpTo(twin.Loop.Int("Group")), func(channels int) {
		portable.EachByColumn(v, "offset", lines[1], 4, func(i vec.Int, offsets vec.Mem) {
			var pixels []vec.Vec
			for l, p := range eightsOf(v, lines, offsets) {
				left, right := single.unzip(v.PickBytes(p[0], shuffles[l]), v.PickBytes(p[1], shuffles[l]))
				pixels = append(pixels, left, right)
			}
			n := portable.NewInterpolation(v, weight.At(i))
			for c := range channels {
				pick := v.New(portable.ByteOfEach(v, func(lane int) int { return lane%4*4 + c }))
				value := func(k int) portable.Jet { return portable.Jet{v.Do(vec.ToFloat, v.PickBytes(pixels[k], pick))} }
				v.Write(portable.Row(dst.At(i), c), n.Along(1, n.Along(0, value(0), value(1)), n.Along(0, value(2), value(3)))[0])
			}
		})
	})
}

// eightsOf loads 8 bytes from each line at a vector of offsets, in the order of single.zippedPairs.
func eightsOf(v vec.V, lines []vec.Mem, offsets vec.Mem) [][2]vec.Vec {
	if v.Size == 4 {
		return single.zippedPairs(lines, offsets)
	}
	loaded := make([][2]vec.Vec, len(lines))
	for half := range 2 {
		first, second := v.LoadInt(offsets.Next(2*half)), v.LoadInt(offsets.Next(2*half+1))
		for l, line := range lines {
			loaded[l][half] = blend(v.Broadcast(line.At(first).As(8)), v.Broadcast(line.At(second).As(8)), 0b1100)
		}
	}
	return loaded
}

func loadChannels(v vec.V) {
	portable.EachOfRectangle(v, "dst", "src", func(rows []vec.Mem, pixels vec.Mem) {
		vectors := vec.List(len(rows), func(k int) vec.Operand {
			if pixels.Size < v.Size {
				return apply(build.VCVTPS2PD, pixels.Next(k*v.Lanes))
			}
			return pixels.Next(k * v.Lanes)
		})
		for c, row := range rows {
			v.Write(row, shuffled(v, vectors, func(lane int) (int, int) { return (lane*len(rows) + c) / v.Lanes, (lane*len(rows) + c) % v.Lanes }))
		}
	})
}

func storeChannels(v vec.V) {
	portable.EachOfRectangle(v, "src", "dst", func(rows []vec.Mem, pixels vec.Mem) {
		for first := 0; first < len(rows)*v.Lanes; first += v.Lanes {
			v.Write(pixels.Next(first), shuffled(v, rows, func(lane int) (int, int) { return (first + lane) % len(rows), (first + lane) / len(rows) }))
		}
	})
}

// shuffled returns a vector whose every lane comes from some lane of some input.
func shuffled[X any](v vec.V, inputs []X, source func(lane int) (input, from int)) vec.Vec {
	if len(inputs) == 1 {
		return inRegister(inputs[0])
	}
	parts, masks := v.Size/4, make([]int, len(inputs)) // VPERMPS moves 32 bits
	order := v.New(v.Table(4, func(part int) int {
		input, from := source(part / parts)
		masks[input] |= 1 << part
		return from*parts + part%parts
	}))
	out := apply(build.VPERMPS, inputs[0], order)
	for k := 1; k < len(inputs); k++ {
		out = blend(out, apply(build.VPERMPS, inputs[k], order), masks[k])
	}
	return out
}

func storeBytes(v vec.V) {
	zero, white := v.New(0), v.New(255)
	portable.EachOfRectangle(v, "src", "dst", func(rows []vec.Mem, pixels vec.Mem) {
		level := func(c int) vec.Vec {
			return v.Do(vec.RoundToInt, v.Do(vec.AtMost, v.Do(vec.Raise, zero, rows[c]), white))
		}
		packed := level(0)
		for c := 1; c < len(rows); c++ {
			packed = v.Do(vec.Or, packed, apply(build.VPSLLD, 8*c, level(c)))
		}
		storePacked(v, pixels, packed, len(rows))
	})
}

// storePacked stores the first channels of a vector of pixels of bytes, each of which has 32 bits of packed.
func storePacked(v vec.V, pixels vec.Mem, packed vec.Vec, channels int) {
	if channels == 4 {
		v.Store(pixels.As(4), packed, v.Lanes)
		return
	}
	storeHalves(v, pixels, v.PickBytes(packed, v.Table(1, func(i int) int { return (i%16/channels*4 + i%16%channels) % 16 })), 4*channels)
}

// storeHalves stores the first 4, 8 or 12 bytes of each 4 lanes of 32 bits, with no gap.
func storeHalves(v vec.V, to vec.Mem, x vec.Vec, bytes int) {
	for half := range v.Lanes / 4 {
		if half > 0 {
			x = upperHalf(x)
		}
		if v.Store(to.Next(half*bytes), x, min(bytes, 8)); bytes > 8 {
			do(build.VPEXTRD, 2, xmm(x), to.Next(half*bytes+8))
		}
	}
}
