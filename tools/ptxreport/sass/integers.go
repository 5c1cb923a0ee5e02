package sass

import "math/bits"

// laneInstructions are those that a lane runs without the others. The rest are in warp.go.
var laneInstructions = map[string]func(*lane, *instruction){
	"MOV": move, "S2R": move, "S2UR": move, "R2UR": move, "CS2R": movePair, "LDC": loadConstant,
	"IADD3": add, "VIADD": add, "IMAD": multiplyAdd, "LEA": shiftAdd, "SHF": funnelShift,
	"LOP3": logic, "PLOP3": predicateLogic, "PRMT": permute, "SEL": selectWord, "ISETP": compareIntegers,
	"VIMNMX": extreme, "VIADDMNMX": extreme, "P2R": packPredicates, "R2P": unpackPredicates,
	"FLO": leadingOne, "SGXT": extendField,
	"IABS": unary(func(x uint32) uint32 { return choose(int32(x) < 0, -x, x) }),
	"POPC": unary(func(x uint32) uint32 { return uint32(bits.OnesCount32(x)) }),
	"BREV": unary(bits.Reverse32),
	"BMSK": func(l *lane, in *instruction) { l.set(in, (1<<l.word(in, 2)-1)<<l.word(in, 1)) },

	"FADD": addReals, "FMUL": multiplyReals, "FFMA": fuseReals, "DADD": addReals, "DMUL": multiplyReals, "DFMA": fuseReals,
	"FSETP": compareReals, "DSETP": compareReals, "FSET": compareToReal, "FSEL": selectReal, "FMNMX": extremeReal,
	"MUFU": function, "FCHK": checkDivision, "HFMA2": packHalves,
	"F2F": convertReal, "FRND": roundReal, "F2I": toInteger, "F2IP": toBytes, "I2F": toReal, "I2FP": toReal,

	"LD": load, "LDG": load, "LDS": load, "LDL": load, "ST": store, "STG": store, "STS": store, "STL": store,
	"ATOM": atomic, "ATOMG": atomic, "ATOMS": atomic, "RED": atomic, "REDG": atomic,

	"BRA": branch, "CALL": branch, "RET": jump, "BRX": jump,
	"NOP": nothing, "DEPBAR": nothing, "YIELD": nothing, "MEMBAR": nothing, "ERRBAR": nothing, "CGAERRBAR": nothing, "CCTL": nothing,
}

func nothing(*lane, *instruction) {}

// branch never takes the way for warps that have diverged, since those here meet again.
func branch(l *lane, in *instruction) {
	if !in.has("DIV") && (len(in.conditions) == 0 || l.holds(&in.conditions[0])) {
		l.next = in.target
	}
}

func jump(l *lane, in *instruction) {
	if in.name == "RET" {
		l.next = 0
	}
	for i := range in.values {
		l.next += int(int32(l.word(in, i))) / instructionBytes
	}
}

func unary(f func(uint32) uint32) func(*lane, *instruction) {
	return func(l *lane, in *instruction) { l.set(in, f(l.word(in, 1))) }
}

func move(l *lane, in *instruction) { l.set(in, l.word(in, 1)) }

func movePair(l *lane, in *instruction) { l.setPair(in, l.pair(&in.values[1])) }

func selectWord(l *lane, in *instruction) {
	l.set(in, l.word(in, choose(l.holds(&in.conditions[0]), 1, 2)))
}

func (l *lane) carries(in *instruction) (sum uint64) {
	for _, p := range in.conditions {
		sum += choose[uint64](l.holds(&p), 1, 0)
	}
	return sum
}

func (l *lane) setSum(in *instruction, sum uint64) {
	sum += l.carries(in)
	l.set(in, uint32(sum))
	l.report(in, 0, sum>>32 > 0)
	l.report(in, 1, sum>>32 > 1)
}

func add(l *lane, in *instruction) {
	var sum uint64
	for i := 1; i < len(in.values); i++ {
		sum += l.addend(&in.values[i])
	}
	l.setSum(in, sum)
}

func multiplyAdd(l *lane, in *instruction) {
	product, term := uint64(l.integer(in, 1)*l.integer(in, 2)), &in.values[3]
	if !in.has("WIDE") && !in.has("HI") {
		l.setSum(in, uint64(uint32(product))+l.addend(term))
		return
	}
	addend := l.pair(term)
	sum, carry := bits.Add64(product, choose(term.negated, -addend, choose(term.inverted, ^addend, addend)), l.carries(in))
	l.report(in, 0, carry > 0)
	if in.has("HI") {
		l.set(in, uint32(sum>>32))
	} else {
		l.setPair(in, sum)
	}
}

func shiftAdd(l *lane, in *instruction) {
	x, shift := uint64(l.word(in, 1)), l.word(in, len(in.values)-1)
	switch {
	case in.has("SX32"):
		x = uint64(int32(x)) << shift >> 32
	case in.has("HI"):
		x = (x | uint64(l.word(in, 3))<<32) << shift >> 32
	case in.values[1].negated:
		x = uint64(^(-uint32(x) << shift)) + 1
	default:
		x = uint64(uint32(x) << shift)
	}
	l.setSum(in, x+l.addend(&in.values[2]))
}

