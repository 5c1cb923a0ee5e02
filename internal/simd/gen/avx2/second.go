package avx2

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// second emits the loops of the samplers' second derivatives.
func second(v vector) {
	eachInt32 := func(name string) ymm { return apply(build.VPBROADCASTD, argument(name)) }
	v.routine("split", func() {
		offset, fraction, x, before, stride := arrayOf("offset", 4), v.array("fraction"), v.array("x"), eachInt32("before"), eachInt32("stride")
		v.each("offset", func(i reg.Register) {
			left := v.floor(x.at(i))
			store(fraction.at(i), v.sub(load(x.at(i)), left))
			store(offset.at(i), v.narrow(apply(build.VPMULLD, stride, apply(build.VPSUBD, before, v.integers(left)))))
		})
	})
	v.routine("polynomial", func() {
		dst, x, factor := v.array("dst"), v.array("x"), v.array("factor")
		c0, c1, c2, c3 := v.scalar("c0"), v.scalar("c1"), v.scalar("c2"), v.scalar("c3")
		v.each("dst", func(i reg.Register) {
			sum, at := c3, load(x.at(i))
			for _, c := range []ymm{c2, c1, c0} {
				sum = v.addProduct(load(c), sum, at)
			}
			store(dst.at(i), v.mul(sum, factor.at(i)))
		})
	})
	v.routine("addOffsets", func() {
		dst, a, b, more := arrayOf("dst", 4), arrayOf("a", 4), arrayOf("b", 4), eachInt32("more")
		v.each("dst", func(i reg.Register) {
			store(dst.at(i), apply(build.VPADDD, a.at(i), apply(build.VPADDD, b.at(i), more)))
		})
	})
	v.routine("multiply", func() {
		dst, a, b := v.array("dst"), v.array("a"), v.array("b")
		v.each("dst", func(i reg.Register) { store(dst.at(i), v.mul(load(a.at(i)), b.at(i))) })
	})
	v.routine("mix", func() {
		dst, a, b, c, d := v.array("dst"), v.array("a"), v.array("b"), v.array("c"), v.array("d")
		v.each("dst", func(i reg.Register) { store(dst.at(i), v.mix(a.at(i), load(b.at(i)), c.at(i), load(d.at(i)))) })
	})
	v.routine("addWeighed", func() {
		sum, aWeight, a, bWeight, b := v.array("sum"), v.array("aWeight"), v.array("a"), v.array("bWeight"), v.array("b")
		v.each("sum", func(i reg.Register) {
			store(sum.at(i), v.add(v.add(v.times(load(aWeight.at(i)), a.at(i)), v.times(load(bWeight.at(i)), b.at(i))), sum.at(i)))
		})
	})
	v.routine("readTap", func() {
		slope, moment, plane, offset := v.array("slope"), v.array("moment"), v.array("plane"), arrayOf("offset", 4)
		inside, change, incoming, fill := v.array("inside"), v.array("change"), v.array("incoming"), v.scalar("fill")
		v.each("slope", func(i reg.Register) {
			pixels := v.collect(func(k int) operand.Mem { return plane.at(offsetOf(offset, i, k)) })
			value := choice(v.compare(zero(), unequal, inside.at(i)), pixels, fill)
			store(slope.at(i), v.add(v.times(load(change.at(i)), value), slope.at(i)))
			store(moment.at(i), v.addProduct(load(moment.at(i)), value, incoming.at(i)))
		})
	})
}
