package neon

func taps() {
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
	routine("pick", func() { readPixels(shortOffsets, size, func(_ gp, w, x vec) vec { return hidden(fmul.of(w, x), w) }) })
	routine("pickBytes", func() { readPixels(shortOffsets, 1, func(_ gp, w, x vec) vec { return fmul.of(w, x) }) })
	routine("scatterPoints", func() { addToPixels(shortOffsets) })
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
		products := single.zipped(zero, mulInts.of(whole, high))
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

// hidden is x, but 0 where the weight is, even if x is NaN or infinite.
func hidden(x, weight vec) vec { return andNot.of(x, isZero.of(weight)) }
