package neon

import (
	"math"
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
)

func drawing() {
	routine("copyFloats", func() { forEachCanvas(1, size, (*canvas).copyPixels) })
	routine("copyBytes", func() { forEachCanvas(1, 1, (*canvas).copyPixels) })
	routine("drawFloats", func() {
		greatest := zeros(2)
		forEachOf(integer("c", "Taps"), []int{2, 4}, func(taps int) {
			forEachCanvas(taps, size, func(c *canvas) { c.drawFloats(greatest) })
		})
		reportNaN(greatest)
	})
	routine("drawBytes", func() { forEachCanvas(2, 1, (*canvas).drawBytes) })
	routine("drawCubicBytes", func() { forEachCanvas(4, 1, (*canvas).drawCubicBytes) })
}

// forEachCanvas emits draw for each number of channels.
func forEachCanvas(taps, bytesEach int, draw func(*canvas)) {
	forEachValue(integer("c", "Channels"), twin.Loop.Int("Group"), func(channels int) { draw(newCanvas(taps, channels, bytesEach)) })
}

// A canvas emits the loops that draw blocks of one size and layout.
type canvas struct {
	taps, channels, bytesEach int
	dst, src, offset, weight  gp
	down                      gp // in the source
	nextOffset, nextSrc       gp // the offsets to prefetch, and what they are in
}

func newCanvas(taps, channels, bytesEach int) *canvas {
	c := &canvas{taps: taps, channels: channels, bytesEach: bytesEach, dst: base("dst"), src: base("src"), offset: base("offset"), nextOffset: base("next")}
	c.nextSrc = element(c.src, integer("c", "SourceAhead"), bytesEach)
	if taps > 1 {
		c.weight, c.down = base("weight"), times(integer("c", "SourceDown"), bytesEach)
	}
	return c
}

func (c *canvas) ofPixel() int { return c.channels * c.bytesEach }

// each runs body for vectors that cover the canvas. body moves dst and offset.
func (c *canvas) each(body func()) {
	width, rows := integer("c", "Width"), []gp{c.offset, c.nextOffset}
	gap := minus(times(integer("c", "Down"), c.bytesEach), times(width, c.ofPixel()))
	if c.weight != nil {
		rows = append(rows, c.weight)
	}
	countDown(integer("c", "Height"), 1, func() {
		cover(width, vector, []walk{walks(c.ofPixel(), c.dst), walks(size, rows...)}, func() {
			// Bytes lie so close together that one pixel of a vector is enough.
			count := min(2, c.bytesEach)
			for range count {
				prefetch(c.nextSrc, times(computed("MOVW.P %v(%v)", ofWhole/count, c.nextOffset), c.bytesEach))
			}
			body()
			if c.weight != nil {
				advanceBy(c.weight, ofWhole)
			}
		})
		advance(c.dst, gap)
	})
}

// blocks returns pointers to the next 4 blocks.
func (c *canvas) blocks() []gp { return shortOffsets.pixels(c.src, c.offset, c.bytesEach) }

// weights reads a row of weights for the lower or the higher half of a vector.
func (c *canvas) weights(row, half int) vec { return load(at(c.weight, row*ofRow+half*ofQuad), quad) }

// copyPixels moves a pixel in pieces whose sizes are powers of 2, so that nothing else is read.
func (c *canvas) copyPixels() {
	fill := base("fill")
	c.each(func() {
		for range vector / 2 {
			for _, o := range shortOffsets.nextPair(c.offset) {
				scalar("CMP $0, %v", o)
				from, done := computed("CSEL LT, %v, %v", fill, element(c.src, o, c.bytesEach)), 0
				for bytes := ofQuad; bytes > 0; bytes /= 2 {
					if c.ofPixel()&bytes != 0 {
						piece := newVec(1)[0]
						loading.single(at(from, done), piece, bytes)
						storing.single(next(c.dst), piece, bytes)
						done += bytes
					}
				}
			}
		}
	})
}

func (c *canvas) drawFloats(greatest vec) {
	if c.taps == 2 && c.channels == 1 {
		c.drawPlane(greatest)
		return
	}
	c.each(func() {
		for half := range 2 {
			sums := c.channelSums(half)
			for _, sum := range sums {
				fmax.into(greatest.part(half), greatest.part(half), sum)
			}
			storing.interleaved(c.dst, sums, quad)
		}
	})
}

// drawPlane weighs squares of one channel, as blendSquares does.
func (c *canvas) drawPlane(greatest vec) {
	pitch := immediate(ofRow)
	c.each(func() {
		var lines []vec
		row := copied(c.weight)
		x := nextFactors(row, pitch, vector)
		readPairs([][]gp{c.blocks(), c.blocks()}, []gp{c.down, nil}, func(left, right vec) { lines = append(lines, x.mix(left, right)) })
		sum := nextFactors(row, pitch, vector).mix(lines[0], lines[1])
		put(c.dst, sum)
		fmax.into(greatest, greatest, sum)
	})
}

