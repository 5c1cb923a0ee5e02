package avx2

import (
	"math"
	"slices"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
	"github.com/mmcloughlin/avo/x86"
)

// draw emits the second half of the fused path. Each routine is the one walk over
// a canvas, round a way to make a vector of pixels.
func draw(v vector) {
	if v != single {
		return
	}
	v.routine("copyFloats", func() { v.eachCanvas(v.size, []int{1}, (*canvas).copyPixels) })
	v.routine("copyBytes", func() { v.eachCanvas(1, []int{1}, (*canvas).copyPixels) })
	v.routine("drawFloats", func() {
		nan := zero()
		v.eachCanvas(v.size, []int{2, 4}, func(c *canvas) { c.drawFloats(nan) })
		build.VPTEST(nan, nan)
		build.SETNE(result(0))
	})
	v.routine("drawBytes", func() { v.eachCanvas(1, []int{2}, (*canvas).drawBytes) })
	v.routine("drawCubicBytes", func() { v.eachCanvas(1, []int{4}, (*canvas).drawCubicBytes) })
}

// A canvas emits the code for one size of block and one kind of pixel.
type canvas struct {
	vector
	taps, channels int
	element        int     // its size in bytes
	lines          []array // the source, from the start of each line of a block
	offset, weight array
	fill           reg.Register
	sign           reg.GPVirtual // of an offset

	// The constants that stay in registers, and those registers.
	constants []operand.Mem
	holders   []ymm

	// These are the vector at hand.
	i  reg.Register
	to operand.Mem
}

func canvasField(name string) operand.Mem { return argument("c", name) }

// eachCanvas emits a walk round body for each size of block and number of channels.
func (v vector) eachCanvas(element int, sizes []int, body func(*canvas)) {
	left := build.AllocLocal(8) // of the strip at hand
	build.MOVQ(operand.U32(0), left)
	forEachOf(canvasField("Taps"), sizes, func(taps int) {
		forEachValue(canvasField("Channels"), 4, func(channels int) {
			c := &canvas{vector: v, taps: taps, channels: channels, element: element, lines: []array{arrayOf("src", element)}}
			for range taps - 1 {
				c.lines = append(c.lines, c.lines[len(c.lines)-1].moved(copied(canvasField("SourceDown"))))
			}
			if taps == 1 {
				c.fill, c.sign = base("fill"), copied(operand.I32(math.MinInt32))
			}
			strip, setUp, done := label("strip"), label("setUp"), label("drawn")
			build.JMP(setUp)
			mark(strip)
			c.walk(left, body)
			right := copied(left)
			build.ADDQ(canvasField("Strip"), right)
			build.MOVQ(right, left)
			build.CMPQ(right, canvasField("Width"))
			build.JLT(strip)
			build.JMP(done)
			mark(setUp) // which comes last, when the constants are known
			for k, constant := range c.constants {
				build.VMOVUPS(constant, c.holders[k])
			}
			build.JMP(strip)
			mark(done)
		})
	})
}

// held returns a constant in a register, if the size of block leaves some to spare.
func (c *canvas) held(constant operand.Mem) op {
	if c.taps > 2 {
		return constant
	}
	if !slices.Contains(c.constants, constant) {
		c.constants, c.holders = append(c.constants, constant), append(c.holders, build.YMM())
	}
	return c.holders[slices.Index(c.constants, constant)]
}

// walk goes down a strip.
func (c *canvas) walk(left operand.Mem, body func(*canvas)) {
	dst, next, ahead := arrayOf("dst", c.element), arrayOf("next", 4), c.lines[c.taps-1].moved(copied(canvasField("SourceAhead")))
	column := copied(left)
	c.offset = arrayOf("offset", 4).moved(column)
	if c.taps > 1 {
		c.weight = c.array("weight").moved(column)
	}
	next.advance(column)
	build.IMUL3Q(operand.U8(c.channels), column, column)
	dst.advance(column)
	// Some pixels of each cache line are prefetched, and other ones in each line of the canvas.
	pixelBytes, every := c.channels*c.element, 4
	if pixelBytes > 8 || pixelBytes > 2 && c.taps > 1 {
		every = 2
	}
	line := copied(canvasField("Height"))
	top := label("line")
	mark(top)
	turn := copied(line)
	build.ANDQ(operand.U8(every-1), turn)
	next.advance(turn)
	cover(canvasField("Strip"), c.lanes(), func(i reg.Register) {
		for k := 0; k < c.lanes(); k += every {
			build.PREFETCHT1(ahead.at(offsetOf(next, i, k)))
		}
		c.i, c.to = i, dst.at(i)
		if c.channels > 1 {
			first := build.GP64()
			build.IMUL3Q(operand.U8(c.channels), i, first)
			c.to = dst.at(first)
		}
		body(c)
	})
	width, turn := copied(canvasField("Width")), copied(line)
	c.offset.advance(width)
	if c.taps > 1 {
		c.weight.advance(width)
	}
	build.ANDQ(operand.U8(every-1), turn)
	build.SUBQ(turn, width)
	next.advance(width)
	dst.advance(copied(canvasField("Down")))
	build.DECQ(line)
	build.JNE(top)
}

