package avx2

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
)

var slabLanes, slabRows = twin.NN.Int("lanes"), twin.NN.Int("tileRows")

func nnProducts(v vector) {
	v.routine("tile", v.slabTile)
	v.routine("dots", v.slabDots)
	v.routine("maxima", v.maxima)
}

// offsets is a slice argument of ints.
func offsets(name string) array { return arrayOf(name, 8) }

// lengthOf returns the place of a slice argument's length.
func lengthOf(name string) operand.Mem { return twin.Must(build.Param(name).Len().Resolve()).Addr }

// inTiles counts through a list of columns, as many at a time as 12 sums hold, and then one by one.
// A vector of float64 takes two passes, of which body gets the offset in bytes.
func (v vector) inTiles(columns string, rows int, body func(i reg.Register, width, half int)) {
	inSteps(length(columns), min(12/rows, 6), 1, func(i reg.Register, width int) {
		for half := 0; half < slabLanes*v.size; half += 32 {
			body(i, width, half)
		}
	})
}

func zeros(rows, columns int) [][]ymm {
	sums := make([][]ymm, rows)
	for r := range sums {
		for range columns {
			sums[r] = append(sums[r], zero())
		}
	}
	return sums
}

// addOuter adds the outer product of two lists to sums. It keeps the shorter in registers.
func (v vector) addOuter(sums [][]ymm, row, column func(i int) ymm) {
	outer, inner, at := row, column, func(i, j int) ymm { return sums[i][j] }
	many, few := len(sums), len(sums[0])
	if few > many {
		outer, inner, at, many, few = column, row, func(i, j int) ymm { return sums[j][i] }, few, many
	}
	held := make([]ymm, few)
	for j := range held {
		held[j] = inner(j)
	}
	for i := range many {
		x := outer(i)
		for j, y := range held {
			v.addProduct(at(i, j), x, y)
		}
	}
}

// sweep sums the products of rows, a stride apart, and of b moved by each of a list of
// offsets. step is the rows' advance in bytes, and factor reads one.
func (v vector) sweep(rows strided, height int, step op, factor func(operand.Mem) ymm, b []array, list string, half int) [][]ymm {
	sums, next, end := zeros(height, len(b)), offsets(list), offsets(list)
	end.advance(length(list))
	top := label("sweep")
	mark(top)
	offset := copied(operand.Mem{Base: next.base})
	v.addOuter(sums, func(r int) ymm { return factor(rows.line(r)) }, func(j int) ymm { return load(b[j].at(offset).Offset(half)) })
	rows.advance(step)
	build.ADDQ(operand.U8(8), next.base)
	build.CMPQ(next.base, end.base)
	build.JNE(top)
	return sums
}

// movedBy returns an array moved by each of n offsets of a list, from its element i on.
func (v vector) movedBy(name, list string, i reg.Register, n int) (arrays []array) {
	a, at := v.array(name), offsets(list)
	for j := range n {
		arrays = append(arrays, a.moved(copied(at.at(i).Offset(8*j))))
	}
	return arrays
}

func (v vector) slabTile() {
	wStep := build.AllocLocal(8)
	build.MOVQ(v.bytes("wStep"), wStep)
	forEachValue(lengthOf("rowAt"), slabRows, func(rows int) {
		v.inTiles("bAt", rows, func(i reg.Register, width, half int) {
			b := v.movedBy("b", "bAt", i, width)
			sums := v.sweep(stridedLines(base("w"), v.bytes("wRow"), rows), rows, wStep,
				func(at operand.Mem) ymm { return v.broadcast(at) }, b, "taps", half)
			c, rowAt, plain, done := v.movedBy("c", "cAt", i, width), base("rowAt"), label("plain"), label("stored")
			// Sums may go to one place, so each is stored before the next is added.
			put := func(add bool) {
				for r, row := range sums {
					at := copied(operand.Mem{Base: rowAt, Disp: 8 * r})
					for j, sum := range row {
						if add {
							sum = v.add(sum, c[j].at(at).Offset(half))
						}
						store(c[j].at(at).Offset(half), sum)
					}
				}
			}
			build.CMPB(argument("add"), operand.U8(0))
			build.JEQ(plain)
			put(true)
			build.JMP(done)
			mark(plain)
			put(false)
			mark(done)
		})
	})
}

func (v vector) slabDots() {
	forEachValue(argument("rows"), slabRows, func(rows int) {
		v.inTiles("taps", rows, func(k reg.Register, width, half int) {
			b := v.movedBy("b", "taps", k, width)
			sums := v.sweep(stridedLines(base("a"), v.bytes("aRow"), rows), rows, operand.U8(slabLanes*v.size),
				func(at operand.Mem) ymm { return load(at.Offset(half)) }, b, "bAt", half)
			to := stridedLines(v.array("sums").moved(k).base, v.bytes("sumsRow"), rows)
			for r, row := range sums {
				for j, sum := range row {
					at := to.line(r).Offset(j * v.size)
					v.storeOne(at, v.add(v.folded(sum, v.add), v.broadcast(at)))
				}
			}
		})
	})
}

// greater is the maximum, or NaN if either is.
func (v vector) greater(a, b ymm) ymm { return or(v.max(a, b), v.compare(a, unordered, b)) }

func (v vector) maxima() {
	c, taps, i := v.array("c"), offsets("taps"), zeroed()
	count(i, lengthOf("bAt"), 1, func() {
		b := v.movedBy("b", "bAt", i, 1)[0]
		for half := 0; half < slabLanes*v.size; half += 32 {
			k := zeroed()
			top := load(b.at(copied(taps.at(k))).Offset(half))
			count(k, lengthOf("taps"), 1, func() { store(top, v.greater(top, load(b.at(copied(taps.at(k))).Offset(half)))) })
			store(operand.Mem{Base: c.base, Disp: half}, top)
		}
		build.ADDQ(operand.U8(slabLanes*v.size), c.base)
	})
}
