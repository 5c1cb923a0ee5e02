package neon

import (
	"encoding/binary"
	"fmt"
	"go/token"
	"log"
	"slices"
	"strings"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
	ops "github.com/gorgonia-spatial/spatial/internal/simd/gen/vec"
)

// A machine maps the portable operations to NEON. A vector is two registers, so that one instruction
// loads it. What is the same in every lane, or is at most half a vector, takes one.
type machine struct{ size int }

var single, double = machine{4}, machine{8}

func (m machine) Shape() ops.Shape {
	return ops.Shape{Size: m.size, Lanes: ofWhole / m.size, Registers: 16}
}

func (m machine) Routine(loop string, body func(twin.Routine)) { declare(loop, m.size, body) }

// typed turns an operation on float32 into one on T.
func (m machine) typed(o operation) operation {
	if m.size == 8 {
		return operation{o.word | 1<<22, strings.NewReplacer(".4s", ".2d", ".s[", ".d[").Replace(o.text)}
	}
	return o
}

var (
	onFloats = map[ops.Op]operation{
		ops.Add: fadd, ops.Sub: fsub, ops.Mul: fmul, ops.Div: fdiv, ops.Sqrt: fsqrt, ops.Floor: floor, ops.Round: round,
		ops.AddProduct: fmla, ops.SubProduct: fmls, ops.Min: fmin, ops.Max: fmax, ops.AtMost: fmin, ops.AtLeast: fmax,
		ops.Equal: equal, ops.Less: greater, ops.LessOrEqual: atLeast, ops.Truncate: truncate, ops.ToFloat: toFloats,
	}
	onBits = map[ops.Op]operation{
		ops.And: and, ops.AndNot: andNot, ops.Or: or, ops.Xor: xor, ops.AddInt32: addInts, ops.SubInt32: subInts, ops.MulInt32: mulInts,
	}
	byFirstLane = map[ops.Op]operation{ops.Mul: byLane("fmul", 0x4f809000, 0), ops.AddProduct: byLane("fmla", 0x4f801000, 0)}
)

// A factor is a register of which only the first lane is set.
type factor vec

func (m machine) operand(x ops.Operand) vec {
	switch x := x.(type) {
	case ops.Constant:
		return once(x, func() vec {
			bytes := []byte(strings.Repeat(string(x), max(1, ofQuad/len(x))))
			if len(x) == 4 {
				return spread(immediate(int64(binary.LittleEndian.Uint32(bytes))))
			}
			return table(len(bytes)/4, func(lane int) uint32 { return binary.LittleEndian.Uint32(bytes[4*lane:]) })
		})
	case ops.Mem:
		return m.Load(x, ofWhole/m.size).(vec)
	case factor:
		return vec(x)
	}
	return x.(vec)
}

func (m machine) Apply(op ops.Op, to ops.Vec, from ...ops.Operand) ops.Vec {
	dst, _ := to.(vec)
	if c, ok := from[0].(ops.Constant); ok && op == ops.Copy && dst == nil && strings.Trim(string(c), "\x00") == "" {
		return zeros(2)
	}
	var x []vec
	for _, operand := range from {
		if _, isShift := operand.(int); !isShift {
			x = append(x, m.operand(operand))
		}
	}
	if dst != nil && len(dst) < widest(x) {
		log.Fatalf("%s: a destination is half a vector", code.name)
	}
	o, last := m.typed(onFloats[op]), from[len(from)-1]
	if _, ok := last.(factor); ok {
		o = m.typed(byFirstLane[op])
	} else if bitwise, ok := onBits[op]; ok {
		o = bitwise
	}
	switch op {
	case ops.Copy:
		if _, loaded := from[0].(ops.Mem); loaded && dst == nil {
			return x[0]
		} else if dst == nil {
			dst = newVec(2)
		}
		o = move
	case ops.Less, ops.LessOrEqual:
		slices.Reverse(x)
	case ops.Lower:
		return m.Apply(ops.Select, to, m.Apply(ops.Less, nil, x[1], x[0]), x[1], x[0])
	case ops.Raise:
		return m.Apply(ops.Select, to, m.Apply(ops.Less, nil, x[0], x[1]), x[1], x[0])
	case ops.Select:
		if slices.Equal(dst, x[2]) {
			return insert.into(dst, x[1], x[0])
		} else if slices.Equal(dst, x[1]) {
			return insertElsewhere.into(dst, x[2], x[0])
		} else if !slices.Equal(dst, x[0]) {
			x[0] = move.into(newVec(widest(x)), x[0])
		}
		if x[0] = choose.into(x[0], x[1], x[2]); dst == nil || slices.Equal(dst, x[0]) {
			return x[0]
		}
		o, x = move, x[:1]
	case ops.ShiftLeft:
		o = m.shift("shl", 0x4f005400, last.(int), 8*m.size+last.(int))
	case ops.ShiftRight:
		o = m.shift("ushr", 0x6f000400, last.(int), 16*m.size-last.(int))
	case ops.Truncate:
		if m.size == 8 {
			long := o.of(x[0])
			return longsToHigher.into(longsToLower.of(long[:1]), vec{long.at(1)})
		}
	case ops.ToFloat:
		if m.size == 8 {
			x[0] = append(lowerAsLongs.of(x[0][:1]), higherAsLongs.of(x[0][:1])...)
		}
	}
	if dst == nil {
		return o.of(x...)
	}
	return o.into(dst, x...)
}

