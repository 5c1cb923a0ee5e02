package avx2

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
)

var tileRows, tileColumns, packedLanes = twin.Linalg.Int("tileRows"), twin.Linalg.Int("tileColumns"), twin.Linalg.Int("lanes")

func linalg(v vector) {
	v.routine("tile", v.tile)
	v.routine("packRows", v.packRows)
	v.routine("packColumns", v.packColumns)
	v.routine("addRows", v.addRows)
	v.routine("addDots", v.addDots)
	v.routine("adam", v.adam)
}

// bytes loads an argument that counts values, as bytes.
func (v vector) bytes(name string) reg.Register {
	r := integer(name)
	build.SHLQ(operand.U8(choose(v, 2, 3)), r)
	return r
}

// strided addresses lines that are a stride in bytes apart, with a register for every three.
type strided struct {
	bases  []reg.Register
	stride reg.Register
}

func stridedLines(first, stride reg.Register, n int) strided {
	s := strided{[]reg.Register{copied(first)}, stride}
	for i := 3; i < n; i += 3 {
		next := build.GP64()
		build.LEAQ(s.line(i-1), next)
		build.ADDQ(stride, next)
		s.bases = append(s.bases, next)
	}
	return s
}

func (s strided) line(i int) operand.Mem {
	if i%3 == 0 {
		return operand.Mem{Base: s.bases[i/3]}
	}
	return operand.Mem{Base: s.bases[i/3], Index: s.stride, Scale: uint8(i % 3)}
}

func (s strided) advance(bytes op) {
	for _, r := range s.bases {
		build.ADDQ(bytes, r)
	}
}

func (v vector) tile() {
	aRow, aColumn, cRow := v.bytes("aRow"), v.bytes("aColumn"), v.bytes("cRow")
	forEachValue(integer("rows"), tileRows, func(rows int) {
		// 12 sums leave 4 registers for the operands, so float64 takes two passes.
		for left := 0; left < tileColumns; left += 2 * v.lanes() {
			a, panel, i := stridedLines(base("a"), aRow, rows), v.array("panel"), zeroed()
			sums := make([][2]ymm, rows)
			for row := range sums {
				sums[row] = [2]ymm{zero(), zero()}
			}
			count(i, length("panel"), tileColumns, func() {
				b := [2]ymm{load(panel.at(i).Offset(left * v.size)), load(panel.at(i).Offset(left*v.size + 32))}
				for row, pair := range sums {
					factor := v.broadcast(a.line(row))
					v.addProduct(pair[0], factor, b[0])
					v.addProduct(pair[1], factor, b[1])
				}
				a.advance(aColumn)
			})
			c, stored := stridedLines(base("c"), cRow, rows), label("store")
			eachSum := func(do func(sum ymm, at operand.Mem)) {
				for row, pair := range sums {
					for half, sum := range pair {
						do(sum, c.line(row).Offset(left*v.size+32*half))
					}
				}
			}
			build.CMPB(argument("add"), operand.U8(0))
			build.JEQ(stored)
			eachSum(func(sum ymm, at operand.Mem) { choose(v, build.VADDPS, build.VADDPD)(at, sum, sum) })
			mark(stored)
			eachSum(func(sum ymm, at operand.Mem) { store(at, sum) })
		}
	})
}

func (v vector) packRows() {
	panels, b, depth, width, stride := base("panels"), v.array("b"), integer("depth"), integer("width"), integer("stride")
	panelBytes := build.GP64()
	build.IMUL3Q(operand.U32(tileColumns*v.size), depth, panelBytes)
	count(zeroed(), depth, 1, func() {
		j, to := zeroed(), copied(panels)
		count(j, width, tileColumns, func() {
			for at := 0; at < tileColumns*v.size; at += 32 {
				store(operand.Mem{Base: to, Disp: at}, load(b.at(j).Offset(at)))
			}
			build.ADDQ(panelBytes, to)
		})
		b.advance(stride)
		build.ADDQ(operand.U32(tileColumns*v.size), panels)
	})
}

// packColumns loads half a vector from each column, and transposes within the halves.
func (v vector) packColumns() {
	panel, b, stride, half := base("panel"), v.array("b"), v.bytes("stride"), v.lanes()/2
	cover(integer("depth"), half, func(k reg.Register) {
		columns, to := stridedLines(b.moved(k).base, stride, packedLanes), build.GP64()
		build.IMUL3Q(operand.U32(tileColumns*v.size), k, to)
		build.ADDQ(panel, to)
		for left := 0; left < packedLanes; left += v.lanes() {
			for row, x := range v.turned(func(j int) operand.Mem { return columns.line(left + j) }) {
				store(operand.Mem{Base: to, Disp: (row*tileColumns + left) * v.size}, x)
			}
		}
	})
}

func (v vector) addRows() {
	sums, x, m, stride := v.array("sums"), v.array("x"), v.array("m"), integer("stride")
	inSteps(length("x"), 4, 1, func(k reg.Register, rows int) {
		var factors []ymm
		var lines []array
		for row := range rows {
			factors, lines = append(factors, v.broadcast(x.at(k).Offset(row*v.size))), append(lines, array{copied(m.base), v.size})
			m.advance(stride)
		}
		v.each("sums", func(j reg.Register) {
			sum := load(sums.at(j))
			for row, line := range lines {
				v.addProduct(sum, factors[row], line.at(j))
			}
			store(sums.at(j), sum)
		})
	})
}

func (v vector) addDots() {
	sums, x, m, stride, j := v.array("sums"), v.array("x"), v.array("m"), integer("stride"), zeroed()
	count(j, length("sums"), 1, func() {
		parts := []ymm{zero(), zero(), zero(), zero()}
		inSteps(length("x"), len(parts)*v.lanes(), v.lanes(), func(k reg.Register, values int) {
			for n, part := range parts[:values/v.lanes()] {
				v.addProduct(part, load(x.at(k).Offset(32*n)), m.at(k).Offset(32*n))
			}
		})
		dot := v.folded(v.add(v.add(parts[0], parts[1]), v.add(parts[2], parts[3])), v.add)
		v.storeOne(sums.at(j), v.add(dot, v.broadcast(sums.at(j))))
		m.advance(stride)
	})
}

func (v vector) adam() {
	w, mean, square, g := v.array("w"), v.array("mean"), v.array("square"), v.array("g")
	keep, rate, epsilon, tiny := v.scalar("keep"), v.scalar("rate"), v.scalar("epsilon"), v.scalar("tiny")
	tinySquared, signs := v.mul(tiny, tiny), load(v.signs())
	flush := func(x, limit ymm) ymm { return andNot(x, v.compare(andNot(x, signs), less, limit)) }
	v.each("w", func(i reg.Register) {
		x, m := load(g.at(i)), load(mean.at(i))
		h := flush(x, tiny)
		m = flush(v.add(m, v.mul(v.sub(x, m), v.constant(0.1))), tinySquared)
		s := flush(v.add(v.mul(load(square.at(i)), v.constant(0.999)), v.mul(v.mul(h, h), v.constant(0.001))), tinySquared)
		store(mean.at(i), m)
		store(square.at(i), s)
		size := v.add(apply(choose(v, build.VSQRTPS, build.VSQRTPD), s), epsilon)
		store(w.at(i), v.sub(v.mul(keep, w.at(i)), v.mul(rate, v.div(m, size))))
	})
}
