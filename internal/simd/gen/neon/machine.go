package neon

import (
	"encoding/binary"
	"fmt"
	"log"
	"math"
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

func (machine) Scope(body func()) {
	code.scopes = append(code.scopes, scope{len(code.instructions), map[any]any{}})
	body()
	code.scopes = code.scopes[:len(code.scopes)-1]
}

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
		ops.Equal: equal, ops.Less: greater, ops.LessOrEqual: atLeast, ops.NoteNaN: fmax,
		ops.Truncate: truncate, ops.RoundToInt: roundToInt, ops.ToFloat: toFloats,
	}
	onBits = map[ops.Op]operation{
		ops.And: and, ops.AndNot: andNot, ops.Or: or, ops.Xor: xor, ops.AddInt32: addInts, ops.SubInt32: subInts, ops.MulInt32: mulInts,
	}
	byLane = map[ops.Op]func(lane int) operation{ops.Mul: fmulByLane, ops.AddProduct: fmlaByLane}
)

// A factor is one lane of a register.
type factor struct {
	*register
	lane int
}

func (m machine) operand(x ops.Operand) vec {
	switch x := x.(type) {
	case ops.Constant:
		if len(x) == ofWhole && x[:ofQuad] == x[ofQuad:] {
			x = x[:ofQuad]
		}
		return onceIfRoom(x, func() vec {
			bytes := []byte(strings.Repeat(string(x), max(1, ofQuad/len(x))))
			if len(x) == 4 {
				return spread(computed("MOVD $%v", binary.LittleEndian.Uint32(bytes)))
			}
			return table(len(bytes)/4, func(lane int) uint32 { return binary.LittleEndian.Uint32(bytes[4*lane:]) })
		})
	case ops.Mem:
		return m.Load(x, ofWhole/m.size).(vec)
	case factor:
		return vec{x.register}
	}
	return x.(vec)
}

// onceIfRoom is once, but leaves the long series of package array registers to work in:
// their further constants are made wherever they are used.
func onceIfRoom(c ops.Constant, emit func() vec) vec {
	const mostConstants = 14
	if all := code.scopes[len(code.scopes)-1].constants; target.Package == twin.Array && all[c] == nil && len(all) >= mostConstants {
		return emit()
	}
	return once(c, emit)
}

