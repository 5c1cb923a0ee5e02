package neon

// anyLength is the steps that add up to any number of values.
var anyLength = []int{vector, quad, 1}

func nnRows() {
	routine("copyRows", func() {
		eachOfRows(1, func(dst, src gp, lanes int) { storeFirst(next(dst), load(next(src), lanes), lanes) })
	})
	routine("addRows", func() {
		eachOfRows(1, func(dst, src gp, lanes int) {
			storeFirst(next(dst), fadd.of(load(at(dst, 0), lanes), load(next(src), lanes)), lanes)
		})
	})
	routine("copyEvens", func() {
		// The last column has no neighbour that may be read.
		width := computed("SUB $1, %v", integer("width"))
		eachRow(1, func(dst, src gp) {
			inSteps(copied(width), anyLength, func(lanes int) { storeFirst(next(dst), loadInterleaved(src, 2, lanes)[0], lanes) })
			storeFirst(at(dst, 0), load(at(src, 0), 1), 1)
		})
	})
	routine("activateRows", activateRows)
	routine("gate", func() {
		forEachGate(func(gated func(x, dY vec) vec) {
			dX, x, dY := base("dX"), base("x"), base("dY")
			inSteps(length("x"), anyLength, func(lanes int) { storeFirst(next(dX), gated(load(next(x), lanes), load(next(dY), lanes)), lanes) })
		})
	})
	routine("total", total)
	routine("halve", func() {
		srcRow := distance("srcRow")
		eachOfRows(2, func(dst, src gp, lanes int) {
			lower := loadInterleaved(plus(src, srcRow), 2, lanes)
			upper := loadInterleaved(src, 2, lanes)
			storeFirst(next(dst), fmax.of(fmax.of(upper[0], upper[1]), fmax.of(lower[0], lower[1])), lanes)
		})
	})
	routine("halveGrad", func() { forEachGate(halveGrad) })
}

// eachRow runs body with new pointers to each row of dst, which has so many of src.
func eachRow(srcRows int, body func(dst, src gp)) {
	dst, src, dstRow, srcRow := base("dst"), base("src"), distance("dstRow"), times(integer("srcRow"), srcRows*size)
	countDown(integer("rows"), 1, func() {
		body(copied(dst), copied(src))
		advance(dst, dstRow)
		advance(src, srcRow)
	})
}

// eachOfRows is eachRow for each step along a row. body moves the pointers.
func eachOfRows(srcRows int, body func(dst, src gp, lanes int)) {
	eachRow(srcRows, func(dst, src gp) { inSteps(integer("width"), anyLength, func(lanes int) { body(dst, src, lanes) }) })
}

// bySlope runs relu if the argument slope is 0, and else leaky.
func bySlope(relu func(), leaky func(slope vec)) {
	slope := float("slope")
	scalar("FCMPS $(0.0), %v", slope[0])
	either(relu, func() { leaky(slope) }, "BEQ")
}

func activateRows() {
	bias, zero := float("bias"), zeros(1)
	loop := func(activate func(v vec) vec) {
		eachOfRows(1, func(dst, src gp, lanes int) {
			storeFirst(next(dst), activate(fadd.of(load(next(src), lanes), bias)), lanes)
		})
	}
	bySlope(
		func() { loop(func(v vec) vec { return fmax.of(v, zero) }) },
		func(slope vec) { loop(func(v vec) vec { return insert.into(v, fmul.of(v, slope), isNegative.of(v)) }) },
	)
}

// forEachGate emits body with each case of the function gated.
func forEachGate(body func(gated func(x, dY vec) vec)) {
	bySlope(
		func() { body(func(x, dY vec) vec { return andNot.of(dY, isAtMostZero.of(x)) }) },
		func(slope vec) {
			body(func(x, dY vec) vec { return choose.into(isPositive.of(x), dY, fmul.of(dY, slope)) })
		},
	)
}

func total() {
	x, sums := base("x"), zeros(4)
	inSteps(length("x"), anyLength, func(lanes int) {
		v := load(next(x), lanes)
		wide := append(lowerAsDoubles.of(v), higherAsDoubles.of(v)...)
		addDoubles.into(sums[:len(wide)], sums, wide)
	})
	sum := folded(sums, addDoubles)
	sum = addDoublePairs.of(sum, sum)
	scalar("FCVTDS %v, %v", sum[0], sum[0])
	scalar("FMOVS %v, %v", sum[0], result(0))
}

func halveGrad(gated func(x, dY vec) vec) {
	dX, x, dY, xRow := base("dX"), base("x"), base("dY"), distance("xRow")
	countDown(integer("rows"), 1, func() {
		to, from := spaced(dX, xRow, 2), spaced(x, xRow, 2)
		inSteps(integer("width"), []int{quad, 1}, func(lanes int) {
			corners := append(loadInterleaved(from[0], 2, lanes), loadInterleaved(from[1], 2, lanes)...)
			best, beats := corners[0], make([]vec, len(corners))
			for k := 1; k < len(corners); k++ {
				beats[k] = orNot.of(greater.of(corners[k], best), equal.of(corners[k], corners[k]))
				insert.into(best, corners[k], beats[k])
			}
			// The last that beat those before it is the winner.
			shares := []vec{gated(best, load(next(dY), lanes)), nil, nil, nil}
			for k := len(corners) - 1; k > 0; k-- {
				shares[k], shares[0] = and.of(shares[0], beats[k]), andNot.of(shares[0], beats[k])
			}
			storing.interleaved(to[0], shares[:2], lanes)
			storing.interleaved(to[1], shares[2:], lanes)
		})
		scalar("ADD %v<<1, %v", xRow, dX)
		scalar("ADD %v<<1, %v", xRow, x)
	})
}
