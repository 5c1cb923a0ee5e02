package avx2

import (
	"math"
	"math/bits"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
)

// The fields of a node.
const (
	leftField = iota
	topField
	rightField
	bottomField
	areaField
	nodeFields
)

func nmsTree(v vector) {
	if v == single {
		v.routine("packBoxes", packBoxes)
		v.routine("spanBoxes", spanBoxes)
		v.routine("locateBoxes", locateBoxes)
	}
	v.routine("encloseNodes", v.encloseNodes)
	v.routine("firstLive", firstLive)
	v.routine("compareNodes", v.compareNodes)
	v.routine("expandVisits", expandVisits)
}

// timesFanOut is the shift that multiplies by fanOut.
func timesFanOut() operand.U8 { return operand.U8(bits.TrailingZeros(uint(fanOut))) }

// entries addresses one field of a node, from some entry on.
type entries func(field int) operand.Mem

func (v vector) entries(node reg.Register, first int) entries {
	return func(field int) operand.Mem { return operand.Mem{Base: node, Disp: (field*fanOut + first) * v.size} }
}

func (v vector) nodeSize() operand.U32 { return operand.U32(nodeFields * fanOut * v.size) }

// eachEntry runs body on each vector of entries of the argument nodes.
func (v vector) eachEntry(body func(entries)) {
	node := base("nodes")
	upTo(length("nodes"), 1, func(reg.Register) {
		for first := 0; first < fanOut; first += v.lanes() {
			body(v.entries(node, first))
		}
		build.ADDQ(v.nodeSize(), node)
	})
}

// pointee returns the elements of a pointer argument.
func (v vector) pointee(name string) func(i int) operand.Mem {
	p := operand.Mem{Base: integer(name)}
	return func(i int) operand.Mem { return p.Offset(i * v.size) }
}

// gatherBoxes returns the first numbers of eight items' boxes, their second, and so on.
func gatherBoxes(boxes array, items reg.Register) (rows [4]ymm) {
	box := func(e int) operand.Mem {
		i := build.GP64()
		build.MOVL(operand.Mem{Base: items, Disp: 8 * e}, i.As32())
		build.ADDQ(i, i)
		return boxes.at(i)
	}
	for e := range rows {
		rows[e] = build.YMM()
		build.VBROADCASTF128(box(e), rows[e])
		build.VINSERTF128(operand.U8(1), box(e+4), rows[e], rows[e])
	}
	for range 2 { // two rounds of interleaving transpose each half
		rows = [4]ymm{
			apply(build.VUNPCKLPS, rows[2], rows[0]), apply(build.VUNPCKHPS, rows[2], rows[0]),
			apply(build.VUNPCKLPS, rows[3], rows[1]), apply(build.VUNPCKHPS, rows[3], rows[1]),
		}
	}
	return rows
}

func packBoxes() {
	v := single
	halfBoxes, items, format := arrayOf("boxes", 8), base("items"), v.pointee("format")
	f0, f1, f2 := v.broadcast(format(0)), v.broadcast(format(1)), v.broadcast(format(2))
	inf, largest := v.constant(math.Inf(1)), zero()
	v.eachEntry(func(to entries) {
		numbers := gatherBoxes(halfBoxes, items)
		var sides [2]ymm
		for axis := range sides {
			a, b := numbers[axis], numbers[axis+2]
			a, b = v.add(a, v.mul(f0, b)), v.add(v.mul(f1, a), v.mul(f2, b))
			lo, hi := v.min(b, a), v.max(a, b) // one of them keeps a NaN
			store(to(leftField+axis), lo)
			store(to(rightField+axis), hi)
			sides[axis] = v.sub(hi, lo)
		}
		area := v.min(v.mul(sides[0], sides[1]), inf)
		store(to(areaField), area)
		build.VMAXPS(area, largest, largest)
		build.ADDQ(operand.U8(8*v.lanes()), items)
	})
	infinite := v.signBits(v.compare(largest, equal, inf))
	build.TESTQ(infinite, infinite)
	build.SETEQ(twin.Must(build.ReturnIndex(0).Resolve()).Addr)
}

// coordinateOf is the twin of pointOf, for one axis of a vector of entries.
func coordinateOf(from entries, axis int, quarter ymm) ymm {
	v := single
	lo, hi := v.mul(quarter, from(leftField+axis%2)), v.mul(quarter, from(rightField+axis%2))
	if axis < 2 {
		return v.add(lo, hi)
	}
	return v.floats(v.sub(hi, lo))
}

func spanBoxes() {
	v := single
	span, quarter := v.pointee("span"), load(v.constant(0.25))
	var lows, highs [4]ymm
	for axis := range lows {
		lows[axis], highs[axis] = load(v.constant(math.Inf(1))), load(v.constant(math.Inf(-1)))
	}
	v.eachEntry(func(from entries) {
		for axis := range lows {
			x := coordinateOf(from, axis, quarter)
			build.VMINPS(x, lows[axis], lows[axis])
			build.VMAXPS(x, highs[axis], highs[axis])
		}
	})
	for axis := range lows {
		build.VMOVSS(v.folded(lows[axis], v.min).AsX(), span(axis))
		build.VMOVSS(v.folded(highs[axis], v.max).AsX(), span(4+axis))
	}
}

