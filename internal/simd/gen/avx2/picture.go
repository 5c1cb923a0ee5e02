package avx2

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func picture(v vector) {
	v.routine("convertYCbCr", func() {
		eitherBy(build.CMPQ, lengthOf("alpha"), func() { convertYCbCr(true) }, func() { convertYCbCr(false) })
	})
}

// byteToDword returns the shuffle that gives each 32 bits one byte of their half.
func byteToDword(from func(lane int) int) operand.Mem {
	return table(4, func(lane int) uint64 { return 0x80808000 | uint64(from(lane)) })
}

// convertYCbCr has the fixed-point factors of color.YCbCrToRGB, which are JFIF's times 65536.
func convertYCbCr(hasAlpha bool) {
	dst, luma, alpha, blue, red := arrayOf("dst", 4), arrayOf("luma", 1), arrayOf("alpha", 1), base("blue"), base("red")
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
			a := b
			if hasAlpha {
				a = apply(build.VPMOVZXBD, alpha.at(i))
			}
			// Packing saturates, and leaves each half with four of red, of green, of blue and of alpha.
			planes := apply(build.VPACKUSWB, apply(build.VPACKSSDW, a, b), apply(build.VPACKSSDW, g, r))
			store(dst.at(i), apply(build.VPSHUFB, table(1, func(i int) uint64 { return uint64(i%4*4 + i%16/4) }), planes))
		})
	})
}
