package array

import (
	"math"

	cpu "github.com/gorgonia-spatial/spatial/internal/cpu/array"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
)

// The functions that Go code calls for, by Gorgonia's names where it has them.
const (
	Abs         Unary = "abs"
	Sign        Unary = "sign"
	Neg         Unary = "neg"
	Square      Unary = "square"
	Cube        Unary = "cube"
	Sqrt        Unary = "sqrt"
	InverseSqrt Unary = "invSqrt"
	Inverse     Unary = "inv"
	Floor       Unary = "floor"
	Ceil        Unary = "ceil"
	Sin         Unary = "sin"
	Cos         Unary = "cos"
	Exp         Unary = "exp"
	Log         Unary = "ln"
	Log1p       Unary = "log1p"
	Tanh        Unary = "tanh"
	Erf         Unary = "erf"
	Sigmoid     Unary = "sigmoid"
	Softplus    Unary = "softplus"
	SiLU        Unary = "silu"
	GELU        Unary = "gelu"
	GELUTanh    Unary = "geluTanh"
	HardSwish   Unary = "hardSwish"

	Add Binary = "add"
	Sub Binary = "sub"
	Mul Binary = "mul"
	Div Binary = "div"
	Pow Binary = "pow"
	// Mod has the sign of b, and FMod that of a.
	Mod  Binary = "mod"
	FMod Binary = "fmod"
	// Of equal operands, Least and Greatest give each half of the gradient, and AtMost and AtLeast give a all of it.
	Least    Binary = "least"
	Greatest Binary = "greatest"
	AtMost   Binary = "atMost"
	AtLeast  Binary = "atLeast"
	// Keep is b where a is not 0, and else 0. PReLU is a, times b where a is negative.
	Keep  Binary = "keep"
	PReLU Binary = "prelu"

	Less           Binary = "lt"
	LessOrEqual    Binary = "lte"
	Greater        Binary = "gt"
	GreaterOrEqual Binary = "gte"
	Equal          Binary = "eq"
	NotEqual       Binary = "ne"
)

type (
	term = *op.Term
	pair = [2]term

	// A row is a function of a, and perhaps of b. Its value is one of these:
	//
	//   - is, which writes it in other functions;
	//   - each, or else the loop of its name in internal/cpu/array; and on a device, its line in kernels/ptx/formulas.cuh.
	row struct {
		is       func(a, b term) term
		each     func(a, b float64) float64
		integers func(a, b int64) int64
		// derive gives the gradients of a and b from d, that of y. Without it they are those of is, or else 0.
		derive func(a, b, y, d term) pair

		function *cpu.Function
	}
)

var rows map[function]row

