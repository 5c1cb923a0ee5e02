package avx2

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
)

// blocks emits the first half of the fused path. Each routine is a walk, which
// makes positions, round the one blockFinder.
func blocks(v vector) {
	if v == single {
		v.routine("locateRamps", v.locateRamps)
		v.routine("locateGrid", func() { v.locateBlocks(v.walkGrid) })
		v.routine("locateRows", func() { v.locateBlocks(v.walkRows) })
	}
}

func (v vector) locateRamps() {
	// The last vector of a line ends with it, as in cover.
	last := onStack(v.add(v.floats(apply(build.VPBROADCASTD, argument("width"))), v.columns(-v.lanes())))
	row := onStack(zero())
	v.locateBlocks(func(f *blockFinder) {
		either(argument("inner"), func() { f.inner = true; f.noteReach(); v.walkRamps(f, row, last) }, func() { f.inner = false; v.walkRamps(f, row, last) })
	})
}

// columns returns the numbers from one on.
func (v vector) columns(from int) operand.Mem {
	return table(v.size, func(i int) uint64 { return v.bits(float64(from + i)) })
}

func (v vector) walkRamps(f *blockFinder, row, last operand.Mem) {
	ramp := func(axis, k int) ymm { return v.broadcast(argument("ramp", axis, k)) }
	across := [2]ymm{ramp(0, 1), ramp(1, 1)}
	f.eachLine(func(width reg.Register) {
		x, y := load(v.columns(0)), load(row)
		store(row, v.add(y, v.constant(1)))
		start := [2]ymm{v.addProduct(ramp(0, 0), y, ramp(0, 2)), v.addProduct(ramp(1, 0), y, ramp(1, 2))}
		cover(width, v.lanes(), func(i reg.Register) {
			column := v.min(x, last)
			build.VADDPS(v.constant(float64(v.lanes())), x, x)
			position := [2]ymm{v.addProduct(load(start[0]), column, across[0]), column}
			build.VFMADD213PS(start[1], across[1], column)
			f.find(i, position)
		})
	})
}

func (v vector) walkGrid(f *blockFinder) {
	grid, down := v.array("grid"), integer("down")
	ahead := grid.moved(integer("ahead"))
	// Each of these has x's and y's by turns, as the grid has.
	var scale [3]ymm
	for k := range scale {
		scale[k] = blend(v.broadcast(argument("scale", 0, k)), v.broadcast(argument("scale", 1, k)), 0b10101010)
	}
	f.eachLine(func(width reg.Register) {
		cover(width, v.lanes(), func(i reg.Register) {
			pairs := array{grid.base, 2 * v.size}.at(i)
			build.PREFETCHT1(array{ahead.base, 2 * v.size}.at(i))
			var scaled [2]ymm
			for k := range scaled {
				scaled[k] = v.addProduct(load(scale[2]), v.add(scale[0], halves(pairs.Offset(16*k), pairs.Offset(16*k+32))), scale[1])
			}
			f.find(i, [2]ymm(v.unzip(scaled)))
		})
		grid.advance(down)
		ahead.advance(down)
	})
}

func (v vector) walkRows(f *blockFinder) {
	position := v.array("position")
	cover(integer("width"), v.lanes(), func(i reg.Register) {
		f.find(i, [2]ymm{load(position.row(0, i)), load(position.row(1, i))})
	})
}

// A blockFinder turns vectors of positions into blocks of one size.
type blockFinder struct {
	vector
	taps                  int
	halfUp                bool
	inner                 bool // every tap is known to lie in the source
	offset, weight, stray array
	strays, reaches       reg.GPVirtual // not 0 if so
	stride                [2]op
	one                   ymm
	lastFirst             [2]ymm // the last pixel at which a block can begin, as an integer
}