func (m machine) Apply(op ops.Op, to ops.Vec, from ...ops.Operand) ops.Vec {
	dst, _ := to.(vec)
	if op == ops.Copy && dst == nil && ops.IsZero(from[0]) {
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
	if f, ok := last.(factor); ok {
		o = m.byLane(byLane[op], f.lane)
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
		switch {
		case slices.Equal(dst, x[2]):
			return insert.into(dst, x[1], x[0])
		case slices.Equal(dst, x[1]):
			return insertElsewhere.into(dst, x[2], x[0])
		case slices.Equal(dst, x[0]):
			return choose.into(dst, x[1], x[2])
		case dst == nil:
			dst = newVec(widest(x))
		}
		return choose.into(move.into(dst, x[0]), x[1], x[2])
	case ops.ShiftLeft:
		o = m.shift("shl", 0x4f005400, last.(int), 8*m.size+last.(int))
	case ops.ShiftRight:
		o = m.shift("ushr", 0x6f000400, last.(int), 16*m.size-last.(int))
	case ops.Truncate, ops.RoundToInt:
		if op == ops.RoundToInt { // which would make 0 of NaN
			x[0] = m.typed(fmaxnm).of(x[0], m.operand(ops.V{Shape: m.Shape()}.Constant(math.MinInt32)))
		}
		if m.size == 8 {
			long := o.of(x[0])
			return longsToHigher.into(longsToLower.of(long[:1]), vec{long.at(1)})
		}
	case ops.Widen:
		return append(operation{0x0e617800, "fcvtl v<d>.2d, v<n>.2s"}.of(x[0][:1]), operation{0x4e617800, "fcvtl2 v<d>.2d, v<n>.4s"}.of(x[0][:1])...)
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

// byLane is typed for an operation that takes a lane, whose number a double has in the upper bit of its field.
func (m machine) byLane(of func(lane int) operation, lane int) operation {
	return m.typed(operation{of(lane * m.size / size).word, of(lane).text})
}

func (m machine) shift(name string, word uint32, by, field int) operation {
	return operation{word | uint32(field)<<16, fmt.Sprintf("%s v<d>.%s, v<n>.%[2]s, #%d", name, map[int]string{4: "4s", 8: "2d"}[m.size], by)}
}

func (m machine) Fold(op ops.Op, x ops.Vec) ops.Vec {
	combine := func(a, b vec) vec { return m.Apply(op, nil, a, b).(vec) }
	v := combine(x.(vec)[:1], vec{x.(vec).at(1)})
	for range log2(ofQuad / m.size) {
		if o, ok := onFloats[op]; ok {
			v = m.typed(operation{o.word | 1<<29, strings.Replace(o.text, " ", "p ", 1)}).of(v, v) // of neighbours
		} else {
			v = combine(m.typed(evens).of(v, v), m.typed(odds).of(v, v))
		}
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
		bits = append(bits, and.of(evenHalves.of(all.part(i), vec{all.at(i + 1)}), values)...)
	}
	return halfOf(sumOfHalves.of(folded(bits, or)), 0)
}

func (m machine) JumpIfAny(x ops.Vec, to ops.Label) {
	v := x.(vec)
	if m.size == 8 {
		v = odds.of(v[:1], vec{v.at(1)})
	}
	branch(to, "TBNZ $31, %v,", halfOf(greatestUnsigned.of(folded(v, or)), 0))
}

func (machine) Spread(x ops.Int) ops.Vec       { return spread(x.(gp)) }
func (machine) Spill(x ops.Vec) ops.Operand    { return x }
func (m machine) Stream(to ops.Mem, x ops.Vec) { m.Store(to, x, ofWhole/to.Size) }

// place returns an address that a load or a store of so many bytes can take, or a bare pointer for 0 bytes.
func (machine) place(m ops.Mem, bytes int) address {
	p := m.Base.(gp)
	if m.Index != nil && m.Offset == 0 && 0 < bytes && bytes <= ofQuad && (m.Scale == 1 || m.Scale == bytes) {
		return address{pointer: p, index: m.Index.(gp), scaled: m.Scale > 1}
	}
	if m.Index != nil {
		p = code.sum(p, m.Index.(gp), m.Scale)
	}
	if unit := min(bytes, ofQuad); m.Offset == 0 || bytes > 0 && m.Offset > 0 && m.Offset%unit == 0 && m.Offset/unit < 4095 {
		return at(p, m.Offset)
	}
	return at(computed("ADD $%v, %v", m.Offset, p), 0)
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
	store(m.place(to, bytes), vec{v[0], v.at(1)}[:(bytes+ofQuad-1)/ofQuad], bytes/size)
}

func (m machine) Broadcast(from ops.Mem) ops.Vec {
	if from.Frame != nil {
		return map[int]func(gp) vec{4: spread, 8: spreadLong}[from.Size](m.LoadInt(from).(gp))
	}
	v := newVec(1)
	loading.listed(0x4d00c800|uint32(from.Size/8)<<10, "1r", v, map[int]string{4: "4s", 8: "2d"}[from.Size], "", m.place(from, 0), from.Size)
	return v
}

func (m machine) Factors(from ops.Mem, lanes int) []ops.Vec {
	v, each := m.Load(from, lanes).(vec), ofQuad/m.size
	return ops.List(lanes, func(k int) ops.Vec { return factor{v[k/each], k % each} })
}

// Prefetch always asks for level 1.
func (m machine) Prefetch(from ops.Mem, _ int) {
	if a := m.place(from, 1); a.index != nil {
		encode(0xf8a06800, "prfm pldl1keep, [x<n>, x<m>]", a.pointer, a.index)
	} else {
		encode(0xf9800000, "prfm pldl1keep, [x<n>]", m.place(from, 0).pointer)
	}
}