func funnelShift(l *lane, in *instruction) {
	x, shift := uint64(l.word(in, 1))|uint64(l.word(in, 3))<<32, l.word(in, 2)
	width := choose[uint32](in.has("U64") || in.has("S64"), 64, 32)
	switch shift = choose(in.has("W"), shift%width, min(shift, width)); {
	case in.has("L"):
		x <<= shift
	case in.has("S32") || in.has("S64"):
		x = uint64(int64(x) >> shift)
	default:
		x >>= shift
	}
	l.set(in, uint32(choose(in.has("HI"), x>>32, x)))
}

// lookUp applies a truth table to each bit.
func lookUp(table, a, b, c uint32) (result uint32) {
	for row := range 8 {
		if table>>row&1 != 0 {
			result |= choose(row&4 != 0, a, ^a) & choose(row&2 != 0, b, ^b) & choose(row&1 != 0, c, ^c)
		}
	}
	return result
}

func logic(l *lane, in *instruction) {
	result := lookUp(l.word(in, 4), l.word(in, 1), l.word(in, 2), l.word(in, 3))
	l.set(in, result)
	l.report(in, 0, result != 0 || l.holds(&in.conditions[0]))
}

func predicateLogic(l *lane, in *instruction) {
	var inputs [3]uint32
	for i := range inputs {
		if len(in.values) > 2 { // the signs of registers
			inputs[i] = l.word(in, i) >> 31
		} else if l.holds(&in.results[2+i]) {
			inputs[i] = 1
		}
	}
	for i := range 2 {
		l.report(in, i, lookUp(l.word(in, len(in.values)-2+i), inputs[0], inputs[1], inputs[2])&1 != 0)
	}
}

func permute(l *lane, in *instruction) {
	bytes, result := uint64(l.word(in, 1))|uint64(l.word(in, 3))<<32, uint32(0)
	for i := range 4 {
		choice := l.word(in, 2) >> (4 * i)
		b := int8(bytes >> (choice & 7 * 8))
		result |= uint32(uint8(choose(choice&8 != 0, b>>7, b))) << (8 * i)
	}
	l.set(in, result)
}

func extreme(l *lane, in *instruction) {
	a, b := l.word(in, 1), l.integer(in, len(in.values)-1)
	if in.name == "VIADDMNMX" {
		a += l.word(in, 2)
	}
	result := choose(l.holds(&in.conditions[0]), min(extended(in, a), b), max(extended(in, a), b))
	l.set(in, uint32(choose(in.has("RELU"), max(result, 0), result)))
}

func leadingOne(l *lane, in *instruction) {
	place := bits.Len32(l.word(in, 1)) - 1
	l.set(in, uint32(choose(in.has("SH") && place >= 0, 31-place, place)))
}

func extendField(l *lane, in *instruction) {
	unused := 32 - min(l.word(in, 2), 32)
	l.set(in, uint32(extended(in, l.word(in, 1)<<unused)>>unused))
}

func packPredicates(l *lane, in *instruction) {
	var packed uint32
	for i, p := range l.predicates[:truePredicate] {
		packed |= choose[uint32](p, 1, 0) << i
	}
	mask := l.word(in, 3)
	l.set(in, l.word(in, 2)&^mask|packed&mask)
}

func unpackPredicates(l *lane, in *instruction) {
	for i := range truePredicate {
		if l.word(in, 2)>>i&1 != 0 {
			l.predicates[i] = l.word(in, 1)>>(in.values[1].shift+i)&1 != 0
		}
	}
}

// related applies an instruction's comparison to two numbers that are not NaN.
func related[T int64 | float64](relation string, a, b T) bool {
	switch relation {
	case "LT":
		return a < b
	case "LE":
		return a <= b
	case "EQ":
		return a == b
	case "NE":
		return a != b
	case "GE":
		return a >= b
	case "GT":
		return a > b
	}
	panic(fault("unknown comparison"))
}

// joined combines a comparison with the instruction's condition.
func (l *lane) joined(in *instruction, result bool) bool {
	switch other := l.holds(&in.conditions[0]); {
	case in.has("OR"):
		return result || other
	case in.has("XOR"):
		return result != other
	default:
		return result && other
	}
}

func (l *lane) setComparison(in *instruction, result bool) {
	yes, no := l.joined(in, result), l.joined(in, !result)
	l.report(in, 0, yes)
	l.report(in, 1, no)
}

func compareIntegers(l *lane, in *instruction) {
	a, b := l.integer(in, 0), l.integer(in, 1)
	if in.has("EX") && a == b { // the low words decide
		l.setComparison(in, l.holds(&in.conditions[1]))
	} else {
		l.setComparison(in, related(in.modifiers[0], a, b))
	}
}
