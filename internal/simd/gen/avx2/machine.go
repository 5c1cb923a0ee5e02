package avx2

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/reg"
	"github.com/mmcloughlin/avo/x86"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/amd64"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/vec"
)

// A machine maps the portable operations to AVX2.
type machine struct{ amd64.Core }

var single, double = machine{amd64.Core{Size: 4}}, machine{amd64.Core{Size: 8}}

// Machine returns that for a T of so many bytes.
func Machine(size int) vec.Machine { return machine{amd64.Core{Size: size}} }

func (m machine) lanes() int { return 32 / m.Size }

func (m machine) Shape() vec.Shape {
	return vec.Shape{Size: m.Size, Lanes: m.lanes(), Registers: 16, Indexes: true, Prefetches: true}
}

var do = amd64.Do

// apply emits an instruction on operands, in the assembler's order, into a fresh register.
func apply(instruction any, operands ...any) vec.Vec {
	r := build.YMM()
	do(instruction, append(operands, r)...)
	return r
}

// low writes the lower half of a fresh register.
func low(instruction, from any) vec.Vec {
	r := build.YMM()
	return amd64.Low(instruction, from, r, r.AsX())
}

// xmm names the lower half of a register.
func xmm(x vec.Vec) reg.Register { return x.(reg.VecVirtual).AsX() }

func inRegister(x vec.Operand) vec.Vec {
	if _, ok := x.(reg.VecVirtual); ok {
		return x
	}
	return single.Apply(vec.Copy, nil, x)
}

// An instruction has a form for each T. It takes the second of two operands from memory, or the first if it is reversed.
type instruction struct {
	single, double     any
	reversed, commutes bool
}

// Where an operand is NaN, VMINPS and VMAXPS give the one that may be in memory.
var instructions = map[vec.Op]instruction{
	vec.Add:        {build.VADDPS, build.VADDPD, false, true},
	vec.Sub:        {build.VSUBPS, build.VSUBPD, false, false},
	vec.Mul:        {build.VMULPS, build.VMULPD, false, true},
	vec.Div:        {build.VDIVPS, build.VDIVPD, false, false},
	vec.AddProduct: {build.VFMADD231PS, build.VFMADD231PD, false, true},
	vec.SubProduct: {build.VFNMADD231PS, build.VFNMADD231PD, false, true},
	vec.AtMost:     {build.VMINPS, build.VMINPD, true, false},
	vec.AtLeast:    {build.VMAXPS, build.VMAXPD, true, false},
	vec.Lower:      {build.VMINPS, build.VMINPD, true, false},
	vec.Raise:      {build.VMAXPS, build.VMAXPD, true, false},
	vec.And:        {build.VANDPS, build.VANDPS, false, true},
	vec.AndNot:     {build.VANDNPS, build.VANDNPS, true, false},
	vec.Or:         {build.VORPS, build.VORPS, false, true},
	vec.Xor:        {build.VXORPS, build.VXORPS, false, true},
	vec.AddInt32:   {build.VPADDD, build.VPADDD, false, true},
	vec.SubInt32:   {build.VPSUBD, build.VPSUBD, false, false},
	vec.MulInt32:   {build.VPMULLD, build.VPMULLD, false, true},
}

// Relations has the predicate of each comparison, and of its mirror image. NoteNaN's is "unordered", and all ones are a NaN.
var Relations = map[vec.Op][2]int{vec.Equal: {0x00, 0x00}, vec.Less: {0x11, 0x1e}, vec.LessOrEqual: {0x12, 0x1d}, vec.NoteNaN: {0x03, 0x03}}

// Roundings has the mode of each rounding.
var Roundings = map[vec.Op]int{vec.Round: 8, vec.Floor: 9}

// ReadsFirst reports whether it is the first operand that an op can take from memory.
func ReadsFirst(op vec.Op) bool { return instructions[op].reversed }

