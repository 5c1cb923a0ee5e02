package avx2

import (
	"bytes"
	"strings"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/x86"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/amd64"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/vec"
)

// A machine maps the portable operations to AVX2.
type machine struct {
	vector
	amd64.Ints
}

func (m machine) Shape() vec.Shape {
	return vec.Shape{Size: m.size, Lanes: m.lanes(), Registers: 16, Indexes: true}
}

func (m machine) Routine(loop string, body func(twin.Routine)) {
	amd64.Routine(target, loop, m.size, body)
}

func asOperand(x vec.Operand) op {
	switch x := x.(type) {
	case vec.Constant:
		return amd64.Constant(bytes.Repeat([]byte(x), 32/len(x)))
	case vec.Mem:
		return amd64.Mem(x)
	}
	return x.(op)
}

func inRegister(x vec.Operand) ymm {
	if r, ok := x.(ymm); ok {
		return r
	}
	if c, ok := x.(vec.Constant); ok && strings.Trim(string(c), "\x00") == "" {
		return zero()
	}
	return load(asOperand(x))
}

// An instruction has a form for each T. It takes the second of two operands from memory, or the first if it is reversed.
type instruction struct {
	single, double     func(...op)
	reversed, commutes bool
}

func both(f func(...op)) instruction { return instruction{f, f, false, true} }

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
	vec.AndNot:     {build.VANDNPS, build.VANDNPS, true, false},
	vec.And:        both(build.VANDPS),
	vec.Or:         both(build.VORPS),
	vec.Xor:        both(build.VXORPS),
	vec.AddInt32:   both(build.VPADDD),
	vec.MulInt32:   both(build.VPMULLD),
	vec.SubInt32:   {build.VPSUBD, build.VPSUBD, false, false},
}

// relations has each comparison, and its mirror image.
var relations = map[vec.Op][2]relation{vec.Equal: {equal, equal}, vec.Less: {less, greater}, vec.LessOrEqual: {atMost, atLeast}}

func (m machine) Apply(o vec.Op, to vec.Vec, from ...vec.Operand) vec.Vec {
	r, given := to.(ymm)
	if !given {
		r = build.YMM()
	}
	v, a, b := m.vector, from[0], from[len(from)-1]
	_, aIsRegister := a.(ymm)
	switch o {
	case vec.Copy:
		if !given && !aIsRegister {
			return inRegister(a)
		}
		store(r, asOperand(a))
	case vec.Sqrt:
		choose(v, build.VSQRTPS, build.VSQRTPD)(asOperand(a), r)
	case vec.Floor, vec.Round:
		return m.into(to, v.rounded(asOperand(a), map[vec.Op]uint8{vec.Floor: 1}[o]))
	case vec.Min, vec.Max:
		a, b := inRegister(a), inRegister(b)
		build.VORPS(v.compare(a, unordered, b), m.Apply(o-vec.Min+vec.AtMost, nil, b, a).(ymm), r)
	case vec.Equal, vec.Less, vec.LessOrEqual:
		holds := relations[o][0]
		if !aIsRegister {
			a, b, holds = b, a, relations[o][1]
		}
		return m.into(to, v.compare(inRegister(a), holds, asOperand(b)))
	case vec.Select:
		build.VBLENDVPS(inRegister(a), asOperand(from[1]), inRegister(b), r)
	case vec.ShiftLeft:
		choose(v, build.VPSLLD, build.VPSLLQ)(operand.U8(b.(int)), inRegister(a), r)
	case vec.ShiftRight:
		choose(v, build.VPSRLD, build.VPSRLQ)(operand.U8(b.(int)), inRegister(a), r)
	case vec.Truncate:
		if v == double {
			return m.into(to, low(x86.VCVTTPD2DQY, asOperand(a)))
		}
		build.VCVTTPS2DQ(asOperand(a), r)
	case vec.ToFloat:
		return m.into(to, v.floats(inRegister(a)))
	default:
		i := instructions[o]
		if i.reversed || i.commutes && !aIsRegister {
			a, b = b, a
		}
		choose(v, i.single, i.double)(asOperand(b), inRegister(a), r)
	}
	return r
}

// into moves a result to its destination, if it has one.
func (machine) into(to vec.Vec, x ymm) vec.Vec {
	if to == nil {
		return x
	}
	store(to.(op), x)
	return to
}

func (m machine) Fold(o vec.Op, x vec.Vec) vec.Vec {
	return m.folded(x.(ymm), func(a ymm, b op) ymm { return m.Apply(o, nil, a, b).(ymm) })
}

func (m machine) Bits(masks ...vec.Vec) vec.Int {
	all := m.signBits(masks[0].(ymm))
	for i, mask := range masks[1:] {
		some := m.signBits(mask.(ymm))
		build.SHLQ(operand.U8((i+1)*m.lanes()), some)
		build.ORQ(some, all)
	}
	return all
}

func (machine) Spread(x vec.Int) vec.Vec {
	first := build.XMM()
	build.VMOVQ(x.(op), first)
	return apply(build.VPBROADCASTD, first)
}

func (machine) Load(from vec.Mem, lanes int) vec.Vec {
	return loadFirst(amd64.Mem(from), lanes*from.Size)
}

func (m machine) Store(to vec.Mem, x vec.Operand, lanes int) {
	if lanes == 1 && to.Size == m.size {
		m.storeOne(amd64.Mem(to), inRegister(x))
	} else {
		storeFirst(amd64.Mem(to), inRegister(x), lanes*to.Size)
	}
}

func (machine) Broadcast(from vec.Mem) vec.Vec {
	return vector{from.Size}.broadcast(amd64.Mem(from))
}

func (m machine) Factor(from vec.Mem) vec.Vec { return m.Broadcast(from) }

func (m machine) Gather(lane func(k int) vec.Mem, lanes int) vec.Vec {
	return m.collect(func(k int) operand.Mem { return amd64.Mem(lane(k)) }, lanes)
}

// LoadPairs leaves the middle quarters of a whole vector swapped.
func (m machine) LoadPairs(from vec.Mem, lanes int) (even, odd vec.Vec) {
	parts := []ymm{m.Load(from, lanes).(ymm), m.Load(from.Next(lanes), lanes).(ymm)}
	if lanes > 1 {
		parts = m.unzip([2]ymm(parts))
	}
	return parts[0], parts[1]
}

func (m machine) StorePairs(to vec.Mem, even, odd vec.Vec, lanes int) {
	if lanes > 1 {
		even, odd = m.zip(even.(ymm), odd.(ymm))
	}
	m.Store(to, even, lanes)
	m.Store(to.Next(lanes), odd, lanes)
}

func (m machine) Reorder(x vec.Vec, lanes int) vec.Vec {
	if lanes < m.lanes() {
		return x
	}
	r := build.YMM()
	build.VPERMPD(operand.U8(0b11_01_10_00), x.(ymm), r)
	return r
}

// LoadColumns gives a register the rows k and k + lanes/2, and transposes within the halves.
func (m machine) LoadColumns(row func(k int) vec.Mem) (columns []vec.Vec) {
	x := make([]ymm, m.lanes()/2)
	for k := range x {
		x[k] = halves(amd64.Mem(row(k)), amd64.Mem(row(k+len(x))))
	}
	if m.vector == single {
		a, b := single.zip(x[0], x[1])
		c, d := single.zip(x[2], x[3])
		x = []ymm{a, c, b, d}
	}
	for k := 0; k < len(x); k += 2 {
		lower, higher := double.zip(x[k], x[k+1])
		columns = append(columns, lower, higher)
	}
	return columns
}
