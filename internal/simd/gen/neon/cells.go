package neon

import (
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
)

func cells() {
	routine("blendInterleaved", blendInterleaved)
	routine("slopeInterleaved", slopeInterleaved)
	routine("blendBytes", func() { forEachValue(length("dst"), twin.Loop.Int("Group"), blendBytes) })
	for i, shape := range []string{"Squares", "Cubes"} {
		rank := 2 + i
		routine("blend"+shape, func() { blendCells(rank) })
		routine("slope"+shape, func() { slopeCells(rank) })
		routine("scatter"+shape, func() { scatterCells(rank) })
	}
}

// eachByColumn runs body for each vector of a slice argument, with its distance from the
// start. It takes the slice as lines and goes down their columns.
func eachByColumn(slice string, body func(i gp)) {
	i, end, line := immediate(0), times(length(slice), size), distance("line")
	unless(func() { scalar("MOVD $%v, %v", ofWhole, line) }, "CBNZ %v,", line)
	top := newLabel("column").mark()
	body(i)
	advance(i, line)
	scalar("CMP %v, %v", end, i)
	top.branch("BLT")
	scalar("SUB %v, %v", end, i)
	advanceBy(i, ofWhole)
	scalar("CMP %v, %v", line, i)
	top.branch("BLT")
}

// A cellReader reads the cells of some positions, 8 bytes of each at a time.
type cellReader struct {
	src, offset, ahead gp
	bytesEach          int
	steps              []gp // from each 8 bytes of a cell to the next, and then nil
}

func newCellReader(bytesEach int, steps ...gp) cellReader {
	return cellReader{base("src"), base("offset"), times(integer("ahead"), bytesEach), bytesEach, append(steps, nil)}
}

// planarCells steps through the lines of a square or a cube.
func planarCells(rank int) cellReader {
	down := distance("down")
	if rank == 2 {
		return newCellReader(size, down)
	}
	return newCellReader(size, down, minus(distance("back"), down), down)
}

// start returns pointers to the cells of the next 4 offsets.
func (r cellReader) start(offset gp) []gp {
	cells := shortOffsets.pixels(r.src, offset, r.bytesEach)
	prefetch(cells[0], r.ahead)
	return cells
}

// readEights returns 8 bytes of each of 4 cells, in two registers, and takes a step.
func readEights(cells []gp, step gp) vec {
	var v vec
	for pair := range slices.Chunk(cells, 2) {
		both := load(stepping(pair[0], step), 2)
		loading.lane(stepping(pair[1], step), both, 8, 1)
		v = append(v, both...)
	}
	return v
}

// pairs is readPairs for the vector of cells at distance i.
func (r cellReader) pairs(i gp, yield func(first, second vec)) {
	offset := plus(r.offset, i)
	readPairs([][]gp{r.start(offset), r.start(offset)}, r.steps, yield)
}

// readPairs yields the first and the second float at each of the cells, before each step that it takes.
func readPairs(quads [][]gp, steps []gp, yield func(first, second vec)) {
	for _, step := range steps {
		var first, second vec
		for _, cells := range quads {
			v := readEights(cells, step)
			first, second = append(first, evens.of(v[:1], v[1:])...), append(second, odds.of(v[:1], v[1:])...)
		}
		yield(first, second)
	}
}

// factors are the two weights along an axis, or their slopes.
type factors [2]vec

// nextFactors reads two rows, and leaves the pointer in the third.
func nextFactors(row, pitch gp, lanes int) factors {
	return factors{load(stepping(row, pitch), lanes), load(stepping(row, pitch), lanes)}
}

func (w factors) mix(a, b vec) vec { return fmla.into(fmul.of(w[0], a), w[1], b) }

// mixPairs halves a list of corners.
func (w factors) mixPairs(corners []vec) (mixed []vec) {
	for pair := range slices.Chunk(corners, 2) {
		mixed = append(mixed, w.mix(pair[0], pair[1]))
	}
	return mixed
}

// blendLoop emits a loop that stores the rows that blend returns, and reports any NaN.
func blendLoop(over string, blend func(i gp, nextWeights func() factors) []vec) {
	dst, weight, pitch, greatest := base("dst"), base("weight"), immediate(ofRow), zeros(2)
	eachByColumn(over, func(i gp) {
		to, row := plus(dst, i), plus(weight, i)
		for _, v := range blend(i, func() factors { return nextFactors(row, pitch, vector) }) {
			store(stepping(to, pitch), v)
			fmax.into(greatest, greatest, v)
		}
	})
	reportNaN(greatest)
}

// reportNaN sets the result to whether any lane is NaN.
func reportNaN(v vec) {
	all := greatestLane.of(folded(v, fmax))[0]
	scalar("FCMPS %v, %v", all, all)
	scalar("MOVB %v, %v", computed("CSET VS"), result(0))
}

func blendCells(rank int) {
	reader := planarCells(rank)
	blendLoop("dst", func(i gp, nextWeights func() factors) (lines []vec) {
		x := nextWeights()
		reader.pairs(i, func(left, right vec) { lines = append(lines, x.mix(left, right)) })
		for len(lines) > 1 {
			lines = nextWeights().mixPairs(lines)
		}
		return lines
	})
}

// interleavedCells steps through the corners of a square.
func interleavedCells() cellReader {
	right := distance("right")
	return newCellReader(size, right, minus(distance("down"), right), right)
}

