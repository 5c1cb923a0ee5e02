package neon

import "github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"

func blocks() {
	routine("locateRamps", func() {
		forEachLocator(func(l *locator) {
			ramp := func(axis, k int) vec { return float("ramp", axis, k) }
			l.promised = flag("inner")
			step, y, dx := constant(vector), zeros(1), [2]vec{ramp(0, 1), ramp(1, 1)}
			countDown(integer("height"), 1, func() {
				x, start := counting(), [2]vec{fmla.into(ramp(0, 0), y, ramp(0, 2)), fmla.into(ramp(1, 0), y, ramp(1, 2))}
				back := func(elements gp) { fadd.into(x, x, toFloats.of(spread(elements))) }
				l.line(back, func() (position [2]vec) {
					for axis := range position {
						position[axis] = fmla.into(repeated(start[axis], 2), x, dx[axis])
					}
					fadd.into(x, x, step)
					return position
				})
				fadd.into(y, y, l.one)
			})
		})
	})
	routine("locateGrid", func() {
		forEachLocator(func(l *locator) {
			grid, ahead, gap := base("grid"), distance("ahead"), minus(distance("down"), times(integer("width"), 2*size))
			var scale [2][3]vec
			for axis := range scale {
				for k := range scale[axis] {
					scale[axis][k] = float("scale", axis, k)
				}
			}
			countDown(integer("height"), 1, func() {
				l.line(walks(2*size, grid), func() (position [2]vec) {
					prefetch(grid, ahead)
					for axis, v := range loadInterleaved(grid, 2, vector) {
						position[axis] = fmla.into(repeated(scale[axis][2], 2), fadd.of(v, scale[axis][0]), scale[axis][1])
					}
					return position
				})
				advance(grid, gap)
			})
		})
	})
	routine("locateRows", func() {
		forEachLocator(func(l *locator) {
			position := rows("position", 2)
			l.line(walks(size, position...), func() [2]vec { return [2]vec{take(position[0]), take(position[1])} })
		})
	})
}

// A locator emits the function locateBlocks for blocks of one size. Most vectors lie well
// inside the source and take a short way, so only that way's constants stay in registers.
type locator struct {
	taps                   int
	offset, stray          gp
	weight                 []gp
	strays, reaches        gp // not 0 once true
	promised               gp // if not nil, an argument that says that all positions may take the short way
	one                    vec
	centre, radius, stride [2]vec // the first two bound the positions that take the short way
}

func axisField(axis int, name string) vec { return float("s", "Axes", axis, name) }

// forEachLocator emits body for each size of block, and then the results.
func forEachLocator(body func(*locator)) {
	strays, reaches := immediate(0), immediate(0)
	forEachOf(integer("s", "Taps"), []int{2, 1, 4}, func(taps int) {
		l := &locator{taps: taps, offset: base("offset"), stray: base("stray"), strays: strays, reaches: reaches, one: constant(1)}
		if taps > 1 {
			l.weight = rows("weight", 2*taps)
		}
		for axis := range l.stride {
			l.centre[axis] = fmul.of(fmin.of(axisField(axis, "Last"), constant(twin.Loop.Float("FarOut"))), constant(0.5))
			l.radius[axis] = fsub.of(l.centre[axis], constant(float64(l.inset())))
			l.stride[axis] = spread(computed("MOVW %v", argument("s", "Axes", axis, "Stride")))
		}
		body(l)
	})
	for i, r := range []gp{strays, reaches} {
		scalar("CMP $0, %v", r)
		scalar("MOVB %v, %v", computed("CSET NE"), result(i))
	}
}

// inset is the number of a block's pixels before the one that a position is in.
func (l *locator) inset() int { return max(0, l.taps/2-1) }

// line finds the blocks of a line of positions. own is the walk of what nextPositions moves.
func (l *locator) line(own walk, nextPositions func() [2]vec) {
	halfUp := flag("s", "HalfUp")
	cover(integer("width"), vector, []walk{own, walks(size, append(l.weight, l.offset)...), walks(1, l.stray)}, func() {
		position := nextPositions()
		if l.taps == 1 {
			unless(func() {
				half := constant(0.5)
				for _, x := range position {
					roundHalfUp(x, half, l.one)
				}
			}, "CBZ %v,", halfUp)
		}
		short, done := newLabel("short"), newLabel("done")
		if l.promised != nil {
			short.branch("CBNZ %v,", l.promised)
		}
		var inner vec
		for axis, x := range position {
			inner = append(inner, greater.of(l.radius[axis], fabd.of(x, l.centre[axis]))...)
		}
		short.branch("CBNZ %v,", halfOf(leastUnsigned.of(folded(inner, and)), 0))
		l.anywhere(position)
		done.branch("B")
		short.mark()
		l.inside(position)
		done.mark()
		advanceBy(l.stray, vector)
	})
}

// addSteps adds an axis's first pixels to the offsets, which the first axis sets.
func (l *locator) addSteps(offset vec, axis int, first vec) {
	[]operation{mulInts, addIntProduct}[axis].into(offset, roundToInt.of(first), l.stride[axis])
}

// firstPixel returns the first pixel of each position's taps.
func (l *locator) firstPixel(x vec) vec {
	if l.taps == 4 {
		return fsub.of(floor.of(x), l.one)
	}
	return floor.of(x)
}

// inside is the short way. It gives the same bits as the long one.
func (l *locator) inside(position [2]vec) {
	offset := newVec(2)
	for axis, x := range position {
		if l.taps == 1 {
			l.addSteps(offset, axis, x)
			continue
		}
		first := l.firstPixel(x)
		l.addSteps(offset, axis, first)
		fsub.into(x, x, first)
	}
	put(l.offset, offset)
	scalar("MOVD $1, %v", l.reaches)
	l.weigh(position, true)
}