// locateBlocks emits a walk for each size of block, and each way of rounding.
func (v vector) locateBlocks(walk func(*blockFinder)) {
	f := blockFinder{vector: v, offset: arrayOf("offset", 4), weight: v.array("weight"), stray: arrayOf("stray", 1), strays: zeroed(), reaches: zeroed()}
	f.one = load(v.constant(1))
	for axis := range f.stride {
		f.stride[axis] = onStack(f.field(axis, "Stride"))
	}
	forEachOf(argument("s", "Taps"), []int{1, 2, 4}, func(taps int) {
		f.taps, f.halfUp = taps, false
		for axis := range f.stride {
			f.lastFirst[axis] = v.integers(v.sub(f.field(axis, "Last"), v.constant(float64(taps-1))))
		}
		if taps > 1 {
			walk(&f)
			return
		}
		either(argument("s", "HalfUp"), func() { f.halfUp = true; walk(&f) }, func() { f.halfUp = false; walk(&f) })
	})
	for k, flag := range []reg.Register{f.strays, f.reaches} {
		build.TESTQ(flag, flag)
		build.SETNE(result(k))
	}
}

func (f *blockFinder) field(axis int, name string) ymm {
	return f.broadcast(argument("s", "Axes", axis, name))
}

func (f *blockFinder) eachLine(body func(width reg.Register)) {
	width := integer("width")
	count(zeroed(), argument("height"), 1, func() {
		body(width)
		for _, a := range []array{f.offset, f.weight, f.stray} {
			a.advance(width)
		}
	})
}

// find stores the blocks of a vector of positions. If all their taps lie in the
// source, as they mostly do, nothing needs padding.
func (f *blockFinder) find(i reg.Register, position [2]ymm) {
	var whole, first [2]ymm
	for axis, x := range position {
		switch {
		case f.halfUp:
			position[axis] = f.roundedHalfUp(x)
			first[axis] = f.integers(position[axis])
		case f.taps == 1:
			first[axis] = f.integers(x)
		default:
			whole[axis] = f.floor(x)
			if first[axis] = f.integers(whole[axis]); f.taps == 4 {
				first[axis] = apply(build.VPADDD, table(4, func(int) uint64 { return 1<<32 - 1 }), first[axis])
			}
		}
	}
	findInner := func() {
		store(f.offset.at(i), f.offsets(first))
		for axis := 0; axis < 2 && f.taps > 1; axis++ {
			f.innerWeights(f.sub(position[axis], whole[axis]), func(k int, w ymm) { store(f.weight.row(axis*f.taps+k, i), w) })
		}
	}
	if f.inner {
		findInner()
		return
	}
	nearEdge, done, beyond := label("nearEdge"), label("found"), f.beyond(first)
	build.VTESTPS(beyond, beyond)
	build.JNE(nearEdge)
	findInner()
	f.noteReach()
	build.JMP(done)
	mark(nearEdge)
	f.findNearEdge(i, position)
	mark(done)
}

func (f *blockFinder) noteReach() { build.MOVL(operand.U32(1), f.reaches.As32()) }

// beyond sets the sign of each block that would not lie in the source, given its
// first pixel. NaN and huge numbers have become the least integer.
func (f *blockFinder) beyond(first [2]ymm) ymm {
	along := func(axis int) ymm { return or(apply(build.VPSUBD, first[axis], f.lastFirst[axis]), first[axis]) }
	return or(along(0), along(1))
}

func (f *blockFinder) offsets(first [2]ymm) ymm {
	return apply(build.VPADDD, apply(build.VPMULLD, f.stride[0], first[0]), apply(build.VPMULLD, f.stride[1], first[1]))
}

const cubicA = -0.75

// innerWeights gives the weight of each tap, for the fraction of a position.
func (f *blockFinder) innerWeights(t ymm, tap func(k int, weight ymm)) {
	u := f.sub(f.one, t)
	if f.taps == 2 {
		tap(0, u)
		tap(1, t)
		return
	}
	both := f.mul(f.mul(t, u), f.constant(cubicA))
	tap(0, f.mul(both, u))
	tap(3, f.mul(both, t))
	tap(1, f.cubicWithinOne(t))
	tap(2, f.cubicWithinOne(u))
}

