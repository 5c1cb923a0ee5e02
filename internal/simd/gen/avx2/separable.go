package avx2

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
	"github.com/mmcloughlin/avo/x86"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
)

// The loops of package separable. Those across share one frame and those down another.
// Each gives its frame the arithmetic on one vector, and the way to narrow the sums.
func separable(v vector) {
	number := twin.Separable.Int
	words := func(n int) operand.Mem { return table(2, func(int) uint64 { return uint64(uint16(n)) }) }
	storeEach := func(to []operand.Mem, sums []ymm) {
		for i, sum := range sums {
			store(to[i], sum)
		}
	}
	firstFloats := func(start, x, weight ymm) ymm { build.VFMADD213PS(start, weight, x); return x }
	addFloats := func(sum, x, weight ymm) { v.addProduct(sum, weight, x) }

	v.routine("pickAcross", acrossLoop{
		srcSize: 1, dstSize: 1, lanes: 32, store: storeEach,
		first: func(_, x, _ ymm) ymm { return x },
		add:   func(sum, x, _ ymm) { build.VPOR(x, sum, sum) },
	}.emit)
	v.routine("fixedAcross", acrossLoop{
		srcSize: 1, dstSize: 2, lanes: 8, weighs: true,
		first: func(start, x, weight ymm) ymm { return apply(build.VPADDD, start, apply(build.VPMADDWD, weight, x)) },
		add:   func(sum, x, weight ymm) { build.VPADDD(apply(build.VPMADDWD, weight, x), sum, sum) },
		store: func(to []operand.Mem, sums []ymm) {
			shifted := func(x ymm) ymm { return apply(build.VPSRAD, operand.U8(number("weightBits")-number("lineBits")), x) }
			for i := 0; i < len(sums); i += 2 {
				pair := packedInOrder(build.VPACKSSDW, shifted(sums[i]), shifted(sums[i+1]))
				build.VMOVDQU(pair.AsX(), to[i])
				build.VEXTRACTI128(operand.U8(1), pair, to[i+1])
			}
		},
	}.emit)
	v.routine("bytesAcross", acrossLoop{
		srcSize: 1, dstSize: 4, lanes: 8, weighs: true, store: storeEach,
		first: func(start, x, weight ymm) ymm { return firstFloats(start, v.floats(x), weight) },
		add:   func(sum, x, weight ymm) { addFloats(sum, v.floats(x), weight) },
	}.emit)
	v.routine("floatsAcross", acrossLoop{srcSize: 4, dstSize: 4, lanes: 8, weighs: true, first: firstFloats, add: addFloats, store: storeEach}.emit)
	v.routine("pixelsAcross", func() {
		either(argument("straight"), func() { v.pixelsAcross(true) }, func() { v.pixelsAcross(false) })
	})

	v.routine("fixedDown", func() {
		bits := operand.U8(number("sumBits"))
		one, grey := load(words(1)), load(words(0x0101*number("midGrey")))
		downLoop{
			ringSize: 2, dstSize: 1, start: words(1<<(bits-1) - 1),
			add: func(sum, weight ymm, x op) { build.VPADDW(apply(build.VPMULHRSW, x, weight), sum, sum) },
			finish: func(sums []ymm) (bytes []ymm) {
				level := func(sum ymm) ymm {
					return apply(build.VPSRAW, bits, apply(build.VPADDW, and(apply(build.VPSRAW, bits, sum), one), sum))
				}
				for i := 0; i < len(sums); i += 2 {
					bytes = append(bytes, xor(packedInOrder(build.VPACKSSWB, level(sums[i]), level(sums[i+1])), grey))
				}
				return bytes
			},
		}.emit()
	})
	floats := downLoop{ringSize: 4, add: func(sum, weight ymm, x op) { v.addProduct(sum, weight, x) }}
	v.routine("bytesDown", func() {
		white, order := load(v.constant(255)), load(table(4, func(i int) uint64 { return uint64(i%2*4 + i/2) }))
		floats.dstSize, floats.start = 1, v.constant(0)
		floats.finish = func(sums []ymm) []ymm {
			// NaN passes through min, and becomes the least integer, which saturates to 0.
			level := func(i int) ymm { return v.integers(v.min(white, sums[i])) }
			bytes := apply(build.VPACKUSWB, apply(build.VPACKSSDW, level(3), level(2)), apply(build.VPACKSSDW, level(1), level(0)))
			return []ymm{apply(build.VPERMD, bytes, order)}
		}
		floats.emit()
	})
	v.routine("floatsDown", func() {
		floats.dstSize, floats.start, floats.prefetches = 4, v.constant(0), true
		floats.finish = func(sums []ymm) []ymm { return sums }
		floats.emit()
	})
	v.routine("halveBytes", halveBytes)
	v.routine("halveFloats", halveFloats)
}

