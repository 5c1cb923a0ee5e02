package sass

import (
	"encoding/binary"
	"fmt"
	"math"
)

// A lane is a thread. It has its own copy of the uniform registers.
type lane struct {
	*block
	thread     int
	next       int // instruction
	registers  [uniformRegisters + 64]uint32
	predicates [2 * uniformPredicates]bool
	groups     [16]uint32 // the lanes for which each convergence barrier waits
}

// A fault ends a run, by a panic that [Launch.Run] turns into an error.
type fault string

func fail(format string, args ...any) { panic(fault(fmt.Sprintf(format, args...))) }

func (l *lane) holds(p *operand) bool {
	return (p.index == truePredicate || l.predicates[p.index]) != p.inverted
}

// report sets an instruction's result number i, if it has so many.
func (l *lane) report(in *instruction, i int, value bool) {
	if i < len(in.results) {
		l.predicates[in.results[i].index] = value
	}
}

// part returns word i of an operand, as it is stored.
func (l *lane) part(o *operand, i int) uint32 {
	if o.kind == register && o.index != zeroRegister {
		return l.registers[o.index+i]
	}
	return l.fixed(o, i)
}

func (l *lane) fixed(o *operand, i int) uint32 {
	switch o.kind {
	case register:
		return 0
	case number:
		return [2]uint32{o.bits, uint32(int32(o.bits) >> 31)}[i]
	case constant:
		if bank, at := l.banks[o.index], int(l.address(o))+4*i; at+4 <= len(bank) {
			return binary.LittleEndian.Uint32(bank[at:])
		}
		return 0 // the address of a table, which then reads as zeros
	case special:
		return l.special(o.name)
	case predicate, address:
	}
	panic(fault("an operand is no value"))
}

func (l *lane) address(o *operand) (sum uint64) {
	for i := range o.terms {
		if term := &o.terms[i]; term.wide || term.kind == number {
			sum += l.pair(term)
		} else {
			sum += uint64(l.part(term, 0))
		}
	}
	return sum
}

// addend is an integer whose negation keeps its carry, as the adder's does.
func (l *lane) addend(o *operand) uint64 {
	switch x := l.part(o, 0); {
	case o.negated:
		return uint64(^x) + 1
	case o.inverted:
		return uint64(^x)
	default:
		return uint64(x)
	}
}

func (l *lane) word(in *instruction, i int) uint32 { return uint32(l.addend(&in.values[i])) }

func (l *lane) pair(o *operand) uint64 { return uint64(l.part(o, 0)) | uint64(l.part(o, 1))<<32 }

// integer extends a word by its sign, unless the instruction is unsigned.
func (l *lane) integer(in *instruction, i int) int64 { return extended(in, l.word(in, i)) }

func extended(in *instruction, x uint32) int64 {
	if in.has("U32") {
		return int64(x)
	}
	return int64(int32(x))
}

// real returns a float32 or a float64.
func (l *lane) real(in *instruction, i int, double bool) float64 {
	o := &in.values[i]
	x := o.real
	if o.kind != number && double {
		x = math.Float64frombits(l.pair(o))
	} else if !double {
		x = float64(math.Float32frombits(l.part(o, 0)))
	}
	if o.absolute {
		x = math.Abs(x)
	}
	if o.negated {
		return -x
	}
	return x
}

func (l *lane) setPart(in *instruction, i int, x uint32) {
	if to := in.values[0].index; to != zeroRegister {
		l.registers[to+i] = x
	}
}

func (l *lane) set(in *instruction, x uint32) { l.setPart(in, 0, x) }

func (l *lane) setPair(in *instruction, x uint64) {
	l.setPart(in, 0, uint32(x))
	l.setPart(in, 1, uint32(x>>32))
}

// setReal rounds a float32 as the instruction says. A float64 is always the nearest.
func (l *lane) setReal(in *instruction, x float64, double bool) {
	if double {
		l.setPair(in, math.Float64bits(x))
		return
	}
	if !in.rounds {
		l.set(in, math.Float32bits(float32(x)))
		return
	}
	if in.has("SAT") {
		x = math.Min(1, choose(x > 0, x, 0))
	}
	y := float32(x)
	switch above, below := float64(y) > x, float64(y) < x; {
	case above && (in.has("RM") || in.has("RZ") && x > 0):
		y = math.Nextafter32(y, float32(math.Inf(-1)))
	case below && (in.has("RP") || in.has("RZ") && x < 0):
		y = math.Nextafter32(y, float32(math.Inf(1)))
	}
	l.set(in, math.Float32bits(y))
}

func (l *lane) special(name string) uint32 {
	size, id := l.launch.Block, uint32(l.thread%warpLanes)
	switch name {
	case "SR_TID.X", "SR_TID.Y", "SR_TID.Z":
		return uint32([3]int{l.thread % size[0], l.thread / size[0] % size[1], l.thread / size[0] / size[1]}[name[len(name)-1]-'X'])
	case "SR_CTAID.X", "SR_CTAID.Y", "SR_CTAID.Z":
		return uint32(l.position[name[len(name)-1]-'X'])
	case "SR_LANEID":
		return id
	case "SR_LTMASK":
		return 1<<id - 1
	case "SR_SWINHI":
		return sharedWindow >> 32
	case "SRZ", "SR_CgaCtaId":
		return 0
	}
	panic(fault("unknown operand " + name))
}

func choose[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}
