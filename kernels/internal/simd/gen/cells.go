package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func cells(v vector) {
	loops.routine(v, "locateCells", v.locateCells)
	loops.routine(v, "cellSlopes", v.cellSlopes)
	loops.routine(v, "blendBytes", v.blendBytes)
	for i, shape := range []string{"Squares", "Cubes"} {
		rank := 2 + i
		loops.routine(v, "blend"+shape, func() { v.blendCells(rank) })
		loops.routine(v, "slope"+shape, func() { v.slopeCells(rank) })
		loops.routine(v, "scatter"+shape, func() { v.scatterCells(rank) })
	}
}

func (v vector) locateCells() {
	x, offset, weight := v.array("x"), arrayOf("offset", 4), v.array("weight")
	none, one, two, signs := zero(), load(v.constant(1)), load(v.constant(2)), load(v.signs())
	first, lastLeft, stride := v.scalar("first"), v.sub(v.scalar("last"), one), apply(build.VPBROADCASTD, argument("stride"))
	v.each("x", func(i reg.Register) {
		position := load(x.at(i))
		left := v.within(v.floor(position), first, lastLeft)
		t := v.sub(position, left)
		store(weight.row(0, i), v.max(v.sub(one, andNot(t, signs)), none))
		store(weight.row(1, i), v.max(v.min(t, v.sub(two, t)), none))
		sum := v.narrow(apply(build.VPMULLD, stride, v.integers(left)))
		build.VPADDD(offset.at(i), sum, sum)
		store(offset.at(i), sum)
	})
}

func (v vector) cellSlopes() {
	x, slope, none, one := v.array("x"), v.array("slope"), zero(), load(v.constant(1))
	lastLeft := v.sub(v.scalar("last"), one)
	v.each("x", func(i reg.Register) {
		left := v.floor(x.at(i))
		moved := v.sub(left, v.within(left, none, lastLeft))
		is := func(value op) ymm { return and(v.compare(moved, equal, value), one) }
		unmoved := is(none)
		store(slope.row(0, i), v.sub(is(v.constant(-1)), unmoved))
		store(slope.row(1, i), v.sub(unmoved, is(one)))
	})
}

// lines returns a source from the start of each line of a cell: upper and
// lower, and in a cube the far two after those.
func lines(src array, rank int) []array {
	out := []array{src, src.moved(integer("down"))}
	if rank == 3 {
		back := integer("back")
		out = append(out, out[0].moved(back), out[1].moved(back))
	}
	return out
}

// offsetOf loads the offset of position i+k.
func offsetOf(offset array, i reg.Register, k int) reg.Register {
	r := build.GP64()
	build.MOVL(offset.at(i).Offset(4*k), r.As32())
	return r
}

// pairs loads a pair of values from each line for a vector of positions. They
// come in two registers a line, in the order that unzip needs.
func (v vector) pairs(lines []array, offset array, i reg.Register) [][2]ymm {
	loaded := make([][2]ymm, len(lines))
	for half, positions := range choose(v, [][]int{{0, 1, 4, 5}, {2, 3, 6, 7}}, [][]int{{0, 2}, {1, 3}}) {
		for slot, k := range positions {
			o := offsetOf(offset, i, k)
			for l, line := range lines {
				switch r := &loaded[l][half]; {
				case slot == 0:
					*r = build.YMM()
					choose(v, build.VMOVSD, build.VMOVUPD)(line.at(o), (*r).AsX())
				case v == single:
					*r = blend(*r, double.broadcast(line.at(o)), 3<<(2*slot))
				default:
					build.VINSERTF128(operand.U8(1), line.at(o), *r, *r)
				}
			}
		}
	}
	return loaded
}

// unzip turns pairs into their left and their right values.
func (v vector) unzip(p [2]ymm) (left, right ymm) {
	if v == single {
		return apply(build.VSHUFPS, operand.U8(0x88), p[1], p[0]), apply(build.VSHUFPS, operand.U8(0xdd), p[1], p[0])
	}
	return apply(build.VUNPCKLPD, p[1], p[0]), apply(build.VUNPCKHPD, p[1], p[0])
}

// A jet is an interpolated value, followed by its slopes along the axes so far.
type jet []ymm

// An interpolation reduces the cells of a vector of positions axis by axis.
type interpolation struct {
	vector
	offset        array
	i             reg.Register
	weight, slope [][2]op // by axis; no slopes in the forward pass
}

// newInterpolation keeps x's weights and slopes, which every line needs, in registers.
func (v vector) newInterpolation(rank int, offset array, i reg.Register, weight array, slope ...array) interpolation {
	rows := func(a array) [][2]op {
		out := [][2]op{{load(a.row(0, i)), load(a.row(1, i))}}
		for axis := 1; axis < rank; axis++ {
			out = append(out, [2]op{a.row(2*axis, i), a.row(2*axis+1, i)})
		}
		return out
	}
	n := interpolation{vector: v, offset: offset, i: i, weight: rows(weight)}
	for _, s := range slope {
		n.slope = rows(s)
	}
	return n
}

// along joins two neighbours on an axis.
func (n interpolation) along(axis int, a, b jet) (out jet) {
	for k := range a {
		out = append(out, n.mix(n.weight[axis][0], a[k], n.weight[axis][1], b[k]))
	}
	if n.slope != nil {
		out = append(out, n.mix(n.slope[axis][0], a[0], n.slope[axis][1], b[0]))
	}
	return out
}

