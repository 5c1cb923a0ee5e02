package avx2

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
	"github.com/mmcloughlin/avo/x86"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
)

func cells(v vector) {
	v.routine("blendInterleaved", v.blendInterleaved)
	v.routine("slopeInterleaved", v.slopeInterleaved)
	v.routine("blendBytes", v.blendBytes)
	for i, shape := range []string{"Squares", "Cubes"} {
		rank := 2 + i
		v.routine("blend"+shape, func() { v.blendCells(rank) })
		v.routine("slope"+shape, func() { v.slopeCells(rank) })
		v.routine("scatter"+shape, func() { v.scatterCells(rank) })
	}
}

// blendLoop emits a loop that stores a jet as rows of dst, and reports any NaN.
func (v vector) blendLoop(rank int, over string, src []array, interpolate func(interpolation) jet) {
	dst, offset, weight, ahead, nan := v.array("dst"), arrayOf("offset", 4), v.array("weight"), aheadOf(src), zero()
	v.eachByColumn(over, func(i reg.Register) {
		v.prefetchEvery([]int{2: 4, 3: 2}[rank], ahead, offset, i) // a cube's neighbours share fewer cache lines
		for c, value := range interpolate(v.newInterpolation(rank, offset, i, weight)) {
			store(dst.row(c, i), value)
			v.noteNaN(nan, value)
		}
	})
	build.VPTEST(nan, nan)
	build.SETNE(twin.Must(build.ReturnIndex(0).Resolve()).Addr)
}

func (v vector) blendCells(rank int) {
	src := lines(v.array("src"), rank)
	v.blendLoop(rank, "dst", src, func(n interpolation) jet { return n.cell(src) })
}

// interleavedCorners returns the left and the right pixel of each line of a square.
func (v vector) interleavedCorners() (left []array, corners [][]array) {
	left, right := lines(v.array("src"), 2), integer("right")
	return left, [][]array{{left[0], left[0].moved(right)}, {left[1], left[1].moved(right)}}
}

// interleavedCell loads pairs of channels where cell loads pairs of pixels.
func (n interpolation) interleavedCell(corners [][]array, pixel func(channels []ymm) jet) jet {
	var across []jet
	for _, line := range corners {
		p := n.pairs(line, n.offset, n.i)
		across = append(across, n.along(0, pixel(n.unzip(p[0])), pixel(n.unzip(p[1]))))
	}
	return n.along(1, across[0], across[1])
}

func (v vector) blendInterleaved() {
	left, corners := v.interleavedCorners()
	v.blendLoop(2, "offset", left, func(n interpolation) jet {
		return n.interleavedCell(corners, func(channels []ymm) jet { return channels })
	})
}

func (v vector) slopeInterleaved() {
	left, corners := v.interleavedCorners()
	g, offset, weight, slope, d, ahead := v.array("g"), arrayOf("offset", 4), v.array("weight"), v.array("slope"), v.array("d"), aheadOf(left)
	v.each("offset", func(i reg.Register) {
		v.prefetch(ahead, offset, i)
		weighed := func(channels []ymm) jet { return jet{v.mix(g.row(0, i), channels[0], g.row(1, i), channels[1])} }
		for axis, s := range v.newInterpolation(2, offset, i, weight, slope).interleavedCell(corners, weighed)[1:] {
			store(d.row(axis, i), v.add(s, d.row(axis, i)))
		}
	})
}

func (v vector) slopeCells(rank int) {
	g, src, offset := v.array("g"), lines(v.array("src"), rank), arrayOf("offset", 4)
	weight, slope, d := v.array("weight"), v.array("slope"), v.array("d")
	ahead := aheadOf(src)
	v.eachByColumn("g", func(i reg.Register) {
		v.prefetchEvery(2, ahead, offset, i) // the gradients leave less of the cache to the source
		slopes := v.newInterpolation(rank, offset, i, weight, slope).cell(src)[1:]
		gradient := load(g.at(i))
		for axis, s := range slopes {
			store(d.row(axis, i), v.addProduct(load(d.row(axis, i)), gradient, s))
		}
	})
}

