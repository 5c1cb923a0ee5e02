// Package avx512 maps the portable operations to AVX-512, and emits the twins that it makes faster than AVX2's.
package avx512

import (
	"go/token"
	"slices"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/reg"
	"github.com/mmcloughlin/avo/x86"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/amd64"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/avx2"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/portable"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/vec"
)

// faster lists the loops to emit. Any other can join them whose twin takes any width, and needs no shuffles but those of shuffles.go.
var faster = map[twin.Package][]string{
	twin.Array: {
		"abs", "sign", "neg", "floor", "sqrt", "add", "sub", "mul", "div", "least", "greatest", "lt", "lte", "eq", "keep", "prelu",
		"exp", "sigmoid", "tanh", "erf", "ln", "fill", "mulNumber", "addNumber", "subNumber", "top", "total", "totalOfSingles", "widen",
	},
	twin.Linalg: {"tile", "transpose", "copyRows"},
	twin.Layers: {"stencil", "dots", "maxima", "copyBoxes", "copyEvens", "splitPairs", "addBoxes", "activateRows", "inputTerms", "filterTerms", "fromTerms"},
}

// Write writes the twins of a package, if it has any, their declarations and their table.
func Write(p twin.Package) {
	if faster[p] == nil {
		return
	}
	const supported = amd64.HasAVX2 + " && cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL"
	amd64.Write(&twin.Table{Package: p, Set: "avx512", Arch: "amd64", Supported: supported}, 64, func() {
		for _, size := range []int{4, 8} {
			portable.Emit(machine{Core: amd64.Core{Size: size}, loops: faster[p]}, p, nil)
		}
	})
}

// A machine has masks in vectors, as the others have, and only some of the shuffles.
type machine struct {
	amd64.Core
	vec.Shuffles
	loops []string
}

var do = amd64.Do

func apply(instruction any, operands ...any) vec.Vec {
	r := build.ZMM()
	do(instruction, append(operands, r)...)
	return r
}

func (m machine) Shape() vec.Shape {
	return vec.Shape{Size: m.Size, Lanes: 64 / m.Size, Registers: 32, Indexes: true, Prefetches: true}
}

func (m machine) Routine(loop string, body func(twin.Routine)) {
	if slices.Contains(m.loops, loop) {
		m.Core.Routine(loop, body)
	}
}

// part names the first bytes of a register.
func part(x vec.Vec, bytes int) reg.Register {
	r := x.(reg.VecVirtual)
	return []reg.Register{r.AsX(), r.AsY(), r.AsZ()}[bytes/32]
}

func (m machine) inRegister(x vec.Operand) vec.Vec {
	if _, ok := x.(reg.VecVirtual); ok {
		return x
	}
	return m.Apply(vec.Copy, nil, x)
}