func (m machine) shift(name string, word uint32, by, field int) operation {
	return operation{word | uint32(field)<<16, fmt.Sprintf("%s v<d>.%s, v<n>.%[2]s, #%d", name, map[int]string{4: "4s", 8: "2d"}[m.size], by)}
}

func (m machine) Fold(op ops.Op, x ops.Vec) ops.Vec {
	o := m.typed(onFloats[op])
	pairwise, v := operation{o.word | 1<<29, strings.Replace(o.text, " ", "p ", 1)}, x.(vec)
	if len(v) == 1 { // whose lanes stand for the other half too
		v = vec{v[0], v[0]}
	}
	v = folded(v, o)
	for range log2(ofQuad / m.size) {
		v = pairwise.of(v, v)
	}
	return v
}

func (m machine) Bits(masks ...ops.Vec) ops.Int {
	var all vec
	for _, mask := range masks {
		if v := mask.(vec); m.size == 8 {
			all = append(all, evens.of(v[:1], v[1:])...)
		} else {
			all = append(all, v...)
		}
	}
	var bits vec
	for i := 0; i < len(all); i += 2 {
		values := once([2]any{"bits", i}, func() vec { return table(quad, func(lane int) uint32 { return 0x20001 << (2*lane + 4*i) }) })
		bits = append(bits, and.of(evenHalves.of(all.part(i), all.part(i+1)), values)...)
	}
	return halfOf(sumOfHalves.of(folded(bits, or)), 0)
}

func (machine) Spread(x ops.Int) ops.Vec { return spread(x.(gp)) }

// place returns an address that a load or a store of so many bytes can take, or a bare pointer for 0 bytes.
func (machine) place(m ops.Mem, bytes int) address {
	p := m.Base.(gp)
	if m.Index != nil && m.Offset == 0 && 0 < bytes && bytes <= ofQuad && (m.Scale == 1 || m.Scale == bytes) {
		return address{pointer: p, index: m.Index.(gp), scaled: m.Scale > 1}
	}
	if m.Index != nil {
		p = code.sum(p, m.Index.(gp), m.Scale)
	}
	unit, limit := min(bytes, ofQuad), map[bool]int{false: 4096, true: 64}[bytes > ofQuad]
	if m.Offset == 0 || bytes > 0 && m.Offset > 0 && m.Offset%unit == 0 && m.Offset/unit < limit {
		return at(p, m.Offset)
	}
	return at(moved(p, m.Offset), 0)
}

func (m machine) Load(from ops.Mem, lanes int) ops.Vec {
	return load(m.place(from, lanes*from.Size), lanes*from.Size/size)
}

func (m machine) Store(to ops.Mem, x ops.Operand, lanes int) {
	v, bytes := m.operand(x), lanes*to.Size
	if to.Frame != nil {
		scalar(map[int]string{4: "FMOVS", 8: "FMOVD"}[to.Size]+" %v, %v", v[0], to.Frame.Asm())
		return
	}
	storeFirst(m.place(to, bytes), vec{v[0], v.at(1)}[:(bytes+ofQuad-1)/ofQuad], bytes/size)
}

func (m machine) Broadcast(from ops.Mem) ops.Vec {
	if from.Frame != nil {
		return map[int]func(gp) vec{4: spread, 8: spreadLong}[from.Size](m.LoadInt(from).(gp))
	}
	return loadSpread(m.place(from, 0), from.Size)
}

func (m machine) Factor(from ops.Mem) ops.Vec { return factor(m.Load(from, 1).(vec)) }

func (m machine) Gather(lane func(k int) ops.Mem, lanes int) ops.Vec {
	var v vec
	for k := range lanes {
		if within := k % (ofQuad / m.size); within == 0 {
			v = append(v, m.Broadcast(lane(k)).(vec)...)
		} else {
			loading.lane(m.place(lane(k), 0), v[len(v)-1:], m.size, within)
		}
	}
	return v
}

