package avx2

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// bundles emits the loops for many channels. A bundle of float32 is one vector.
func bundles(v vector) {
	if v != single {
		return
	}
	v.routine("bundle", v.bundle)
	v.routine("unbundle", func() { v.unbundle(func(to operand.Mem, x ymm) { store(to, x) }, nil) })
	v.routine("drain", func() {
		// A vector that overlaps the one before so adds only zeros again.
		none := zero()
		v.unbundle(func(to operand.Mem, x ymm) { store(to, v.add(x, to)) }, func(bundle operand.Mem) { store(bundle, none) })
	})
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
	box, planes, channel, thrice := v.array("box"), v.array("planes"), build.GP64(), build.GP64()
	build.IMUL3Q(operand.U8(v.size), argument("at", "Channel"), channel)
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
			soon := from(here.moved(ahead))
			for c := range v.lanes() {
				build.PREFETCHT1(soon(c))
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

func (v vector) bundle() {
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

// unbundle puts vectors of the planes, and then passes their bundles to done, if that is not nil.
func (v vector) unbundle(put func(to operand.Mem, x ymm), done func(bundle operand.Mem)) {
	v.eachOfPlanes(func(plane func(c int) operand.Mem, bundles operand.Mem) {
		for half := range 2 {
			var pixels [4]ymm
			for x := range pixels {
				pixels[x] = halves(bundles.Offset(32*x+16*half), bundles.Offset(32*(x+4)+16*half))
			}
			for c, row := range v.transposed(pixels) {
				put(plane(4*half+c), row)
			}
		}
		for x := 0; done != nil && x < v.lanes(); x++ {
			done(bundles.Offset(32 * x))
		}
	})
}
