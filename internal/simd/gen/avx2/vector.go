package avx2

import (
	"encoding/binary"
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
	"github.com/mmcloughlin/avo/x86"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/amd64"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
)

type (
	op  = operand.Op
	ymm = reg.VecVirtual
)

// A vector emits arithmetic on 256 bits of one float type. Its methods return
// fresh registers, so that a routine reads like its formula. An operand of type
// op may be in memory.
type vector struct {
	size int // bytes a value
}

var single, double = vector{4}, vector{8}

func (v vector) lanes() int { return 32 / v.size }

// choose returns the form of an instruction for v's type.
func choose[F any](v vector, forSingle, forDouble F) F {
	if v == single {
		return forSingle
	}
	return forDouble
}

// apply emits an instruction on operands, in the assembler's order, into a fresh register.
func apply(instruction func(...op), operands ...op) ymm {
	r := build.YMM()
	instruction(append(operands, r)...)
	return r
}

// low emits an instruction that writes the lower half of a fresh register and
// clears the upper. Unless avo is told so, it keeps the upper half alive.
func low(instruction func(...op) (*ir.Instruction, error), from op) ymm {
	r := build.YMM()
	i := twin.Must(instruction(from, r.AsX()))
	i.Outputs = []op{r}
	build.Instruction(i)
	return r
}

func load(from op) ymm       { return apply(build.VMOVUPS, from) }
func store(to op, value op)  { build.VMOVUPS(value, to) }
func and(a ymm, b op) ymm    { return apply(build.VANDPS, b, a) }
func or(a ymm, b op) ymm     { return apply(build.VORPS, b, a) }
func xor(a ymm, b op) ymm    { return apply(build.VXORPS, b, a) }
func andNot(a op, b ymm) ymm { return apply(build.VANDNPS, a, b) }
func zero() ymm              { return load(single.constant(0)) }
func upperHalf(a ymm) ymm    { x := build.XMM(); build.VEXTRACTF128(operand.U8(1), a, x); return x }

func (v vector) add(a ymm, b op) ymm { return apply(choose(v, build.VADDPS, build.VADDPD), b, a) }
func (v vector) sub(a ymm, b op) ymm { return apply(choose(v, build.VSUBPS, build.VSUBPD), b, a) }
func (v vector) mul(a ymm, b op) ymm { return apply(choose(v, build.VMULPS, build.VMULPD), b, a) }
func (v vector) div(a ymm, b op) ymm { return apply(choose(v, build.VDIVPS, build.VDIVPD), b, a) }

// min and max return b if either is NaN.
func (v vector) min(a ymm, b op) ymm { return apply(choose(v, build.VMINPS, build.VMINPD), b, a) }
func (v vector) max(a ymm, b op) ymm { return apply(choose(v, build.VMAXPS, build.VMAXPD), b, a) }

func (v vector) within(x ymm, low, high op) ymm { return v.min(v.max(x, low), high) }

// addProduct adds a*b to sum in place, with one rounding, and returns sum.
func (v vector) addProduct(sum, a ymm, b op) ymm {
	choose(v, build.VFMADD231PS, build.VFMADD231PD)(b, a, sum)
	return sum
}

// subProduct is addProduct with -a.
func (v vector) subProduct(sum, a ymm, b op) ymm {
	choose(v, build.VFNMADD231PS, build.VFNMADD231PD)(b, a, sum)
	return sum
}

// mix returns wa*a + wb*b.
func (v vector) mix(wa op, a ymm, wb op, b ymm) ymm { return v.addProduct(v.mul(a, wa), b, wb) }

// times is the twin of loop.Times.
func (v vector) times(weight ymm, x op) ymm {
	return and(v.mul(weight, x), v.compare(weight, unequal, v.constant(0)))
}

// A relation is a predicate of VCMPPS. Only unequal and unordered hold for NaN.
type relation uint8

const (
	equal     relation = 0x00
	less      relation = 0x11
	atMost    relation = 0x12
	unordered relation = 0x03
	unequal   relation = 0x04
	atLeast   relation = 0x1d
	greater   relation = 0x1e
)

