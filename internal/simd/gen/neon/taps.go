package neon

import "slices"

// A tap is the vectors of pixels, of their weights and of their slopes.
type tap [3]vec

func taps() {
	routine("weighNearest", func() {
		one, zero := constant(1), zeros(1)
		weigh(1, func(x vec, yield func(tap)) { yield(tap{round.of(x), one, zero}) })
	})
	routine("weighLinear", func() {
		one, minusOne := constant(1), constant(-1)
		weigh(2, func(x vec, yield func(tap)) {
			left := floor.of(x)
			f := fsub.of(x, left)
			yield(tap{left, fsub.of(one, f), minusOne})
			yield(tap{fadd.of(left, one), f, one})
		})
	})
	routine("weighCubic", weighCubic)
	routine("admit", admit)
	routine("addOffsets", func() {
		dst, a, b := base("dst"), base("a"), base("b")
		each("dst", func() { put(dst, addLongs.of(load(next(a), 2*vector), load(next(b), 2*vector))) })
	})
	routine("gather", func() {
		readPixels(longOffsets, size, func(dst gp, w, x vec) vec { return fmla.into(peek(dst), w, hidden(x, w)) })
	})
	routine("gatherBytes", func() {
		readPixels(longOffsets, 1, func(dst gp, w, x vec) vec { return fmla.into(peek(dst), w, x) })
	})
	routine("scatter", func() { addToPixels(longOffsets) })
}

func points() {
	routine("roundHalfUp", func() {
		x, half, one := base("x"), constant(0.5), constant(1)
		each("x", func() { put(x, roundHalfUp(peek(x), half, one)) })
	})
	routine("locatePoints", func() {
		x, weight, first, last, addSteps := base("x"), base("weight"), float("first"), float("last"), stepAdder()
		each("x", func() {
			nearest := round.of(take(x))
			pixel := within(nearest, first, last)
			addSteps(pixel)
			put(weight, and.of(peek(weight), equal.of(pixel, nearest)))
		})
	})
	routine("pick", func() { readPixels(shortOffsets, size, func(_ gp, w, x vec) vec { return hidden(fmul.of(w, x), w) }) })
	routine("pickBytes", func() { readPixels(shortOffsets, 1, func(_ gp, w, x vec) vec { return fmul.of(w, x) }) })
	routine("scatterPoints", func() { addToPixels(shortOffsets) })
}

// roundHalfUp works in place.
func roundHalfUp(x, half, one vec) vec {
	below := floor.of(x)
	return fadd.into(x, below, and.of(atLeast.of(fsub.of(x, below), half), one))
}

// stepAdder returns what adds a vector of pixels, times the argument stride, to the next 32-bit offsets.
func stepAdder() func(pixel vec) {
	offset, stride := base("offset"), spread(integer("stride"))
	return func(pixel vec) { put(offset, addIntProduct.into(peek(offset), truncate.of(pixel), stride)) }
}

// weigh emits a loop that stores the n taps that find yields for each position.
func weigh(n int, find func(x vec, yield func(tap))) {
	x, to := base("x"), [3][]gp{rows("pixel", n), rows("weight", n), rows("slope", n)}
	each("x", func() {
		k := 0
		find(take(x), func(t tap) {
			for i, v := range t {
				put(to[i][k], slices.Repeat(v, 2/len(v)))
			}
			k++
		})
	})
}

const cubicA = -0.75

// nearCubic is the bicubic weight of a tap at a distance d of at most 1, given the factors of d's powers.
func nearCubic(d, one, cube, square vec) vec {
	return fmla.into(repeated(one, len(d)), fmul.of(fmla.into(repeated(square, len(d)), cube, d), d), d)
}

