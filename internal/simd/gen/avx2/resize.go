package avx2

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func resize(v vector) {
	v.routine("convertYCbCr", convertYCbCr)
	v.routine("resampleRow", v.resampleRow)
	v.routine("mixRows", func() {
		dst, a, b := v.array("dst"), v.array("a"), v.array("b")
		aWeight, bWeight, offset := v.scalar("aWeight"), v.scalar("bWeight"), v.scalar("offset")
		cover(length("dst"), v.lanes(), func(i reg.Register) {
			store(dst.at(i), v.addProduct(v.addProduct(load(offset), aWeight, a.at(i)), bWeight, b.at(i)))
		})
	})
}

// byteToDword returns the shuffle that gives each 32 bits one byte of their half.
func byteToDword(from func(lane int) int) operand.Mem {
	return table(4, func(lane int) uint64 { return 0x80808000 | uint64(from(lane)) })
}

// convertYCbCr has the fixed-point factors of color.YCbCrToRGB, which are JFIF's times 65536.
func convertYCbCr() {
	dst, luma, blue, red := arrayOf("dst", 4), arrayOf("luma", 1), base("blue"), base("red")
	each := func(n int32) operand.Mem { return table(4, func(int) uint64 { return uint64(uint32(n)) }) }
	add := func(a ymm, b op) ymm { return apply(build.VPADDD, b, a) }
	level := func(x ymm) ymm { return apply(build.VPSRAD, operand.U8(16), x) }
	kind := integer("shift")
	build.INCQ(kind)
	forEachValue(kind, 3, func(kind int) {
		shift := kind - 1
		chroma := func(from reg.Register) ymm {
			bytes := apply([]func(...op){build.VPBROADCASTQ, build.VPBROADCASTD, build.VPBROADCASTW}[shift], operand.Mem{Base: from})
			build.ADDQ(operand.U8(8>>shift), from)
			return add(apply(build.VPSHUFB, byteToDword(func(lane int) int { return lane >> shift }), bytes), each(-128))
		}
		single.each("luma", func(i reg.Register) {
			y := apply(build.VPSHUFB, table(4, func(lane int) uint64 { return 0x80000000 | 0x010101*uint64(lane) }), apply(build.VPBROADCASTQ, luma.at(i)))
			cb, cr := chroma(blue), chroma(red)
			times := func(x ymm, factor int32) ymm { return apply(build.VPMULLD, each(factor), x) }
			r, g, b := level(add(y, times(cr, 91881))), level(add(add(y, times(cb, -22554)), times(cr, -46802))), level(add(y, times(cb, 116130)))
			// Packing saturates, and leaves each half with four of red, of green, and twice of blue.
			planes := apply(build.VPACKUSWB, apply(build.VPACKSSDW, b, b), apply(build.VPACKSSDW, g, r))
			store(dst.at(i), apply(build.VPSHUFB, table(1, func(i int) uint64 { return uint64(i%4*4 + i%16/4) }), planes))
		})
	})
}

func (v vector) resampleRow() {
	dst, first, weights, x := v.array("dst"), arrayOf("first", 8), base("weights"), zeroed()
	count(x, lengthOf("first"), v.lanes(), func() {
		src, sums := arrayOf("src", 4), []ymm{zero(), zero(), zero()}
		count(zeroed(), argument("taps"), 1, func() {
			// Eight loads are quicker than a gather on many processors.
			var pixels ymm
			for lane := range v.lanes() {
				pixel := apply(build.VPBROADCASTD, src.at(copied(first.at(x).Offset(8*lane))))
				if lane == 0 {
					pixels = pixel
				} else {
					pixels = blend(pixels, pixel, 1<<lane)
				}
			}
			weight := load(operand.Mem{Base: weights})
			for c, sum := range sums {
				v.addProduct(sum, weight, v.floats(apply(build.VPSHUFB, byteToDword(func(lane int) int { return lane%4*4 + c }), pixels)))
			}
			build.ADDQ(operand.U8(32), weights)
			build.ADDQ(operand.U8(4), src.base)
		})
		plane, n := dst.moved(x), length("first")
		for _, sum := range sums {
			store(operand.Mem{Base: plane.base}, sum)
			plane.advance(n)
		}
	})
}
