package neon

import "github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"

// ofRow is the bytes in a row of package loop.
var ofRow = twin.Loop.Int("Pitch") * size

// rows returns pointers to the first n rows of an argument.
func rows(name string, n int) []gp { return spaced(base(name), immediate(ofRow), n) }

// peek reads a vector, and take moves the pointer past it too.
func peek(p gp) vec { return load(at(p, 0), vector) }
func take(p gp) vec { return load(next(p), vector) }

// put writes v and moves the pointer past it.
func put(p gp, v vec) { store(next(p), v) }

// hidden is x, but 0 where the weight is, even if x is NaN or infinite.
func hidden(x, weight vec) vec { return andNot.of(x, isZero.of(weight)) }

func arithmetic() {
	routine("ramp", ramp)
	routine("scale", func() {
		x, before, factor, after := base("x"), float("before"), float("factor"), float("after")
		each("x", func() { put(x, fmla.into(repeated(after, 2), fadd.of(peek(x), before), factor)) })
	})
	update := func(combine operation) func() {
		return func() {
			dst, x := base("dst"), base("x")
			each("dst", func() { put(dst, combine.of(peek(dst), take(x))) })
		}
	}
	routine("add", update(fadd))
	routine("divide", update(fdiv))
	routine("multiply", func() {
		dst, weight, x := base("dst"), base("weight"), base("x")
		each("dst", func() {
			w := take(weight)
			put(dst, hidden(fmul.of(w, take(x)), w))
		})
	})
	routine("addProduct", func() {
		dst, weight, x := base("dst"), base("weight"), base("x")
		each("dst", func() {
			w := take(weight)
			put(dst, fmla.into(peek(dst), w, hidden(take(x), w)))
		})
	})
	routine("bounds", bounds)
	routine("moments", moments)
}

func ramp() {
	line, width, origin, dx, dy := base("dst"), integer("width"), float("origin"), float("dx"), float("dy")
	columns, y, one, step := counting(), zeros(1), constant(1), constant(vector)
	countDown(integer("height"), 1, func() {
		dst, start, x := copied(line), fmla.into(clone(origin), y, dy), clone(columns)
		countDown(copied(width), vector, func() {
			put(dst, fmla.into(repeated(start, 2), x, dx))
			fadd.into(x, x, step)
		})
		scalar("ADD %v<<2, %v", width, line)
		fadd.into(y, y, one)
	})
}

func bounds() {
	x := base("x")
	low := repeated(load(at(x, 0), quad), 4)
	high := clone(low)
	inSteps(length("x"), []int{8 * vector, vector}, func(step int) {
		for range max(1, step/(2*vector)) {
			v := load(next(x), min(step, 2*vector))
			fmin.into(low[:len(v)], low, v)
			fmax.into(high[:len(v)], high, v)
		}
	})
	scalar("FMOVS %v, %v", leastLane.of(folded(low, fmin))[0], result(0))
	scalar("FMOVS %v, %v", greatestLane.of(folded(high, fmax))[0], result(1))
}

func moments() {
	x, u, v, sums := base("x"), base("u"), base("v"), []vec{zeros(2), zeros(2), zeros(2)}
	each("x", func() {
		value := take(x)
		fadd.into(sums[0], sums[0], value)
		fmla.into(sums[1], value, take(u))
		fmla.into(sums[2], value, take(v))
	})
	for i, sum := range sums {
		scalar("FMOVS %v, %v", laneSums(folded(sum, fadd))[0], result(i))
	}
}

func padding() {
	// clamper returns what stores a clamped position, and its slope given the direction that it moves in.
	clamper := func(x gp) func(v, direction vec) {
		slope, zero, last := base("slope"), zeros(1), float("last")
		return func(v, direction vec) {
			put(x, within(v, zero, last))
			put(slope, and.of(and.of(isPositive.of(v), greater.of(last, v)), direction))
		}
	}
	routine("clamp", func() {
		x, one := base("x"), constant(1)
		clamp := clamper(x)
		each("x", func() { clamp(peek(x), one) })
	})
	routine("reflect", func() {
		x, mirror, period, one, minusOne := base("x"), float("mirror"), float("period"), constant(1), constant(-1)
		clamp, twice := clamper(x), fadd.of(mirror, mirror)
		each("x", func() {
			v := centred(peek(x), mirror, period)
			below := greater.of(mirror, v)
			insert.into(v, fsub.of(twice, v), below)
			clamp(v, choose.into(below, minusOne, one))
		})
	})
	routine("wrap", func() {
		x, period := base("x"), float("period")
		each("x", func() { put(x, wrap(peek(x), period)) })
	})
}

// wrap moves x, in place, by whole periods to between 0 and one of them.
func wrap(x, period vec) vec { return fmls.into(x, period, floor.of(fdiv.of(x, period))) }

// centred moves x, in place, by whole periods to within half of one from the mirror.
func centred(x, mirror, period vec) vec {
	return fmls.into(x, period, round.of(fdiv.of(fsub.of(x, mirror), period)))
}