// channelSums weighs 4 blocks. It first sums each down, as it lies in memory, and then turns
// those sums so that each block has a lane.
func (c *canvas) channelSums(half int) []vec {
	width := c.taps * c.channels // of a block, in floats
	blocks, columns := c.blocks(), make([]vec, quad)
	for y := range c.taps {
		w := c.weights(c.taps+y, half)
		for lane, block := range blocks {
			var rest vec
			if width%quad != 0 {
				rest = load(at(block, width/quad*ofQuad), 2)
			}
			line := append(load(stepping(block, c.down), width/quad*quad), rest...)
			if y == 0 {
				columns[lane] = fmulByLane(lane).of(line, w)
			} else {
				fmlaByLane(lane).into(columns[lane], line, w)
			}
		}
	}
	sums := make([]vec, c.channels)
	var w vec
	for k := range columns[0] {
		square := vec{columns[0][k], columns[1][k], columns[2][k], columns[3][k]}
		if (k+1)*quad <= width {
			square = single.transposed(square)
		} else {
			pairs := zipLower.of(square[:2], square[2:])
			square = single.zipped(pairs[:1], pairs[1:])
		}
		for i := range square {
			x, channel := (k*quad+i)/c.channels, (k*quad+i)%c.channels
			if channel == 0 {
				w = c.weights(x, half)
			}
			sums[channel] = addProduct(sums[channel], w, square.part(i))
		}
	}
	return sums
}

// addProduct adds in place, or makes the first product if sum is nil.
func addProduct(sum, a, b vec) vec {
	if sum == nil {
		return fmul.of(a, b)
	}
	return fmla.into(sum, a, b)
}

// A pairReader reads blocks of bytes, each two taps of a line at once. Where those are 6 bytes it
// reads 8: the 2 more come after them, but before the last of a block, so that they lie in the source.
type pairReader struct {
	bytes int
	steps []gp // from each read of a block to the next, and then nil
	// For each channel, these look up the first taps of 4 blocks and then the second, in 16 bits each.
	places, lastPlaces []vec
}

func (c *canvas) newPairReader() pairReader {
	pairs := c.taps / 2
	r := pairReader{bytes: min(8, 1<<c.channels), steps: make([]gp, c.taps*pairs)}
	places := func(skipped int) (all []vec) {
		for channel := range c.channels {
			all = append(all, table(quad, func(lane int) uint32 {
				place := uint32(skipped + lane%2*2*r.bytes + lane/2*c.channels + channel)
				return 0x80008000 | place | (place+uint32(r.bytes))<<16
			}))
		}
		return all
	}
	inLine := []gp{c.down}
	if pairs == 2 {
		right := immediate(2 * c.channels)
		inLine = []gp{right, minus(c.down, right)}
	}
	copy(r.steps[:len(r.steps)-1], slices.Repeat(inLine, c.taps))
	r.places = places(0)
	r.lastPlaces = r.places
	if spare, last := r.bytes-2*c.channels, len(r.steps)-2; spare > 0 {
		r.lastPlaces, r.steps[last] = places(spare), computed("SUB $%v, %v", spare, r.steps[last])
	}
	return r
}

// addPair makes read k of 4 blocks. It adds each channel's two taps, times their weights, to
// its sum, which may be nil.
func (r pairReader) addPair(sums []vec, blocks []gp, k int, weights vec) {
	bytes, places := readEach(blocks, r.bytes, r.steps[k]), r.places
	if r.steps[k] == nil {
		places = r.lastPlaces
	}
	for channel, place := range places {
		taps := lookUp(bytes, place)
		if sums[channel] == nil {
			sums[channel] = wideOfLower.of(taps, weights)
		} else {
			addWideOfLower.into(sums[channel], taps, weights)
		}
		addWideOfHigher.into(sums[channel], taps, weights)
	}
}

var weightBits = twin.Loop.Int("WeightBits")

// storeLevels emits a loop that stores the floats which weigh returns for each channel of 4 blocks.
func (c *canvas) storeLevels(weigh func(blocks []gp, half int) []vec) {
	c.each(func() {
		levels := make([]vec, c.channels)
		for half := range 2 {
			for channel, v := range weigh(c.blocks(), half) {
				levels[channel] = append(levels[channel], v...)
			}
		}
		putBytes(c.dst, levels)
	})
}

func (c *canvas) drawBytes() {
	// The last bit of this number is that of a weight, so a product added to it is rounded to one.
	reader, rounder := c.newPairReader(), constant(math.Ldexp(1, 23-weightBits))
	c.storeLevels(func(blocks []gp, half int) []vec {
		sums, x := make([]vec, c.channels), append(c.weights(0, half), c.weights(1, half)...)
		for y := range 2 {
			shares := fmla.into(repeated(rounder, 2), x, c.weights(2+y, half))
			reader.addPair(sums, blocks, y, evenHalves.of(shares[:1], shares[1:]))
		}
		for channel, sum := range sums {
			sums[channel] = fromFixedPoint(weightBits).of(sum)
		}
		return sums
	})
}

func (c *canvas) drawCubicBytes() {
	reader, unit := c.newPairReader(), constant(math.Ldexp(1, weightBits))
	c.storeLevels(func(blocks []gp, half int) []vec {
		var pairs [2]vec
		for k := range pairs {
			whole := roundToInt.of(fmul.of(append(c.weights(2*k, half), c.weights(2*k+1, half)...), unit))
			pairs[k] = evenHalves.of(whole[:1], whole[1:])
		}
		sums := make([]vec, c.channels)
		for y := range c.taps {
			lines := make([]vec, c.channels)
			for k, weights := range pairs {
				reader.addPair(lines, blocks, 2*y+k, weights)
			}
			w := c.weights(c.taps+y, half)
			for channel, line := range lines {
				sums[channel] = addProduct(sums[channel], w, fromFixedPoint(weightBits).of(line))
			}
		}
		return sums
	})
}

// readEach returns 2, 4 or 8 bytes from each of 4 pointers, side by side, and takes a step.
func readEach(pointers []gp, bytes int, step gp) vec {
	if bytes == 8 {
		return readEights(pointers, step)
	}
	v := zeros(1) // so that it waits for no earlier value
	for lane, p := range pointers {
		loading.lane(stepping(p, step), v, bytes, lane)
	}
	return v
}
