package neon

import "github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"

// A panel of a product is 4 registers wide, so that 6 rows of sums take 24.
var panelColumns, panelRows = twin.Linalg.Int("tileColumns"), twin.Linalg.Int("tileRows")

func linalg() {
	routine("tile", func() {
		forEachValue(integer("rows"), panelRows, func(rows int) {
			sums := panelProduct(spaced(base("a"), distance("aRow"), rows), distance("aColumn"), base("panel"), length("panel"))
			c, cRow := base("c"), distance("cRow")
			storeOrAdd(func(finish func(gp, vec)) {
				for i, p := range spaced(c, cRow, rows) {
					finish(p, sums[i])
				}
			})
		})
	})
	routine("packRows", func() {
		panels, b, stride, width := base("panels"), base("b"), distance("stride"), integer("width")
		panelSize := times(integer("depth"), panelColumns*size)
		countDown(integer("depth"), 1, func() {
			to, from := copied(panels), copied(b)
			countDown(copied(width), panelColumns, func() { store(stepping(to, panelSize), load(next(from), panelColumns)) })
			advanceBy(panels, panelColumns*size)
			advance(b, stride)
		})
	})
	routine("packColumns", func() {
		transpose(base("panel"), base("b"), immediate(vector), integer("depth"), immediate(panelColumns*size), distance("stride"))
	})
	routine("addRows", addScaledRows)
	routine("addDots", addDots)
	routine("adam", adam)
}

// newSums returns n sums of 0, each of so many registers.
func newSums(n, registers int) (sums []vec) {
	for range n {
		sums = append(sums, zeros(registers))
	}
	return sums
}

// panelProduct multiplies some rows, whose elements are a step apart, by a panel of so many
// values. It uses up the last two arguments.
func panelProduct(rows []gp, step, panel, values gp) []vec {
	sums, k := newSums(len(rows), panelColumns/quad), immediate(0)
	countDown(values, panelColumns, func() {
		b := load(next(panel), panelColumns)
		for i, row := range rows {
			fmlaByLane(0).into(sums[i], b, load(indexed(row, k), 1))
		}
		advance(k, step)
	})
	return sums
}

// storeOrAdd emits body twice: with what adds sums to memory, and with what stores them.
// The argument add chooses.
func storeOrAdd(body func(finish func(p gp, sums vec))) {
	inPairs := func(finish func(a address, sums vec)) func() {
		return func() {
			body(func(p gp, sums vec) {
				for i := 0; i < len(sums); i += 2 {
					finish(at(p, i*ofQuad), sums[i:i+2])
				}
			})
		}
	}
	add := func(a address, sums vec) { store(a, fadd.of(sums, load(a, vector))) }
	either(inPairs(store), inPairs(add), "CBZ %v,", flag("add"))
}

// transpose copies a rectangle of at least 4×4 values, turned. It uses up both pointers.
func transpose(dst, src, rows, width, dstRow, srcRow gp) {
	cover(rows, quad, []walk{walks(size, dst), walking(src, srcRow)}, func() {
		to, lines := copied(dst), spaced(src, srcRow, quad)
		cover(width, quad, []walk{walks(size, lines...), walking(to, dstRow)}, func() {
			var square vec
			for _, line := range lines {
				square = append(square, load(next(line), quad)...)
			}
			for _, column := range transposed(square) {
				store(stepping(to, dstRow), vec{column})
			}
		})
		advanceBy(dst, ofQuad)
		advance(src, times(srcRow, quad))
	})
}

func addScaledRows() {
	x, m, stride := base("x"), base("m"), distance("stride")
	inSteps(length("x"), []int{quad, 1}, func(step int) {
		sums, factors, rows := base("sums"), load(next(x), step), spaced(m, stride, step)
		each("sums", func() {
			sum := peek(sums)
			for k, row := range rows {
				fmlaByLane(k).into(sum, take(row), factors)
			}
			put(sums, sum)
		})
		advance(m, times(stride, step))
	})
}

// addLaneSums adds the sum of each register's lanes to a value in memory. There are 1 or 4.
func addLaneSums(p gp, sums vec) {
	storeFirst(next(p), fadd.of(laneSums(sums), load(at(p, 0), len(sums))), len(sums))
}

// addDots gives a column the same bits alone as among four, since threads cut the columns.
func addDots() {
	to, m, stride := base("sums"), base("m"), distance("stride")
	inSteps(length("sums"), []int{quad, 1}, func(step int) {
		x, columns, sums := base("x"), spaced(m, stride, step), newSums(step, 2)
		each("x", func() {
			factors := take(x)
			for j, column := range columns {
				fmla.into(sums[j], factors, take(column))
			}
		})
		var totals vec
		for _, sum := range sums {
			totals = append(totals, folded(sum, fadd)...)
		}
		addLaneSums(to, totals)
		advance(m, times(stride, step))
	})
}

func adam() {
	beta1, beta2 := 0.9, 0.999
	w, mean, square, g := base("w"), base("mean"), base("square"), base("g")
	keep, rate, epsilon, tiny := float("keep"), float("rate"), float("epsilon"), float("tiny")
	tinier, ofMean, ofOld, ofSquare := fmul.of(tiny, tiny), constant(1-beta1), constant(beta2), constant(1-beta2)
	flush := func(x, limit vec) vec { return andNot.of(x, greaterMagnitude.of(limit, x)) }
	each("w", func() {
		slope, m := take(g), peek(mean)
		h := flush(slope, tiny)
		m = flush(fadd.of(m, fmul.of(ofMean, fsub.of(slope, m))), tinier)
		v := flush(fadd.of(fmul.of(ofOld, peek(square)), fmul.of(ofSquare, fmul.of(h, h))), tinier)
		put(mean, m)
		put(square, v)
		put(w, fsub.of(fmul.of(keep, peek(w)), fmul.of(rate, fdiv.of(m, fadd.of(fsqrt.of(v), epsilon)))))
	})
}
