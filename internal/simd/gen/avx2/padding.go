package avx2

import "github.com/mmcloughlin/avo/reg"

func padding(v vector) {
	// clamped emits a routine that moves x, with a slope, and then clamps it.
	clamped := func(move func(x ymm) (y ymm, slope op)) {
		x, slopes, last, first := v.array("x"), v.array("slope"), v.scalar("last"), zero()
		v.each("x", func(i reg.Register) {
			y, slope := move(load(x.at(i)))
			store(x.at(i), v.within(y, first, last))
			store(slopes.at(i), and(and(v.compare(y, greater, first), v.compare(y, less, last)), slope))
		})
	}
	v.routine("clamp", func() {
		clamped(func(x ymm) (ymm, op) { return x, v.constant(1) })
	})
	v.routine("reflect", func() {
		mirror, period := v.scalar("mirror"), v.scalar("period")
		twice, inverse := v.add(mirror, mirror), v.div(load(v.constant(1)), period)
		clamped(func(x ymm) (ymm, op) {
			v.subProduct(x, period, v.round(v.mul(v.sub(x, mirror), inverse)))
			behind := v.compare(x, less, mirror)
			return choice(behind, v.sub(twice, x), x), or(and(behind, v.signs()), v.constant(1))
		})
	})
	v.routine("wrap", func() {
		x, period := v.array("x"), v.scalar("period")
		v.each("x", func(i reg.Register) {
			value := load(x.at(i))
			store(x.at(i), v.subProduct(value, period, v.floor(v.div(value, period))))
		})
	})
}
