package avx2

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func transfer(v vector) {
	v.routine("load", v.rectangle("dst", "src", v.size, func(rows []op, pixels operand.Mem) {
		channels := len(rows)
		for c, row := range rows {
			store(row, v.shuffled(v.vectorsAt(pixels, channels), func(lane int) (int, int) {
				return (lane*channels + c) / v.lanes(), (lane*channels + c) % v.lanes()
			}))
		}
	}))
	v.routine("store", v.rectangle("src", "dst", v.size, func(rows []op, pixels operand.Mem) {
		channels := len(rows)
		for k, to := range v.vectorsAt(pixels, channels) {
			store(to, v.shuffled(rows, func(lane int) (int, int) {
				return (k*v.lanes() + lane) % channels, (k*v.lanes() + lane) / channels
			}))
		}
	}))
	v.routine("stream", v.stream)
	v.routine("fence", build.SFENCE)
	v.routine("storeBytes", v.rectangle("src", "dst", 1, v.storeBytes))
}

func (v vector) stream() {
	dst, src, width, down := v.array("dst"), v.array("src"), integer("width"), integer("down")
	count(zeroed(), integer("height"), 1, func() {
		i := zeroed()
		count(i, width, v.lanes(), func() { build.VMOVNTPS(load(src.at(i)), dst.at(i)) })
		src.advance(width)
		dst.advance(down)
	})
}

// rectangle walks rows and a rectangle of interleaved pixels together. body
// moves one vector of each row.
func (v vector) rectangle(rowsName, pixelsName string, size int, body func(rows []op, pixels operand.Mem)) func() {
	return func() {
		rows, pixels := v.array(rowsName), arrayOf(pixelsName, size)
		height, width, down := integer("height"), integer("width"), integer("down")
		ahead := pixels.moved(integer("ahead"))
		forChannels(rowsName, func(channels int) {
			count(zeroed(), height, 1, func() {
				cover(width, v.lanes(), func(i reg.Register) {
					var vectors []op
					for c := range channels {
						vectors = append(vectors, rows.row(c, i))
					}
					first := i
					if channels > 1 {
						first = build.GP64()
						build.IMUL3Q(operand.U8(channels), i, first)
					}
					for line := 0; line < channels*v.lanes()*size; line += 64 {
						build.PREFETCHT1(ahead.at(first).Offset(line))
					}
					body(vectors, pixels.at(first))
				})
				rows.advance(width)
				pixels.advance(down)
				ahead.advance(down)
			})
		})
	}
}

func (vector) vectorsAt(start operand.Mem, n int) (vectors []op) {
	for k := range n {
		vectors = append(vectors, start.Offset(32*k))
	}
	return vectors
}

// shuffled returns a vector whose every lane comes from some lane of some input.
func (v vector) shuffled(inputs []op, source func(lane int) (input, from int)) ymm {
	if len(inputs) == 1 {
		return load(inputs[0])
	}
	parts := v.size / 4 // VPERMPS moves 32 bits
	masks := make([]uint8, len(inputs))
	order := load(table(4, func(part int) uint64 {
		input, from := source(part / parts)
		masks[input] |= 1 << part
		return uint64(from*parts + part%parts)
	}))
	out := apply(build.VPERMPS, inputs[0], order)
	for k := 1; k < len(inputs); k++ {
		out = blend(out, apply(build.VPERMPS, inputs[k], order), masks[k])
	}
	return out
}

func (v vector) storeBytes(rows []op, pixels operand.Mem) {
	channels := len(rows)
	var packed ymm // a pixel in each 32 bits
	for c, row := range rows {
		level := v.integers(v.within(load(row), v.constant(0), v.constant(255)))
		if c == 0 {
			packed = level
		} else {
			packed = or(packed, apply(build.VPSLLD, operand.U8(8*c), level))
		}
	}
	storePacked(pixels, packed, channels, v.lanes())
}

// storePacked stores the first channels of some pixels of bytes, each of which has 32 bits of packed.
func storePacked(pixels operand.Mem, packed ymm, channels, count int) {
	if channels == 4 {
		storeFirst(pixels, packed, 4*count)
		return
	}
	packed = apply(build.VPSHUFB, table(1, func(i int) uint64 { return uint64(i%16/channels*4+i%16%channels) % 16 }), packed)
	storeHalves(pixels, packed, 4*channels, count/4)
}

// storeHalves stores the first n bytes of one or both halves of x, with no gap.
func storeHalves(to operand.Mem, x ymm, n, halves int) {
	storeFirst(to, x, n)
	if halves == 2 {
		storeFirst(to.Offset(n), upperHalf(x), n)
	}
}

// storeFirst stores the first n bytes of x, which are all of it, or a multiple of 4 up to 16.
func storeFirst(to operand.Mem, x ymm, n int) {
	switch {
	case n == 32:
		store(to, x)
	case n == 16:
		store(to, x.AsX())
	case n >= 8:
		build.VMOVQ(x.AsX(), to)
		if n > 8 {
			build.VPEXTRD(operand.U8(2), x.AsX(), to.Offset(8))
		}
	default:
		build.VMOVD(x.AsX(), to)
	}
}
