package avx2

import (
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/reg"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/portable"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/vec"
)

// A canvas makes a vector of pixels at a time.
type canvas struct{ *portable.Canvas }

// prefetch fetches what the vector's twin in the next canvas will overwrite.
func (c canvas) prefetch() {
	ahead := c.To
	ahead.Base = c.Address(nil, c.To.At(c.Int("c", "Ahead")))
	for at := 0; at < c.Lanes*c.PixelBytes(); at += 64 {
		c.Prefetch(ahead.As(1).Next(at), 2)
	}
}

// put stores whole vectors of the destination.
func (c canvas) put(vectors ...vec.Vec) {
	c.Either(c.Argument("c", "Stream"), func(streams bool) {
		store := c.Stream
		if !streams {
			store = c.Write
			c.prefetch()
		}
		for k, x := range vectors {
			store(c.To.As(c.Size).Next(k*c.Lanes), x)
		}
	})
}

func copyPixels(v vec.V) {
	fill, sign := v.Array("fill"), v.NewInt(math.MinInt32).(reg.GPVirtual)
	portable.EachCanvas(v, []int{1}, func(walk *portable.Canvas) {
		c := canvas{walk}
		// point addresses pixel k of the vector, or the source's first if that one is Outside.
		point := func(k int) vec.Mem {
			o := build.GP64()
			do(build.ANDNL, c.Offsets.Next(k), sign.As32(), o.As32())
			return c.Lines[0].At(o)
		}
		c.Walk(func() {
			switch c.PixelBytes() {
			case 1:
				c.copyGrey(fill, point)
			case 4:
				c.copyWords(fill, point)
			default:
				c.copyEach(fill)
			}
		})
	})
}

func (c canvas) copyWords(fill vec.Mem, point func(k int) vec.Mem) {
	half := func(first int) vec.Vec {
		x := c.Load(point(first).As(4), 1)
		for k := 1; k < 4; k++ {
			do(build.VPINSRD, k, point(first+k), xmm(x), xmm(x))
		}
		return x
	}
	c.put(apply(build.VBLENDVPS, c.Read(c.Offsets), c.Broadcast(fill.As(4)), joined(half(0), half(4))))
}

func (c canvas) copyGrey(fill vec.Mem, point func(k int) vec.Mem) {
	c.prefetch()
	fills, pixels, outside := build.XMM(), build.XMM(), xmm(c.Load(c.Offsets, 4))
	do(build.VPBROADCASTB, fill, fills)
	build.VMOVUPS(fills, pixels)
	for k := range c.Lanes {
		do(build.VPINSRB, k, point(k), pixels, pixels)
	}
	do(build.VPACKSSDW, c.Offsets.Next(4), outside, outside)
	build.VPACKSSWB(outside, outside, outside)
	build.VPBLENDVB(outside, fills, pixels, pixels)
	c.Store(c.To, pixels, c.Lanes)
}

// copyEach moves a pixel in parts, so that it touches no other bytes.
func (c canvas) copyEach(fill vec.Mem) {
	c.prefetch()
	for k := range c.Lanes {
		o := build.GP64()
		do(build.MOVLQSX, c.Offsets.Next(k), o)
		from, to := c.Pointer(c.Lines[0].At(o)).As(1), c.To.As(1).Next(k*c.PixelBytes())
		build.TESTQ(o, o)
		do(build.CMOVQLT, fill.Base, from.Base)
		portable.InParts(c.PixelBytes(), func(first, bytes int) {
			if bytes == 16 {
				c.Store(to, c.Load(from, bytes), bytes)
			} else {
				c.StoreInt(to.Next(first).As(bytes), c.LoadInt(from.Next(first).As(bytes)))
			}
		})
	}
}

// A pixelPair is the pixels k and k+4 of a vector, which are worked on in the two halves of a register.
type pixelPair struct {
	k            int
	lower, upper vec.Int // their offsets
}

func (c canvas) pixelPair(k int) pixelPair {
	return pixelPair{k, c.LoadInt(c.Offsets.Next(k)), c.LoadInt(c.Offsets.Next(k + 4))}
}

