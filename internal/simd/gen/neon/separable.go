package neon

import "github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"

// Each half of a group or of a term is one register. Their fields are read in order.

func separable() {
	number := twin.Separable.Int
	routine("pickAcross", func() {
		across(1, 1, func(vec) vec { return zeros(2) }, func(shuffle, _ vec) termAdder {
			return func(sum, window vec) { or.into(sum, sum, shuffled(window, shuffle)) }
		}, put)
	})
	routine("fixedAcross", func() {
		// A term has the two taps of a lane side by side. Here the first taps come first.
		apart := table(quad, func(lane int) uint32 { return 0x05040100 + 0x08080808*uint32(lane%2) + 0x02020202*uint32(lane/2) })
		sorted := func(v vec) vec { return append(lookUp(v[:1], apart), lookUp(v[1:], apart)...) }
		across(1, 2, clone, func(shuffle, weight vec) termAdder {
			shuffle, weight = sorted(shuffle), sorted(weight)
			return func(sum, window vec) {
				taps := shuffled(window, shuffle)
				addWideOfHigher.into(addWideOfLower.into(sum, taps, weight), taps, weight)
			}
		}, func(p gp, sum vec) { put(p, shiftedToHalves(sum, number("weightBits")-number("lineBits"))) })
	})
	routine("bytesAcross", func() {
		across(1, size, clone, func(shuffle, weight vec) termAdder {
			return func(sum, window vec) { fmla.into(sum, toFloats.of(shuffled(window, shuffle)), weight) }
		}, put)
	})
	routine("floatsAcross", func() {
		across(size, size, clone, func(shuffle, weight vec) termAdder {
			return func(sum, window vec) { fmla.into(sum, shuffled(window, shuffle), weight) }
		}, put)
	})
	routine("pixelsAcross", func() {
		either(func() { pixelsAcross(true) }, func() { pixelsAcross(false) }, "CBNZ %v,", flag("straight"))
	})
	routine("fixedDown", fixedDown)
	routine("bytesDown", func() {
		floatsDown(1, func(dst gp, sums vec) {
			for i := 0; i < len(sums); i += 2 {
				putBytes(dst, []vec{sums[i : i+2]})
			}
		})
	})
	routine("floatsDown", func() {
		floatsDown(size, func(dst gp, sums vec) {
			put(dst, sums[:4])
			put(dst, sums[4:])
		})
	})
	routine("halveBytes", halveBytes)
	routine("halveFloats", halveFloats)
}

// eachHalved emits a halving loop, whose steps make so many pixels. A step has a register
// for each channel, which mean makes as it takes what it needs of the two lines.
func eachHalved(bytes, pixels int, lanes string, mean func(channels int, upper, lower gp) vec) {
	dst, upper, lower := base("dst"), base("upper"), base("lower")
	forEachValue(integer("channels"), 4, func(channels int) {
		cover(length("dst"), pixels*channels, []walk{walks(bytes, dst), walks(2*bytes, upper, lower)}, func() {
			storing.list(next(dst), mean(channels, upper, lower), channels, lanes)
		})
	})
}

// takeChannels reads a register of each channel.
func takeChannels(line gp, channels int, lanes string) vec {
	v := newVec(channels)
	loading.list(next(line), v, channels, lanes)
	return v
}

func halveBytes() {
	one, four := spread(immediate(0x10001)), spread(immediate(0x40004))
	eachHalved(1, 8, "8b", func(channels int, upper, lower gp) vec {
		sums := addPairsOfBytes.into(pairsOfBytes.of(takeChannels(upper, channels, "16b")), takeChannels(lower, channels, "16b"))
		return quarterAsBytes.of(subHalves.of(addHalves.of(sums, one), halvesShareBit.of(sums, four))) // which adds 1 more to the odd
	})
}

func halveFloats() {
	quarter := constant(0.25)
	eachHalved(size, quad, "4s", func(channels int, upper, lower gp) vec {
		columns := func() vec {
			return fmla.into(fmul.of(takeChannels(upper, channels, "4s"), quarter), takeChannels(lower, channels, "4s"), quarter)
		}
		return faddp.of(columns(), columns())
	})
}

// A termAdder adds to the sums of a line what one term takes from its two windows.
type termAdder func(sum, window vec)

func shuffled(window, shuffle vec) vec {
	return append(lookUp(window[:1], shuffle[:1]), lookUp(window[1:], shuffle[1:])...)
}

