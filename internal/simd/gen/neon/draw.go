package neon

import (
	"math"
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/portable"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
	ops "github.com/gorgonia-spatial/spatial/internal/simd/gen/vec"
)

// A canvas makes half a vector of pixels at a time.
type canvas struct {
	*portable.Canvas
	down gp // in the source, in bytes
}

func newCanvas(c *portable.Canvas) canvas {
	return canvas{c, once("down", func() gp { return c.Bytes(c.Lines[0], "c", "SourceDown").(gp) })}
}

// blocks returns pointers to the lower or the higher 4 blocks.
func (c canvas) blocks(half int) []gp { return single.pointers(c.Lines[0], c.Offsets, half*quad, quad) }

func (c canvas) weights(axis, tap, half int) vec {
	return regs(c.Load(c.Weight(axis, tap).Next(half*quad), quad))
}

// copyPixels moves a pixel in parts, so that nothing else is read.
func copyPixels(v ops.V) {
	fill := v.Array("fill")
	portable.EachCanvas(v, []int{1}, func(c *portable.Canvas) {
		c.Walk(func() {
			to := v.Address(nil, c.To).(gp)
			for k := range vector {
				o := computed("MOVW %v(%v)", k*size, c.Offsets.Base)
				scalar("CMP $0, %v", o)
				from := computed("CSEL LT, %v, %v", fill.Base, v.Address(nil, c.Lines[0].At(o)))
				portable.InParts(c.PixelBytes(), func(first, bytes int) {
					part := newVec(1)[0]
					loading.single(at(from, first), part, bytes)
					storing.single(next(to), part, bytes)
				})
			}
		})
	})
}

func drawFloats(v ops.V) {
	portable.DrawFloats(v, func(c *portable.Canvas, note func(ops.Vec)) {
		if c.Taps == 2 && c.Channels == 1 {
			sum := portable.NewInterpolation(v, c.Weights).Planar(c.Lines, c.Offsets)[0]
			note(sum)
			v.Write(c.To, sum)
			return
		}
		to := v.Address(nil, c.To).(gp)
		for half := range 2 {
			sums := newCanvas(c).channelSums(half)
			for pair := range slices.Chunk(sums, 2) {
				note(slices.Concat(pair...))
			}
			storing.interleaved(to, sums)
		}
	})
}

// channelSums weighs 4 blocks. It first sums each down, as it lies in memory, and then turns
// those sums so that each block has a lane.
func (c canvas) channelSums(half int) []vec {
	width := c.Taps * c.Channels // of a block, in floats
	blocks, columns := c.blocks(half), make([]vec, quad)
	for y := range c.Taps {
		w := c.weights(1, y, half)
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
	sums := make([]vec, c.Channels)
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
			x, channel := (k*quad+i)/c.Channels, (k*quad+i)%c.Channels
			if channel == 0 {
				w = c.weights(0, x, half)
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

func (c canvas) newPairReader() pairReader {
	pairs := c.Taps / 2
	r := pairReader{bytes: min(8, 1<<c.Channels), steps: make([]gp, c.Taps*pairs)}
	places := func(skipped int) (all []vec) {
		for channel := range c.Channels {
			all = append(all, table(quad, func(lane int) uint32 {
				place := uint32(skipped + lane%2*2*r.bytes + lane/2*c.Channels + channel)
				return 0x80008000 | place | (place+uint32(r.bytes))<<16
			}))
		}
		return all
	}
	inLine := []gp{c.down}
	if pairs == 2 {
		right := computed("MOVD $%v", 2*c.Channels)
		inLine = []gp{right, computed("SUB %v, %v", right, c.down)}
	}
	copy(r.steps[:len(r.steps)-1], slices.Repeat(inLine, c.Taps))
	r.places = places(0)
	r.lastPlaces = r.places
	if spare, last := r.bytes-2*c.Channels, len(r.steps)-2; spare > 0 {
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

// drawLevels stores the floats which weigh returns for each channel of 4 blocks.
func drawLevels(v ops.V, taps int, weigh func(c canvas, r pairReader, half int) []vec) {
	portable.EachCanvas(v, []int{taps}, func(walk *portable.Canvas) {
		c := newCanvas(walk)
		reader := c.newPairReader()
		c.Walk(func() {
			lower, higher := weigh(c, reader, 0), weigh(c, reader, 1)
			storeLevels(c.To, ops.List(c.Channels, func(k int) vec { return append(lower[k], higher[k]...) }))
		})
	})
}

func drawBytes(v ops.V) {
	drawLevels(v, 2, func(c canvas, r pairReader, half int) []vec {
		blocks, sums, x := c.blocks(half), make([]vec, c.Channels), append(c.weights(0, 0, half), c.weights(0, 1, half)...)
		for y := range 2 {
			// The last bit of this number is that of a weight, so a product added to it is rounded to one.
			shares := regs(v.AddProduct(v.New(math.Ldexp(1, 23-weightBits)), x, c.weights(1, y, half)))
			r.addPair(sums, blocks, y, evenHalves.of(shares[:1], shares[1:]))
		}
		return ops.List(len(sums), func(k int) vec { return fromFixedPoint(weightBits).of(sums[k]) })
	})
}

func drawCubicBytes(v ops.V) {
	drawLevels(v, 4, func(c canvas, r pairReader, half int) []vec {
		blocks, sums := c.blocks(half), make([]vec, c.Channels)
		pairs := ops.List(2, func(k int) vec {
			whole := roundToInt.of(regs(v.Mul(append(c.weights(0, 2*k, half), c.weights(0, 2*k+1, half)...), 1<<weightBits)))
			return evenHalves.of(whole[:1], whole[1:])
		})
		for y := range c.Taps {
			lines := make([]vec, c.Channels)
			for k, weights := range pairs {
				r.addPair(lines, blocks, 2*y+k, weights)
			}
			w := c.weights(1, y, half)
			for channel, line := range lines {
				sums[channel] = addProduct(sums[channel], w, fromFixedPoint(weightBits).of(line))
			}
		}
		return sums
	})
}