// spread fills each half with its pixel's value, out of one for each pixel of the vector.
func (p pixelPair) spread(values vec.Operand) vec.Vec {
	return apply(build.VPERMILPS, p.k*0b01_01_01_01, values)
}

// read loads 8 or 16 bytes for each pixel, some bytes into a line of its block.
func (p pixelPair) read(line vec.Mem, at, bytes int) vec.Vec {
	lower, upper := line.At(p.lower).As(1).Next(at), line.At(p.upper).As(1).Next(at)
	if bytes == 8 {
		return blend(single.Broadcast(lower.As(8)), single.Broadcast(upper.As(8)), 0xf0)
	}
	return single.LoadHalves(lower, upper)
}

// early returns by how many bytes a load must begin too soon, so as to end with
// the block. Only the last line needs that: the others have a line after them.
func (c canvas) early(line, at, bytes int) int {
	if line < c.Taps-1 {
		return 0
	}
	return max(0, at+bytes-c.Taps*c.PixelBytes())
}

func drawFloats(v vec.V) {
	portable.DrawFloats(v, func(c *portable.Canvas, note func(vec.Vec)) {
		var pixels []vec.Vec
		switch {
		case c.Channels > 1:
			pixels = canvas{c}.interleavedFloats()
		case c.Taps == 2:
			pixels = portable.NewInterpolation(v, c.Weights).Planar(c.Lines, c.Offsets)
		default:
			pixels = []vec.Vec{canvas{c}.cubicPlane()}
		}
		for _, x := range pixels {
			note(x)
		}
		canvas{c}.put(pixels...)
	})
}

// cubicPlane loads whole lines of a block, and so sums down its columns first.
func (c canvas) cubicPlane() vec.Vec {
	columns := single.transposed(vec.List(4, func(k int) vec.Vec {
		p := c.pixelPair(k)
		return c.Weighed(c.Taps, func(y int) (_, _ vec.Operand) { return p.spread(c.Weight(1, y)), p.read(c.Lines[y], 0, 16) })
	}))
	return c.Weighed(c.Taps, func(x int) (_, _ vec.Operand) { return c.Weight(0, x), columns[x] })
}

// interleavedFloats works on all the channels of a pixel at once.
func (c canvas) interleavedFloats() []vec.Vec {
	pairs := vec.List(4, func(k int) vec.Vec {
		p := c.pixelPair(k)
		across := vec.List(c.Taps, func(x int) vec.Vec { return p.spread(c.Weight(0, x)) })
		return c.Weighed(c.Taps, func(y int) (_, _ vec.Operand) {
			return p.spread(c.Weight(1, y)), c.Weighed(c.Taps, func(x int) (_, _ vec.Operand) {
				early := c.early(y, x*c.PixelBytes(), 16)
				pixel := p.read(c.Lines[y], x*c.PixelBytes()-early, 16)
				if early > 0 {
					pixel = apply(build.VPSRLDQ, early, pixel)
				}
				return across[x], pixel
			})
		})
	})
	// Close the gaps within each half, and then put the lower halves first.
	closed := vec.List(c.Channels, func(k int) vec.Vec {
		return withinHalves(pairs, func(lane int) (input, from int) { return (4*k + lane) / c.Channels, (4*k + lane) % c.Channels })
	})
	return vec.List(c.Channels, func(k int) vec.Vec {
		a, b := 2*k, 2*k+1
		return apply(build.VPERM2F128, a/c.Channels|(2+b/c.Channels)<<4, closed[b%c.Channels], closed[a%c.Channels])
	})
}

// withinHalves is shuffled for 32-bit lanes that stay in their half, alike in both.
func withinHalves(inputs []vec.Vec, source func(lane int) (input, from int)) (out vec.Vec) {
	const unmoved = 0b11_10_01_00
	for k, x := range inputs {
		order, taken := unmoved, 0
		for lane := range 4 {
			if input, from := source(lane); input == k {
				order, taken = order&^(3<<(2*lane))|from<<(2*lane), taken|0x11<<lane
			}
		}
		if order != unmoved {
			x = apply(build.VPERMILPS, order, x)
		}
		switch {
		case taken == 0:
		case out == nil:
			out = x
		default:
			out = blend(out, x, taken)
		}
	}
	return out
}