func slopeInterleaved() {
	reader, g, weight, slope, d, pitch, i := interleavedCells(), base("g"), base("weight"), base("slope"), base("d"), immediate(ofRow), immediate(0)
	each("offset", func() {
		var corners []vec
		gradients := nextFactors(plus(g, i), pitch, vector)
		reader.pairs(i, func(a, b vec) { corners = append(corners, gradients.mix(a, b)) })
		weights, slopes, sums := plus(weight, i), plus(slope, i), plus(d, i)
		across, along := nextFactors(slopes, pitch, vector).mixPairs(corners), nextFactors(weights, pitch, vector).mixPairs(corners)
		for _, v := range []vec{nextFactors(weights, pitch, vector).mixPairs(across)[0], nextFactors(slopes, pitch, vector).mixPairs(along)[0]} {
			store(stepping(sums, pitch), fadd.of(peek(sums), v))
		}
		advanceBy(i, ofWhole)
	})
}

func blendInterleaved() {
	reader := interleavedCells()
	blendLoop("offset", func(i gp, nextWeights func() factors) []vec {
		var corners, second []vec
		reader.pairs(i, func(a, b vec) { corners, second = append(corners, a), append(second, b) })
		for corners = append(corners, second...); len(corners) > 2; {
			corners = nextWeights().mixPairs(corners)
		}
		return corners
	})
}

// blendBytes reads the 8 bytes that begin with a cell's upper line, and the 8 that end with its
// lower one, so that it never leaves the source. Look-ups then take each pixel to its lane.
func blendBytes(channels int) {
	right := integer("right")
	early := minus(immediate(8-channels), right)
	reader := newCellReader(1, minus(integer("down"), early))
	// Only a lane's first byte has a number under 32.
	firsts := table(quad, func(lane int) uint32 { return 0x80808000 | uint32(8*lane) })
	var places [][2]factors // by channel, line and side
	for c := range channels {
		upper := addBytes.of(firsts, spreadByte(immediate(c)))
		line := func(left vec) factors { return factors{left, addBytes.of(left, spreadByte(right))} }
		places = append(places, [2]factors{line(upper), line(addBytes.of(upper, spreadByte(early)))})
	}
	dst, weight := base("dst"), base("weight")
	eachByColumn("offset", func(i gp) {
		offset, to, row := plus(reader.offset, i), plus(dst, i), plus(weight, i)
		for half := range 2 {
			cells := reader.start(offset)
			lines := [2]vec{readEights(cells, reader.steps[0]), readEights(cells, nil)}
			w := func(k int) vec { return load(at(row, k*ofRow+half*ofQuad), quad) }
			x, y := factors{w(0), w(1)}, factors{w(2), w(3)}
			for c, place := range places {
				line := func(k int) vec {
					pixel := func(side int) vec { return toFloats.of(lookUp(lines[k], place[k][side])) }
					return x.mix(pixel(0), pixel(1))
				}
				store(at(to, c*ofRow+half*ofQuad), y.mix(line(0), line(1)))
			}
		}
	})
}

func slopeCells(rank int) {
	reader, g, weight, slope, d, pitch := planarCells(rank), base("g"), base("weight"), base("slope"), base("d"), immediate(ofRow)
	eachByColumn("g", func(i gp) {
		weights, slopes := plus(weight, i), plus(slope, i)
		// values and each of derivatives have the corners that are left along the axes to come.
		var values []vec
		derivatives := make([][]vec, rank)
		w, s := nextFactors(weights, pitch, vector), nextFactors(slopes, pitch, vector)
		reader.pairs(i, func(left, right vec) {
			values, derivatives[0] = append(values, w.mix(left, right)), append(derivatives[0], s.mix(left, right))
		})
		for axis := 1; axis < rank; axis++ {
			w = nextFactors(weights, pitch, vector)
			for earlier := range axis {
				derivatives[earlier] = w.mixPairs(derivatives[earlier])
			}
			derivatives[axis] = nextFactors(slopes, pitch, vector).mixPairs(values)
			if axis+1 < rank {
				values = w.mixPairs(values)
			}
		}
		incoming, to := peek(plus(g, i)), plus(d, i)
		for _, derivative := range derivatives {
			store(stepping(to, pitch), fmla.into(load(stepping(to, nil), vector), incoming, derivative[0]))
		}
	})
}

// scatterCells rounds each product before it adds it, as scatter does: which of the two a
// pixel gets depends on the number of threads.
func scatterCells(rank int) {
	g, dst, offset, shares, down, ahead := base("g"), base("dst"), base("offset"), base("shares"), distance("down"), distance("ahead")
	up, back, whole := computed("NEG %v", down), distance("back"), immediate(vector*ofQuad)
	countDown(immediate(vector), 1, func() {
		from, o, squares := copied(g), copied(offset), spaced(shares, immediate(4*ofRow), rank-1)
		inSteps(length("g"), []int{4 * vector, vector}, func(step int) {
			for k := range step / vector {
				cell, incoming := element(dst, computed("MOVW.P %v(%v)", ofWhole, o), size), load(at(from, k*ofWhole), 1)
				if k == 0 {
					prefetch(cell, ahead)
				}
				for z, square := range squares {
					if z > 0 {
						advance(cell, back)
					}
					sum := load(stepping(cell, down), 2)
					loading.lane(at(cell, 0), sum, 8, 1)
					fadd.into(sum, sum, fmulByLane(0).of(load(stepping(square, whole), quad), incoming))
					storing.lane(stepping(cell, up), sum, 8, 1)
					storeFirst(at(cell, 0), sum, 2)
				}
			}
			advanceBy(from, step*size)
		})
		advanceBy(g, size)
		advanceBy(offset, size)
		advanceBy(shares, ofQuad)
	})
}