// across emits a loop across, from elements of srcBytes to those of dstBytes. A line's sums begin
// as start makes them from the group's. finish stores them, and moves the pointer.
func across(srcBytes, dstBytes int, start func(vec) vec, prepare func(shuffle, weight vec) termAdder, finish func(gp, vec)) {
	batch := twin.Separable.Int("batch")
	src, group, term := base("src"), base("groups"), base("terms")
	outputs := spaced(base("dst"), times(integer("pitch"), dstBytes), batch)
	linesOf := func(list gp) (lines []gp) {
		for range batch {
			lines = append(lines, element(src, nextInt(list), srcBytes))
		}
		return lines
	}
	scalar("CMP $0, %v", length("ahead")) // with none, the lines themselves are prefetched
	prefetched := computed("CSEL EQ, %v, %v", integer("lines"), base("ahead"))
	lines, ahead, windows := linesOf(integer("lines")), linesOf(prefetched), [2]gp{newGP(), newGP()}
	eachElement("groups", func() {
		var sums []vec
		for first := take(group); len(sums) < batch; {
			sums = append(sums, start(first))
		}
		countDown(nextInt(group), 1, func() {
			add := prepare(take(term), take(term))
			scalar("LDPW.P 8(%v), (%v, %v)", term, windows[0], windows[1])
			for i := 0; i < len(windows) && srcBytes > 1; i++ {
				scalar("LSL $%v, %v", log2(srcBytes), windows[i])
			}
			for i, line := range lines {
				add(sums[i], append(load(indexed(line, windows[0]), quad), load(indexed(line, windows[1]), quad)...))
			}
		})
		for i, output := range outputs {
			prefetch(ahead[i], windows[0])
			finish(output, sums[i])
		}
	})
}

func pixelsAcross(straight bool) {
	planes, first, weights := spaced(base("dst"), times(length("first"), size), 3), base("first"), base("weights")
	src, scales, offsets, perLevel := base("src"), integer("scale"), integer("offset"), constant(1.0/255)
	var scale, offset [3]vec
	var channel [4]vec
	for c := range scale {
		scale[c], offset[c] = loadSpread(next(scales), size), loadSpread(next(offsets), size)
	}
	for c := range channel {
		channel[c] = table(quad, func(lane int) uint32 { return 0xffffff00 | uint32(4*lane+c) })
	}
	each("first", func() {
		sums, columns := []vec{zeros(2), zeros(2), zeros(2)}, make([]gp, vector)
		for lane := range columns {
			columns[lane] = element(src, nextInt(first), 4)
		}
		countDown(integer("taps"), 1, func() {
			pixels, weight := zeros(2), take(weights)
			for lane, column := range columns {
				loading.lane(next(column), pixels.part(lane/quad), 4, lane%quad)
			}
			levels := func(c int) vec { return toFloats.of(shuffled(pixels, append(channel[c], channel[c]...))) }
			if straight {
				weight = fmul.of(weight, fmul.of(levels(3), perLevel))
			}
			for c, sum := range sums {
				fmla.into(sum, levels(c), weight)
			}
		})
		for c, plane := range planes {
			put(plane, fmla.into(repeated(offset[c], 2), sums[c], scale[c]))
		}
	})
}

// down emits a loop down, which takes 8 registers of the ring at a time. start makes their sums.
// add gets half of those and of a line, and finish stores them and moves the pointer.
func down(ringBytes, dstBytes int, start func() vec, add func(sums, line, weight vec), finish func(gp, vec)) {
	const registers = 8
	dst, ring := base("dst"), base("ring")
	cover(length("dst"), registers*ofQuad/ringBytes, []walk{walks(dstBytes, dst), walks(ringBytes, ring)}, func() {
		sums, lines, weights := start(), base("lines"), base("weights")
		eachElement("lines", func() {
			line, w := element(ring, nextInt(lines), ringBytes), loadSpread(next(weights), size)
			add(sums[:4], load(next(line), 4*quad), w)
			add(sums[4:], load(at(line, 0), 4*quad), w)
		})
		finish(dst, sums)
		advanceBy(ring, registers*ofQuad)
	})
}

func floatsDown(dstBytes int, finish func(gp, vec)) {
	down(size, dstBytes, func() vec { return zeros(8) }, func(sums, line, w vec) { fmla.into(sums, line, w) }, finish)
}

func fixedDown() {
	bits := twin.Separable.Int("sumBits")
	twice := func(half int) vec { return spread(immediate(0x10001 * half)) }
	underHalf, one, midGrey := twice(1<<(bits-1)-1), twice(1<<bits), spreadByte(immediate(twin.Separable.Int("midGrey")))
	down(2, 1, func() vec { return repeated(underHalf, 8) },
		func(sums, line, w vec) { addHalves.into(sums, sums, mulFractions.of(line, w)) },
		func(dst gp, sums vec) {
			sums = subHalves.of(sums, halvesShareBit.of(sums, one)) // which adds 1 to the odd
			var levels vec
			for i := 0; i < len(sums); i += 2 {
				levels = append(levels, shiftedToBytes(sums[i:i+2], bits)...)
			}
			put(dst, addBytes.of(levels, midGrey))
		})
}