// eachHalved emits a halving loop, whose steps make a vector of the output, or 8 pixels of 3 channels.
func eachHalved(size int, step func(channels int, to, upper, lower operand.Mem)) {
	dst, upper, lower := arrayOf("dst", size), arrayOf("upper", 2*size), arrayOf("lower", 2*size)
	forEachValue(argument("channels"), 4, func(channels int) {
		elements := 32 / size
		if channels == 3 {
			elements = 8 * channels
		}
		cover(length("dst"), elements, func(x reg.Register) { step(channels, dst.at(x), upper.at(x), lower.at(x)) })
	})
}

func halveBytes() {
	byteOnes, ones := load(table(1, func(int) uint64 { return 1 })), load(table(2, func(int) uint64 { return 1 }))
	eachHalved(1, func(channels int, to, upper, lower operand.Mem) {
		// pairs reads half of the step from a line, with each byte of a left pixel beside that of the right one.
		pairs := func(line operand.Mem, part int) ymm {
			switch channels {
			case 1:
				return load(line.Offset(32 * part))
			case 3: // which get a fourth. The last load begins early, so as to end with the step.
				early := 4 * part
				return apply(build.VPSHUFB, table(1, func(i int) uint64 { return uint64(i/16*early + i%16/8*6 + min(i%8/2, 2) + i%2*3) }),
					halves(line.Offset(12*part), line.Offset(24+12*part-early)))
			}
			return apply(build.VPSHUFB, table(1, func(i int) uint64 { x := i % 16 / 2; return uint64(2*x - x%channels + i%2*channels) }),
				load(line.Offset(32*part)))
		}
		levels := func(part int) ymm {
			sum := apply(build.VPADDW, apply(build.VPMADDUBSW, byteOnes, pairs(upper, part)), apply(build.VPMADDUBSW, byteOnes, pairs(lower, part)))
			odd := and(apply(build.VPSRLW, operand.U8(2), sum), ones)
			return apply(build.VPSRLW, operand.U8(2), apply(build.VPADDW, odd, apply(build.VPADDW, ones, sum)))
		}
		if channels == 3 {
			storePacked(to, apply(build.VPACKUSWB, levels(1), levels(0)), channels, 8)
		} else {
			store(to, packedInOrder(build.VPACKUSWB, levels(0), levels(1)))
		}
	})
}

// halveFloats moves no lane. Element x of the output has its left pixel at x plus some
// whole pixels, so a vector blends a few loads that begin a pixel apart.
func halveFloats() {
	v := single
	quarter := load(v.constant(0.25))
	eachHalved(v.size, func(channels int, to, upper, lower operand.Mem) {
		columns := func(at int) ymm { return v.mix(upper.Offset(at*v.size), quarter, lower.Offset(at*v.size), quarter) }
		if channels == 1 { // where that would take too many
			pixels, means := v.unzip([2]ymm{columns(0), columns(v.lanes())}), build.YMM()
			build.VPERMQ(operand.U8(0b11_01_10_00), v.add(pixels[0], pixels[1]), means)
			store(to, means)
			return
		}
		for first := 0; first == 0 || first%channels != 0; first += v.lanes() {
			var means ymm
			left := columns(first + first/channels*channels)
			for x := first / channels * channels; x < first+v.lanes(); x += channels {
				right := columns(first + x + channels)
				if mean := v.add(left, right); x <= first {
					means = mean
				} else {
					means = blend(means, mean, 0xff<<(x-first))
				}
				left = right
			}
			store(to.Offset(first*v.size), means)
		}
	})
}

