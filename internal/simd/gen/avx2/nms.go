package avx2

import (
	"math/bits"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/amd64"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
)

// fanOut is the number of entries in a node.
var fanOut = twin.NMS.Int("fanOut")

func nms(v vector) {
	if v != single {
		return
	}
	v.routine("selectScores", selectScores)
	v.routine("firstLive", firstLive)
	v.routine("expandVisits", expandVisits)
	v.routine("countDigits", func() {
		forDigits("items", "counts", func(_ reg.Register, count operand.Mem) { build.INCL(count) })
	})
	v.routine("moveItems", func() {
		to := arrayOf("to", 8)
		forDigits("from", "starts", func(item reg.Register, start operand.Mem) {
			at := build.GP64()
			build.MOVL(start, at.As32())
			build.MOVQ(item, to.at(at))
			build.PREFETCHT0(to.at(at).Offset(64)) // the buckets are too many for the processor to follow
			build.INCL(at.As32())
			build.MOVL(at.As32(), start)
		})
	})
}

// upTo is count from 0, but does nothing if end is 0.
func upTo(end reg.Register, step int, body func(i reg.Register)) {
	i, done := zeroed(), label("done")
	build.TESTQ(end, end)
	build.JEQ(done)
	count(i, end, step, func() { body(i) })
	mark(done)
}

// forDigits runs body on each item, with its digit's entry in a table.
func forDigits(items, table string, body func(item reg.Register, entry operand.Mem)) {
	from, entries, mask, shift := arrayOf(items, 8), arrayOf(table, 4), length(table), integer("shift")
	build.DECQ(mask)
	upTo(length(items), 1, func(i reg.Register) {
		item, digit := copied(from.at(i)), build.GP64()
		build.SHRXQ(shift, item, digit)
		build.ANDQ(mask, digit)
		body(item, entries.at(digit))
	})
}

// dwords returns x in every 32-bit lane.
func dwords(x int) operand.Mem { return table(4, func(int) uint64 { return uint64(x) }) }

func (v vector) signBits(x ymm) reg.GPVirtual {
	r := build.GP64()
	choose(v, build.VMOVMSKPS, build.VMOVMSKPD)(x, r.As32())
	return r
}

// A compactor appends to an array only the chosen lanes of a vector of eight.
type compactor struct {
	setBits array         // for each byte, the numbers of its set bits
	n       reg.GPVirtual // the number appended so far
}

func newCompactor() compactor {
	var setBits []byte
	for chosen := range uint(256) {
		var row [8]byte
		for n := 0; chosen != 0; chosen, n = chosen&(chosen-1), n+1 {
			row[n] = byte(bits.TrailingZeros(chosen))
		}
		setBits = append(setBits, row[:]...)
	}
	c := compactor{array{build.GP64(), 8}, zeroed()}
	build.LEAQ(amd64.Constant(setBits), c.setBits.base)
	return c
}

// add has write store a whole vector at c.n, given the numbers of the chosen lanes.
func (c compactor) add(chosen reg.GPVirtual, write func(lanes ymm)) {
	write(apply(build.VPMOVZXBD, c.setBits.at(chosen)))
	build.POPCNTQ(chosen, chosen)
	build.ADDQ(chosen, c.n)
}

// storeItems stores eight items from their indices and keys.
func storeItems(to operand.Mem, indices, keys ymm) {
	low, high := apply(build.VUNPCKLPS, keys, indices), apply(build.VUNPCKHPS, keys, indices)
	for i, halves := range []operand.U8{0x20, 0x31} {
		four := build.YMM()
		build.VPERM2F128(halves, high, low, four)
		store(to.Offset(32*i), four)
	}
}

func selectScores() {
	v, items, kept := single, arrayOf("items", 8), newCompactor()
	scores, lowest, first := v.array("scores"), v.scalar("lowest"), v.broadcast(argument("first"))
	ones, zeros := zero(), zero()
	upTo(length("scores"), v.lanes(), func(i reg.Register) {
		score := v.add(zero(), scores.at(i))
		positive := apply(build.VPCMPGTD, dwords(-1), score)
		key := xor(score, apply(build.VPSRLD, operand.U8(1), positive))
		store(ones, or(ones, key))
		store(zeros, or(zeros, xor(key, dwords(-1))))
		kept.add(v.signBits(v.compare(score, atLeast, lowest)), func(lanes ymm) {
			keys := build.YMM()
			build.VPERMD(key, lanes, keys)
			storeItems(items.at(kept.n), apply(build.VPADDD, first, lanes), keys)
		})
		build.VPADDD(dwords(v.lanes()), first, first)
	})
	build.Store(kept.n, build.ReturnIndex(0))
	v.fold(1, ones, or)
	v.fold(2, zeros, or)
}

// timesFanOut is the shift that multiplies by fanOut.
func timesFanOut() operand.U8 { return operand.U8(bits.TrailingZeros(uint(fanOut))) }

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
