package avx2

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func taps(v vector) {
	v.routine("admit", v.admit)
	v.routine("addOffsets", func() {
		dst, a, b := double.array("dst"), double.array("a"), double.array("b")
		double.each("dst", func(i reg.Register) { store(dst.at(i), apply(build.VPADDQ, b.at(i), load(a.at(i)))) })
	})
	v.routine("gather", v.gather(8, v.size, accumulate))
	v.routine("gatherBytes", v.gather(8, 1, accumulate))
	v.routine("scatter", func() { v.scatter(8) })

	v.routine("pick", v.gather(4, v.size, overwrite))
	v.routine("pickBytes", v.gather(4, 1, overwrite))
	v.routine("scatterPoints", func() { v.scatter(4) })
}

func (v vector) roundedHalfUp(x ymm) ymm {
	below := v.floor(x)
	up := v.compare(v.sub(x, below), atLeast, v.constant(0.5))
	return v.add(below, and(up, v.constant(1)))
}

func (v vector) admit() {
	offset, pixel, weight, slope := arrayOf("offset", 8), v.array("pixel"), v.array("weight"), v.array("slope")
	first, last, stride := v.scalar("first"), v.scalar("last"), apply(build.VPBROADCASTQ, argument("stride"))
	strideTop := apply(build.VPSRLQ, operand.U8(32), stride)
	v.each("offset", func(i reg.Register) {
		p := load(pixel.at(i))
		inside := and(v.compare(p, atLeast, first), v.compare(p, atMost, last))
		store(weight.at(i), and(inside, weight.at(i)))
		store(slope.at(i), and(inside, slope.at(i)))
		index := v.integers(and(inside, p))
		for half := range v.lanes() / 4 {
			if half == 1 {
				index = upperHalf(index)
			}
			// AVX2 multiplies 32 by 32 bits, and a stride may have more.
			long := apply(build.VPMOVZXDQ, index.AsX())
			top := apply(build.VPSLLQ, operand.U8(32), apply(build.VPMULUDQ, long, strideTop))
			store(offset.at(i).Offset(32*half), apply(build.VPADDQ, top, apply(build.VPMULUDQ, long, stride)))
		}
	})
}

// What a gather does with its result. One that overwrites has weights of 0 and 1.
const accumulate, overwrite = true, false

// gather emits the routine for offsets and pixels of given sizes in bytes. It uses
// plain loads, as the gather instructions are slow on AMD.
func (v vector) gather(offsetSize, size int, adds bool) func() {
	collect := v.collect
	if size == 1 {
		collect = v.collectBytes
	}
	return func() {
		dst, src, offset, weight := v.array("dst"), arrayOf("src", size), arrayOf("offset", offsetSize), v.array("weight")
		ahead := src.moved(integer("ahead"))
		v.each("dst", func(i reg.Register) {
			v.prefetch(ahead, offset, i)
			values := collect(func(k int) operand.Mem { return src.at(offsetOf(offset, i, k)) }, v.lanes())
			w := load(weight.at(i))
			values = and(values, v.compare(w, unequal, v.constant(0)))
			if adds {
				values = v.addProduct(load(dst.at(i)), w, values)
			}
			store(dst.at(i), values)
		})
	}
}

func (v vector) scatter(offsetSize int) {
	g, dst, offset, weight := v.array("g"), v.array("dst"), arrayOf("offset", offsetSize), v.array("weight")
	ahead := dst.moved(integer("ahead"))
	move, multiply, add := choose(v, build.VMOVSS, build.VMOVSD), choose(v, build.VMULSS, build.VMULSD), choose(v, build.VADDSS, build.VADDSD)
	v.each("g", func(i reg.Register) {
		v.prefetch(ahead, offset, i)
		used := build.GP32()
		choose(v, build.VMOVMSKPS, build.VMOVMSKPD)(v.compare(zero(), unequal, weight.at(i)), used)
		for k := range v.lanes() {
			skip, sum := label("unused"), build.XMM()
			build.TESTL(operand.U32(1<<k), used)
			build.JEQ(skip)
			pixel := dst.at(offsetOf(offset, i, k))
			move(weight.at(i).Offset(k*v.size), sum)
			multiply(g.at(i).Offset(k*v.size), sum, sum)
			add(pixel, sum, sum)
			move(sum, pixel)
			mark(skip)
		}
	})
}

// collect loads each lane from its own address.
func (v vector) collect(lane func(k int) operand.Mem, lanes int) ymm {
	values := v.broadcast(lane(0))
	for k := 1; k < lanes; k++ {
		values = blend(values, v.broadcast(lane(k)), choose[uint8](v, 1<<k, 3<<(2*k)))
	}
	return values
}

// collectBytes is collect from bytes.
func (v vector) collectBytes(lane func(k int) operand.Mem, lanes int) ymm {
	bytes := zero()
	for k := range lanes {
		build.VPINSRB(operand.U8(k), lane(k), bytes.AsX(), bytes.AsX())
	}
	return v.floats(apply(build.VPMOVZXBD, bytes.AsX()))
}
