// Package amd64 is what the instruction sets of that architecture share: routines, constants, ints and jumps.
package amd64

import (
	"encoding/binary"
	"flag"
	"fmt"
	"go/token"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/vec"
)

// HasAVX2 is what every instruction set here needs of the CPU.
const HasAVX2 = "cpu.X86.HasAVX2 && cpu.X86.HasFMA && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 && cpu.X86.HasPOPCNT"

// Routine adds a twin to a table, and emits it with body, unless that was done.
func Routine(t *twin.Table, loop string, size int, body func(twin.Routine)) {
	if r, isNew := t.Add(loop, size); isNew {
		build.TEXT(r.Name, build.NOSPLIT, r.Signature)
		build.Doc(r.Doc...)
		build.Pragma("noescape")
		body(r)
		build.VZEROUPPER()
		build.RET()
	}
}

// Write writes the routines, if there are any, and their table.
func Write(t *twin.Table) {
	if t.Empty() {
		return
	}
	for name, value := range map[string]string{"out": t.File() + ".s", "stubs": t.File() + ".go", "pkg": string(t.Package)} {
		twin.Must(0, flag.Set(name, value))
	}
	build.ConstraintExpr("!purego")
	build.Generate()
	t.Write()
}

var constants = map[string]operand.Mem{}

// Constant returns read-only bytes, of which there are a multiple of 8.
func Constant(bytes []byte) operand.Mem {
	m, ok := constants[string(bytes)]
	if !ok {
		m = build.GLOBL(fmt.Sprint("constant", len(constants)), build.RODATA|build.NOPTR)
		for i := 0; i < len(bytes); i += 8 {
			build.DATA(i, operand.U64(binary.LittleEndian.Uint64(bytes[i:])))
		}
		constants[string(bytes)] = m
	}
	return m
}

var labels int

// Label returns a fresh label.
func Label(role string) operand.LabelRef {
	labels++
	return operand.LabelRef(fmt.Sprint(role, labels))
}

// Mem returns an address as avo takes it.
func Mem(m vec.Mem) operand.Mem {
	if m.Frame != nil {
		return *m.Frame
	}
	to := operand.Mem{Base: m.Base.(reg.Register), Disp: m.Offset}
	if m.Index != nil {
		to.Index, to.Scale = m.Index.(reg.Register), uint8(m.Scale)
	}
	return to
}

func number(x vec.Number) operand.Op {
	switch x := x.(type) {
	case int:
		if 0 <= x && x < 128 {
			return operand.U8(x)
		}
		return operand.I32(x)
	case vec.Mem:
		return Mem(x)
	}
	return x.(operand.Op)
}

func destination(to vec.Int) reg.GPVirtual {
	if to == nil {
		return build.GP64()
	}
	return to.(reg.GPVirtual)
}

// Ints is the part of a [vec.Machine] that has no vectors.
type Ints struct{}

var (
	intOps = map[token.Token]func(from, to operand.Op){
		token.ADD: build.ADDQ, token.SUB: build.SUBQ, token.AND: build.ANDQ, token.OR: build.ORQ,
		token.SHL: twoOf(build.SHLQ), token.SHR: twoOf(build.SHRQ), token.MUL: twoOf(build.IMULQ),
	}
	jumps = map[token.Token]func(operand.Op){
		token.EQL: build.JEQ, token.NEQ: build.JNE, token.LSS: build.JLT, token.LEQ: build.JLE, token.GTR: build.JGT, token.GEQ: build.JGE,
	}
)

func twoOf(f func(...operand.Op)) func(from, to operand.Op) {
	return func(from, to operand.Op) { f(from, to) }
}

func (m Ints) Compute(to vec.Int, a vec.Number, op token.Token, b vec.Number) vec.Int {
	r := destination(to)
	n, isConstant := a.(int)
	switch _, byConstant := b.(int); {
	case op == token.MUL && byConstant:
		if _, isArgument := a.(vec.Mem); isArgument { // which go vet would misread in this instruction
			a = m.Compute(r, a, token.ASSIGN, nil)
		}
		build.IMUL3Q(number(b), number(a), r)
		return r
	case op == token.QUO:
		build.MOVQ(m.Compute(nil, a, token.ASSIGN, nil).(operand.Op), reg.RAX)
		build.XORL(reg.EDX, reg.EDX)
		build.DIVQ(number(b))
		build.MOVQ(reg.RAX, r)
		return r
	case isConstant && n == 0:
		build.XORL(r.As32(), r.As32())
	case isConstant:
		build.MOVQ(operand.I32(n), r)
	case a != to:
		build.MOVQ(number(a), r)
	}
	if op != token.ASSIGN && (b != 0 || op == token.AND) {
		intOps[op](number(b), r)
	}
	return r
}

func (Ints) Address(to vec.Int, of vec.Mem) vec.Int {
	r := destination(to)
	build.LEAQ(Mem(of), r)
	return r
}

func (Ints) LoadInt(from vec.Mem) vec.Int {
	r := build.GP64()
	if from.Size == 4 {
		build.MOVL(Mem(from), r.As32())
	} else {
		map[int]func(from, to operand.Op){1: build.MOVBQZX, 2: build.MOVWQZX, 8: build.MOVQ}[from.Size](Mem(from), r)
	}
	return r
}

func (Ints) StoreInt(to vec.Mem, x vec.Int) {
	r := x.(reg.GPVirtual)
	part := map[int]reg.Register{1: r.As8(), 2: r.As16(), 4: r.As32(), 8: r}[to.Size]
	map[int]func(from, to operand.Op){1: build.MOVB, 2: build.MOVW, 4: build.MOVL, 8: build.MOVQ}[to.Size](part, Mem(to))
}

func (Ints) Prefetch(from vec.Mem, level int, bytes vec.Number) {
	[]func(operand.Op){1: build.PREFETCHT0, 2: build.PREFETCHT1}[level](Mem(from))
	if bytes != nil {
		build.ADDQ(number(bytes), number(from.Base))
	}
}

func (Ints) NewLabel() vec.Label { return Label("at") }
func (Ints) Mark(l vec.Label)    { build.Label(string(l.(operand.LabelRef))) }
func (Ints) Jump(l vec.Label)    { build.JMP(l.(operand.Op)) }

func (Ints) JumpIf(a vec.Int, relation token.Token, b vec.Number, to vec.Label) {
	build.CMPQ(number(a), number(b))
	jumps[relation](to.(operand.Op))
}

func (Ints) CountDown(n vec.Int, step int, to vec.Label) {
	build.SUBQ(number(step), number(n))
	build.JGT(to.(operand.Op))
}
