package neon

import (
	"fmt"
	"go/token"

	ops "github.com/gorgonia-spatial/spatial/internal/simd/gen/vec"
)

// register loads an argument once, at its scope's start.
func (m machine) register(x ops.Number) gp {
	switch x := x.(type) {
	case int:
		return computed("MOVD $%v", x)
	case ops.Mem:
		return once(x.Frame.Asm(), func() gp { return m.LoadInt(x).(gp) })
	}
	return x.(gp)
}

func (m machine) number(x ops.Number) any {
	if n, ok := x.(int); ok {
		return fmt.Sprint("$", n)
	}
	return m.register(x)
}

// overwritten returns the register to write.
func overwritten(to ops.Int) gp {
	if to == nil {
		return newGP()
	}
	clear(code.sums)
	return to.(gp)
}

var (
	intOps = map[token.Token]string{
		token.ADD: "ADD", token.SUB: "SUB", token.AND: "AND", token.OR: "ORR", token.SHL: "LSL", token.SHR: "LSR", token.MUL: "MUL", token.QUO: "UDIV",
	}
	branches = map[token.Token]string{token.EQL: "BEQ", token.NEQ: "BNE", token.LSS: "BLT", token.LEQ: "BLE", token.GTR: "BGT", token.GEQ: "BGE"}
)

func (m machine) Compute(to ops.Int, a ops.Number, op token.Token, b ops.Number) ops.Int {
	r := overwritten(to)
	argument, isArgument := a.(ops.Mem)
	switch n, byConstant := b.(int); {
	case op == token.ASSIGN && isArgument:
		scalar("MOVD %v, %v", argument.Frame.Asm(), r)
	case op == token.ASSIGN:
		scalar("MOVD %v, %v", m.number(a), r)
	case op == token.ADD && a == to && byConstant && code.advanceInAccesses(r, n):
	case op == token.MUL && byConstant && n > 0 && n == 1<<log2(n):
		scalar("LSL $%v, %v, %v", log2(n), m.register(a), r)
	case op == token.MUL || op == token.QUO:
		scalar(intOps[op]+" %v, %v, %v", m.register(b), m.register(a), r)
	default:
		scalar(intOps[op]+" %v, %v, %v", m.number(b), m.register(a), r)
	}
	return r
}

func (machine) Address(to ops.Int, of ops.Mem) ops.Int {
	r, from := overwritten(to), of.Base
	if of.Index != nil {
		scalar("ADD %v<<%v, %v, %v", of.Index, log2(of.Scale), from, r)
		from = r
	}
	if of.Offset != 0 || from != r {
		scalar("ADD $%v, %v, %v", of.Offset, from, r)
	}
	return r
}

// placeOfInt returns the format of an address in Go's syntax, and its operands.
func placeOfInt(m ops.Mem) (string, []any) {
	switch {
	case m.Frame != nil:
		return "%v", []any{m.Frame.Asm()}
	case m.Index == nil:
		return "%v(%v)", []any{m.Offset, m.Base}
	case m.Offset == 0 && m.Scale == m.Size && m.Size > 1:
		return "(%v)(%v<<%v)", []any{m.Base, m.Index, log2(m.Scale)}
	}
	return "%v(%v)", []any{m.Offset, code.sum(m.Base.(gp), m.Index.(gp), m.Scale)}
}

func (machine) LoadInt(from ops.Mem) ops.Int {
	r, name := newGP(), map[int]string{1: "MOVBU", 2: "MOVHU", 4: "MOVWU", 8: "MOVD"}[from.Size]
	if place, operands := placeOfInt(from); from.Frame != nil || from.Index != nil {
		scalar(name+" "+place+", %v", append(operands, r)...)
		return r
	}
	access(at(from.Base.(gp), from.Offset), from.Size, func(a address) {
		if a.advances {
			name, a.offset = name+".P", from.Size
		}
		scalar(name+" %v(%v), %v", a.offset, a.pointer, r)
	})
	return r
}

func (machine) StoreInt(to ops.Mem, x ops.Int) {
	place, operands := placeOfInt(to)
	scalar(map[int]string{1: "MOVB", 2: "MOVH", 4: "MOVW", 8: "MOVD"}[to.Size]+" %v, "+place, append([]any{x}, operands...)...)
}

func (machine) NewLabel() ops.Label {
	code.labels++
	return fmt.Sprint("at", code.labels)
}

func (machine) Mark(l ops.Label) {
	code.instructions = append(code.instructions, instruction{label: l.(string)})
	clear(code.sums)
}

func (machine) Jump(l ops.Label) { branch(l, "B") }

func (m machine) JumpIf(a ops.Int, relation token.Token, b ops.Number, to ops.Label) {
	if relation == token.AND {
		branch(to, "TBNZ $%v, %v,", log2(b.(int)), a)
		return
	}
	scalar("CMP %v, %v", m.number(b), a)
	branch(to, branches[relation])
}

func (machine) CountDown(n ops.Int, step int, relation token.Token, to ops.Label) {
	scalar("SUBS $%v, %v", step, overwritten(n))
	branch(to, branches[relation])
}