func (m machine) LoadPairs(from ops.Mem, lanes int) (even, odd ops.Vec) {
	if lanes == 1 {
		return m.Load(from, 1), m.Load(from.Next(1), 1)
	}
	var first, second vec
	for k := 0; k < 2*lanes; k += ofWhole / m.size {
		v := m.operand(from.Next(k))
		first, second = append(first, v[0]), append(second, v[1])
	}
	return m.typed(evens).of(first, second), m.typed(odds).of(first, second)
}

func (m machine) StorePairs(to ops.Mem, even, odd ops.Vec, lanes int) {
	if lanes == 1 {
		m.Store(to, even, 1)
		m.Store(to.Next(1), odd, 1)
		return
	}
	for k := 0; k < 2*lanes; k += ofWhole / m.size {
		i := k * m.size / ofWhole
		m.Store(to.Next(k), m.zipped(vec{even.(vec).at(i)}, vec{odd.(vec).at(i)}), ofWhole/m.size)
	}
}

// zipped returns the lanes of a and b in turn.
func (m machine) zipped(a, b vec) (v vec) {
	lower, higher := m.typed(zipLower).of(a, b), m.typed(zipHigher).of(a, b)
	for i := range lower {
		v = append(v, lower[i], higher[i])
	}
	return v
}

// transposed turns a square of lanes, by rounds of interleaving.
func (m machine) transposed(v vec) vec {
	for range log2(len(v)) {
		v = m.zipped(v[:len(v)/2], v[len(v)/2:])
	}
	return v
}

func (machine) Reorder(x ops.Vec, _ int) ops.Vec { return x }

func (m machine) LoadColumns(row func(k int) ops.Mem) (columns []ops.Vec) {
	var rows vec
	for k := range ofWhole / m.size {
		rows = append(rows, load(m.place(row(k), ofQuad), quad)...)
	}
	upper, lower := m.transposed(rows[:len(rows)/2]), m.transposed(rows[len(rows)/2:])
	for k := range upper {
		columns = append(columns, vec{upper[k], lower[k]})
	}
	return columns
}

// Prefetch does nothing, since no such hint has been timed on arm64.
func (machine) Prefetch(ops.Mem, int, ops.Number) {}

// register loads an argument once, at the routine's start.
func (m machine) register(x ops.Number) gp {
	switch x := x.(type) {
	case int:
		return immediate(x)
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
	case op == token.ADD && a == to && byConstant && code.advanceInLoads(r, n):
	case op == token.MUL && byConstant && n == 1<<log2(n):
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

// moveInt emits a load or a store.
func moveInt(name string, m ops.Mem, x gp, isLoad bool) {
	place, operands := "%v(%v)", []any{m.Offset, m.Base}
	switch {
	case m.Frame != nil:
		place, operands = "%v", []any{m.Frame.Asm()}
	case m.Index != nil && m.Offset == 0 && m.Scale == m.Size && m.Size > 1:
		place, operands = "(%v)(%v<<%v)", []any{m.Base, m.Index, log2(m.Scale)}
	case m.Index != nil:
		operands[1] = code.sum(m.Base.(gp), m.Index.(gp), m.Scale)
	}
	if isLoad {
		scalar(name+" "+place+", %v", append(operands, x)...)
	} else {
		scalar(name+" %v, "+place, append([]any{x}, operands...)...)
	}
}

func (machine) LoadInt(from ops.Mem) ops.Int {
	r := newGP()
	moveInt(map[int]string{1: "MOVBU", 2: "MOVHU", 4: "MOVWU", 8: "MOVD"}[from.Size], from, r, true)
	return r
}

func (machine) StoreInt(to ops.Mem, x ops.Int) {
	moveInt(map[int]string{1: "MOVB", 2: "MOVH", 4: "MOVW", 8: "MOVD"}[to.Size], to, x.(gp), false)
}

func (machine) NewLabel() ops.Label { return newLabel("at") }
func (machine) Mark(l ops.Label)    { l.(*label).mark() }
func (machine) Jump(l ops.Label)    { l.(*label).branch("B") }

func (m machine) JumpIf(a ops.Int, relation token.Token, b ops.Number, to ops.Label) {
	scalar("CMP %v, %v", m.number(b), a)
	to.(*label).branch(branches[relation])
}

func (machine) CountDown(n ops.Int, step int, to ops.Label) {
	scalar("SUBS $%v, %v", step, overwritten(n))
	to.(*label).branch("BGT")
}