func (m machine) Apply(op vec.Op, to vec.Vec, from ...vec.Operand) vec.Vec {
	if to == nil {
		to = build.YMM()
	}
	a, b := from[0], from[len(from)-1]
	_, aInRegister := a.(reg.VecVirtual)
	switch op {
	case vec.Copy:
		if vec.IsZero(a) {
			do(build.VXORPS, to, to, to)
		} else {
			do(build.VMOVUPS, a, to)
		}
	case vec.Sqrt:
		do(m.Typed(build.VSQRTPS, build.VSQRTPD), a, to)
	case vec.Floor, vec.Round:
		do(m.Typed(build.VROUNDPS, build.VROUNDPD), Roundings[op], a, to)
	case vec.Min, vec.Max:
		a, b = inRegister(a), inRegister(b)
		m.Apply(vec.Or, to, m.Apply(vec.NoteNaN, nil, a, b), m.Apply(op-vec.Min+vec.AtMost, nil, a, b))
	case vec.Equal, vec.Less, vec.LessOrEqual, vec.NoteNaN:
		holds := Relations[op][0]
		if !aInRegister {
			a, b, holds = b, a, Relations[op][1]
		}
		do(m.Typed(build.VCMPPS, build.VCMPPD), holds, b, inRegister(a), to)
	case vec.Select:
		do(build.VBLENDVPS, inRegister(a), from[1], inRegister(b), to)
	case vec.ShiftLeft:
		do(m.Typed(build.VPSLLD, build.VPSLLQ), b, inRegister(a), to)
	case vec.ShiftRight:
		do(m.Typed(build.VPSRLD, build.VPSRLQ), b, inRegister(a), to)
	case vec.Truncate, vec.RoundToInt:
		if m == double {
			return low(map[vec.Op]any{vec.Truncate: x86.VCVTTPD2DQY, vec.RoundToInt: x86.VCVTPD2DQY}[op], a)
		}
		do(map[vec.Op]any{vec.Truncate: build.VCVTTPS2DQ, vec.RoundToInt: build.VCVTPS2DQ}[op], a, to)
	case vec.Widen:
		do(build.VCVTPS2PD, xmm(inRegister(a)), to)
	case vec.ToFloat:
		if m == double {
			a = xmm(inRegister(a))
		}
		do(m.Typed(build.VCVTDQ2PS, build.VCVTDQ2PD), a, to)
	default:
		i := instructions[op]
		if i.reversed || i.commutes && !aInRegister {
			a, b = b, a
		}
		do(m.Typed(i.single, i.double), b, inRegister(a), to)
	}
	return to
}

func (m machine) Fold(op vec.Op, x vec.Vec) vec.Vec {
	x = m.Apply(op, nil, x, apply(build.VPERM2F128, 1, x, x))
	x = m.Apply(op, nil, x, apply(build.VPERMILPS, 0b01_00_11_10, x))
	if m == single {
		x = m.Apply(op, nil, x, apply(build.VPERMILPS, 0b10_11_00_01, x))
	}
	return x
}

func (m machine) Bits(masks ...vec.Vec) vec.Int {
	bits := build.GP64()
	do(m.Typed(build.VMOVMSKPS, build.VMOVMSKPD), masks[0], bits.As32())
	if len(masks) > 1 {
		rest := m.Bits(masks[1:]...)
		do(build.SHLQ, m.lanes(), rest)
		do(build.ORQ, rest, bits)
	}
	return bits
}

func (m machine) JumpIfAny(x vec.Vec, to vec.Label) {
	do(m.Typed(build.VTESTPS, build.VTESTPD), x, x)
	do(build.JNE, to)
}

// fromInt returns a register that begins with an Int.
func fromInt(x vec.Int) vec.Vec {
	r := build.XMM()
	do(build.VMOVQ, x, r)
	return r
}

func (machine) Spread(x vec.Int) vec.Vec { return apply(build.VPBROADCASTD, fromInt(x)) }

func (machine) Spill(x vec.Vec) vec.Operand {
	local := build.AllocLocal(32)
	do(build.VMOVUPS, x, local)
	return local
}

func (machine) Load(from vec.Mem, lanes int) vec.Vec {
	if lanes*from.Size == 32 {
		return inRegister(from)
	}
	return low(map[int]any{4: x86.VMOVSS, 8: x86.VMOVSD, 16: x86.VMOVUPS}[lanes*from.Size], from)
}

func (machine) Store(to vec.Mem, x vec.Operand, lanes int) {
	if x = inRegister(x); lanes*to.Size < 32 {
		x = xmm(x)
	}
	do(map[int]any{4: build.VMOVSS, 8: build.VMOVSD, 16: build.VMOVUPS, 32: build.VMOVUPS}[lanes*to.Size], x, to)
}

func (machine) Stream(to vec.Mem, x vec.Vec) { do(build.VMOVNTPS, x, to) }

func (machine) Broadcast(from vec.Mem) vec.Vec {
	return apply(map[int]any{4: build.VBROADCASTSS, 8: build.VBROADCASTSD}[from.Size], from)
}

func (m machine) Factors(from vec.Mem, lanes int) []vec.Vec {
	return vec.List(lanes, func(k int) vec.Vec { return m.Broadcast(from.Next(k)) })
}
