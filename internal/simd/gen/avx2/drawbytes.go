package avx2

import (
	"slices"

	"github.com/mmcloughlin/avo/build"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/portable"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/vec"
)

var (
	weightUnit = float64(int(1) << twin.Loop.Int("WeightBits"))
	// fixedPoint is the float whose last place is that of a weight. Added to it, a
	// weight is rounded, and its lower 16 bits are the integer.
	fixedPoint = 1.5 * (1 << 23) / weightUnit
)

// A byteCanvas keeps some constants in registers, if its size of block leaves some to spare.
type byteCanvas struct {
	canvas
	constants []vec.Constant
	holders   []vec.Vec
}

func eachByteCanvas(v vec.V, taps int, body func(*byteCanvas)) {
	portable.EachCanvas(v, []int{taps}, func(walk *portable.Canvas) {
		c, setUp, done := &byteCanvas{canvas: canvas{walk}}, v.NewLabel(), v.NewLabel()
		v.Jump(setUp)
		start := v.Here()
		c.Walk(func() { body(c) })
		v.Jump(done)
		v.Mark(setUp) // which comes last, when the constants are known
		for k, constant := range c.constants {
			v.Into(c.holders[k], vec.Copy, constant)
		}
		v.Jump(start)
		v.Mark(done)
	})
}

func (c *byteCanvas) held(constant vec.Constant) vec.Operand {
	if c.Taps > 2 {
		return constant
	}
	if !slices.Contains(c.constants, constant) {
		c.constants, c.holders = append(c.constants, constant), append(c.holders, build.YMM())
	}
	return c.holders[slices.Index(c.constants, constant)]
}

// pairOfWords joins the lower 16 bits of each lane of a and of b.
func pairOfWords(a, b vec.Vec) vec.Vec {
	return apply(build.VPBLENDW, 0b10101010, apply(build.VPSLLD, 16, b), a)
}

// A byteLine weighs line y of the blocks by pairs of integers, one pair for two taps.
type byteLine func(y int, pairs ...vec.Vec) (sums vec.Vec)

// drawLevels emits a vector of pixels. level blends one register of them: all the pixels
// if there is one channel, and otherwise all the channels of a pixelPair. mine makes that
// register's weights out of one for each pixel. level's results have bias added.
func (c *byteCanvas) drawLevels(bias int, level func(line byteLine, mine func(weights vec.Operand) vec.Vec) vec.Vec) {
	// words packs two results, with saturation.
	words := func(a, b vec.Vec) vec.Vec {
		packed := apply(build.VPACKSSDW, b, a)
		if bias != 0 {
			packed = apply(build.VPSUBW, c.held(c.Table(2, func(int) int { return bias })), packed)
		}
		return packed
	}
	if c.Channels == 1 {
		blocks := c.greyBlocks()
		levels := level(func(y int, pairs ...vec.Vec) vec.Vec {
			return c.lineSums(blocks[y*c.Taps/4], pairs, func(lane, x int) int { return 4*lane + y*c.Taps%4 + x })
		}, inRegister)
		levels = words(levels, levels)
		c.prefetch()
		storeHalves(c.V, c.To, apply(build.VPACKUSWB, levels, levels), 4)
		return
	}
	levels := func(k int) vec.Vec {
		p, bytes := c.pixelPair(k), 4*c.Taps
		return level(func(y int, pairs ...vec.Vec) vec.Vec {
			early := c.early(y, 0, bytes)
			return c.lineSums(p.read(c.Lines[y], -early, bytes), pairs, func(lane, x int) int { return early + x*c.Channels + min(lane, c.Channels-1) })
		}, p.spread)
	}
	front := words(levels(0), levels(1))
	packed := apply(build.VPACKUSWB, words(levels(2), levels(3)), front)
	if c.Channels == 4 {
		c.put(packed)
		return
	}
	c.prefetch()
	storePacked(c.V, c.To, packed, c.Channels)
}

func drawBytes(v vec.V) {
	eachByteCanvas(v, 2, func(c *byteCanvas) {
		across := [2]vec.Vec{v.Read(c.Weight(0, 0)), v.Read(c.Weight(0, 1))}
		shares := vec.List(2, func(y int) vec.Vec {
			share := func(x int) vec.Vec {
				return v.AddProduct(v.New(c.held(v.Constant(fixedPoint))), across[x], c.Weight(1, y))
			}
			return pairOfWords(share(0), share(1))
		})
		// With the bits of a power of two added, a sum is a float, whose halves round to even.
		bias := fixedPoint / 1.5
		c.drawLevels(int(bias), func(line byteLine, mine func(vec.Operand) vec.Vec) vec.Vec {
			sum := v.Do(vec.AddInt32, line(0, mine(shares[0])), c.held(v.Constant(bias)))
			return v.Do(vec.RoundToInt, v.Do(vec.AddInt32, sum, line(1, mine(shares[1]))))
		})
	})
}

func drawCubicBytes(v vec.V) {
	eachByteCanvas(v, 4, func(c *byteCanvas) {
		whole := func(x int) vec.Vec { return v.Add(fixedPoint, c.Weight(0, x)) }
		across := [2]vec.Vec{pairOfWords(whole(0), whole(1)), pairOfWords(whole(2), whole(3))}
		down := vec.List(4, func(y int) vec.Vec { return v.Mul(1/weightUnit, c.Weight(1, y)) })
		c.drawLevels(0, func(line byteLine, mine func(vec.Operand) vec.Vec) vec.Vec {
			left, right := mine(across[0]), mine(across[1])
			return v.Do(vec.RoundToInt, v.Weighed(4, func(y int) (_, _ vec.Operand) { return mine(down[y]), v.Do(vec.ToFloat, line(y, left, right)) }))
		})
	})
}

// greyBlocks loads the blocks of one channel, 4 bytes of each to a register: a whole block of 2×2, or a line of one of 4×4.
func (c *byteCanvas) greyBlocks() []vec.Vec {
	lines := 4 / c.Taps // in a register
	half := func(first int) []vec.Vec {
		parts := make([]vec.Vec, c.Taps/lines)
		for k := range 4 {
			o := c.LoadInt(c.Offsets.Next(first + k))
			for y, line := range c.Lines {
				if part, place := &parts[y/lines], k*lines+y%lines; place == 0 { // the upper line of 2×2 has bytes after it
					*part = c.Load(line.At(o), 4)
				} else {
					do(map[int]any{2: build.VPINSRW, 4: build.VPINSRD}[c.Taps], place, line.At(o), xmm(*part), xmm(*part))
				}
			}
		}
		return parts
	}
	lower, upper := half(0), half(4)
	return vec.List(len(lower), func(k int) vec.Vec { return joined(lower[k], upper[k]) })
}

// lineSums weighs bytes by pairs of integers. place says where in its half a lane finds its tap x.
func (c *byteCanvas) lineSums(bytes vec.Vec, pairs []vec.Vec, place func(lane, x int) int) (sum vec.Vec) {
	for k, pair := range pairs {
		words := c.PickBytes(bytes, c.held(c.Table(2, func(i int) int { return 0x8000 | place(i/2%4, 2*k+i%2) })))
		if term := apply(build.VPMADDWD, pair, words); k == 0 {
			sum = term
		} else {
			sum = c.Do(vec.AddInt32, sum, term)
		}
	}
	return sum
}
