package avx2

import "github.com/mmcloughlin/avo/reg"

func smooth(v vector) {
	v.routine("squares", v.squaredSteps)
	v.routine("laplacian", v.laplacian)
}

func (v vector) squaredSteps() {
	down, back, line, joined := v.array("down"), v.array("back"), v.array("line"), v.array("joined")
	sums := []ymm{zero(), zero(), zero()}
	v.each("down", func(i reg.Register) {
		own := load(line.at(i).Offset(v.size))
		across := v.times(load(joined.at(i).Offset(v.size)), v.sub(own, line.at(i).Offset(2*v.size)))
		for axis, step := range []ymm{across, v.sub(own, down.at(i)), v.sub(own, back.at(i))} {
			v.addProduct(sums[axis], step, step)
		}
	})
	for axis, sum := range sums {
		v.fold(axis, sum, v.add)
	}
}

func (v vector) laplacian() {
	dst, line, joined := v.array("dst"), v.array("line"), v.array("joined")
	up, down, front, back := v.array("up"), v.array("down"), v.array("front"), v.array("back")
	x, y, z := v.scalar("x"), v.scalar("y"), v.scalar("z")
	v.each("dst", func(i reg.Register) {
		own := load(line.at(i).Offset(v.size))
		side := func(k int) ymm {
			return v.times(load(joined.at(i).Offset(k*v.size)), v.sub(own, line.at(i).Offset(2*k*v.size)))
		}
		excess := func(a, b array) ymm { return v.add(v.sub(own, a.at(i)), v.sub(own, b.at(i))) }
		store(dst.at(i), v.addProduct(v.mix(x, v.add(side(0), side(1)), y, excess(up, down)), z, excess(front, back)))
	})
}