func (n interpolation) cell(lines []array) jet {
	if len(lines) == 4 {
		return n.along(2, n.cell(lines[:2]), n.cell(lines[2:]))
	}
	var across []jet
	for _, p := range n.pairs(lines, n.offset, n.i) {
		left, right := n.unzip(p)
		across = append(across, n.along(0, jet{left}, jet{right}))
	}
	return n.along(1, across[0], across[1])
}

func (v vector) blendCells(rank int) {
	dst, src, offset, weight := v.array("dst"), lines(v.array("src"), rank), arrayOf("offset", 4), v.array("weight")
	nan := zero()
	v.each("dst", func(i reg.Register) {
		value := v.newInterpolation(rank, offset, i, weight).cell(src)[0]
		store(dst.at(i), value)
		build.VORPS(v.compare(value, unordered, value), nan, nan)
	})
	build.VPTEST(nan, nan)
	build.SETNE(must(build.ReturnIndex(0).Resolve()).Addr)
}

func (v vector) slopeCells(rank int) {
	g, src, offset := v.array("g"), lines(v.array("src"), rank), arrayOf("offset", 4)
	weight, slope, d := v.array("weight"), v.array("slope"), v.array("d")
	v.each("g", func(i reg.Register) {
		slopes := v.newInterpolation(rank, offset, i, weight, slope).cell(src)[1:]
		gradient := load(g.at(i))
		for axis, s := range slopes {
			store(d.row(axis, i), v.addProduct(load(d.row(axis, i)), gradient, s))
		}
	})
}

func (v vector) blendBytes() {
	src, offset, dst, weight := lines(arrayOf("src", 1), 2), arrayOf("offset", 4), v.array("dst"), v.array("weight")
	// A load takes 8 bytes. So as to stay in the source, the upper line's begins
	// with its pair and the lower line's ends with it.
	right, early := integer("right"), copied(operand.U32(8))
	build.SUBQ(right, early)
	build.SUBQ(length("dst"), early)
	build.SUBQ(early, src[1].base)
	bytesOf := func(r reg.Register) ymm {
		x := build.XMM()
		build.VMOVQ(r, x)
		return apply(build.VPBROADCASTB, x)
	}
	// These shuffles make a pair of 32-bit pixels out of each load.
	upper := apply(build.VPADDB, table(1, func(i int) uint64 { return uint64(i&8 + i&3) }),
		and(bytesOf(right), table(8, func(int) uint64 { return 0xffffffff << 32 })))
	shuffles := []ymm{upper, apply(build.VPADDB, upper, bytesOf(early))}

	forChannels("dst", func(channels int) {
		v.each("offset", func(i reg.Register) {
			pairs := single.pairs
			if v == double {
				pairs = halfPairs
			}
			var pixels []ymm
			for l, p := range pairs(src, offset, i) {
				left, right := single.unzip([2]ymm{apply(build.VPSHUFB, shuffles[l], p[0]), apply(build.VPSHUFB, shuffles[l], p[1])})
				pixels = append(pixels, left, right)
			}
			n := v.newInterpolation(2, offset, i, weight)
			for c := range channels {
				pick := load(table(4, func(i int) uint64 { return 0x80808000 + uint64(4*(i%4)+c) }))
				value := func(k int) jet { return jet{v.floats(apply(build.VPSHUFB, pick, pixels[k]))} }
				store(dst.row(c, i), n.along(1, n.along(0, value(0), value(1)), n.along(0, value(2), value(3)))[0])
			}
		})
	})
}

// halfPairs is single.pairs for only the first 4 positions.
func halfPairs(lines []array, offset array, i reg.Register) [][2]ymm {
	loaded := make([][2]ymm, len(lines))
	for half := range 2 {
		first, second := offsetOf(offset, i, 2*half), offsetOf(offset, i, 2*half+1)
		for l, line := range lines {
			loaded[l][half] = blend(double.broadcast(line.at(first)), double.broadcast(line.at(second)), 0b1100)
		}
	}
	return loaded
}

func (v vector) scatterCells(rank int) {
	const lanes = 8 // loop.Lanes
	g, dst, offset, shares := v.array("g"), lines(v.array("dst"), rank), arrayOf("offset", 4), v.array("shares")
	n, start := length("g"), zeroed()
	count(start, operand.U8(lanes), 1, func() {
		i := copied(start)
		count(i, n, lanes, func() {
			o, gradient, four := offsetOf(offset, i, 0), v.broadcast(g.at(i)), build.GP64()
			build.LEAQ(operand.Mem{Base: i, Index: i, Scale: 1}, four)
			build.ADDQ(four, four)
			for z := range rank - 1 {
				v.addSquare(dst[2*z].at(o), dst[2*z+1].at(o), gradient, shares.row(4*z, four))
			}
		})
	})
}

// addSquare adds gradient*shares to the pairs at upper and lower.
func (v vector) addSquare(upper, lower operand.Mem, gradient ymm, shares operand.Mem) {
	square := build.YMM()
	x := square.AsX()
	if v == double {
		build.VMOVUPD(upper, x)
		build.VINSERTF128(operand.U8(1), lower, square, square)
		build.VADDPD(v.mul(gradient, shares), square, square)
		build.VMOVUPD(x, upper)
		build.VEXTRACTF128(operand.U8(1), square, lower)
		return
	}
	terms := build.XMM()
	build.VMULPS(shares, gradient.AsX(), terms)
	build.VMOVSD(upper, x)
	build.VMOVHPS(lower, x, x)
	build.VADDPS(terms, x, x)
	build.VMOVLPS(x, upper)
	build.VMOVHPS(x, lower)
}
