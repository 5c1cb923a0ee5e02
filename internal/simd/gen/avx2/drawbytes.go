package avx2

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/x86"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
)

var (
	weightUnit = float64(int(1) << twin.Loop.Int("WeightBits"))
	// fixedPoint is the float whose last place is that of a weight. Added to it, a
	// weight is rounded, and its lower 16 bits are the integer.
	fixedPoint = 1.5 * (1 << 23) / weightUnit
)

// pairOfWords joins the lower 16 bits of each lane of a and of b.
func pairOfWords(a, b ymm) ymm {
	build.VPBLENDW(operand.U8(0b10101010), apply(build.VPSLLD, operand.U8(16), b), a, a)
	return a
}

// A byteLine weighs line y of the blocks by pairs of integers, one pair for two taps.
type byteLine func(y int, pairs ...ymm) (sums ymm)

// drawLevels emits a vector of pixels. level blends one register of them: all the pixels
// if there is one channel, and otherwise all the channels of a pixelPair. mine makes that
// register's weights out of one for each pixel. level's results have bias added.
func (c *canvas) drawLevels(bias int, level func(line byteLine, mine func(weights ymm) ymm) ymm) {
	// words packs two results, with saturation.
	words := func(a, b ymm) ymm {
		packed := apply(build.VPACKSSDW, b, a)
		if bias != 0 {
			build.VPSUBW(c.held(table(2, func(int) uint64 { return uint64(bias) })), packed, packed)
		}
		return packed
	}
	if c.channels == 1 {
		blocks := c.greyBlocks()
		levels := level(func(y int, pairs ...ymm) ymm {
			return c.lineSums(blocks[y*c.taps/4], pairs, func(lane, x int) int { return 4*lane + y*c.taps%4 + x })
		}, func(weights ymm) ymm { return weights })
		levels = words(levels, levels)
		c.prefetchCanvas()
		storeHalves(c.to, apply(build.VPACKUSWB, levels, levels), 4, 2)
		return
	}
	levels := func(k int) ymm {
		d, bytes := c.pixelPair(k), 4*c.taps
		return level(func(y int, pairs ...ymm) ymm {
			early := c.early(y, 0, bytes)
			return c.lineSums(d.read(c.lines[y], -early, bytes), pairs, func(lane, x int) int { return early + x*c.channels + min(lane, c.channels-1) })
		}, func(weights ymm) ymm { return d.spread(weights) })
	}
	front := words(levels(0), levels(1))
	packed := apply(build.VPACKUSWB, words(levels(2), levels(3)), front)
	if c.channels == 4 {
		c.put(packed)
		return
	}
	c.prefetchCanvas()
	storePacked(c.to, packed, c.channels, c.lanes())
}

func (c *canvas) drawBytes() {
	across := [2]ymm{load(c.weightRow(0, 0)), load(c.weightRow(0, 1))}
	var shares [2]ymm
	for y := range shares {
		share := func(x int) ymm {
			return c.addProduct(load(c.held(c.constant(fixedPoint))), across[x], c.weightRow(1, y))
		}
		shares[y] = pairOfWords(share(0), share(1))
	}
	// With the bits of a power of two added, a sum is a float, whose halves round to even.
	bias := fixedPoint / 1.5
	c.drawLevels(int(bias), func(line byteLine, mine func(ymm) ymm) ymm {
		sum := apply(build.VPADDD, c.held(c.constant(bias)), line(0, mine(shares[0])))
		return c.integers(apply(build.VPADDD, line(1, mine(shares[1])), sum))
	})
}

func (c *canvas) drawCubicBytes() {
	whole := func(x int) ymm { return c.add(load(c.weightRow(0, x)), c.constant(fixedPoint)) }
	across := [2]ymm{pairOfWords(whole(0), whole(1)), pairOfWords(whole(2), whole(3))}
	var down [4]ymm
	for y := range down {
		down[y] = c.mul(load(c.weightRow(1, y)), c.constant(1/weightUnit))
	}
	c.drawLevels(0, func(line byteLine, mine func(ymm) ymm) ymm {
		left, right := mine(across[0]), mine(across[1])
		return c.integers(c.weighed(func(y int) (op, ymm) { return mine(down[y]), c.floats(line(y, left, right)) }))
	})
}

// greyBlocks loads the blocks of one channel, 4 bytes of each to a register: a
// whole block of 2×2, or a line of one of 4×4.
func (c *canvas) greyBlocks() []ymm {
	lines := 4 / c.taps // in a register
	half := func(first int) []ymm {
		parts := make([]ymm, c.taps/lines)
		for k := range 4 {
			o := offsetOf(c.offset, c.i, first+k)
			for y, line := range c.lines {
				switch part, place := &parts[y/lines], operand.U8(k*lines+y%lines); {
				case place == 0: // the upper line of 2×2 has bytes after it
					*part = low(x86.VMOVSS, line.at(o))
				case c.taps == 2:
					build.VPINSRW(place, line.at(o), (*part).AsX(), (*part).AsX())
				default:
					build.VPINSRD(place, line.at(o), (*part).AsX(), (*part).AsX())
				}
			}
		}
		return parts
	}
	lower, upper := half(0), half(4)
	for k, part := range lower {
		build.VINSERTI128(operand.U8(1), upper[k].AsX(), part, part)
	}
	return lower
}

// lineSums weighs bytes by pairs of integers. place says where in its half a lane finds its tap x.
func (c *canvas) lineSums(bytes ymm, pairs []ymm, place func(lane, x int) int) (sum ymm) {
	for k, pair := range pairs {
		const clearedByte = 0x80
		words := apply(build.VPSHUFB, c.held(table(2, func(i int) uint64 { return clearedByte<<8 | uint64(place(i/2%4, 2*k+i%2)) })), bytes)
		if term := apply(build.VPMADDWD, pair, words); k == 0 {
			sum = term
		} else {
			sum = apply(build.VPADDD, term, sum)
		}
	}
	return sum
}