// Apply leaves to AVX2 the instructions that differ only in their registers.
func (m machine) Apply(op vec.Op, to vec.Vec, from ...vec.Operand) vec.Vec {
	if to == nil {
		to = build.ZMM()
	}
	from = slices.Clone(from)
	for i, x := range from {
		// Go aligns data to 32 bytes, so a whole constant may take two loads.
		if c, ok := x.(vec.Constant); ok && len(c) == m.Size && !vec.IsZero(c) {
			if from[i] = build.ZMM(); op == vec.Copy {
				from[i] = to
			}
			if do(m.Typed(build.VBROADCASTSS, build.VBROADCASTSD), c, from[i]); op == vec.Copy {
				return to
			}
		}
	}
	a, b := from[0], from[len(from)-1]
	switch op {
	case vec.Floor, vec.Round:
		do(m.Typed(build.VRNDSCALEPS, build.VRNDSCALEPD), avx2.Roundings[op], a, to)
	case vec.Min, vec.Max:
		ordered, x, result := build.K(), m.inRegister(b), build.ZMM()
		do(m.Typed(build.VCMPPS, build.VCMPPD), 0x07, x, x, ordered)
		do(build.VMOVUPS, x, result) // where x is NaN; the instruction itself keeps one in a
		do(map[vec.Op]any{vec.Min: m.Typed(build.VMINPS, build.VMINPD), vec.Max: m.Typed(build.VMAXPS, build.VMAXPD)}[op], a, x, ordered, result)
		do(build.VMOVUPS, result, to)
	case vec.Equal, vec.Less, vec.LessOrEqual, vec.NoteNaN:
		holds := build.K()
		do(m.Typed(build.VCMPPS, build.VCMPPD), avx2.Relations[op][0], b, m.inRegister(a), holds)
		do(m.Typed(build.VPMOVM2D, build.VPMOVM2Q), holds, to)
	case vec.Select:
		do(m.Typed(build.VBLENDMPS, build.VBLENDMPD), from[1], m.inRegister(b), m.signs(a), to)
	case vec.Truncate, vec.RoundToInt:
		if m.Size == 8 {
			return amd64.Low(map[vec.Op]any{vec.Truncate: x86.VCVTTPD2DQ, vec.RoundToInt: x86.VCVTPD2DQ}[op], a, to, part(to, 32))
		}
		avx2.Machine(m.Size).Apply(op, to, a)
	case vec.ToFloat:
		do(m.Typed(build.VCVTDQ2PS, build.VCVTDQ2PD), part(m.inRegister(a), 256/m.Size), to)
	case vec.Widen:
		do(build.VCVTPS2PD, part(m.inRegister(a), 32), to)
	case vec.Copy, vec.Sqrt:
		if c, ok := a.(vec.Constant); ok && op == vec.Copy && len(c) <= 8 && !vec.IsZero(a) { // whose whole vector may straddle two cache lines
			do(build.VBROADCASTSD, a, to)
			break
		}
		avx2.Machine(m.Size).Apply(op, to, a)
	case vec.ShiftLeft, vec.ShiftRight:
		avx2.Machine(m.Size).Apply(op, to, m.inRegister(a), b)
	default:
		if avx2.ReadsFirst(op) {
			avx2.Machine(m.Size).Apply(op, to, a, m.inRegister(b))
		} else {
			avx2.Machine(m.Size).Apply(op, to, m.inRegister(a), b)
		}
	}
	return to
}

func (m machine) signs(x vec.Operand) reg.Register {
	k := build.K()
	do(m.Typed(build.VPMOVD2M, build.VPMOVQ2M), m.inRegister(x), k)
	return k
}

func (m machine) Fold(op vec.Op, x vec.Vec) vec.Vec {
	x = m.Apply(op, nil, x, apply(build.VSHUFF32X4, 0b01_00_11_10, x, x))
	x = m.Apply(op, nil, x, apply(build.VSHUFF32X4, 0b10_11_00_01, x, x))
	x = m.Apply(op, nil, x, apply(build.VPERMILPS, 0b01_00_11_10, x))
	if m.Size == 4 {
		x = m.Apply(op, nil, x, apply(build.VPERMILPS, 0b10_11_00_01, x))
	}
	return x
}

func (m machine) Bits(masks ...vec.Vec) vec.Int {
	bits := build.GP64()
	if do(build.KMOVW, m.signs(masks[0]), bits.As32()); len(masks) > 1 {
		m.Compute(bits, bits, token.OR, m.Compute(nil, m.Bits(masks[1]), token.SHL, 8))
	}
	return bits
}

func (m machine) JumpIfAny(x vec.Vec, to vec.Label) { m.JumpIf(m.Bits(x), token.NEQ, 0, to) }

func (machine) Spread(x vec.Int) vec.Vec { return apply(build.VPBROADCASTD, x.(reg.GPVirtual).As32()) }

func (machine) Spill(x vec.Vec) vec.Operand { return x }

func (m machine) Load(from vec.Mem, lanes int) vec.Vec {
	r, bytes := build.ZMM(), lanes*from.Size
	return amd64.Low(map[int]any{4: x86.VMOVSS, 8: x86.VMOVSD, 16: x86.VMOVUPS, 32: x86.VMOVUPS, 64: x86.VMOVUPS}[bytes], from, r, part(r, bytes))
}

func (m machine) Store(to vec.Mem, x vec.Operand, lanes int) {
	bytes := lanes * to.Size
	do([]any{4: build.VMOVSS, 8: build.VMOVSD, 16: build.VMOVUPS}[min(bytes, 16)], part(m.inRegister(x), bytes), to)
}

func (machine) Stream(to vec.Mem, x vec.Vec) { do(build.VMOVNTPS, x, to) }

func (machine) Broadcast(from vec.Mem) vec.Vec {
	return apply(map[int]any{4: build.VBROADCASTSS, 8: build.VBROADCASTSD}[from.Size], from)
}

func (m machine) Factors(from vec.Mem, lanes int) []vec.Vec {
	return vec.List(lanes, func(k int) vec.Vec { return m.Broadcast(from.Next(k)) })
}