// packedInOrder narrows the values of a and then those of b.
func packedInOrder(pack func(...op), a, b ymm) ymm {
	r := build.YMM()
	build.VPERMQ(operand.U8(0b11_01_10_00), apply(pack, b, a), r)
	return r
}

// An acrossLoop resamples a batch of lines by a table of groups and terms.
type acrossLoop struct {
	srcSize, dstSize, lanes int
	weighs                  bool
	first                   func(start, shuffled, weight ymm) ymm
	add                     func(sum, shuffled, weight ymm)
	store                   func(to []operand.Mem, sums []ymm)
}

func (l acrossLoop) emit() {
	eitherBy(build.CMPQ, lengthOf("ahead"), func() { l.walk(true) }, func() { l.walk(false) })
}

func (l acrossLoop) walk(prefetches bool) {
	// The offsets of the fields, and the sizes, of the types group and term.
	const termsAt, groupSize, weightAt, windowAt, termSize = 32, 40, 32, 64, 72
	src := arrayOf("src", l.srcSize)
	var lines []array
	var ahead []operand.Mem
	for i := range twin.Separable.Int("batch") {
		lines = append(lines, src.moved(copied(operand.Mem{Base: integer("lines"), Disp: 8 * i})))
		if prefetches {
			ahead = append(ahead, build.AllocLocal(8))
			build.MOVQ(src.moved(copied(operand.Mem{Base: base("ahead"), Disp: 8 * i})).base, ahead[i])
		}
	}
	dst, pitch := arrayOf("dst", l.dstSize), integer("pitch")
	group, term, groupsLeft := operand.Mem{Base: base("groups")}, operand.Mem{Base: base("terms")}, length("groups")
	left, right, sums := build.GP64(), build.GP64(), make([]ymm, len(lines))
	eachLine := func(do func(i int, shuffled, weight ymm)) {
		build.MOVL(term.Offset(windowAt), left.As32())
		build.MOVL(term.Offset(windowAt+4), right.As32())
		var weight ymm
		if l.weighs {
			weight = load(term.Offset(weightAt))
		}
		shuffle := load(term)
		for i, line := range lines {
			windows := low(x86.VMOVUPS, line.at(left))
			build.VINSERTI128(operand.U8(1), line.at(right), windows, windows)
			do(i, apply(build.VPSHUFB, shuffle, windows), weight)
		}
		build.ADDQ(operand.U8(termSize), term.Base)
	}
	nextGroup, nextTerm, summed := label("group"), label("term"), label("summed")

	mark(nextGroup)
	var start ymm
	if l.weighs {
		start = load(group)
	}
	eachLine(func(i int, shuffled, weight ymm) { sums[i] = l.first(start, shuffled, weight) })
	termsLeft := copied(group.Offset(termsAt))
	build.DECQ(termsLeft)
	build.JEQ(summed)

	mark(nextTerm)
	eachLine(func(i int, shuffled, weight ymm) { l.add(sums[i], shuffled, weight) })
	build.DECQ(termsLeft)
	build.JNE(nextTerm)

	mark(summed)
	for _, line := range ahead {
		build.PREFETCHT1(array{copied(line), l.srcSize}.at(left))
	}
	further := dst.moved(pitch)
	further.advance(pitch)
	l.store([]operand.Mem{{Base: dst.base}, dst.at(pitch), {Base: further.base}, further.at(pitch)}, sums)
	build.ADDQ(operand.U8(l.lanes*l.dstSize), dst.base)
	build.ADDQ(operand.U8(groupSize), group.Base)
	build.DECQ(groupsLeft)
	build.JNE(nextGroup)
}

