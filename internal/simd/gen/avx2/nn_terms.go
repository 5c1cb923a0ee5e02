package avx2

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
)

var panelWidth, nearPoint, farPoint = twin.NN.Int("panel"), twin.NN.Float("near"), twin.NN.Float("far")

func nnTerms(v vector) {
	v.routine("transpose", v.transposeRectangle)
	v.routine("multiply", v.multiplyPanel)
	v.routine("inputTerms", v.eachPanel(6, 6, v.inputTerms))
	v.routine("filterTerms", v.eachPanel(3, 6, v.filterTerms))
	v.routine("fromTerms", v.eachPanel(6, 4, v.fromTerms))
	v.routine("spin", v.spin)
}

// turned loads half a vector from each of a vector's worth of lines, and returns the columns.
func (v vector) turned(lines func(i int) operand.Mem) []ymm {
	half := v.lanes() / 2
	x := make([]ymm, half)
	for j := range x {
		x[j] = build.YMM()
		build.VINSERTF128(operand.U8(1), lines(half+j), piece{v, nil, half}.load(lines(j)), x[j])
	}
	if v == single {
		x = []ymm{
			apply(build.VUNPCKLPS, x[1], x[0]), apply(build.VUNPCKLPS, x[3], x[2]),
			apply(build.VUNPCKHPS, x[1], x[0]), apply(build.VUNPCKHPS, x[3], x[2]),
		}
	}
	for j := 0; j < half; j += 2 {
		x[j], x[j+1] = apply(build.VUNPCKLPD, x[j+1], x[j]), apply(build.VUNPCKHPD, x[j+1], x[j])
	}
	return x
}

func (v vector) transposeRectangle() {
	dstRow, srcRow := v.bytes("dstRow"), v.bytes("srcRow")
	// at returns the address of an element.
	at := func(name string, stride, row, column reg.Register) reg.Register {
		r := copied(row)
		build.IMULQ(stride, r)
		build.ADDQ(base(name), r)
		build.LEAQ(array{r, v.size}.at(column), r)
		return r
	}
	cover(argument("rows"), v.lanes(), func(r reg.Register) {
		cover(argument("width"), v.lanes()/2, func(i reg.Register) {
			columns := v.turned(stridedLines(at("src", srcRow, r, i), srcRow, v.lanes()).line)
			to := stridedLines(at("dst", dstRow, i, r), dstRow, len(columns))
			for j, column := range columns {
				store(to.line(j), column)
			}
		})
	})
}

// multiplyPanel goes down a in tiles of 6 rows. Meanwhile it fetches the next rows, and the
// memory after b, which is the next call's: that comes from main memory in a large network.
func (v vector) multiplyPanel() {
	const most = 6
	c, a, aRow, left := base("c"), base("a"), v.bytes("aRow"), integer("rows")
	nextB, pace := v.array("b").moved(length("b")).base, build.AllocLocal(8)
	// Each tile fetches its share of that.
	build.MOVQ(operand.U32(most*panelWidth*v.size), reg.RAX)
	build.XORL(reg.EDX, reg.EDX)
	build.DIVL(copied(left).As32())
	build.MOVQ(reg.RAX, pace)
	lastB := build.AllocLocal(8)
	build.MOVQ(array{nextB, v.size}.moved(length("b")).base, lastB)

	top, rows := label("tiles"), build.GP64()
	mark(top)
	// 7 or 8 rows are two even tiles, as one of a row or two would wait for its own sums.
	build.MOVQ(operand.U32(most), rows)
	build.CMPQ(left, operand.U8(most+2))
	build.CMOVQLE(copied(operand.U32(4)), rows)
	build.CMPQ(left, operand.U8(most))
	build.CMOVQLE(left, rows)
	build.SUBQ(rows, left)
	forEachValue(rows, most, func(rows int) {
		nextA := build.GP64()
		build.IMUL3Q(operand.U8(rows), aRow, nextA)
		build.ADDQ(a, nextA)
		for half := 0; half < panelWidth*v.size; half += 64 {
			lines, b, end, ahead, sums := stridedLines(a, aRow, rows), base("b"), v.array("b"), copied(nextA), zeros(rows, 2)
			end.advance(length("b"))
			step := label("step")
			mark(step)
			v.addOuter(sums, func(r int) ymm { return v.broadcast(lines.line(r)) },
				func(j int) ymm { return load(operand.Mem{Base: b, Disp: half + 32*j}) })
			build.PREFETCHT1(operand.Mem{Base: nextB})
			build.ADDQ(pace, nextB)
			build.PREFETCHT0(operand.Mem{Base: ahead})
			build.ADDQ(operand.U8(most*v.size), ahead)
			lines.advance(operand.U8(v.size))
			build.ADDQ(operand.U32(panelWidth*v.size), b)
			build.CMPQ(b, end.base)
			build.JNE(step)
			for r, row := range sums {
				for j, sum := range row {
					store(operand.Mem{Base: c, Disp: r*panelWidth*v.size + half + 32*j}, sum)
				}
			}
		}
		build.CMPQ(nextB, lastB)
		build.CMOVQHI(lastB, nextB)
		build.MOVQ(nextA, a)
		build.ADDQ(operand.U32(rows*panelWidth*v.size), c)
	})
	build.TESTQ(left, left)
	build.JNE(top)
}