func (v vector) cubicWithinOne(d ymm) ymm {
	return v.addProduct(load(v.constant(1)), v.addProduct(load(v.constant(-(cubicA+3))), d, v.constant(cubicA+2)), v.mul(d, d))
}

// kernel is the twin of loop's.
func (f *blockFinder) kernel(distance ymm) ymm {
	d := f.min(f.abs(distance), f.constant(float64(f.taps/2)))
	if f.taps == 2 {
		return f.sub(f.one, d)
	}
	rest := f.sub(d, f.constant(2))
	beyondOne := f.mul(f.mul(rest, rest), f.addProduct(load(f.constant(-cubicA)), d, f.constant(cubicA)))
	near := f.cubicWithinOne(d)
	return choice(f.compare(d, less, f.constant(1)), near, beyondOne)
}

func (v vector) abs(x ymm) ymm {
	return and(x, table(v.size, func(int) uint64 { return 1<<(8*v.size-1) - 1 }))
}

// findNearEdge is find for any positions.
func (f *blockFinder) findNearEdge(i reg.Register, position [2]ymm) {
	f.repeat(position)
	served, inside := copied(operand.U32(0xff)), copied(operand.U32(0xff))
	keep := func(bits reg.GPVirtual, mask ymm) {
		lanes := build.GP32()
		build.VMOVMSKPS(mask, lanes)
		build.ANDL(lanes, bits.As32())
	}
	var first [2]ymm
	for axis, x := range position {
		keep(served, and(f.compare(x, atLeast, f.field(axis, "Least")), f.compare(x, atMost, f.field(axis, "Most"))))
		x = f.within(x, f.field(axis, "Low"), f.field(axis, "High"))
		if f.taps == 1 {
			first[axis] = f.integers(x)
			continue
		}
		reach, whole := float64(f.taps/2), f.floor(x)
		keep(inside, and(f.compare(x, greater, f.constant(-reach)), f.compare(x, less, f.add(f.field(axis, "Last"), f.constant(reach)))))
		if f.taps == 4 {
			whole = f.sub(whole, f.constant(1))
		}
		whole = f.within(whole, f.constant(0), f.floats(f.lastFirst[axis]))
		t := f.sub(x, whole)
		store(f.weight.row(axis*f.taps, i), f.kernel(t))
		for k := 1; k < f.taps; k++ {
			store(f.weight.row(axis*f.taps+k, i), f.kernel(f.sub(t, f.constant(float64(k)))))
		}
		first[axis] = f.integers(whole)
	}
	offsets := f.offsets(first)
	if f.taps == 1 {
		outside := f.beyond(first)
		offsets = choice(outside, f.signs(), offsets) // the sign alone is Outside
		keep(inside, xor(outside, f.signs()))
	}
	store(f.offset.at(i), offsets)
	build.ORQ(inside, f.reaches)
	build.XORQ(operand.U32(0xff), served)
	build.ORQ(served, f.strays)
	build.PDEPQ(table(1, func(int) uint64 { return 1 }), served, served)
	build.MOVQ(served, f.stray.at(i))
}

// repeat is the twin of loop's, in place, but for rounding halves up.
func (f *blockFinder) repeat(position [2]ymm) {
	each := func(move func(x, period ymm, axis int) ymm) func() {
		return func() {
			for axis, x := range position {
				far := f.compare(f.abs(x), atLeast, f.constant(twin.Loop.Float("FarOut")))
				store(x, or(move(x, f.field(axis, "Period"), axis), far))
			}
		}
	}
	wrap := each(func(x, period ymm, _ int) ymm {
		if f.taps == 1 {
			x = f.round(x)
		}
		return f.subProduct(x, period, f.floor(f.div(x, period)))
	})
	reflect := each(func(x, period ymm, axis int) ymm {
		mirror := f.field(axis, "Mirror")
		f.subProduct(x, period, f.round(f.div(f.sub(x, mirror), period)))
		return f.max(x, f.sub(f.add(mirror, mirror), x))
	})
	either(argument("s", "Wraps"), wrap, func() { either(argument("s", "Reflects"), reflect, func() {}) })
}
