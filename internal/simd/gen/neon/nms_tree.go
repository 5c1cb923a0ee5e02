package neon

import (
	"math"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
)

// No twin of package nms fuses a multiply-add, which would change an IoU.

// The fields of a node.
const (
	leftField = iota
	topField
	rightField
	bottomField
	areaField
	nodeFields
)

var (
	fanOut  = twin.NMS.Int("fanOut")
	ofField = fanOut * size
	ofNode  = nodeFields * ofField
)

func nmsTree() {
	routine("packBoxes", packBoxes)
	routine("spanBoxes", spanBoxes)
	routine("locateBoxes", locateBoxes)
	routine("encloseNodes", encloseNodes)
	routine("firstLive", firstLive)
	routine("compareNodes", compareNodes)
	routine("expandVisits", expandVisits)
}

// eachElement runs body once for each element of a slice argument, which may be empty.
func eachElement(slice string, body func()) { inSteps(length(slice), []int{1}, func(int) { body() }) }

// eachQuad runs body on each register of entries of the argument nodes.
func eachQuad(body func(field func(int) address)) {
	node := base("nodes")
	eachElement("nodes", func() {
		for first := 0; first < ofField; first += ofQuad {
			body(func(field int) address { return at(node, field*ofField+first) })
		}
		advanceBy(node, ofNode)
	})
}

// spreadEach reads n values, each into every lane of a register, and moves the pointer past them.
func spreadEach(p gp, n int) (values []vec) {
	for range n {
		values = append(values, loadSpread(next(p)))
	}
	return values
}

func packBoxes() {
	boxes, items, format := base("boxes"), base("items"), spreadEach(integer("format"), 3)
	inf, largest := constant(math.Inf(1)), zeros(1)
	eachQuad(func(field func(int) address) {
		var numbers vec
		for range quad {
			numbers = append(numbers, load(at(element(boxes, computed("MOVWU.P 8(%v)", items), ofQuad), 0), quad)...)
		}
		numbers = transposed(numbers)
		a, b := numbers[:2], numbers[2:] // each along both axes
		a, b = fadd.of(a, fmul.of(format[0], b)), fadd.of(fmul.of(format[1], a), fmul.of(format[2], b))
		low, high := fmin.of(a, b), fmax.of(a, b)
		sides := fsub.of(high, low)
		area := fminnm.of(fmul.of(sides[:1], sides[1:]), inf)
		for k, v := range []vec{low[:1], low[1:], high[:1], high[1:], area} {
			store(field(k), v)
		}
		fmax.into(largest, largest, area)
	})
	scalar("FCMPS %v, %v", inf[0], greatestLane.of(largest)[0])
	scalar("MOVB %v, %v", computed("CSET NE"), result(0))
}

// pointOf is the twin of the function of that name. It returns a register for each axis.
func pointOf(field func(int) address, quarter vec) vec {
	var ends vec
	for k := range areaField {
		ends = append(ends, fmul.of(load(field(k), quad), quarter)...)
	}
	return append(fadd.of(ends[:2], ends[2:]), toFloats.of(fsub.of(ends[2:], ends[:2]))...)
}

func spanBoxes() {
	quarter, low, high := constant(0.25), repeated(constant(math.Inf(1)), 4), repeated(constant(math.Inf(-1)), 4)
	eachQuad(func(field func(int) address) {
		point := pointOf(field, quarter)
		fmin.into(low, low, point)
		fmax.into(high, high, point)
	})
	store(at(integer("span"), 0), append(folded(transposed(low), fmin), folded(transposed(high), fmax)...))
}

func locateBoxes() {
	items, grid, quarter := base("items"), integer("grid"), constant(0.25)
	var origins, scales, steps vec
	for _, row := range []*vec{&origins, &scales, &steps} {
		for _, v := range spreadEach(grid, 4) {
			*row = append(*row, v...)
		}
	}
	steps = truncate.of(steps)
	eachQuad(func(field func(int) address) {
		cell := folded(mulInts.of(truncate.of(fmul.of(fsub.of(pointOf(field, quarter), origins), scales)), steps), addInts)
		old := peek(items)
		put(items, zipped(evens.of(old[:1], old[1:]), cell))
	})
}

func encloseNodes() {
	entry, child := integer("parent"), base("children")
	eachElement("children", func() {
		for field := range nodeFields {
			combine, across := fmin, leastLane
			if field == rightField || field == bottomField {
				combine, across = fmax, greatestLane
			}
			storeFirst(at(entry, field*ofField), across.of(folded(load(next(child), fanOut), combine)), 1)
		}
		advanceBy(entry, size)
	})
}

func firstLive() {
	batch, ranked, live, n, left, full := base("batch"), base("ranked"), base("live"), immediate(0), length("ranked"), newLabel("full")
	start := copied(ranked)
	inSteps(left, []int{4, 1}, func(step int) {
		for range step {
			item := computed("MOVD.P 8(%v)", ranked)
			scalar("MOVD %v, (%v)(%v<<3)", item, batch, n)
			// The masks of the nodes are one string of bits, numbered by slot.
			bits := computed("MOVBU (%v)(%v)", live, computed("LSR $35, %v", item))
			advance(n, computed("AND $1, %v", computed("LSR %v, %v", computed("UBFX $32, %v, $3", item), bits)))
			full.branch("TBNZ $%v, %v,", log2(fanOut), n)
		}
	})
	full.mark()
	scalar("MOVD %v, %v", n, result(0))
	scalar("MOVD %v, %v", computed("LSR $3, %v", minus(ranked, start)), result(1))
}

