package avx2

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
	"github.com/mmcloughlin/avo/x86"
)

func nnRows(v vector) {
	v.routine("copyRows", func() { v.eachRow(1, func(p piece, _, src array) ymm { return p.load(src.at(p.i)) }) })
	v.routine("copyEvens", v.copyEvens)
	v.routine("addRows", func() {
		v.eachRow(1, func(p piece, dst, src array) ymm { return v.add(p.load(dst.at(p.i)), p.load(src.at(p.i))) })
	})
	v.routine("activateRows", v.activateRows)
	v.routine("gate", v.gate)
	v.routine("total", v.total)
	v.routine("halve", v.halve)
	v.routine("halveGrad", v.halveGrad)
}

// A piece is a whole vector, half of one or a single value, from value i of a row on.
type piece struct {
	vector
	i      reg.Register
	values int
}

// inPieces covers a row exactly. Masked moves would be shorter, but are slow on AMD's cores.
func (v vector) inPieces(width op, body func(p piece)) {
	i := zeroed()
	for _, values := range []int{v.lanes(), v.lanes() / 2, 1} {
		top, done, last := label("piece"), label("pieces"), copied(width)
		build.SUBQ(operand.U8(values), last)
		build.CMPQ(i, last)
		build.JGT(done)
		mark(top)
		body(piece{v, i, values})
		build.ADDQ(operand.U8(values), i)
		build.CMPQ(i, last)
		build.JLE(top)
		mark(done)
	}
}

func (p piece) whole() bool { return p.values == p.lanes() }

// load leaves 0 in the other lanes.
func (p piece) load(from operand.Mem) ymm {
	switch {
	case p.whole():
		return load(from)
	case p.values == 1:
		return low(choose(p.vector, x86.VMOVSS, x86.VMOVSD), from)
	}
	return low(x86.VMOVUPS, from)
}

func (p piece) store(to operand.Mem, x ymm) {
	switch {
	case p.whole():
		store(to, x)
	case p.values == 1:
		p.storeOne(to, x)
	default:
		store(to, x.AsX())
	}
}

// twice addresses value 2i of a row.
func (p piece) twice(a array) operand.Mem { return a.moved(p.i).at(p.i) }

// loadPairs reads twice as many values as the piece has, and parts the even from the odd. In a
// whole vector, the middle quarters of each are swapped.
func (p piece) loadPairs(from operand.Mem) (even, odd ymm) {
	a, b := p.load(from), p.load(from.Offset(p.values*p.size))
	switch {
	case p.values == 1:
		return a, b
	case p.vector == single:
		return apply(build.VSHUFPS, operand.U8(0b10_00_10_00), b, a), apply(build.VSHUFPS, operand.U8(0b11_01_11_01), b, a)
	}
	return apply(build.VUNPCKLPD, b, a), apply(build.VUNPCKHPD, b, a)
}

// storePairs is the inverse of loadPairs.
func (p piece) storePairs(to operand.Mem, a, b ymm) {
	if p.values > 1 {
		a, b = apply(choose(p.vector, build.VUNPCKLPS, build.VUNPCKLPD), b, a), apply(choose(p.vector, build.VUNPCKHPS, build.VUNPCKHPD), b, a)
	}
	p.store(to, a)
	p.store(to.Offset(p.values*p.size), b)
}

// swapped goes between the order of a row and that of loadPairs.
func (p piece) swapped(x ymm) ymm {
	if !p.whole() {
		return x
	}
	r := build.YMM()
	build.VPERMPD(operand.U8(0b11_01_10_00), x, r)
	return r
}

// widestPiece emits body for each size of piece, and runs it for the widest that fits in a row.
func (v vector) widestPiece(width op, body func(values int)) {
	done := label("done")
	for _, values := range []int{v.lanes(), v.lanes() / 2, 1} {
		narrower := label("narrower")
		build.CMPQ(width, operand.U8(values))
		build.JLT(narrower)
		body(values)
		build.JMP(done)
		mark(narrower)
	}
	mark(done)
}

// eachRow sets a rectangle of dst, from src with so many rows for each of dst's. The last piece
// of a row may overlap the one before. It is computed first, so that dst may be read too.
func (v vector) eachRow(srcRows int, value func(p piece, dst, src array) ymm) {
	dst, src, dstRow, srcRow, last := v.array("dst"), v.array("src"), integer("dstRow"), integer("srcRow"), integer("width")
	v.widestPiece(last, func(values int) {
		build.SUBQ(operand.U8(values), last)
		count(zeroed(), argument("rows"), 1, func() {
			end, p, done := piece{v, last, values}, piece{v, zeroed(), values}, label("row")
			tail := value(end, dst, src)
			build.TESTQ(last, last)
			build.JEQ(done)
			count(p.i, last, values, func() { p.store(dst.at(p.i), value(p, dst, src)) })
			mark(done)
			end.store(dst.at(last), tail)
			dst.advance(dstRow)
			for range srcRows {
				src.advance(srcRow)
			}
		})
	})
}

