package neon

import (
	"math"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
)

var fanOut = twin.NMS.Int("fanOut")

func nms() {
	routine("firstLive", firstLive)
	routine("expandVisits", expandVisits)
	routine("selectScores", selectScores)
	routine("countDigits", func() {
		eachDigit("items", "counts", func(_, count gp) gp { return moved(count, 1) })
	})
	routine("moveItems", func() {
		to := base("to")
		eachDigit("from", "starts", func(item, start gp) gp {
			scalar("MOVD %v, (%v)(%v<<3)", item, to, start)
			return moved(start, 1)
		})
	})
}

// eachDigit replaces the counter of each item's digit by what update makes of it.
func eachDigit(itemsName, countersName string, update func(item, counter gp) gp) {
	items, counters, shift, mask := base(itemsName), base(countersName), integer("shift"), computed("SUB $1, %v", length(countersName))
	inSteps(length(itemsName), []int{8, 1}, func(step int) {
		for range (step + 1) / 2 {
			var some []gp
			if step == 1 {
				some = []gp{nextInt(items)}
			} else {
				some = longOffsets.nextPair(items)
			}
			for _, item := range some {
				digit := computed("AND %v, %v", mask, computed("LSR %v, %v", shift, item))
				scalar("MOVW %v, (%v)(%v<<2)", update(item, computed("MOVWU (%v)(%v<<2)", counters, digit)), counters, digit)
			}
		}
	})
}

func selectScores() {
	to, scores, lowest, zero := base("items"), base("scores"), float("lowest"), zeros(1)
	index := addInts.of(table(vector, func(lane int) uint32 { return uint32(lane) }), spread(computed("MOVW %v", argument("first"))))
	step, allButSign, ones, zeroBits := spread(immediate(vector)), spread(immediate(math.MaxInt32)), zeros(2), zeros(2)
	inSteps(length("scores"), []int{vector}, func(int) {
		score := fadd.of(take(scores), zero)
		keys := xor.of(score, and.of(hasNoSignBit.of(score), allButSign))
		or.into(ones, ones, keys)
		orNot.into(zeroBits, zeroBits, keys)
		passed := halfOf(bytesOf(atLeast.of(score, lowest)), 0) // a byte for each
		unless(func() {
			items := single.zipped(index, keys)
			scalar("CMN $1, %v", passed)
			either(func() { put(to, items) }, func() {
				steps := computed("AND $0x0808080808080808, %v", passed)
				for i := range vector {
					storing.lane(at(to, 0), items.part(i/2), 8, i%2)
					advance(to, computed("UBFX $%v, %v, $4", 8*i, steps))
				}
			}, "BEQ")
		}, "CBZ %v,", passed)
		addInts.into(index, index, step)
	})
	scalar("MOVD %v, %v", computed("LSR $3, %v", minus(to, base("items"))), result(0))
	for i, v := range []vec{ones, zeroBits} {
		v = folded(v, or)
		both := computed("ORR %v, %v", halfOf(v, 0), halfOf(v, 1))
		scalar("MOVW %v, %v", computed("ORR %v>>32, %v", both, both), result(1+i))
	}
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