func (v vector) pixelsAcross(straight bool) {
	dst, first, weights, x := v.array("dst"), arrayOf("first", 8), base("weights"), zeroed()
	var scale, offset [3]ymm
	for c := range scale {
		scale[c] = v.broadcast(operand.Mem{Base: integer("scale"), Disp: c * v.size})
		offset[c] = v.broadcast(operand.Mem{Base: integer("offset"), Disp: c * v.size})
	}
	count(x, lengthOf("first"), v.lanes(), func() {
		src, sums := arrayOf("src", 4), []ymm{zero(), zero(), zero()}
		// gathered loads a part for each of some lanes. That is quicker than a gather on many processors.
		gathered := func(broadcast func(...op), lanes ...int) (parts ymm) {
			each := v.lanes() / len(lanes)
			for i, lane := range lanes {
				if part := apply(broadcast, src.at(copied(first.at(x).Offset(8*lane)))); i == 0 {
					parts = part
				} else {
					parts = blend(parts, part, (1<<each-1)<<(each*i))
				}
			}
			return parts
		}
		add := func(pixels ymm) {
			weight := load(operand.Mem{Base: weights})
			if straight {
				weight = v.mul(weight, v.mul(v.floats(apply(build.VPSRLD, operand.U8(24), pixels)), v.constant(1.0/255)))
			}
			for c, sum := range sums {
				v.addProduct(sum, weight, v.floats(apply(build.VPSHUFB, byteToDword(func(lane int) int { return lane%4*4 + c }), pixels)))
			}
			build.ADDQ(operand.U8(32), weights)
			build.ADDQ(operand.U8(4), src.base)
		}
		inSteps(integer("taps"), 2, 1, func(_ reg.Register, taps int) {
			if taps == 1 {
				add(gathered(build.VPBROADCASTD, 0, 1, 2, 3, 4, 5, 6, 7))
				return
			}
			for _, pixels := range v.unzip([2]ymm{gathered(build.VPBROADCASTQ, 0, 1, 4, 5), gathered(build.VPBROADCASTQ, 2, 3, 6, 7)}) {
				add(pixels)
			}
		})
		plane, n := dst.moved(x), length("first")
		for c, sum := range sums {
			build.VFMADD213PS(offset[c], scale[c], sum)
			store(operand.Mem{Base: plane.base}, sum)
			plane.advance(n)
		}
	})
}

// A downLoop sums weighted lines of the ring, four vectors at a time.
type downLoop struct {
	ringSize, dstSize int
	prefetches        bool // the lines may be the source's
	start             operand.Mem
	add               func(sum, weight ymm, x op)
	finish            func(sums []ymm) []ymm // gives the vectors to store
}

func (l downLoop) emit() {
	either(argument("stream"), func() { l.walk(build.VMOVNTPS) }, func() { l.walk(func(value, to op) { store(to, value) }) })
}

func (l downLoop) walk(put func(value, to op)) {
	const vectors = 4
	dst, ring, lines, weights := arrayOf("dst", l.dstSize), arrayOf("ring", l.ringSize), arrayOf("lines", 8), arrayOf("weights", 4)
	taps, start := length("lines"), load(l.start)
	cover(length("dst"), vectors*32/l.ringSize, func(x reg.Register) {
		var sums []ymm
		for range vectors {
			sums = append(sums, load(start))
		}
		column, tap := ring.moved(x), zeroed()
		count(tap, taps, 1, func() {
			from, weight := column.at(copied(lines.at(tap))), apply(build.VPBROADCASTD, weights.at(tap))
			for at := 0; l.prefetches && at < 32*vectors; at += 64 {
				build.PREFETCHT0(from.Offset(768 + at))
			}
			for i, sum := range sums {
				l.add(sum, weight, from.Offset(32*i))
			}
		})
		for i, value := range l.finish(sums) {
			put(value, dst.at(x).Offset(32*i))
		}
	})
}