func locateBoxes() {
	v := single
	items, grid, quarter := operand.Mem{Base: base("items")}, v.pointee("grid"), load(v.constant(0.25))
	var origins, scales [4]ymm
	for axis := range origins {
		origins[axis], scales[axis] = v.broadcast(grid(axis)), v.broadcast(grid(4+axis))
	}
	v.eachEntry(func(from entries) {
		cell := zero()
		for axis := range origins {
			whole := v.floor(v.mul(v.sub(coordinateOf(from, axis, quarter), origins[axis]), scales[axis]))
			v.addProduct(cell, whole, v.broadcast(grid(8+axis)))
		}
		cell = v.integers(cell)
		for _, half := range []ymm{cell, upperHalf(cell)} {
			keys := apply(build.VPSLLQ, operand.U8(32), apply(build.VPMOVZXDQ, half.AsX()))
			store(items, blend(keys, items, 0b01010101))
			build.ADDQ(operand.U8(32), items.Base)
		}
	})
}

func (v vector) encloseNodes() {
	entry, child := integer("parent"), base("children")
	upTo(length("children"), 1, func(reg.Register) {
		for field, extreme := range []func(ymm, op) ymm{v.min, v.min, v.max, v.max, v.min} {
			all := load(v.entries(child, 0)(field))
			for first := v.lanes(); first < fanOut; first += v.lanes() {
				all = extreme(all, v.entries(child, first)(field))
			}
			choose(v, build.VMOVSS, build.VMOVSD)(v.folded(all, extreme).AsX(), v.entries(entry, 0)(field))
		}
		build.ADDQ(operand.U8(v.size), entry)
		build.ADDQ(v.nodeSize(), child)
	})
}

func firstLive() {
	batch, ranked, live := arrayOf("batch", 8), arrayOf("ranked", 8), arrayOf("live", 2)
	n, seen, full := zeroed(), zeroed(), label("full")
	upTo(length("ranked"), 1, func(i reg.Register) {
		item, slot, entries := copied(ranked.at(i)), build.GP32(), build.GP32()
		build.MOVQ(item, batch.at(n))
		build.MOVL(ranked.at(i).Offset(4), slot)
		build.SHRQ(32+timesFanOut(), item)
		build.MOVWLZX(live.at(item), entries)
		build.BTW(slot.As16(), entries.As16())
		build.ADCQ(operand.U8(0), n)
		build.LEAQ(operand.Mem{Base: i, Disp: 1}, seen)
		build.CMPQ(n, operand.U8(fanOut))
		build.JEQ(full)
	})
	mark(full)
	build.Store(n, build.ReturnIndex(0))
	build.Store(seen, build.ReturnIndex(1))
}

func (v vector) compareNodes() {
	hits, visits, nodes, live := arrayOf("hits", 2), arrayOf("visits", 4), base("nodes"), arrayOf("live", 2)
	probes, iou, none := v.entries(integer("probes"), 0), v.scalar("iou"), zero()
	upTo(length("visits"), 1, func(i reg.Register) {
		k, node := build.GP64(), build.GP64()
		build.MOVL(visits.at(i), k.As32())
		p := copied(k)
		build.ANDQ(operand.U8(fanOut-1), p)
		build.SHRQ(timesFanOut(), k)
		build.IMUL3Q(v.nodeSize(), k, node)
		build.ADDQ(nodes, node)
		var probe [nodeFields]ymm
		for field := range probe {
			probe[field] = v.broadcast(probes(field).Idx(p, uint8(v.size)))
		}
		leastUnion := v.mul(probe[areaField], v.constant(1-0x1p-20))

		var hit reg.GPVirtual
		for first := 0; first < fanOut; first += v.lanes() {
			from := v.entries(node, first)
			overlap := func(lo, hi int) ymm { return v.sub(v.min(probe[hi], from(hi)), v.max(probe[lo], from(lo))) }
			// With the width at least 0, a negative height makes the quotient miss too.
			inter := v.mul(v.max(overlap(leftField, rightField), none), overlap(topField, bottomField))
			union := v.max(v.sub(v.add(probe[areaField], from(areaField)), inter), leastUnion)
			some := v.signBits(v.compare(v.div(inter, union), greater, iou))
			if first == 0 {
				hit = some
				continue
			}
			build.SHLQ(operand.U8(first), some)
			build.ORQ(some, hit)
		}
		build.ANDW(live.at(k), hit.As16())
		build.MOVW(hit.As16(), hits.at(i))
	})
}

func expandVisits() {
	next, visits, hits, children := arrayOf("next", 4), arrayOf("visits", 4), arrayOf("hits", 2), newCompactor()
	upTo(length("visits"), 1, func(i reg.Register) {
		visit := single.broadcast(visits.at(i))
		probe := and(visit, dwords(fanOut-1))
		node := xor(visit, probe) // times fanOut
		for first := 0; first < fanOut; first += 8 {
			chosen := build.GP64()
			build.MOVBQZX(hits.at(i).Offset(first/8), chosen)
			children.add(chosen, func(lanes ymm) {
				child := apply(build.VPADDD, dwords(1+first), apply(build.VPADDD, node, lanes))
				store(next.at(children.n), or(apply(build.VPSLLD, timesFanOut(), child), probe))
			})
		}
	})
	build.Store(children.n, build.ReturnIndex(0))
}
