package avx2

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/reg"
)

func arithmetic(v vector) {
	v.routine("ramp", v.ramp)
	v.routine("scale", func() {
		x, before, factor, after := v.array("x"), v.scalar("before"), v.scalar("factor"), v.scalar("after")
		v.each("x", func(i reg.Register) { store(x.at(i), v.addProduct(load(after), v.add(before, x.at(i)), factor)) })
	})
	update := func(combine func(a ymm, b op) ymm) func() {
		return func() {
			dst, x := v.array("dst"), v.array("x")
			v.each("dst", func(i reg.Register) { store(dst.at(i), combine(load(dst.at(i)), x.at(i))) })
		}
	}
	v.routine("add", update(v.add))
	v.routine("divide", update(v.div))
	v.routine("multiply", func() {
		dst, weight, x := v.array("dst"), v.array("weight"), v.array("x")
		v.each("dst", func(i reg.Register) { store(dst.at(i), v.times(load(weight.at(i)), x.at(i))) })
	})
	v.routine("addProduct", func() {
		dst, weight, x := v.array("dst"), v.array("weight"), v.array("x")
		v.each("dst", func(i reg.Register) { store(dst.at(i), v.add(v.times(load(weight.at(i)), x.at(i)), dst.at(i))) })
	})
	v.routine("bounds", v.bounds)
	v.routine("moments", v.moments)
}

func (v vector) ramp() {
	dst, width, origin, dx, dy := v.array("dst"), integer("width"), v.scalar("origin"), v.scalar("dx"), v.scalar("dy")
	line, y := zeroed(), zero()
	step := load(v.constant(float64(v.lanes())))
	count(line, integer("height"), 1, func() {
		start := v.addProduct(load(origin), y, dy)
		i, x := zeroed(), load(table(v.size, func(i int) uint64 { return v.bits(float64(i)) }))
		count(i, width, v.lanes(), func() {
			store(dst.at(i), v.addProduct(load(start), x, dx))
			store(x, v.add(x, step))
		})
		dst.advance(width)
		store(y, v.add(y, v.constant(1)))
	})
}

func (v vector) bounds() {
	x, first := v.array("x"), zeroed()
	low, high, nan := load(x.at(first)), load(x.at(first)), zero()
	v.each("x", func(i reg.Register) {
		value := load(x.at(i))
		choose(v, build.VMINPS, build.VMINPD)(value, low, low)
		choose(v, build.VMAXPS, build.VMAXPD)(value, high, high)
		build.VORPS(v.compare(value, unordered, value), nan, nan)
	})
	// All ones is a NaN, and min and max hand on their second operand's.
	keepNaN := func(combine func(a ymm, b op) ymm) func(a ymm, b op) ymm {
		return func(a ymm, b op) ymm { return or(combine(a, b), v.compare(a, unordered, a)) }
	}
	v.fold(0, or(low, nan), keepNaN(v.min))
	v.fold(1, or(high, nan), keepNaN(v.max))
}

func (v vector) moments() {
	x, us, vs := v.array("x"), v.array("u"), v.array("v")
	sum, sumU, sumV := zero(), zero(), zero()
	v.each("x", func(i reg.Register) {
		value := load(x.at(i))
		store(sum, v.add(sum, value))
		v.addProduct(sumU, value, us.at(i))
		v.addProduct(sumV, value, vs.at(i))
	})
	for result, x := range []ymm{sum, sumU, sumV} {
		v.fold(result, x, v.add)
	}
}