// maskPacker returns what turns fanOut comparisons into a bit each.
func maskPacker() func(masks vec) gp {
	bits := table(fanOut/2, func(lane int) uint32 { return 0x20001 << (2 * lane) })
	return func(masks vec) gp {
		halves := evenHalves.of(vec{masks[0], masks[2]}, vec{masks[1], masks[3]})
		return halfOf(sumOfHalves.of(folded(and.of(halves, bits), or)), 0)
	}
}

// overlap returns the length that the entries share with a probe along an axis, or less than 0.
func overlap(low, high, probeLow, probeHigh vec) vec {
	return fsub.of(fmin.of(high, probeHigh), fmax.of(low, probeLow))
}

// quotient divides by the union, or by the least that a union with the probe can round to.
func quotient(inter, area, probeArea, leastUnion vec) vec {
	return fdiv.of(inter, fmax.of(fsub.of(fadd.of(area, probeArea), inter), leastUnion))
}

const nearlyOne = 1 - 0x1p-20

func compareNodes() {
	hits, visits, nodes, live, probes := base("hits"), base("visits"), base("nodes"), base("live"), integer("probes")
	iou, zero, shrink, pack, nodeSize, fieldSize := float("iou"), zeros(1), constant(nearlyOne), maskPacker(), immediate(ofNode), immediate(ofField)
	eachElement("visits", func() {
		visit := computed("MOVWU.P 4(%v)", visits)
		k, p := computed("LSR $%v, %v", log2(fanOut), visit), element(probes, computed("AND $%v, %v", fanOut-1, visit), size)
		node := computed("MADD %v, %v, %v", k, nodes, nodeSize)
		var probe [nodeFields]vec
		for field := range probe {
			probe[field] = loadSpread(stepping(p, fieldSize))
		}
		field := func() vec { return load(next(node), fanOut) }
		left, top := fmax.of(field(), probe[leftField]), fmax.of(field(), probe[topField])
		// With the width at least 0, a negative height makes the quotient miss too.
		width := fmax.of(fsub.of(fmin.of(field(), probe[rightField]), left), zero)
		inter := fmul.of(width, fsub.of(fmin.of(field(), probe[bottomField]), top))
		hit := pack(greater.of(quotient(inter, field(), probe[areaField], fmul.of(probe[areaField], shrink)), iou))
		scalar("MOVH.P %v, 2(%v)", computed("AND %v, %v", computed("MOVHU (%v)(%v<<1)", live, k), hit), hits)
	})
}

func expandVisits() {
	to, visits, hits := base("next"), base("visits"), base("hits")
	eachElement("visits", func() {
		visit, hit := computed("MOVWU.P 4(%v)", visits), computed("MOVHU.P 2(%v)", hits)
		unless(func() {
			probe := computed("AND $%v, %v", fanOut-1, visit)
			first := element(probe, moved(minus(visit, probe), 1), fanOut)
			top := newLabel("hit").mark()
			scalar("MOVW.P %v, 4(%v)", element(first, computed("CLZ %v", computed("RBIT %v", hit)), fanOut), to)
			scalar("ANDS %v, %v", computed("SUB $1, %v", hit), hit)
			top.branch("BNE")
		}, "CBZ %v,", hit)
	})
	scalar("MOVD %v, %v", computed("LSR $2, %v", minus(to, base("next"))), result(0))
}

func nmsSolids() {
	routine("overlapBlocks", overlapBlocks)
	// raise ignores NaN, even a signalling one, which fmaxnm would pass on.
	raise := func(most, v vec) { insert.into(most, v, greater.of(v, most)) }
	routine("raiseMaxima", func() {
		maxima, runs := base("maxima"), spaced(base("values"), distance("pitch"), twin.NMS.Int("streams"))
		inSteps(length("maxima"), []int{vector}, func(int) {
			most := peek(maxima)
			for _, run := range runs {
				raise(most, take(run))
			}
			put(maxima, most)
		})
	})
	routine("rowMaxima", func() {
		maxima, row, pitch, width := base("maxima"), base("values"), distance("pitch"), integer("width")
		lowest := constant(math.Inf(-1))
		eachElement("maxima", func() {
			most, values := repeated(lowest, 2), copied(row)
			cover(width, vector, []walk{walks(size, values)}, func() { raise(most, take(values)) })
			storeFirst(next(maxima), greatestLane.of(folded(most, fmax)), 1)
			advance(row, pitch)
		})
	})
}

func overlapBlocks() {
	upper, volume := twin.NMS.Int("upper"), twin.NMS.Int("volume")
	quotients, hits, block, probe := base("quotients"), base("hits"), base("blocks"), spreadEach(integer("probe"), volume+1)
	limit, zero, leastUnion, pack := fmax.of(float("limit"), zeros(1)), zeros(1), fmul.of(probe[volume], constant(nearlyOne)), maskPacker()
	eachElement("blocks", func() {
		var hit vec
		for first := 0; first < ofField; first += ofWhole {
			field := func(k int) vec { return load(at(block, k*ofField+first), vector) }
			along := func(axis int) vec { return overlap(field(axis), field(upper+axis), probe[axis], probe[upper+axis]) }
			inter := fmul.of(fmul.of(fmax.of(along(0), zero), fmax.of(along(1), zero)), along(2))
			q := quotient(inter, field(volume), probe[volume], leastUnion)
			put(quotients, and.of(q, isPositive.of(q)))
			hit = append(hit, greater.of(q, limit)...)
		}
		scalar("MOVH.P %v, 2(%v)", pack(hit), hits)
		advanceBy(block, (volume+1)*ofField)
	})
}
