package sass

import (
	"math"
	"strings"
)

func (in *instruction) double() bool { return in.name[0] == 'D' }

func addReals(l *lane, in *instruction) {
	l.setReal(in, l.real(in, 1, in.double())+l.real(in, 2, in.double()), in.double())
}

func multiplyReals(l *lane, in *instruction) {
	scale := 1.0
	for _, m := range in.modifiers {
		if len(m) == 2 && (m[0] == 'M' || m[0] == 'D') { // such as M2 and D4
			scale = choose(m[0] == 'M', float64(m[1]-'0'), 1/float64(m[1]-'0'))
		}
	}
	l.setReal(in, scale*l.real(in, 1, in.double())*l.real(in, 2, in.double()), in.double())
}

func fuseReals(l *lane, in *instruction) {
	double := in.double()
	l.setReal(in, math.FMA(l.real(in, 1, double), l.real(in, 2, double), l.real(in, 3, double)), double)
}

func relatedReals(relation string, a, b float64) bool {
	unordered := math.IsNaN(a) || math.IsNaN(b)
	switch relation {
	case "NAN", "NUM":
		return unordered == (relation == "NAN")
	case "MIN", "MAX":
		return math.IsNaN(b) || choose(relation == "MIN", a < b, a > b)
	}
	ordered, orNaN := strings.CutSuffix(relation, "U")
	return choose(unordered, orNaN, related(ordered, a, b))
}

func compareReals(l *lane, in *instruction) {
	a, b, relation := l.real(in, 0, in.double()), l.real(in, 1, in.double()), in.modifiers[0]
	l.setComparison(in, relatedReals(relation, a, b))
	if relation == "MIN" || relation == "MAX" {
		l.report(in, 1, math.IsNaN(a) && math.IsNaN(b))
	}
}

func compareToReal(l *lane, in *instruction) {
	result := l.joined(in, relatedReals(in.modifiers[1], l.real(in, 1, false), l.real(in, 2, false)))
	l.setReal(in, choose(result, 1.0, 0), false)
}

// selectReal keeps the bits, which may be half of a float64.
func selectReal(l *lane, in *instruction) {
	const sign = 1 << 31
	o := &in.values[choose(l.holds(&in.conditions[0]), 1, 2)]
	l.set(in, l.part(o, 0)&^choose[uint32](o.absolute, sign, 0)^choose[uint32](o.negated, sign, 0))
}

func extremeReal(l *lane, in *instruction) {
	a, b := l.real(in, 1, false), l.real(in, 2, false)
	l.setReal(in, choose(relatedReals(choose(l.holds(&in.conditions[0]), "MIN", "MAX"), a, b), a, b), false)
}

var functions = map[string]func(float64) float64{
	"RCP": func(x float64) float64 { return 1 / x }, "RSQ": func(x float64) float64 { return 1 / math.Sqrt(x) },
	"SQRT": math.Sqrt, "EX2": math.Exp2, "LG2": math.Log2, "TANH": math.Tanh,
}

func function(l *lane, in *instruction) {
	name, high := strings.CutSuffix(in.modifiers[0], "64H")
	switch f := functions[name]; {
	case f == nil:
		fail("unknown function")
	case high: // the upper half of a float64
		o := &in.values[1]
		x := choose(o.kind == number, o.real, math.Float64frombits(uint64(l.part(o, 0))<<32))
		l.set(in, uint32(math.Float64bits(f(x))>>32))
	default:
		l.setReal(in, f(l.real(in, 1, false)), false)
	}
}

// checkDivision sends a division with extreme operands, or a zero, the slow way.
func checkDivision(l *lane, in *instruction) {
	extreme := func(x float64) bool { return !(math.Abs(x) > 0x1p-60 && math.Abs(x) < 0x1p60) }
	l.report(in, 0, extreme(l.real(in, 0, false)) || extreme(l.real(in, 1, false)))
}

// packHalves is the assembler's way to load a constant: 0 times 0, plus two float16s.
func packHalves(l *lane, in *instruction) {
	half := func(x float64) uint32 {
		_, exponent := math.Frexp(math.Max(math.Abs(x), 0x1p-14))
		return choose[uint32](math.Signbit(x), 0x8000, 0) | (uint32(exponent+13)<<10 + uint32(math.Round(math.Ldexp(math.Abs(x), 11-exponent))))
	}
	if len(in.values) != 5 || in.values[1].index != zeroRegister {
		fail("float16 arithmetic is not modelled")
	}
	l.set(in, half(in.values[3].real)<<16|half(in.values[4].real))
}

func convertReal(l *lane, in *instruction) {
	l.setReal(in, l.real(in, 1, in.modifiers[1] == "F64"), in.modifiers[0] == "F64")
}

func (l *lane) whole(in *instruction, i int) float64 {
	switch x := l.real(in, i, in.has("F64")); {
	case in.has("FLOOR"):
		return math.Floor(x)
	case in.has("CEIL"):
		return math.Ceil(x)
	case in.has("TRUNC"):
		return math.Trunc(x)
	default:
		return math.RoundToEven(x)
	}
}

func roundReal(l *lane, in *instruction) { l.setReal(in, l.whole(in, 1), in.has("F64")) }

// integerType returns the width in bits that a conversion or an access names, or 32.
func (in *instruction) integerType() (width int, signed bool) {
	for _, m := range in.modifiers {
		switch m {
		case "U8", "S8":
			return 8, m[0] == 'S'
		case "U16", "S16":
			return 16, m[0] == 'S'
		case "U32":
			return 32, false
		case "U64", "S64", "64":
			return 64, m[0] == 'S'
		case "128":
			return 128, false
		}
	}
	return 32, true
}

func saturated(x float64, width int, signed bool) uint64 {
	if signed {
		width--
	}
	switch limit := math.Ldexp(1, width); {
	case math.IsNaN(x), x < 0 && !signed:
		return 0
	case x >= limit:
		return 1<<width - 1
	case x < 0:
		return uint64(int64(math.Max(x, -limit)))
	default:
		return uint64(x)
	}
}

func toInteger(l *lane, in *instruction) {
	width, signed := in.integerType()
	if x := saturated(l.whole(in, 1), width, signed); width == 64 {
		l.setPair(in, x)
	} else {
		l.set(in, uint32(x))
	}
}

func toBytes(l *lane, in *instruction) {
	width, signed := in.integerType()
	l.set(in, l.word(in, 3)<<16|uint32(uint8(saturated(l.whole(in, 1), width, signed)))<<8|uint32(uint8(saturated(l.whole(in, 2), width, signed))))
}

func toReal(l *lane, in *instruction) {
	width, signed := in.integerType()
	x, unused := uint64(l.word(in, 1)>>in.values[1].shift), 64-width
	if width == 64 {
		x = l.pair(&in.values[1])
	}
	l.setReal(in, choose(signed, float64(int64(x<<unused)>>unused), float64(x<<unused>>unused)), in.has("F64"))
}