// copyEvens takes the last value of a row by itself, as the odd one after it may not exist.
func (v vector) copyEvens() {
	dst, src, dstRow, srcRow, last := v.array("dst"), v.array("src"), integer("dstRow"), integer("srcRow"), integer("width")
	build.DECQ(last)
	count(zeroed(), argument("rows"), 1, func() {
		v.inPieces(last, func(p piece) {
			even, _ := p.loadPairs(p.twice(src))
			p.store(dst.at(p.i), p.swapped(even))
		})
		p := piece{v, last, 1}
		p.store(dst.at(last), p.load(p.twice(src)))
		dst.advance(dstRow)
		src.advance(srcRow)
	})
}

// A slope is the argument of that name, and whether it is not 0.
type slope struct {
	vector
	factor, leaks ymm
}

func (v vector) slope() slope {
	factor := v.scalar("slope")
	return slope{v, factor, v.compare(factor, unequal, v.constant(0))}
}

func (s slope) times(x ymm) ymm { return and(s.mul(x, s.factor), s.leaks) }

// gated returns an activation's gradient at x.
func (s slope) gated(x, dY ymm) ymm {
	passes := or(s.compare(x, greater, s.constant(0)), andNot(s.compare(x, unordered, x), s.leaks))
	return choice(passes, dY, s.times(dY))
}

func (v vector) activateRows() {
	bias, s, nought := v.scalar("bias"), v.slope(), zero()
	v.eachRow(1, func(p piece, _, src array) ymm {
		x := v.add(p.load(src.at(p.i)), bias)
		return choice(v.compare(x, less, nought), s.times(x), x)
	})
}

func (v vector) gate() {
	dX, x, dY, s := v.array("dX"), v.array("x"), v.array("dY"), v.slope()
	v.inPieces(length("x"), func(p piece) { p.store(dX.at(p.i), s.gated(p.load(x.at(p.i)), p.load(dY.at(p.i)))) })
}

func (v vector) total() {
	x, rest, sums := v.array("x"), length("x"), zeros(1, 4)[0]
	top, done, step := label("long"), label("short"), len(sums)*v.lanes()
	add := choose(v, build.VADDPS, build.VADDPD)
	mark(top)
	build.CMPQ(rest, operand.U8(step))
	build.JLT(done)
	for j, sum := range sums {
		add(operand.Mem{Base: x.base, Disp: 32 * j}, sum, sum)
	}
	build.ADDQ(operand.U32(step*v.size), x.base)
	build.SUBQ(operand.U8(step), rest)
	build.JMP(top)
	mark(done)
	v.inPieces(rest, func(p piece) { add(p.load(x.at(p.i)), sums[0], sums[0]) })
	v.fold(0, v.add(v.add(sums[0], sums[1]), v.add(sums[2], sums[3])), v.add)
}

func (v vector) halve() {
	down := integer("srcRow")
	v.eachRow(2, func(p piece, _, src array) ymm {
		upper, lower := v.greater(p.loadPairs(p.twice(src))), v.greater(p.loadPairs(p.twice(src.moved(down))))
		return p.swapped(v.greater(upper, lower))
	})
}

func (v vector) halveGrad() {
	dX, x, dY, down, width, s := v.array("dX"), v.array("x"), v.array("dY"), integer("xRow"), integer("width"), v.slope()
	v.widestPiece(width, func(values int) {
		count(zeroed(), argument("rows"), 1, func() {
			dXBelow, xBelow := dX.moved(down), x.moved(down)
			cover(width, values, func(i reg.Register) {
				p := piece{v, i, values}
				best, b := p.loadPairs(p.twice(x))
				c, d := p.loadPairs(p.twice(xBelow))
				var beats [4]ymm
				for j, rival := range []ymm{b, c, d} {
					beats[j+1] = or(v.compare(rival, greater, best), v.compare(rival, unordered, rival))
					best = choice(beats[j+1], rival, best)
				}
				// The last that beat those before it is the winner.
				shares := [4]ymm{s.gated(best, p.swapped(p.load(dY.at(i))))}
				for j := 3; j > 0; j-- {
					shares[j], shares[0] = and(shares[0], beats[j]), andNot(shares[0], beats[j])
				}
				p.storePairs(p.twice(dX), shares[0], shares[1])
				p.storePairs(p.twice(dXBelow), shares[2], shares[3])
			})
			build.LEAQ(dXBelow.at(down), dX.base)
			build.LEAQ(xBelow.at(down), x.base)
			dY.advance(width)
		})
	})
}