// prefetchCanvas fetches what the vector's twin in the next canvas will overwrite.
func (c *canvas) prefetchCanvas() {
	ahead := c.to
	ahead.Base = array{c.to.Base, c.element}.moved(copied(canvasField("Ahead"))).base
	for at := 0; at < c.lanes()*c.channels*c.element; at += 64 {
		build.PREFETCHT1(ahead.Offset(at))
	}
}

// put stores whole vectors of the destination.
func (c *canvas) put(vectors ...ymm) {
	each := func(move func(...op)) {
		for k, x := range vectors {
			move(x, c.to.Offset(32*k))
		}
	}
	either(canvasField("Stream"), func() { each(func(o ...op) { build.VMOVNTPS(o[0], o[1]) }) }, func() { c.prefetchCanvas(); each(build.VMOVUPS) })
}

func (c *canvas) copyPixels() {
	size := c.channels * c.element
	if size == 4 {
		c.put(choice(load(c.offset.at(c.i)), c.broadcast(operand.Mem{Base: c.fill}), c.collectWords()))
		return
	}
	c.prefetchCanvas()
	if size == 1 {
		c.copyGrey()
		return
	}
	for k := range c.lanes() {
		o, from := build.GP64(), build.GP64()
		build.MOVLQSX(c.offset.at(c.i).Offset(4*k), o)
		build.LEAQ(c.lines[0].at(o), from)
		build.TESTQ(o, o)
		build.CMOVQLT(c.fill, from)
		moveBytes(c.to.Offset(k*size), operand.Mem{Base: from}, size)
	}
}

// pointOf addresses pixel k of the vector, or the source's first if that one is Outside.
func (c *canvas) pointOf(k int) operand.Mem {
	o := build.GP64()
	build.ANDNL(c.offset.at(c.i).Offset(4*k), c.sign.As32(), o.As32())
	return c.lines[0].at(o)
}

// collectWords loads pixels of 4 bytes.
func (c *canvas) collectWords() ymm {
	half := func(first int) ymm {
		x := low(x86.VMOVSS, c.pointOf(first))
		for k := 1; k < 4; k++ {
			build.VPINSRD(operand.U8(k), c.pointOf(first+k), x.AsX(), x.AsX())
		}
		return x
	}
	pixels := half(0)
	build.VINSERTI128(operand.U8(1), half(4).AsX(), pixels, pixels)
	return pixels
}

func (c *canvas) copyGrey() {
	fill, pixels, outside := build.XMM(), build.XMM(), build.XMM()
	build.VPBROADCASTB(operand.Mem{Base: c.fill}, fill)
	build.VMOVUPS(fill, pixels)
	for k := range c.lanes() {
		build.VPINSRB(operand.U8(k), c.pointOf(k), pixels, pixels)
	}
	build.VMOVUPS(c.offset.at(c.i), outside)
	build.VPACKSSDW(c.offset.at(c.i).Offset(16), outside, outside)
	build.VPACKSSWB(outside, outside, outside)
	build.VPBLENDVB(outside, fill, pixels, pixels)
	build.VMOVQ(pixels, c.to)
}

// moveBytes copies n bytes, and touches no others.
func moveBytes(to, from operand.Mem, n int) {
	r, moved := build.GP64(), 0
	switch {
	case n == 0:
		return
	case n >= 16:
		store(to, low(x86.VMOVUPS, from).AsX())
		moved = 16
	case n >= 8:
		build.MOVQ(from, r)
		build.MOVQ(r, to)
		moved = 8
	case n >= 4:
		build.MOVL(from, r.As32())
		build.MOVL(r.As32(), to)
		moved = 4
	case n >= 2:
		build.MOVWLZX(from, r.As32())
		build.MOVW(r.As16(), to)
		moved = 2
	default:
		build.MOVBLZX(from, r.As32())
		build.MOVB(r.As8(), to)
		moved = 1
	}
	moveBytes(to.Offset(moved), from.Offset(moved), n-moved)
}

// halves loads 16 bytes into each half of a register.
func halves(lower, upper operand.Mem) ymm {
	r := low(x86.VMOVUPS, lower)
	build.VINSERTF128(operand.U8(1), upper, r, r)
	return r
}

