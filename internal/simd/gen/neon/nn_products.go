package neon

import "github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"

func nnProducts() {
	tileRows := twin.NN.Int("tileRows")
	routine("tile", func() { forEachValue(length("rowAt"), tileRows, convolutionTile) })
	routine("dots", func() { forEachValue(integer("rows"), tileRows, dots) })
	routine("maxima", func() {
		c, b, bAt := base("c"), base("b"), base("bAt")
		countDown(length("bAt"), 1, func() {
			from, taps := nextOf(b, bAt), base("taps")
			top := peek(nextOf(from, taps))
			inSteps(computed("SUB $1, %v", length("taps")), []int{1}, func(int) { fmax.into(top, top, peek(nextOf(from, taps))) })
			put(c, top)
		})
	})
	routine("multiply", func() {
		c, a, aRow, ofLane := base("c"), base("a"), distance("aRow"), immediate(size)
		inSteps(integer("rows"), []int{panelRows, 4, 2, 1}, func(rows int) {
			for _, sums := range panelProduct(spaced(a, aRow, rows), ofLane, base("b"), length("b")) {
				put(c, sums[:2])
				put(c, sums[2:])
			}
			advance(a, times(aRow, rows))
		})
	})
	routine("spin", func() {
		factor, sums := float("factor"), zeros(12*vector/quad)
		countDown(integer("steps"), 1, func() { fmla.into(sums, factor, factor) })
		scalar("FMOVS %v, %v", sums[0], result(0))
	})
}

// nextInt reads an int, and moves the pointer past it.
func nextInt(list gp) gp { return computed("MOVD.P 8(%v)", list) }

// nextOf returns the address of the float that the next int of a list numbers.
func nextOf(floats, list gp) gp { return element(floats, nextInt(list), size) }

// convolutionTile takes three vectors at a time, whose sums for four rows take 24 registers.
func convolutionTile(rows int) {
	b, bAt, cAt, wStep := base("b"), base("bAt"), base("cAt"), distance("wStep")
	weights := spaced(base("w"), distance("wRow"), rows)
	var outputs []gp
	for c, rowAt := base("c"), base("rowAt"); len(outputs) < rows; {
		outputs = append(outputs, nextOf(c, rowAt))
	}
	inSteps(length("bAt"), []int{3, 2, 1}, func(vectors int) {
		var inputs []gp
		for range vectors {
			inputs = append(inputs, nextOf(b, bAt))
		}
		sums, taps, k := newSums(rows, 2*vectors), base("taps"), immediate(0)
		countDown(length("taps"), 1, func() {
			var x vec
			tap := nextInt(taps)
			for _, input := range inputs {
				x = append(x, peek(element(input, tap, size))...)
			}
			for r, row := range weights {
				fmlaByLane(0).into(sums[r], x, load(indexed(row, k), 1))
			}
			advance(k, wStep)
		})
		storeOrAdd(func(finish func(gp, vec)) {
			for v := range vectors {
				column := nextInt(cAt)
				for r, output := range outputs {
					finish(element(output, column, size), sums[r][2*v:2*v+2])
				}
			}
		})
	})
}

// dots takes four taps at a time, with one register for each sum.
func dots(rows int) {
	b, taps, aRow, outputs := base("b"), base("taps"), distance("aRow"), spaced(base("sums"), distance("sumsRow"), rows)
	inSteps(length("taps"), []int{quad, 1}, func(step int) {
		var inputs []gp
		for range step {
			inputs = append(inputs, nextOf(b, taps))
		}
		sums, lines, bAt := newSums(rows, step), spaced(base("a"), aRow, rows), base("bAt")
		countDown(length("bAt"), 1, func() {
			var y [2]vec // the lower and the higher half of each tap's vector
			column := nextInt(bAt)
			for _, input := range inputs {
				v := peek(element(input, column, size))
				y[0], y[1] = append(y[0], v[0]), append(y[1], v[1])
			}
			var x []vec
			for _, line := range lines {
				x = append(x, take(line))
				fmla.into(sums[len(x)-1], y[0], x[len(x)-1][:1])
			}
			for r := range lines {
				fmla.into(sums[r], y[1], x[r][1:])
			}
		})
		for r, output := range outputs {
			addLaneSums(output, sums[r])
		}
	})
}