func (v vector) blendBytes() {
	src, offset, dst, weight := lines(arrayOf("src", 1), 2), arrayOf("offset", 4), v.array("dst"), v.array("weight")
	// A load takes 8 bytes. So as to stay in the source, the upper line's begins
	// with its pair and the lower line's ends with it.
	right, early := integer("right"), copied(operand.U32(8))
	build.SUBQ(right, early)
	build.SUBQ(length("dst"), early)
	build.SUBQ(early, src[1].base)
	bytesOf := func(r reg.Register) ymm {
		x := build.XMM()
		build.VMOVQ(r, x)
		return apply(build.VPBROADCASTB, x)
	}
	// These shuffles make a pair of 32-bit pixels out of each load.
	upper := apply(build.VPADDB, table(1, func(i int) uint64 { return uint64(i&8 + i&3) }),
		and(bytesOf(right), table(8, func(int) uint64 { return 0xffffffff << 32 })))
	shuffles := []ymm{upper, apply(build.VPADDB, upper, bytesOf(early))}

	ahead := aheadOf(src)
	forChannels("dst", func(channels int) {
		v.eachByColumn("offset", func(i reg.Register) {
			v.prefetch(ahead, offset, i)
			pairs := single.pairs
			if v == double {
				pairs = halfPairs
			}
			var pixels []ymm
			for l, p := range pairs(src, offset, i) {
				pair := single.unzip([2]ymm{apply(build.VPSHUFB, shuffles[l], p[0]), apply(build.VPSHUFB, shuffles[l], p[1])})
				pixels = append(pixels, pair...)
			}
			n := v.newInterpolation(2, offset, i, weight)
			for c := range channels {
				pick := load(table(4, func(i int) uint64 { return 0x80808000 + uint64(4*(i%4)+c) }))
				value := func(k int) jet { return jet{v.floats(apply(build.VPSHUFB, pick, pixels[k]))} }
				store(dst.row(c, i), n.along(1, n.along(0, value(0), value(1)), n.along(0, value(2), value(3)))[0])
			}
		})
	})
}

// halfPairs is single.pairs for only the first 4 positions.
func halfPairs(lines []array, offset array, i reg.Register) [][2]ymm {
	loaded := make([][2]ymm, len(lines))
	for half := range 2 {
		first, second := offsetOf(offset, i, 2*half), offsetOf(offset, i, 2*half+1)
		for l, line := range lines {
			loaded[l][half] = blend(double.broadcast(line.at(first)), double.broadcast(line.at(second)), 0b1100)
		}
	}
	return loaded
}

// scatterCells goes in strides as its loop does, but through one chunk of positions
// after another, whose cells stay in the cache.
func (v vector) scatterCells(rank int) {
	lanes := twin.Loop.Int("Lanes")
	g, dst, offset, shares := v.array("g"), lines(v.array("dst"), rank), arrayOf("offset", 4), v.array("shares")
	n, ahead, i := length("g"), aheadOf(dst), zeroed()
	// add adds the positions from i on, so many strides of them.
	add := func(i reg.Register, strides int) {
		share := build.GP64()
		build.IMUL3Q(operand.U8(4*v.size), i, share)
		build.ADDQ(shares.base, share)
		// Over a chunk's passes, this prefetches at every other position.
		prefetched := copied(i)
		build.ANDQ(operand.U8(lanes-1), prefetched)
		build.IMUL3Q(operand.U8(strides-1), prefetched, prefetched)
		build.ADDQ(i, prefetched)
		for k := 0; k < strides; k += 2 {
			build.PREFETCHT1(ahead.at(offsetOf(offset, prefetched, k)))
		}
		for k := 0; k < strides*lanes; k += lanes {
			o, gradient := offsetOf(offset, i, k), v.broadcast(g.at(i).Offset(k*v.size))
			for z := range rank - 1 {
				v.addSquare(dst[2*z].at(o), dst[2*z+1].at(o), gradient, operand.Mem{Base: share, Disp: 4 * v.size * (k + z*pitch)})
			}
		}
	}
	const strides = 16
	chunk, rest, done := label("chunk"), label("rest"), label("done")
	mark(chunk)
	end := build.GP64()
	build.LEAQ(operand.Mem{Base: i, Disp: strides * lanes}, end)
	build.CMPQ(end, n)
	build.JGT(rest)
	build.SUBQ(operand.U8((strides-1)*lanes), end)
	count(i, end, 1, func() { add(i, strides) })
	build.ADDQ(operand.U8((strides-1)*lanes), i)
	build.JMP(chunk)
	mark(rest)
	build.CMPQ(i, n)
	build.JEQ(done)
	build.LEAQ(operand.Mem{Base: i, Disp: lanes}, end)
	count(i, end, 1, func() {
		j := copied(i)
		count(j, n, lanes, func() { add(j, 1) })
	})
	mark(done)
}

// addSquare adds gradient*shares to the pairs at upper and lower.
func (v vector) addSquare(upper, lower operand.Mem, gradient ymm, shares operand.Mem) {
	if v == double {
		square := low(x86.VMOVUPD, upper)
		build.VINSERTF128(operand.U8(1), lower, square, square)
		build.VADDPD(v.mul(gradient, shares), square, square)
		build.VMOVUPD(square.AsX(), upper)
		build.VEXTRACTF128(operand.U8(1), square, lower)
		return
	}
	x := build.XMM()
	build.VMOVSD(upper, x)
	build.VMOVHPS(lower, x, x)
	build.VFMADD231PS(shares, gradient.AsX(), x)
	build.VMOVLPS(x, upper)
	build.VMOVHPS(x, lower)
}