// A pixelPair is the pixels k and k+4 of a vector, which are worked on in the two halves of a register.
type pixelPair struct {
	k            int
	lower, upper reg.Register // their offsets
}

func (c *canvas) pixelPair(k int) pixelPair {
	return pixelPair{k, offsetOf(c.offset, c.i, k), offsetOf(c.offset, c.i, k+4)}
}

// spread fills each half with its pixel's value, out of one for each pixel of the vector.
func (d pixelPair) spread(values op) ymm {
	return apply(build.VPERMILPS, operand.U8(d.k*0b01_01_01_01), values)
}

// read loads 8 or 16 bytes for each pixel, some bytes into a line of its block.
func (d pixelPair) read(line array, at, bytes int) ymm {
	lower, upper := line.at(d.lower).Offset(at), line.at(d.upper).Offset(at)
	if bytes == 8 {
		return blend(double.broadcast(lower), double.broadcast(upper), 0xf0)
	}
	return halves(lower, upper)
}

// early returns by how many bytes a load must begin too soon, so as to end with
// the block. Only the last line needs that: the others have a line after them.
func (c *canvas) early(line, at, bytes int) int {
	if line < c.taps-1 {
		return 0
	}
	return max(0, at+bytes-c.taps*c.channels*c.element)
}

// weighed returns the sum of the taps' weights times their values.
func (c *canvas) weighed(term func(k int) (weight op, value ymm)) (sum ymm) {
	for k := range c.taps {
		if weight, value := term(k); k == 0 {
			sum = c.mul(value, weight)
		} else {
			c.addProduct(sum, value, weight)
		}
	}
	return sum
}

func (c *canvas) weightRow(axis, k int) operand.Mem { return c.weight.row(axis*c.taps+k, c.i) }

func (c *canvas) drawFloats(nan ymm) {
	var pixels []ymm
	switch {
	case c.channels > 1:
		pixels = c.interleavedFloats()
	case c.taps == 2:
		pixels = c.newInterpolation(2, c.offset, c.i, c.weight).cell(c.lines)
	default:
		pixels = []ymm{c.cubicPlane()}
	}
	for _, x := range pixels {
		c.noteNaN(nan, x)
	}
	c.put(pixels...)
}

// cubicPlane loads whole lines of a block, and so sums down its columns first.
func (c *canvas) cubicPlane() ymm {
	var sums [4]ymm
	for k := range sums {
		d := c.pixelPair(k)
		sums[k] = c.weighed(func(y int) (op, ymm) { return d.spread(c.weightRow(1, y)), d.read(c.lines[y], 0, 16) })
	}
	columns := c.transposed(sums)
	return c.weighed(func(x int) (op, ymm) { return c.weightRow(0, x), columns[x] })
}

// interleavedFloats works on all the channels of a pixel at once.
func (c *canvas) interleavedFloats() []ymm {
	var duos [4]ymm
	for k := range duos {
		d := c.pixelPair(k)
		var across []ymm
		for x := range c.taps {
			across = append(across, d.spread(c.weightRow(0, x)))
		}
		duos[k] = c.weighed(func(y int) (op, ymm) {
			return d.spread(c.weightRow(1, y)), c.weighed(func(x int) (op, ymm) {
				at := x * c.channels * c.element
				early := c.early(y, at, 16)
				pixel := d.read(c.lines[y], at-early, 16)
				if early > 0 {
					build.VPSRLDQ(operand.U8(early), pixel, pixel)
				}
				return across[x], pixel
			})
		})
	}
	// Close the gaps within each half, and then put the lower halves first.
	closed, out := make([]ymm, c.channels), make([]ymm, c.channels)
	for k := range closed {
		closed[k] = withinHalves(duos[:], func(lane int) (input, from int) { return (4*k + lane) / c.channels, (4*k + lane) % c.channels })
	}
	for k := range out {
		a, b := 2*k, 2*k+1
		out[k] = build.YMM()
		build.VPERM2F128(operand.U8(a/c.channels|(2+b/c.channels)<<4), closed[b%c.channels], closed[a%c.channels], out[k])
	}
	return out
}

// withinHalves is shuffled for 32-bit lanes that stay in their half, alike in both.
func withinHalves(inputs []ymm, source func(lane int) (input, from int)) (out ymm) {
	const unmoved = 0b11_10_01_00
	for k, x := range inputs {
		order, taken := uint8(unmoved), uint8(0)
		for lane := range 4 {
			if input, from := source(lane); input == k {
				order, taken = order&^(3<<(2*lane))|uint8(from)<<(2*lane), taken|0x11<<lane
			}
		}
		if order != unmoved {
			x = apply(build.VPERMILPS, operand.U8(order), x)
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