func init() {
	unaries := map[Unary]row{
		Sign:  {integers: func(a, _ int64) int64 { return max(-1, min(a, 1)) }},
		Floor: {},
		Ceil:  {is: func(x, _ term) term { return Neg.Of(Floor.Of(Neg.Of(x))) }},
		Abs:   {integers: func(a, _ int64) int64 { return max(a, -a) }, derive: times(func(x, _ term) term { return Sign.Of(x) })},
		Neg:   {integers: func(a, _ int64) int64 { return -a }, derive: func(_, _, _, d term) pair { return pair{Neg.Of(d)} }},

		Square:      {is: func(x, _ term) term { return Mul.Of(x, x) }, derive: times(func(x, _ term) term { return Add.Of(x, x) })},
		Cube:        {is: func(x, _ term) term { return Mul.Of(Square.Of(x), x) }},
		Sqrt:        {derive: over(func(_, y term) term { return Add.Of(y, y) })},
		Inverse:     {is: func(x, _ term) term { return Div.Of(number(1, x), x) }},
		InverseSqrt: {is: func(x, _ term) term { return Inverse.Of(Sqrt.Of(x)) }},
		Sin:         {each: first(math.Sin), derive: times(func(x, _ term) term { return Cos.Of(x) })},
		Cos:         {each: first(math.Cos), derive: times(func(x, _ term) term { return Neg.Of(Sin.Of(x)) })},

		Exp:     {derive: times(func(_, y term) term { return y })},
		"expm1": {each: first(math.Expm1), derive: times(func(x, _ term) term { return Exp.Of(x) })},
		Log:     {derive: over(func(x, _ term) term { return x })},
		"log2":  {each: first(math.Log2), derive: over(func(x, _ term) term { return Mul.With(x, math.Ln2) })},
		Log1p:   {is: log1p, derive: over(func(x, _ term) term { return Add.With(x, 1) })},
		Tanh:    {derive: times(func(_, y term) term { return oneMinus(Square.Of(y)) })},
		Erf:     {derive: times(func(x, _ term) term { return Mul.With(Exp.Of(Neg.Of(Square.Of(x))), 2/math.SqrtPi) })},

		Sigmoid:   {derive: times(func(_, y term) term { return Mul.Of(y, oneMinus(y)) })},
		Softplus:  {is: softplus, derive: times(func(x, _ term) term { return Sigmoid.Of(x) })},
		SiLU:      {is: func(x, _ term) term { return Mul.Of(x, Sigmoid.Of(x)) }},
		GELU:      {is: func(x, _ term) term { return halfRaised(x, Erf.Of(Mul.With(x, 1/math.Sqrt2))) }},
		GELUTanh:  {is: geluByTanh},
		HardSwish: {is: func(x, _ term) term { return Mul.Of(x, HardSigmoid(x, 1.0/6, 0.5)) }, derive: times(slopeOfHardSwish)},
	}
	binaries := map[Binary]row{
		Add: {integers: func(a, b int64) int64 { return a + b }, derive: func(_, _, _, d term) pair { return pair{d, d} }},
		Sub: {integers: func(a, b int64) int64 { return a - b }, derive: func(_, _, _, d term) pair { return pair{d, Neg.Of(d)} }},
		Mul: {integers: func(a, b int64) int64 { return a * b }, derive: func(a, b, _, d term) pair { return pair{Mul.Of(d, b), Mul.Of(d, a)} }},
		Div: {integers: func(a, b int64) int64 { return a / b }, derive: func(_, b, y, d term) pair { return pair{Div.Of(d, b), Neg.Of(Mul.Of(Div.Of(d, b), y))} }},
		Pow: {each: math.Pow, integers: func(a, b int64) int64 { return int64(math.Pow(float64(a), float64(b))) }, derive: derivePower},

		FMod: {each: math.Mod, integers: func(a, b int64) int64 { return a % b }, derive: deriveRemainder},
		Mod:  {is: modulo},

		Least:    {integers: func(a, b int64) int64 { return min(a, b) }, derive: choice(0.5)},
		Greatest: {integers: func(a, b int64) int64 { return max(a, b) }, derive: choice(0.5)},
		AtMost:   {is: Least.Of, derive: choice(0)},
		AtLeast:  {is: Greatest.Of, derive: choice(0)},
		Keep:     {integers: func(a, b int64) int64 { return one(a != 0) * b }, derive: func(a, _, _, d term) pair { return pair{nil, Keep.Of(a, d)} }},
		PReLU:    {integers: func(a, b int64) int64 { return max(a, 0) + min(a, 0)*b }, derive: derivePReLU},

		Less:           {integers: func(a, b int64) int64 { return one(a < b) }},
		LessOrEqual:    {integers: func(a, b int64) int64 { return one(a <= b) }},
		Equal:          {integers: func(a, b int64) int64 { return one(a == b) }},
		Greater:        {is: func(a, b term) term { return Less.Of(b, a) }},
		GreaterOrEqual: {is: func(a, b term) term { return LessOrEqual.Of(b, a) }},
		NotEqual:       {is: func(a, b term) term { return Equal.With(Equal.Of(a, b), 0) }},
	}
	rows = map[function]row{}
	addRows(unaries)
	addRows(binaries)
}