// compare returns all ones in the lanes where the relation holds.
func (v vector) compare(a ymm, r relation, b op) ymm {
	return apply(choose(v, build.VCMPPS, build.VCMPPD), operand.U8(r), b, a)
}

// noteNaN sets the lanes of seen in which x is NaN. They stay set, as all ones is a NaN too.
func (v vector) noteNaN(seen, x ymm) {
	choose(v, build.VCMPPS, build.VCMPPD)(operand.U8(unordered), x, seen, seen)
}

// choice returns yes where mask is set, and no elsewhere.
func choice(mask ymm, yes op, no ymm) ymm {
	r := build.YMM()
	build.VBLENDVPS(mask, yes, no, r)
	return r
}

func (v vector) rounded(x op, mode uint8) ymm {
	const quietly = 8
	r := build.YMM()
	choose(v, build.VROUNDPS, build.VROUNDPD)(operand.U8(mode|quietly), x, r)
	return r
}

func (v vector) round(x op) ymm { return v.rounded(x, 0) }
func (v vector) floor(x op) ymm { return v.rounded(x, 1) }

// broadcast fills a register with one value.
func (v vector) broadcast(from op) ymm {
	return apply(choose(v, build.VBROADCASTSS, build.VBROADCASTSD), from)
}

// scalar broadcasts a float argument.
func (v vector) scalar(name string) ymm { return v.broadcast(argument(name)) }

// integers rounds to int32. Those of float64 fill only the lower half.
func (v vector) integers(x ymm) ymm {
	if v == single {
		return apply(build.VCVTPS2DQ, x)
	}
	return low(x86.VCVTPD2DQY, x)
}

// floats is the inverse of integers.
func (v vector) floats(x ymm) ymm {
	if v == single {
		return apply(build.VCVTDQ2PS, x)
	}
	return apply(build.VCVTDQ2PD, x.AsX())
}

// onStack frees a register by moving it to the routine's frame.
func onStack(x ymm) operand.Mem {
	m := build.AllocLocal(32)
	store(m, x)
	return m
}

// narrow returns the part of a register that holds one int32 a lane.
func (v vector) narrow(x ymm) reg.Register { return choose(v, x.AsY(), x.AsX()) }

// blend replaces some 32-bit parts of a, a bit for each, by those of b.
func blend(a ymm, b op, parts uint8) ymm {
	r := build.YMM()
	build.VPBLENDD(operand.U8(parts), b, a, r)
	return r
}

// fold combines the lanes of x and stores them as a result of the routine.
func (v vector) fold(result int, x ymm, combine func(a ymm, b op) ymm) {
	v.storeOne(twin.Must(build.ReturnIndex(result).Resolve()).Addr, v.folded(x, combine))
}

// storeOne stores the first lane of x.
func (v vector) storeOne(to op, x ymm) { choose(v, build.VMOVSS, build.VMOVSD)(x.AsX(), to) }

// folded returns all the lanes of x combined, in its first.
func (v vector) folded(x ymm, combine func(a ymm, b op) ymm) ymm {
	swapped := build.YMM()
	build.VPERM2F128(operand.U8(1), x, x, swapped)
	x = combine(x, swapped)
	x = combine(x, apply(build.VPERMILPS, operand.U8(0b01_00_11_10), x))
	if v == single {
		x = combine(x, apply(build.VPERMILPS, operand.U8(0b10_11_00_01), x))
	}
	return x
}

// table returns a constant whose lane i is value(i), for lanes of a size in bytes.
func table(size int, value func(i int) uint64) operand.Mem {
	var bytes []byte
	for i := range 32 / size {
		bytes = append(bytes, binary.LittleEndian.AppendUint64(nil, value(i))[:size]...)
	}
	return amd64.Constant(bytes)
}

func (v vector) bits(x float64) uint64 {
	return choose(v, uint64(math.Float32bits(float32(x))), math.Float64bits(x))
}

// constant returns x in every lane.
func (v vector) constant(x float64) operand.Mem {
	return table(v.size, func(int) uint64 { return v.bits(x) })
}

// signs returns the sign bit of every lane.
func (v vector) signs() operand.Mem { return v.constant(math.Copysign(0, -1)) }
