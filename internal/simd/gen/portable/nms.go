package portable

import (
	"go/token"
	"math"
	"math/bits"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/vec"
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

// nearlyOne times a box's area is the least that a union with it can round to.
const nearlyOne = 1 - 0x1p-20

var (
	fanOut     = twin.NMS.Int("fanOut")
	fanOutBits = bits.TrailingZeros(uint(fanOut))
	inf        = math.Inf(1)
)

// entries finds each field of some entries of a node or a block.
type entries func(field int) vec.Mem

// eachVector returns what f makes of each vector of a node's entries.
func eachVector(v vec.V, node vec.Mem, f func(entries) vec.Vec) []vec.Vec {
	return vec.List(fanOut/v.Lanes, func(k int) vec.Vec {
		return f(func(field int) vec.Mem { return node.Next(field*fanOut + k*v.Lanes) })
	})
}

// eachEntry runs body on each vector of entries of the argument nodes.
func eachEntry(v vec.V, body func(entries)) {
	node := v.Array("nodes")
	v.Each(v.Length("nodes"), 1, func(vec.Int) {
		eachVector(v, node, func(e entries) vec.Vec { body(e); return nil })
		v.Advance(node, nodeFields*fanOut)
	})
}

// broadcasts returns the first n numbers of a pointer argument.
func broadcasts(v vec.V, name string, n int) []vec.Vec {
	p := v.Array(name)
	return vec.List(n, func(i int) vec.Vec { return v.Broadcast(p.Next(i)) })
}

func packBoxes(v vec.V) {
	boxes, items, format, largest := v.Array("boxes"), v.Array("items"), broadcasts(v, "format", 3), v.New(0)
	eachEntry(v, func(to entries) {
		numbers := v.LoadColumns(func(e int) vec.Mem {
			return boxes.As(1).At(v.Compute(nil, v.LoadInt(items.Next(e).As(4)), token.SHL, 4))
		})
		sides := vec.List(2, func(axis int) vec.Vec {
			a, b := numbers[axis], numbers[axis+2]
			a, b = v.Add(a, v.Mul(format[0], b)), v.Add(v.Mul(format[1], a), v.Mul(format[2], b))
			low, high := v.Do(vec.AtMost, a, b), v.Do(vec.AtLeast, b, a) // one of them keeps a NaN
			v.Write(to(leftField+axis), low)
			v.Write(to(rightField+axis), high)
			return v.Sub(high, low)
		})
		area := v.Do(vec.Lower, inf, v.Mul(sides[0], sides[1]))
		v.Write(to(areaField), area)
		v.Update(largest, vec.AtLeast, area)
		v.Advance(items, v.Lanes)
	})
	v.Report(0, func(finite vec.Label) { v.JumpIf(v.Bits(v.Do(vec.Equal, largest, inf)), token.EQL, 0, finite) })
}

func prefetchBoxes(v vec.V) {
	boxes, items := v.Array("boxes"), v.Array("items")
	v.Each(v.Length("items"), 1, func(i vec.Int) {
		v.Prefetch(boxes.At(v.Compute(nil, v.LoadInt(items.At(i).As(4)), token.SHL, 2)), 2)
	})
}

// pointOf is the twin of the function of that name.
func pointOf(v vec.V, from entries) []vec.Vec {
	ends := vec.List(areaField, func(field int) vec.Vec { return v.Mul(from(field), 0.25) })
	size := func(axis int) vec.Vec { return v.Do(vec.ToFloat, v.Sub(ends[rightField+axis], ends[axis])) }
	return []vec.Vec{v.Add(ends[leftField], ends[rightField]), v.Add(ends[topField], ends[bottomField]), size(0), size(1)}
}

func spanBoxes(v vec.V) {
	span, lows, highs := v.Array("span"), v.Repeated(inf, 4), v.Repeated(-inf, 4)
	eachEntry(v, func(from entries) {
		for axis, x := range pointOf(v, from) {
			v.Update(lows[axis], vec.AtMost, x)
			v.Update(highs[axis], vec.AtLeast, x)
		}
	})
	for axis := range lows {
		v.Store(span.Next(axis), v.Fold(vec.AtMost, lows[axis]), 1)
		v.Store(span.Next(4+axis), v.Fold(vec.AtLeast, highs[axis]), 1)
	}
}

func locateBoxes(v vec.V) {
	items, grid, steps := v.Array("items").As(4), broadcasts(v, "grid", 8), v.Array("grid").Next(8)
	eachEntry(v, func(from entries) {
		var cell vec.Vec
		for axis, x := range pointOf(v, from) {
			if term := v.Mul(v.Do(vec.Floor, v.Mul(v.Sub(x, grid[axis]), grid[4+axis])), v.Factor(steps.Next(axis))); axis == 0 {
				cell = term
			} else {
				cell = v.Add(cell, term)
			}
		}
		indices, _ := v.LoadPairs(items, v.Lanes)
		v.StorePairs(items, indices, v.Reorder(v.Do(vec.Truncate, cell), v.Lanes), v.Lanes)
		v.Advance(items, 2*v.Lanes)
	})
}

func encloseNodes(v vec.V) {
	entry, child := v.Array("parent"), v.Array("children")
	v.Each(v.Length("children"), 1, func(vec.Int) {
		for field, extreme := range []vec.Op{vec.AtMost, vec.AtMost, vec.AtLeast, vec.AtLeast, vec.AtMost} {
			all := eachVector(v, child, func(from entries) vec.Vec { return v.Read(from(field)) })
			v.Store(entry.Next(field*fanOut), v.Reduce(extreme, all...), 1)
		}
		v.Advance(entry, 1)
		v.Advance(child, nodeFields*fanOut)
	})
}

// shared returns the length that entries share with a probe between two fields, or less than 0.
func shared(v vec.V, from entries, probe []vec.Vec, low, high int) vec.Vec {
	return v.Sub(v.Do(vec.AtMost, from(high), probe[high]), v.Do(vec.AtLeast, from(low), probe[low]))
}

// quotient divides by the union, given the areas of the entries and the probe.
func quotient(v vec.V, inter vec.Vec, areas vec.Mem, area, leastUnion vec.Vec) vec.Vec {
	return v.Do(vec.Div, inter, v.Do(vec.AtLeast, v.Sub(v.Add(area, areas), inter), leastUnion))
}

func compareNodes(v vec.V) {
	hits, visits, nodes, live, probes := v.Array("hits"), v.Array("visits"), v.Array("nodes"), v.Array("live"), v.Array("probes")
	iou, zero := v.Scalar("iou"), v.New(0)
	v.Each(v.Length("visits"), 1, func(i vec.Int) {
		visit := v.LoadInt(visits.At(i))
		p, k := v.Compute(nil, visit, token.AND, fanOut-1), v.Compute(visit, visit, token.SHR, fanOutBits)
		probe := vec.List(nodeFields, func(field int) vec.Vec { return v.Broadcast(probes.At(p).Next(field * fanOut)) })
		leastUnion := v.Mul(probe[areaField], nearlyOne)
		hit := v.Bits(eachVector(v, v.Pointer(nodes.At(v.Product(k, nodeFields*fanOut))), func(from entries) vec.Vec {
			// With the width at least 0, a negative height makes the quotient miss too.
			inter := v.Mul(v.Do(vec.AtLeast, shared(v, from, probe, leftField, rightField), zero), shared(v, from, probe, topField, bottomField))
			return v.Do(vec.Less, iou, quotient(v, inter, from(areaField), probe[areaField], leastUnion))
		})...)
		v.StoreInt(hits.At(i), v.Compute(hit, hit, token.AND, v.LoadInt(live.At(k))))
	})
}

func overlapBlocks(v vec.V) {
	upper, volume := twin.NMS.Int("upper"), twin.NMS.Int("volume")
	quotients, hits, block, probe := v.Array("quotients"), v.Array("hits"), v.Array("blocks"), broadcasts(v, "probe", volume+1)
	limit, zero, leastUnion := v.Scalar("limit"), v.New(0), v.Mul(probe[volume], nearlyOne)
	v.Each(v.Length("blocks"), 1, func(k vec.Int) {
		v.StoreInt(hits.At(k), v.Bits(eachVector(v, block, func(from entries) vec.Vec {
			side := func(axis int) vec.Vec { return v.Do(vec.AtLeast, shared(v, from, probe, axis, upper+axis), zero) }
			q := v.Do(vec.Raise, zero, quotient(v, v.Mul(v.Mul(side(0), side(1)), side(2)), from(volume), probe[volume], leastUnion))
			v.Write(quotients, q)
			v.Advance(quotients, v.Lanes)
			return v.Do(vec.Less, limit, q)
		})...))
		v.Advance(block, (volume+1)*fanOut)
	})
}

// gaussians follows iou.Gaussian step by step.
func gaussians(v vec.V) {
	const ln2High, ln2Low, terms = 0x1.62e42fp-1, math.Ln2 - 0x1.62e42fp-1, 13
	values, sigma := v.Array("values"), v.Scalar("sigma")
	v.Each(v.Length("values"), v.Lanes, func(i vec.Int) {
		iou := v.Read(values.At(i))
		x := v.Do(vec.Div, v.Mul(v.Do(vec.Xor, iou, v.Signs()), iou), sigma)
		k := v.Do(vec.Floor, v.Add(v.Mul(x, math.Log2E), 0.5))
		rest := v.Sub(v.Sub(x, v.Mul(k, ln2High)), v.Mul(k, ln2Low))
		var sum vec.Operand = 1 / math.Gamma(terms+1)
		for n := terms; n > 0; n-- {
			sum = v.Add(v.Mul(sum, rest), 1/math.Gamma(float64(n)))
		}
		// Adding 2⁵² leaves a whole number in the low bits.
		power := v.Do(vec.ShiftLeft, v.Add(k, 0x1p52+1023), 52)
		v.Write(values.At(i), v.Do(vec.And, v.Mul(sum, power), v.Do(vec.LessOrEqual, -708, x)))
	})
}

func raiseMaxima(v vec.V) {
	streams := twin.NMS.Int("streams")
	v.Steps(v.Length("maxima"), []int{v.Lanes}, func(_ int, at []vec.Mem) {
		most := v.Read(at[streams])
		for _, run := range at[:streams] {
			v.Update(most, vec.Raise, run)
		}
		v.Write(at[streams], most)
	}, append(v.Lines(v.Array("values"), v.Int("pitch"), streams), v.Array("maxima"))...)
}

func rowMaxima(v vec.V) {
	maxima, row, pitch, width := v.Array("maxima"), v.Array("values"), v.Int("pitch"), v.Int("width")
	v.Each(v.Length("maxima"), 1, func(i vec.Int) {
		most := v.New(-inf)
		v.Along(width, v.Lanes, func(at []vec.Mem) { v.Update(most, vec.Raise, at[0]) }, row)
		v.Store(maxima.At(i), v.Fold(vec.AtLeast, most), 1)
		v.Advance(row, pitch)
	})
}

// eachDigit adds 1 to the counter of each item's digit, and gives use the item and what the counter was.
func eachDigit(v vec.V, items, counters string, use func(item, counter vec.Int)) {
	table, shift, mask := v.Array(counters), v.Int("shift"), v.Compute(nil, v.Length(counters), token.SUB, 1)
	v.Steps(v.Length(items), []int{4, 1}, func(step int, at []vec.Mem) {
		for k := range step {
			item := v.LoadInt(at[0].Next(k))
			digit := v.Compute(nil, item, token.SHR, shift)
			counter := v.LoadInt(table.At(v.Compute(digit, digit, token.AND, mask)))
			use(item, counter)
			v.Increase(counter, 1)
			v.StoreInt(table.At(digit), counter)
		}
	}, v.Array(items))
}

func countDigits(v vec.V) { eachDigit(v, "items", "counts", func(_, _ vec.Int) {}) }

func moveItems(v vec.V) {
	to := v.Array("to")
	eachDigit(v, "from", "starts", func(item, start vec.Int) {
		if v.StoreInt(to.At(start), item); v.Prefetches { // the buckets are too many for the processor to follow
			v.Prefetch(to.At(start).Next(8), 1)
		}
	})
}

func firstLive(v vec.V) {
	batch, ranked, live, n, seen, full := v.Array("batch"), v.Array("ranked"), v.Array("live"), v.NewInt(0), v.NewInt(0), v.NewLabel()
	v.Until(seen, v.Length("ranked"), 1, func() {
		v.JumpIf(n, token.AND, fanOut, full)
		item := v.LoadInt(ranked.At(seen))
		v.StoreInt(batch.At(n), item)
		slot := v.Compute(item, item, token.SHR, 32)
		entries := v.LoadInt(live.At(v.Compute(nil, slot, token.SHR, fanOutBits)))
		v.Compute(entries, entries, token.SHR, v.Compute(slot, slot, token.AND, fanOut-1))
		v.Increase(n, v.Compute(entries, entries, token.AND, 1))
	})
	v.Mark(full)
	v.StoreInt(v.Result(0), n)
	v.StoreInt(v.Result(1), seen)
}

// SelectScores leaves it to keep to append the items that passed, given the first one's index in every lane, and to count them.
func SelectScores(v vec.V, keep func(first, keys, passed vec.Vec)) {
	lowest, first, ones, zeros := v.Scalar("lowest"), v.Spread(v.Int("first")), v.New(0), v.New(0)
	v.Steps(v.Length("scores"), []int{v.Lanes}, func(_ int, at []vec.Mem) {
		score := v.Add(0, at[0]) // so that -0 is 0
		// The bits after the sign are flipped unless it is set.
		sign := v.Do(vec.ShiftRight, score, 31)
		keys := v.Do(vec.Xor, score, v.Do(vec.ShiftRight, v.Do(vec.SubInt32, sign, vec.Int32(1)), 1))
		v.Update(ones, vec.Or, keys)
		v.Update(zeros, vec.Or, v.Do(vec.Xor, keys, vec.Int32(-1)))
		keep(first, keys, v.Do(vec.LessOrEqual, lowest, score))
		v.Update(first, vec.AddInt32, vec.Int32(v.Lanes))
	}, v.Array("scores"))
	v.Store(v.Result(1), v.Fold(vec.Or, ones), 1)
	v.Store(v.Result(2), v.Fold(vec.Or, zeros), 1)
}
