package avx2

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
	"github.com/mmcloughlin/avo/x86"
)

// bundles emits the loops for many channels. A bundle of float32 is one vector.
func bundles(v vector) {
	if v != single {
		return
	}
	v.routine("bundle", func() { byLayout(v.bundlePixels, v.bundlePlanes) })
	v.routine("unbundle", func() { byLayout(func() { v.unbundlePixels(overwrite) }, func() { v.unbundlePlanes(overwrite) }) })
	v.routine("drain", func() { byLayout(func() { v.unbundlePixels(accumulate) }, func() { v.unbundlePlanes(accumulate) }) })
	v.routine("blendBundles", func() {
		nan := zero()
		v.eachBundleCell("dst", "shares", func(dst, shares operand.Mem, corners []operand.Mem) {
			sum := v.mul(v.broadcast(shares), corners[0])
			for k := 1; k < len(corners); k++ {
				v.addProduct(sum, v.broadcast(shares.Offset(k*v.size)), corners[k])
			}
			store(dst, sum)
			build.VORPS(v.compare(sum, unordered, sum), nan, nan)
		})
		build.VPTEST(nan, nan)
		build.SETNE(result(0))
	})
	v.routine("scatterBundles", func() {
		v.eachBundleCell("g", "shares", func(g, shares operand.Mem, corners []operand.Mem) {
			gradient := load(g)
			for k, corner := range corners {
				sum := v.broadcast(shares.Offset(k * v.size))
				build.VFMADD213PS(corner, gradient, sum)
				store(corner, sum)
			}
		})
	})
	v.routine("dotBundles", func() {
		v.eachBundleCell("g", "dots", func(g, dots operand.Mem, corners []operand.Mem) {
			gradient := load(g)
			pairSums := func(a, b ymm) ymm { parts := v.unzip([2]ymm{a, b}); return v.add(parts[0], parts[1]) }
			line := func(k int) ymm { return pairSums(v.mul(gradient, corners[k]), v.mul(gradient, corners[k+1])) }
			halves := pairSums(line(0), line(2))
			sums := upperHalf(halves)
			build.VADDPS(halves.AsX(), sums, sums)
			build.VADDPS(dots, sums, sums)
			store(dots, sums)
		})
	})
}

// eachBundleCell gives body, for each cell, its bundle of one slice, its 4 values of another, and its corners.
func (v vector) eachBundleCell(bundles, fours string, body func(bundle, four operand.Mem, corners []operand.Mem)) {
	offset, bundle, four, back := arrayOf("offset", 4), base(bundles), base(fours), integer("origin")
	build.NEGQ(back)
	box, i := lines(v.array("box").moved(back), 2), zeroed()
	count(i, length("offset"), 1, func() {
		o := offsetOf(offset, i, 0)
		body(operand.Mem{Base: bundle}, operand.Mem{Base: four}, []operand.Mem{box[0].at(o), box[0].at(o).Offset(32), box[1].at(o), box[1].at(o).Offset(32)})
		build.ADDQ(operand.U8(32), bundle)
		build.ADDQ(operand.U8(4*v.size), four)
	})
}

// eachOfPlanes walks planes and their box together. body gets a vector's place in
// a plane, and its first bundle.
func (v vector) eachOfPlanes(body func(plane func(c int) operand.Mem, bundles operand.Mem)) {
	box, planes, channel, thrice := v.array("box"), v.array("pixels"), build.GP64(), build.GP64()
	build.IMUL3Q(operand.U8(v.size), copied(argument("at", "Channel")), channel)
	build.IMUL3Q(operand.U8(3), channel, thrice)
	width, down, ahead := copied(argument("at", "Width")), copied(argument("at", "Down")), copied(argument("at", "Ahead"))
	from := func(first array) func(c int) operand.Mem {
		bases := []reg.Register{first.base, array{first.base, 4}.moved(channel).base}
		return func(c int) operand.Mem {
			b := bases[c/4]
			return []operand.Mem{{Base: b}, {Base: b, Index: channel, Scale: 1}, {Base: b, Index: channel, Scale: 2}, {Base: b, Index: thrice, Scale: 1}}[c%4]
		}
	}
	bundleAt := func(i reg.Register) array {
		first := build.GP64()
		build.IMUL3Q(operand.U8(v.lanes()), i, first)
		return box.moved(first)
	}
	count(zeroed(), argument("at", "Height"), 1, func() {
		cover(width, v.lanes(), func(i reg.Register) {
			here := planes.moved(i)
			prefetched := from(here.moved(ahead))
			for c := range v.lanes() {
				build.PREFETCHT1(prefetched(c))
			}
			body(from(here), operand.Mem{Base: bundleAt(i).base})
		})
		build.MOVQ(bundleAt(width).base, box.base)
		planes.advance(down)
	})
}

