package avx2

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func roi(v vector) {
	v.routine("pool", v.walkStencil(v.poolBin))
	v.routine("spread", v.walkStencil(v.spreadBin))
	v.routine("transpose", v.transposeMatrix)
	v.routine("dot", v.dotVectors)
}

// A binWalk emits the loops over one bin of a stencil. Their bodies may run no times.
type binWalk struct {
	values  []operand.Mem // the bin's vectors
	columns func(body func(weight ymm))
	rows    func(body func(weight ymm, pixel []operand.Mem)) // within columns
}

func (v vector) poolBin(bin binWalk) {
	zeros := func() (sums []ymm) {
		for range bin.values {
			sums = append(sums, zero())
		}
		return sums
	}
	sums := zeros()
	bin.columns(func(weight ymm) {
		lines := zeros()
		bin.rows(func(weight ymm, pixel []operand.Mem) {
			for i, line := range lines {
				v.addProduct(line, weight, pixel[i])
			}
		})
		for i, sum := range sums {
			v.addProduct(sum, weight, lines[i])
		}
	})
	for i, sum := range sums {
		store(bin.values[i], sum)
	}
}

func (v vector) spreadBin(bin binWalk) {
	bin.columns(func(weight ymm) {
		var shares []ymm
		for _, value := range bin.values {
			shares = append(shares, v.mul(weight, value))
		}
		bin.rows(func(weight ymm, pixel []operand.Mem) {
			for i, share := range shares {
				store(pixel[i], v.addProduct(load(pixel[i]), weight, share))
			}
		})
	})
}

// until runs body while i, which it counts up, is below end.
func until(i reg.Register, end op, body func()) {
	done := label("none")
	build.CMPQ(i, end)
	build.JGE(done)
	count(i, end, 1, body)
	mark(done)
}

// walkStencil emits a walk over the bins for each width. Registers are too few for all the
// arguments, so those of the outer loops are loaded where they are used.
func (v vector) walkStencil(visit func(binWalk)) func() {
	return func() {
		bins, ahead := base("bins"), base("ahead")
		rowOffsets, rowWeights := arrayOf("rowOffsets", 8), v.array("rowWeights")
		vectors := integer("width")
		build.SHRQ(operand.U8(choose(v, 3, 2)), vectors)
		forEachValue(vectors, target.Int("mostVectors"), func(n int) {
			rowList, rowStart := zeroed(), zeroed()
			count(rowList, lengthOf("rowEnds"), 1, func() {
				rowEnd, columnList, j := copied(arrayOf("rowEnds", 8).at(rowList)), zeroed(), zeroed()
				count(columnList, lengthOf("columnEnds"), 1, func() {
					for line := 0; line < 32*n; line += 64 {
						build.PREFETCHT0(operand.Mem{Base: ahead, Disp: line})
					}
					column := array{build.GP64(), v.size}
					visit(binWalk{
						values: v.vectorsFrom(operand.Mem{Base: bins}, n),
						columns: func(body func(weight ymm)) {
							until(j, copied(arrayOf("columnEnds", 8).at(columnList)), func() {
								build.LEAQ(v.array("pixels").at(copied(arrayOf("columnOffsets", 8).at(j))), column.base)
								body(v.broadcast(v.array("columnWeights").at(j)))
							})
						},
						rows: func(body func(weight ymm, pixel []operand.Mem)) {
							i := copied(rowStart)
							until(i, rowEnd, func() {
								body(v.broadcast(rowWeights.at(i)), v.vectorsFrom(column.at(copied(rowOffsets.at(i))), n))
							})
						},
					})
					build.ADDQ(operand.U32(32*n), bins)
					build.ADDQ(operand.U32(32*n), ahead)
				})
				build.MOVQ(rowEnd, rowStart)
			})
		})
	}
}

func (vector) vectorsFrom(start operand.Mem, n int) (vectors []operand.Mem) {
	for k := range n {
		vectors = append(vectors, start.Offset(32*k))
	}
	return vectors
}

func (v vector) transposeMatrix() {
	dst, src, dstStep, srcStep := v.array("dst"), v.array("src"), integer("dstStep"), integer("srcStep")
	corner := func(a array, step, line, along reg.Register) array {
		offset := copied(line)
		build.IMULQ(step, offset)
		build.ADDQ(along, offset)
		return a.moved(offset)
	}
	cover(argument("rows"), v.lanes(), func(r reg.Register) {
		cover(argument("columns"), v.lanes(), func(c reg.Register) {
			// Loading by halves does the exchange between them: a register gets rows i and i + half.
			from, half := corner(src, srcStep, r, c), v.lanes()/2
			sides := [2][]ymm{make([]ymm, half), make([]ymm, half)}
			for row := range v.lanes() {
				for side, rows := range sides {
					at := operand.Mem{Base: from.base, Disp: 16 * side}
					if row < half {
						rows[row] = build.YMM()
						build.VBROADCASTF128(at, rows[row])
					} else {
						build.VINSERTF128(operand.U8(1), at, rows[row-half], rows[row-half])
					}
				}
				from.advance(srcStep)
			}
			to := corner(dst, dstStep, c, r)
			for _, rows := range sides {
				for _, column := range v.transposeHalves(rows) {
					store(operand.Mem{Base: to.base}, column)
					to.advance(dstStep)
				}
			}
		})
	})
}

// transposeHalves transposes the square in the lower halves of the rows, and that in the upper.
func (v vector) transposeHalves(rows []ymm) []ymm {
	zip := func(lower, upper func(...op), a, b ymm) []ymm { return []ymm{apply(lower, b, a), apply(upper, b, a)} }
	if v == double {
		return zip(build.VUNPCKLPD, build.VUNPCKHPD, rows[0], rows[1])
	}
	a, b := zip(build.VUNPCKLPS, build.VUNPCKHPS, rows[0], rows[1]), zip(build.VUNPCKLPS, build.VUNPCKHPS, rows[2], rows[3])
	return append(zip(build.VUNPCKLPD, build.VUNPCKHPD, a[0], b[0]), zip(build.VUNPCKLPD, build.VUNPCKHPD, a[1], b[1])...)
}

func (v vector) dotVectors() {
	a, b, sums := v.array("a"), v.array("b"), []ymm{zero(), zero(), zero(), zero()}
	inSteps(length("a"), len(sums)*v.lanes(), v.lanes(), func(i reg.Register, step int) {
		for k, sum := range sums[:step/v.lanes()] {
			v.addProduct(sum, load(a.at(i).Offset(32*k)), b.at(i).Offset(32*k))
		}
	})
	v.fold(0, v.add(v.add(sums[0], sums[1]), v.add(sums[2], sums[3])), v.add)
}
