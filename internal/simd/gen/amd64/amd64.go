// Package amd64 is what the instruction sets of that architecture share: routines, operands, ints and jumps.
package amd64

import (
	"encoding/binary"
	"flag"
	"fmt"
	"go/token"
	"os"
	"reflect"
	"strings"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/vec"
)

// HasAVX2 is what every instruction set here needs of the CPU.
const HasAVX2 = "cpu.X86.HasAVX2 && cpu.X86.HasFMA && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 && cpu.X86.HasPOPCNT"

// What is being written. It is global, as avo's own state is.
var (
	target      *twin.Table
	vectorBytes int
	constants   = map[vec.Constant]operand.Mem{}
	labels      int
)

// Write writes the routines that emit adds to a table, if there are any, and the table.
func Write(t *twin.Table, bytes int, emit func()) {
	target, vectorBytes = t, bytes
	if emit(); t.Empty() {
		return
	}
	for name, value := range map[string]string{"out": t.File() + ".s", "stubs": t.File() + ".go", "pkg": string(t.Package)} {
		twin.Must(0, flag.Set(name, value))
	}
	os.Args = os.Args[:1] // which avo quotes in its files
	build.ConstraintExpr("!purego")
	build.Generate()
	t.Write()
}

// Do emits one of avo's instructions. Its operands, in the assembler's order, may be of package vec too.
func Do(instruction any, operands ...any) { call(instruction, operands...) }

func call(f any, operands ...any) []reflect.Value {
	return reflect.ValueOf(f).Call(vec.List(len(operands), func(i int) reflect.Value { return reflect.ValueOf(Operand(operands[i])) }))
}

// Low emits an instruction of avo's package x86 that writes a part of a register and clears the
// rest, and returns the whole. Unless avo is told so, it keeps the rest alive.
func Low(instruction, from any, whole vec.Vec, part reg.Register) vec.Vec {
	results := call(instruction, from, part)
	err, _ := results[1].Interface().(error)
	i := twin.Must(results[0].Interface().(*ir.Instruction), err)
	i.Outputs = []operand.Op{Operand(whole)}
	build.Instruction(i)
	return whole
}

// Operand returns an Operand or a Number as avo takes it.
func Operand(x any) operand.Op {
	switch x := x.(type) {
	case int:
		if 0 <= x && x < 256 {
			return operand.U8(x)
		}
		return operand.I32(x)
	case vec.Constant:
		return constant(vec.Constant(strings.Repeat(string(x), max(1, vectorBytes/len(x)))))
	case vec.Mem:
		if x.Frame != nil {
			return *x.Frame
		}
		index, _ := x.Index.(reg.Register)
		return operand.Mem{Base: x.Base.(reg.Register), Index: index, Scale: uint8(x.Scale), Disp: x.Offset}
	}
	return x.(operand.Op)
}

func constant(bytes vec.Constant) operand.Mem {
	if _, ok := constants[bytes]; !ok {
		constants[bytes] = build.GLOBL(fmt.Sprint("constant", len(constants)), build.RODATA|build.NOPTR)
		for i := 0; i < len(bytes); i += 8 {
			build.DATA(i, operand.U64(binary.LittleEndian.Uint64([]byte(bytes[i:i+8]))))
		}
	}
	return constants[bytes]
}

// A Core is the part of a [vec.Machine] that has no vectors. Its methods are documented there.
type Core struct{ Size int }

// Typed returns the form of an instruction for T.
func (c Core) Typed(forSingle, forDouble any) any {
	return map[int]any{4: forSingle, 8: forDouble}[c.Size]
}

func (c Core) Routine(loop string, body func(twin.Routine)) {
	if r, isNew := target.Add(loop, c.Size); isNew {
		build.TEXT(r.Name, 0, r.Signature)
		build.Doc(r.Doc...)
		build.Pragma("noescape")
		body(r)
		build.VZEROUPPER()
		build.RET()
	}
}

func (Core) Scope(body func()) { body() }

