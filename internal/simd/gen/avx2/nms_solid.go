package avx2

import (
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
)

// The fields of a solid.
var upperField, volumeField, solidFields = twin.NMS.Int("upper"), twin.NMS.Int("volume"), twin.NMS.Int("solidFields")

func nmsSolids(v vector) {
	v.routine("overlapBlocks", v.overlapBlocks)
	v.routine("gaussians", gaussians)
	v.routine("raiseMaxima", v.raiseMaxima)
	v.routine("rowMaxima", v.rowMaxima)
}

func (v vector) overlapBlocks() {
	quotients, hits, block := base("quotients"), arrayOf("hits", 2), base("blocks")
	fields, limit, none := v.pointee("probe"), v.scalar("limit"), zero()
	probe := make([]ymm, solidFields)
	for field := range probe {
		probe[field] = v.broadcast(fields(field))
	}
	leastUnion := v.mul(probe[volumeField], v.constant(1-0x1p-20))
	upTo(length("blocks"), 1, func(k reg.Register) {
		hit := zeroed()
		for first := 0; first < fanOut; first += v.lanes() {
			from := v.entries(block, first)
			shared := func(axis int) ymm {
				return v.max(v.sub(v.min(probe[upperField+axis], from(upperField+axis)), v.max(probe[axis], from(axis))), none)
			}
			inter := v.mul(v.mul(shared(0), shared(1)), shared(2))
			union := v.max(v.sub(v.add(probe[volumeField], from(volumeField)), inter), leastUnion)
			quotient := v.max(v.div(inter, union), none)
			store(v.entries(quotients, first)(0), quotient)
			some := v.signBits(v.compare(quotient, greater, limit))
			build.SHLQ(operand.U8(first), some)
			build.ORQ(some, hit)
		}
		build.MOVW(hit.As16(), hits.at(k))
		build.ADDQ(operand.U32(fanOut*v.size), quotients)
		build.ADDQ(operand.U32(solidFields*fanOut*v.size), block)
	})
}

// gaussians follows iou.Gaussian step by step, without fused multiply-add.
func gaussians() {
	const ln2High, ln2Low, terms = 0x1.62e42fp-1, math.Ln2 - 0x1.62e42fp-1, 13
	v := double
	values, sigma := v.array("values"), v.scalar("sigma")
	upTo(length("values"), v.lanes(), func(i reg.Register) {
		iou := load(values.at(i))
		x := v.div(v.mul(xor(iou, v.signs()), iou), sigma)
		k := v.floor(v.add(v.mul(x, v.constant(math.Log2E)), v.constant(0.5)))
		rest := v.sub(v.sub(x, v.mul(k, v.constant(ln2High))), v.mul(k, v.constant(ln2Low)))
		sum := load(v.constant(1 / math.Gamma(terms+1)))
		for n := terms - 1; n >= 0; n-- {
			sum = v.add(v.mul(sum, rest), v.constant(1/math.Gamma(float64(n+1))))
		}
		// Adding 2⁵² leaves a whole number in the low bits.
		power := apply(build.VPSLLQ, operand.U8(52), v.add(k, v.constant(0x1p52+1023)))
		store(values.at(i), and(v.mul(sum, power), v.compare(x, atLeast, v.constant(-708))))
	})
}

func (v vector) raiseMaxima() {
	maxima, pitch, runs := v.array("maxima"), integer("pitch"), []array{v.array("values")}
	for len(runs) < twin.NMS.Int("streams") {
		next := array{build.GP64(), runs[0].size}
		build.LEAQ(runs[len(runs)-1].at(pitch), next.base)
		runs = append(runs, next)
	}
	upTo(length("maxima"), v.lanes(), func(i reg.Register) {
		most := load(maxima.at(i))
		for _, run := range runs {
			most = v.max(load(run.at(i)), most)
		}
		store(maxima.at(i), most)
	})
}

func (v vector) rowMaxima() {
	maxima, row, pitch, last := v.array("maxima"), v.array("values"), integer("pitch"), integer("width")
	lowest := load(v.constant(math.Inf(-1)))
	build.SUBQ(operand.U8(v.lanes()), last) // the last vector may overlap the one before
	upTo(length("maxima"), 1, func(i reg.Register) {
		most := v.max(load(row.at(last)), lowest)
		upTo(last, v.lanes(), func(j reg.Register) {
			choose(v, build.VMAXPS, build.VMAXPD)(most, load(row.at(j)), most)
		})
		v.storeOne(maxima.at(i), v.folded(most, v.max))
		build.LEAQ(row.at(pitch), row.base)
	})
}
