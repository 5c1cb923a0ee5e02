package neon

import "slices"

// A bundle is one vector.

func bundles() {
	routine("bundle", func() {
		zero := zeros(2)
		byLayout(func(box, pixel gp, parts []part) {
			store(at(box, 0), zero)
			for _, p := range parts {
				p.store(box, p.load(pixel))
			}
		}, func(box gp, planes []gp) {
			for _, v := range turned(takeEach(planes)) {
				put(box, v)
			}
		})
	})
	routine("unbundle", func() {
		byLayout(func(box, pixel gp, parts []part) {
			for _, p := range parts {
				p.store(pixel, p.load(box))
			}
		}, func(box gp, planes []gp) {
			for c, v := range turned(takeEach(slices.Repeat([]gp{box}, vector))) {
				put(planes[c], v)
			}
		})
	})
	routine("drain", func() {
		zero := zeros(1)
		byLayout(func(box, pixel gp, parts []part) {
			for _, p := range parts {
				p.store(pixel, fadd.of(p.load(pixel), p.load(box)))
			}
			store(at(box, 0), vec{zero[0], zero[0]})
		}, func(box gp, planes []gp) { // where two steps overlap, the second adds zeros
			var pixels []vec
			for range vector {
				pixels = append(pixels, peek(box))
				put(box, vec{zero[0], zero[0]})
			}
			for c, v := range turned(pixels) {
				put(planes[c], fadd.of(peek(planes[c]), v))
			}
		})
	})
	routine("blendBundles", func() {
		dst, shares, greatest := base("dst"), base("shares"), zeros(2)
		eachBundleCell(func(_ [2]gp, corners []vec) {
			w := load(next(shares), quad)
			sum := fmulByLane(0).of(corners[0], w)
			for k := 1; k < len(corners); k++ {
				fmlaByLane(k).into(sum, corners[k], w)
			}
			put(dst, sum)
			fmax.into(greatest, greatest, sum)
		})
		reportNaN(greatest)
	})
	routine("scatterBundles", func() {
		g, shares := base("g"), base("shares")
		eachBundleCell(func(lines [2]gp, corners []vec) {
			w, gradient := load(next(shares), quad), take(g)
			for k, corner := range corners {
				store(at(lines[k/2], k%2*ofWhole), fmlaByLane(k).into(corner, gradient, w))
			}
		})
	})
	routine("dotBundles", func() {
		g, dots := base("g"), base("dots")
		eachBundleCell(func(_ [2]gp, corners []vec) {
			var sums vec
			gradient := take(g)
			for _, corner := range corners {
				sums = append(sums, fmla.into(fmul.of(corner[:1], gradient[:1]), corner[1:], gradient[1:])...)
			}
			addLaneSums(dots, sums)
		})
	})
}

// turned transposes 8×8 lanes.
func turned(lines []vec) []vec {
	columns := make([]vec, vector)
	for first := 0; first < vector; first += quad {
		for half := range 2 {
			square := vec{lines[first][half], lines[first+1][half], lines[first+2][half], lines[first+3][half]}
			for i, r := range single.transposed(square) {
				columns[half*quad+i] = append(columns[half*quad+i], r)
			}
		}
	}
	return columns
}

// A part is as many of a pixel's channels as one load takes.
type part struct{ first, lanes int }

func (p part) load(from gp) vec   { return load(at(from, p.first*size), p.lanes) }
func (p part) store(to gp, v vec) { storeFirst(at(to, p.first*size), v, p.lanes) }

// byLayout moves a Rectangle pixel by pixel if it is interleaved, and otherwise by eachOfPlanes.
func byLayout(interleaved func(box, pixel gp, parts []part), planar func(box gp, planes []gp)) {
	scalar("CMP $1, %v", integer("at", "Channel"))
	either(func() { eachOfPlanes(planar) }, func() {
		forEachValue(integer("at", "Channels"), vector, func(channels int) {
			var parts []part
			for lanes := vector; lanes > 0; lanes /= 2 {
				if channels&lanes != 0 {
					parts = append(parts, part{channels &^ (2*lanes - 1), lanes})
				}
			}
			eachOfPixels(func(box, pixel gp) { interleaved(box, pixel, parts) })
		})
	}, "BNE")
}

func eachOfPixels(move func(box, pixel gp)) {
	field := func(name string) gp { return times(integer("at", name), size) }
	box, line, right, down, ahead := base("box"), base("pixels"), field("Right"), field("Down"), field("Ahead")
	countDown(integer("at", "Height"), 1, func() {
		pixel := copied(line)
		countDown(integer("at", "Width"), 1, func() {
			prefetch(pixel, ahead)
			move(box, pixel)
			advanceBy(box, ofWhole)
			advance(pixel, right)
		})
		advance(line, down)
	})
}

// eachOfPlanes runs move for vectors of pixels that cover a box. It moves all the pointers.
func eachOfPlanes(move func(box gp, planes []gp)) {
	field := func(name string) gp { return times(integer("at", name), size) }
	box, planes, ahead := base("box"), spaced(base("pixels"), field("Channel"), vector), field("Ahead")
	gap := minus(field("Down"), field("Width"))
	countDown(integer("at", "Height"), 1, func() {
		cover(integer("at", "Width"), vector, []walk{walks(ofWhole, box), walks(size, planes...)}, func() {
			for _, plane := range planes {
				prefetch(plane, ahead)
			}
			move(box, planes)
		})
		for _, plane := range planes {
			advance(plane, gap)
		}
	})
}

// eachBundleCell runs body with the addresses of each cell's two lines, and its 4 bundles.
func eachBundleCell(body func(lines [2]gp, corners []vec)) {
	offset, box, down := base("offset"), minus(base("box"), distance("origin")), distance("down")
	inSteps(length("offset"), []int{2, 1}, func(step int) {
		for range step {
			cell := element(box, computed("MOVW.P %v(%v)", size, offset), size)
			lines := [2]gp{cell, plus(cell, down)}
			upper, lower := load(at(lines[0], 0), 2*vector), load(at(lines[1], 0), 2*vector)
			body(lines, []vec{upper[:2], upper[2:], lower[:2], lower[2:]})
		}
	})
}

// addLaneSums adds the sum of each register's lanes to a value in memory. There are 1 or 4.
func addLaneSums(p gp, sums vec) {
	storeFirst(next(p), fadd.of(laneSums(sums), load(at(p, 0), len(sums))), len(sums))
}