func addRows[Name Unary | Binary](table map[Name]row) {
	for name, r := range table {
		if r.each != nil {
			r.function = cpu.Each(r.each)
		} else if r.is == nil {
			r.function = cpu.Loop(string(name))
		}
		rows[function(name)] = r
	}
}

func first(f func(float64) float64) func(a, b float64) float64 {
	return func(a, _ float64) float64 { return f(a) }
}

// times and over make the rule for a function of x alone, from its slope or the inverse of that.
func times(slope func(x, y term) term) func(x, _, y, d term) pair {
	return func(x, _, y, d term) pair { return pair{Mul.Of(d, slope(x, y))} }
}

func over(inverse func(x, y term) term) func(x, _, y, d term) pair {
	return func(x, _, y, d term) pair { return pair{Div.Of(d, inverse(x, y))} }
}

func one(holds bool) int64 {
	if holds {
		return 1
	}
	return 0
}

func oneMinus(x term) term { return Sub.Of(number(1, x), x) }

// log1p adds back what 1+x has lost to rounding, unless that is NaN, as it is at -1 and at infinity.
func log1p(x, _ term) term {
	u := Add.With(x, 1)
	lost := Div.Of(Sub.Of(x, Sub.With(u, 1)), u)
	return Add.Of(Log.Of(u), Keep.Of(Equal.Of(lost, lost), lost))
}

func softplus(x, _ term) term {
	return Add.Of(Greatest.With(x, 0), Log1p.Of(Exp.Of(Neg.Of(Abs.Of(x)))))
}

// halfRaised is x·(1+s)/2.
func halfRaised(x, s term) term { return Mul.Of(Mul.With(x, 0.5), Add.With(s, 1)) }

func geluByTanh(x, _ term) term {
	return halfRaised(x, Tanh.Of(Mul.With(Add.Of(x, Mul.With(Cube.Of(x), 0.044715)), math.Sqrt2/math.SqrtPi)))
}

// At its kinks HardSwish has the outer slope, as in PyTorch.
func slopeOfHardSwish(x, _ term) term {
	return Add.Of(Keep.Of(Less.With(Abs.Of(x), 3), Add.With(Div.With(x, 3), 0.5)), GreaterOrEqual.With(x, 3))
}

func modulo(a, b term) term {
	rest := FMod.Of(a, b)
	return Add.Of(rest, Keep.Of(Less.With(Mul.Of(Sign.Of(rest), Sign.Of(b)), 0), b))
}

func deriveRemainder(a, b, y, d term) pair { return pair{d, Mul.Of(d, Div.Of(Sub.Of(y, a), b))} }

// Where a is 0, neither 0·a⁻¹ nor y·log a may give NaN: the third derivative of a² is 0 there too.
func derivePower(a, b, y, d term) pair {
	isZero := Equal.With(a, 0)
	lower := Add.Of(Sub.With(b, 1), Mul.Of(isZero, Equal.With(b, 0)))
	return pair{Mul.Of(d, Mul.Of(b, Pow.Of(a, lower))), Mul.Of(d, Mul.Of(y, Log.Of(Add.Of(a, isZero))))}
}

// choice is the rule for a least or a greatest, where b has that share of a tie.
func choice(tie float64) func(a, b, y, d term) pair {
	return func(a, b, y, d term) pair {
		share := Equal.Of(a, y)
		if tie > 0 {
			share = Sub.Of(share, Mul.With(Equal.Of(a, b), tie))
			return pair{Mul.Of(d, share), Mul.Of(d, oneMinus(share))}
		}
		return pair{Keep.Of(share, d), Keep.Of(oneMinus(share), d)}
	}
}

func derivePReLU(a, b, _, d term) pair {
	rises := Greater.With(a, 0)
	return pair{Where(rises, d, Mul.Of(d, b)), Keep.Of(oneMinus(rises), Mul.Of(d, a))}
}