// transposed transposes the 4×4 values in each half of 4 registers.
func (v vector) transposed(rows [4]ymm) [4]ymm {
	front, back := v.unzip([2]ymm(rows[:2])), v.unzip([2]ymm(rows[2:]))
	even, odd := v.unzip([2]ymm{front[0], back[0]}), v.unzip([2]ymm{front[1], back[1]})
	return [4]ymm{even[0], odd[0], even[1], odd[1]}
}

func (v vector) bundlePlanes() {
	v.eachOfPlanes(func(plane func(c int) operand.Mem, bundles operand.Mem) {
		for half := range 2 {
			var rows [4]ymm
			for c := range rows {
				rows[c] = halves(plane(c).Offset(16*half), plane(c+4).Offset(16*half))
			}
			for x, bundle := range v.transposed(rows) {
				store(bundles.Offset(32*(4*half+x)), bundle)
			}
		}
	})
}

// unbundlePlanes clears the box if it adds. A vector that overlaps the one before so adds only zeros again.
func (v vector) unbundlePlanes(adds bool) {
	none := zero()
	v.eachOfPlanes(func(plane func(c int) operand.Mem, bundles operand.Mem) {
		for half := range 2 {
			var pixels [4]ymm
			for x := range pixels {
				pixels[x] = halves(bundles.Offset(32*x+16*half), bundles.Offset(32*(x+4)+16*half))
			}
			for c, row := range v.transposed(pixels) {
				if adds {
					row = v.add(row, plane(4*half+c))
				}
				store(plane(4*half+c), row)
			}
		}
		for x := 0; adds && x < v.lanes(); x++ {
			store(bundles.Offset(32*x), none)
		}
	})
}

// byLayout emits the code for a Rectangle's two layouts.
func byLayout(interleaved, planar func()) {
	other, done := label("planar"), label("done")
	build.CMPQ(argument("at", "Channel"), operand.U8(1))
	build.JNE(other)
	interleaved()
	build.JMP(done)
	mark(other)
	planar()
	mark(done)
}

// eachOfPixels walks interleaved pixels and their box together.
func (v vector) eachOfPixels(body func(pixel, bundle operand.Mem)) {
	box, line := base("box"), v.array("pixels")
	width, right, down, ahead := copied(argument("at", "Width")), copied(argument("at", "Right")), copied(argument("at", "Down")), copied(argument("at", "Ahead"))
	count(zeroed(), argument("at", "Height"), 1, func() {
		pixel := array{copied(line.base), v.size}
		count(zeroed(), width, 1, func() {
			build.PREFETCHT1(pixel.at(ahead))
			body(operand.Mem{Base: pixel.base}, operand.Mem{Base: box})
			pixel.advance(right)
			build.ADDQ(operand.U8(32), box)
		})
		line.advance(down)
	})
}

func (v vector) bundlePixels() {
	present := apply(build.VPCMPGTD, table(4, func(i int) uint64 { return uint64(i) }), apply(build.VPBROADCASTD, argument("at", "Channels")))
	v.eachOfPixels(func(pixel, bundle operand.Mem) {
		values := build.YMM()
		build.VMASKMOVPS(pixel, present, values)
		store(bundle, values)
	})
}

// unbundlePixels stores a pixel in parts, as masked stores are slow on AMD.
func (v vector) unbundlePixels(adds bool) {
	none := zero()
	forEachValue(argument("at", "Channels"), v.lanes(), func(channels int) {
		v.eachOfPixels(func(pixel, bundle operand.Mem) {
			for at, bytes := 0, 32; at < channels*v.size; bytes /= 2 {
				if at+bytes > channels*v.size {
					continue
				}
				part := loadFirst(bundle.Offset(at), bytes)
				if adds {
					part = v.add(part, loadFirst(pixel.Offset(at), bytes))
				}
				storeFirst(pixel.Offset(at), part, bytes)
				at += bytes
			}
			if adds {
				store(bundle, none)
			}
		})
	})
}

// loadFirst loads 4, 8, 16 or 32 bytes, and clears the rest of a register.
func loadFirst(from operand.Mem, n int) ymm {
	switch n {
	case 4:
		return low(x86.VMOVSS, from)
	case 8:
		return low(x86.VMOVSD, from)
	case 16:
		return low(x86.VMOVUPS, from)
	}
	return load(from)
}