var (
	intOps = map[token.Token]any{
		token.ADD: build.ADDQ, token.SUB: build.SUBQ, token.MUL: build.IMULQ, token.AND: build.ANDQ, token.OR: build.ORQ, token.SHL: build.SHLQ, token.SHR: build.SHRQ,
	}
	jumps = map[token.Token]any{
		token.EQL: build.JEQ, token.NEQ: build.JNE, token.LSS: build.JLT, token.LEQ: build.JLE, token.GTR: build.JGT, token.GEQ: build.JGE, token.AND: build.JNE,
	}
)

// signed makes a constant wide enough for an instruction that extends a byte by its sign.
func signed(x vec.Number) any {
	if n, ok := x.(int); ok && n >= 128 {
		return operand.I32(n)
	}
	return x
}

func destination(to vec.Int) reg.GPVirtual {
	if to == nil {
		return build.GP64()
	}
	return to.(reg.GPVirtual)
}

func (c Core) Compute(to vec.Int, a vec.Number, op token.Token, b vec.Number) vec.Int {
	r := destination(to)
	n, isConstant := a.(int)
	_, inRegister := a.(reg.GPVirtual)
	switch _, byConstant := b.(int); {
	case op == token.MUL && byConstant && inRegister:
		Do(build.IMUL3Q, signed(b), a, r)
		return r
	case op == token.SHR && !byConstant:
		Do(build.SHRXQ, b, a, r)
		return r
	case isConstant && n == 0:
		build.XORL(r.As32(), r.As32())
	case isConstant:
		build.MOVQ(operand.I32(n), r)
	case a != to:
		Do(build.MOVQ, a, r)
	}
	switch _, byConstant := b.(int); {
	case op == token.QUO:
		build.MOVQ(r, reg.RAX)
		build.XORL(reg.EDX, reg.EDX)
		Do(build.DIVQ, b)
		build.MOVQ(reg.RAX, r)
	case op == token.MUL && byConstant:
		c.Compute(r, r, op, b)
	case op != token.ASSIGN && (b != 0 || op == token.AND):
		Do(intOps[op], signed(b), r)
	}
	return r
}

func (Core) Address(to vec.Int, of vec.Mem) vec.Int {
	r := destination(to)
	Do(build.LEAQ, of, r)
	return r
}

func (Core) LoadInt(from vec.Mem) vec.Int {
	r := build.GP64()
	if from.Size == 4 {
		Do(build.MOVL, from, r.As32())
	} else {
		Do(map[int]any{1: build.MOVBQZX, 2: build.MOVWQZX, 8: build.MOVQ}[from.Size], from, r)
	}
	return r
}

func (Core) StoreInt(to vec.Mem, x vec.Int) {
	r := x.(reg.GPVirtual)
	Do(map[int]any{1: build.MOVB, 2: build.MOVW, 4: build.MOVL, 8: build.MOVQ}[to.Size], map[int]any{1: r.As8(), 2: r.As16(), 4: r.As32(), 8: r}[to.Size], to)
}

func (Core) Prefetch(from vec.Mem, level int) {
	Do([]any{1: build.PREFETCHT0, 2: build.PREFETCHT1}[level], from)
}

func (Core) NewLabel() vec.Label {
	labels++
	return operand.LabelRef(fmt.Sprint("at", labels))
}

func (Core) Mark(l vec.Label) { build.Label(string(l.(operand.LabelRef))) }
func (Core) Jump(l vec.Label) { Do(build.JMP, l) }

func (Core) JumpIf(a vec.Int, relation token.Token, b vec.Number, to vec.Label) {
	if relation == token.AND {
		Do(build.TESTQ, operand.I32(b.(int)), a)
	} else {
		Do(build.CMPQ, a, signed(b))
	}
	Do(jumps[relation], to)
}

func (Core) CountDown(n vec.Int, step int, relation token.Token, to vec.Label) {
	Do(build.SUBQ, signed(step), n)
	Do(jumps[relation], to)
}