func weighCubic() {
	const a = cubicA
	one, three, outer := constant(1), constant(3), constant(a)
	cubic, square, dCubic, dSquare := constant(a+2), constant(-(a + 3)), constant(3*(a+2)), constant(-2*(a+3))
	zero := zeros(1)
	weigh(4, func(x vec, yield func(tap)) {
		left := floor.of(x)
		f := fsub.of(x, left)
		g := fsub.of(one, f)
		// The last two taps mirror the first two, so their slopes change sign.
		near := func(f vec) (weight, slope vec) {
			return nearCubic(f, one, cubic, square), fmul.of(fmla.into(repeated(dSquare, 2), dCubic, f), f)
		}
		far := func(f, g vec) (weight, slope vec) {
			return fmul.of(fmul.of(fmul.of(outer, f), g), g), fmul.of(fmul.of(outer, g), fmls.into(repeated(one, 2), three, f))
		}
		weight, slope := far(f, g)
		yield(tap{fsub.of(left, one), weight, slope})
		weight, slope = near(f)
		yield(tap{left, weight, slope})
		right := fadd.of(left, one)
		weight, slope = near(g)
		yield(tap{right, weight, fsub.of(zero, slope)})
		weight, slope = far(g, f)
		yield(tap{fadd.of(right, one), weight, fsub.of(zero, slope)})
	})
}

// admit multiplies by the two halves of the stride, since NEON has no product of 64 bits.
func admit() {
	offset, pixel, weight, slope, first, last := base("offset"), base("pixel"), base("weight"), base("slope"), float("first"), float("last")
	stride, zero := integer("stride"), zeros(1)
	low, high := spread(stride), spread(computed("LSR $32, %v", stride))
	each("offset", func() {
		p := take(pixel)
		inside := and.of(atLeast.of(p, first), atLeast.of(last, p))
		put(weight, and.of(peek(weight), inside))
		put(slope, and.of(peek(slope), inside))
		whole := truncate.of(and.of(p, inside))
		products := zipped(zero, mulInts.of(whole, high))
		addLowerProducts.into(vec{products[0], products[2]}, whole, low)
		addHigherProducts.into(vec{products[1], products[3]}, whole, low)
		put(offset, products)
	})
}

// An offsetKind is the instruction that loads two offsets, and their bytes.
type offsetKind struct {
	loadPair string
	bytes    int
}

var shortOffsets, longOffsets = offsetKind{"LDPSW", 8}, offsetKind{"LDP", 16}

// nextPair reads two offsets, and moves their pointer.
func (k offsetKind) nextPair(offset gp) []gp {
	a, b := newGP(), newGP()
	scalar(k.loadPair+".P %v(%v), (%v, %v)", k.bytes, offset, a, b)
	return []gp{a, b}
}

// pixels returns the addresses in src of the next 4 offsets, and moves their pointer.
func (k offsetKind) pixels(src, offset gp, bytesEach int) (pointers []gp) {
	for range quad / 2 {
		for _, o := range k.nextPair(offset) {
			pointers = append(pointers, element(src, o, bytesEach))
		}
	}
	return pointers
}

// readPixels emits a loop that reads a float or a byte at each offset, and stores what combine makes of it.
func readPixels(kind offsetKind, bytesEach int, combine func(dst gp, weight, x vec) vec) {
	dst, src, offset, weight, ahead := base("dst"), base("src"), base("offset"), base("weight"), times(integer("ahead"), bytesEach)
	each("dst", func() {
		x := newVec(2)
		for i := range x {
			pixels := kind.pixels(src, offset, bytesEach)
			prefetch(pixels[0], ahead)
			loading.single(at(pixels[0], 0), x[i], bytesEach)
			for lane := 1; lane < quad; lane++ {
				loading.lane(at(pixels[lane], 0), x.part(i), bytesEach, lane*size/bytesEach)
			}
		}
		if bytesEach == 1 {
			x = toFloats.of(x)
		}
		put(dst, combine(dst, take(weight), x))
	})
}

// addToPixels adds rounded products, one at a time, and touches no pixel of weight 0.
func addToPixels(kind offsetKind) {
	g, dst, offset, weight, ahead, one := base("g"), base("dst"), base("offset"), base("weight"), distance("ahead"), constant(1)
	each("g", func() {
		w := take(weight)
		terms, skipped := fmul.of(w, take(g)), halfOf(bytesOf(isZero.of(w)), 0)
		for i := range terms {
			pixels := kind.pixels(dst, offset, size)
			prefetch(pixels[0], ahead)
			for lane, p := range pixels {
				unless(func() {
					storeFirst(at(p, 0), fmlaByLane(lane).into(load(at(p, 0), 1), one, terms.part(i)), 1)
				}, "TBNZ $%v, %v,", 8*(quad*i+lane), skipped)
			}
		}
	})
}