// eachPanel emits a transform of so many values, a step apart, to so many others.
func (v vector) eachPanel(from, to int, transform func(x []ymm, put func(i int, y ymm))) func() {
	return func() {
		dst, src := stridedLines(base("dst"), v.bytes("dstStep"), to), stridedLines(base("src"), v.bytes("srcStep"), from)
		dstPanel, srcPanel := v.bytes("dstPanel"), v.bytes("srcPanel")
		count(zeroed(), argument("panels"), 1, func() {
			for at := 0; at < panelWidth*v.size; at += 32 {
				x := make([]ymm, from)
				for i := range x {
					x[i] = load(src.line(i).Offset(at))
				}
				transform(x, func(i int, y ymm) { store(dst.line(i).Offset(at), y) })
			}
			dst.advance(dstPanel)
			src.advance(srcPanel)
		})
	}
}

// plus returns x + factor*y.
func (v vector) plus(x ymm, factor float64, y ymm) ymm {
	return v.addProduct(load(x), y, v.constant(factor))
}

func (v vector) inputTerms(d []ymm, put func(int, ymm)) {
	near, far := nearPoint*nearPoint, farPoint*farPoint
	for i := range 2 {
		put(5*i, v.plus(v.plus(d[4+i], -near-far, d[2+i]), near*far, d[i]))
		point, other := []float64{nearPoint, farPoint}[i], []float64{far, near}[i]
		even, odd := v.plus(d[4], -other, d[2]), v.plus(d[3], -other, d[1])
		put(1+2*i, v.plus(even, point, odd))
		put(2+2*i, v.plus(even, -point, odd))
	}
}

func (v vector) filterTerms(w []ymm, put func(int, ymm)) {
	near, far := nearPoint*nearPoint, farPoint*farPoint
	put(0, v.mul(w[0], v.constant(1/(near*far))))
	put(5, w[2])
	for i, point := range []float64{nearPoint, farPoint} {
		even, scale := v.plus(w[0], point*point, w[2]), v.constant(1/(2*point*point*(2*point*point-near-far)))
		put(1+2*i, v.mul(v.plus(even, point, w[1]), scale))
		put(2+2*i, v.mul(v.plus(even, -point, w[1]), scale))
	}
}

func (v vector) fromTerms(m []ymm, put func(int, ymm)) {
	near, far := nearPoint, farPoint
	nearEven, nearOdd, farEven, farOdd := v.add(m[1], m[2]), v.sub(m[1], m[2]), v.add(m[3], m[4]), v.sub(m[3], m[4])
	put(0, v.add(v.add(m[0], nearEven), farEven))
	put(1, v.mix(v.constant(near), nearOdd, v.constant(far), farOdd))
	put(2, v.mix(v.constant(near*near), nearEven, v.constant(far*far), farEven))
	put(3, v.plus(v.plus(m[5], near*near*near, nearOdd), far*far*far, farOdd))
}

func (v vector) spin() {
	factor, sums := v.scalar("factor"), zeros(1, 12)[0]
	for range slabLanes / v.lanes() {
		for _, sum := range sums {
			store(sum, zero())
		}
		count(zeroed(), integer("steps"), 1, func() {
			for _, sum := range sums {
				v.addProduct(sum, factor, factor)
			}
		})
	}
	v.storeOne(twin.Must(build.ReturnIndex(0).Resolve()).Addr, sums[0])
}