// anywhere is the long way.
func (l *locator) anywhere(position [2]vec) {
	offset, served, inside := newVec(2), allOnes(2), allOnes(2)
	require := func(mask, condition vec) { and.into(mask, mask, condition) }
	for axis, x := range position {
		l.repeat(x, axis)
		require(served, atLeast.of(x, axisField(axis, "Least")))
		require(served, atLeast.of(axisField(axis, "Most"), x))
		fminnm.into(x, fmaxnm.of(x, axisField(axis, "Low")), axisField(axis, "High"))
		last := axisField(axis, "Last")
		if l.taps == 1 {
			round.into(x, x)
			require(inside, andNot.of(atLeast.of(last, x), isNegative.of(x)))
			l.addSteps(offset, axis, x)
			continue
		}
		reach := float64(l.taps / 2)
		require(inside, greater.of(x, constant(-reach)))
		require(inside, greater.of(fadd.of(last, constant(reach)), x))
		lastFirst := fsub.of(last, constant(float64(l.taps-1)))
		first := within(l.firstPixel(x), zeros(1), lastFirst)
		l.addSteps(offset, axis, first)
		fsub.into(x, x, first)
	}
	if l.taps == 1 {
		offset = choose.into(clone(inside), offset, spread(immediate(int64(1)<<31))) // the sign alone is Outside
	}
	put(l.offset, offset)
	strays := computed("BIC %v, %v", halfOf(bytesOf(served), 0), immediate(int64(0x0101010101010101)))
	scalar("MOVD %v, (%v)", strays, l.stray)
	scalar("ORR %v, %v", strays, l.strays)
	scalar("ORR %v, %v", halfOf(bytesOf(inside), 0), l.reaches)
	l.weigh(position, false)
}

// weigh stores the weights of positions that lie so far from their block's first pixel.
// If they are inner, every pixel of a block is a tap.
func (l *locator) weigh(distances [2]vec, inner bool) {
	if l.taps == 4 {
		l.weighCubic(distances, inner)
		return
	}
	for axis := 0; axis < 2 && l.taps == 2; axis++ {
		var w factors
		if t := distances[axis]; inner {
			w = factors{fsub.of(l.one, t), t}
		} else {
			w = tents(t, zeros(1), l.one, constant(2))
		}
		put(l.weight[2*axis], w[0])
		put(l.weight[2*axis+1], w[1])
	}
}

func (l *locator) weighCubic(distances [2]vec, inner bool) {
	a, two, cube, square := constant(cubicA), constant(2), constant(cubicA+2), constant(-(cubicA + 3))
	near := func(d vec) vec { return nearCubic(d, l.one, cube, square) }
	far := func(d vec) vec {
		beyond := fsub.of(d, two)
		return fmul.of(fmul.of(fmul.of(a, fsub.of(d, l.one)), beyond), beyond)
	}
	kernel := func(k int, d vec) vec {
		switch {
		case !inner:
			weight := far(fmin.into(d, d, two))
			return insert.into(weight, near(d), greater.of(l.one, d))
		case k == 1 || k == 2:
			return near(d)
		}
		return far(d)
	}
	for k := range 4 {
		tap := constant(float64(k))
		for axis, t := range distances {
			// A register at a time, as few are left.
			put(l.weight[4*axis+k], append(kernel(k, fabd.of(t[:1], tap)), kernel(k, fabd.of(t[1:], tap))...))
		}
	}
}

// repeat is the twin of the function of that name, in place, once halves have been rounded up.
func (l *locator) repeat(x vec, axis int) {
	when := func(name string, fold func(period vec)) {
		unless(func() {
			near := greaterMagnitude.of(constant(twin.Loop.Float("FarOut")), x)
			fold(axisField(axis, "Period"))
			orNot.into(x, x, near) // all ones are NaN
		}, "CBZ %v,", flag("s", name))
	}
	when("Wraps", func(period vec) {
		if l.taps == 1 {
			round.into(x, x)
		}
		wrap(x, period)
	})
	when("Reflects", func(period vec) {
		mirror := axisField(axis, "Mirror")
		fmax.into(x, centred(x, mirror, period), fsub.of(fadd.of(mirror, mirror), x))
	})
}

// wrap moves x, in place, by whole periods to between 0 and one of them.
func wrap(x, period vec) vec { return fmls.into(x, period, floor.of(fdiv.of(x, period))) }

// centred moves x, in place, by whole periods to within half of one from the mirror.
func centred(x, mirror, period vec) vec {
	return fmls.into(x, period, round.of(fdiv.of(fsub.of(x, mirror), period)))
}

// roundHalfUp works in place.
func roundHalfUp(x, half, one vec) vec {
	below := floor.of(x)
	return fadd.into(x, below, and.of(atLeast.of(fsub.of(x, below), half), one))
}

const cubicA = -0.75

// nearCubic is the bicubic weight of a tap at a distance d of at most 1, given the factors of d's powers.
func nearCubic(d, one, cube, square vec) vec {
	return fmla.into(repeated(one, len(d)), fmul.of(fmla.into(repeated(square, len(d)), cube, d), d), d)
}

// tents returns the bilinear weights of two pixels, for a position at any distance t from the first.
func tents(t, zero, one, two vec) factors {
	return factors{fmax.of(fsub.of(one, fabs.of(t)), zero), fmax.of(fmin.of(t, fsub.of(two, t)), zero)}
}
