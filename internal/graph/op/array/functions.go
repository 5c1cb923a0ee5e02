package array

import (
	"cmp"
	"math"

	cpu "github.com/gorgonia-spatial/spatial/internal/cpu/array"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
)

// The functions that Go code calls for, by Gorgonia's names.
const (
	Abs, Sign, Neg, Square, Cube Unary = "abs", "sign", "neg", "square", "cube"
	Sqrt, InverseSqrt, Sin, Cos  Unary = "sqrt", "invSqrt", "sin", "cos"
	Exp, Log, Log1p              Unary = "exp", "ln", "log1p"
	Sigmoid, Softplus            Unary = "sigmoid", "softplus"

	Add, Sub, Mul, Div, Pow, Least, Greatest Binary = "add", "sub", "mul", "div", "pow", "min", "max"
	Less, Equal, NotEqual                    Binary = "lt", "eq", "ne"
)

type (
	term = *op.Term
	pair = [2]term

	// A rule gives x's gradient from d, that of y. Without one the function is flat.
	unaryRow struct {
		function cpu.Function
		derive   func(x, y, d term) term
	}
	binaryRow struct {
		function cpu.Function
		integers func(a, b int64) int64
		derive   func(a, b, y, d term) pair
	}
)

var unaries = map[Unary]unaryRow{
	Sign:        {cpu.Sign, nil},
	"ceil":      {cpu.Each(math.Ceil), nil},
	"floor":     {cpu.Each(math.Floor), nil},
	Abs:         {cpu.Abs, func(x, _, d term) term { return Mul.Of(d, Sign.Of(x)) }},
	Neg:         {cpu.Neg, func(_, _, d term) term { return Neg.Of(d) }},
	Square:      {cpu.Mul, func(x, _, d term) term { return Mul.Of(d, Add.Of(x, x)) }},
	Cube:        {cpu.Cube, func(x, _, d term) term { return Mul.Of(d, Mul.With(Square.Of(x), 3)) }},
	Sqrt:        {cpu.Sqrt, func(_, y, d term) term { return Div.Of(d, Add.Of(y, y)) }},
	"inv":       {cpu.Inverse, func(_, y, d term) term { return Neg.Of(Mul.Of(d, Square.Of(y))) }},
	InverseSqrt: {cpu.Each(inverseSqrt), func(_, y, d term) term { return Mul.Of(d, Mul.With(Cube.Of(y), -0.5)) }},
	Sin:         {cpu.Each(math.Sin), func(x, _, d term) term { return Mul.Of(d, Cos.Of(x)) }},
	Cos:         {cpu.Each(math.Cos), func(x, _, d term) term { return Neg.Of(Mul.Of(d, Sin.Of(x))) }},
	Exp:         {cpu.Each(math.Exp), func(_, y, d term) term { return Mul.Of(d, y) }},
	"expm1":     {cpu.Each(math.Expm1), func(x, _, d term) term { return Mul.Of(d, Exp.Of(x)) }},
	Log:         {cpu.Each(math.Log), func(x, _, d term) term { return Div.Of(d, x) }},
	"log2":      {cpu.Each(math.Log2), func(x, _, d term) term { return Div.Of(d, Mul.With(x, math.Ln2)) }},
	Log1p:       {cpu.Each(math.Log1p), func(x, _, d term) term { return Div.Of(d, Add.With(x, 1)) }},
	"tanh":      {cpu.Each(math.Tanh), func(_, y, d term) term { return Mul.Of(d, oneMinus(Square.Of(y))) }},
	Sigmoid:     {cpu.Each(sigmoid), func(_, y, d term) term { return Mul.Of(d, Mul.Of(y, oneMinus(y))) }},
	Softplus:    {cpu.Each(softplus), func(x, _, d term) term { return Mul.Of(d, Sigmoid.Of(x)) }},
}

func inverseSqrt(x float64) float64 { return 1 / math.Sqrt(x) }
func sigmoid(x float64) float64     { return 1 / (1 + math.Exp(-x)) }
func softplus(x float64) float64    { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) }
func oneMinus(x term) term          { return Sub.Of(op.Number(1, x), x) }

var binaries = map[Binary]binaryRow{
	Add:      {cpu.Add, func(a, b int64) int64 { return a + b }, func(_, _, _, d term) pair { return pair{d, d} }},
	Sub:      {cpu.Sub, func(a, b int64) int64 { return a - b }, func(_, _, _, d term) pair { return pair{d, Neg.Of(d)} }},
	Mul:      {cpu.Mul, func(a, b int64) int64 { return a * b }, func(a, b, _, d term) pair { return pair{Mul.Of(d, b), Mul.Of(d, a)} }},
	Div:      {cpu.Div, func(a, b int64) int64 { return a / b }, func(_, b, y, d term) pair { return pair{Div.Of(d, b), Neg.Of(Mul.Of(Div.Of(d, b), y))} }},
	Pow:      {cpu.EachPair(math.Pow), func(a, b int64) int64 { return int64(math.Pow(float64(a), float64(b))) }, derivePower},
	Least:    {cpu.Least, func(a, b int64) int64 { return min(a, b) }, deriveChoice},
	Greatest: {cpu.Greatest, func(a, b int64) int64 { return max(a, b) }, deriveChoice},
	Less:     comparison(0, 1, 0, 0),
	"gt":     comparison(0, 0, 0, 1),
	"lte":    comparison(0, 1, 1, 0),
	"gte":    comparison(0, 0, 1, 1),
	Equal:    comparison(0, 0, 1, 0),
	NotEqual: comparison(1, 1, 0, 1),
}

func comparison(unordered, less, equal, greater int8) binaryRow {
	return binaryRow{function: cpu.Comparison([4]int8{unordered, less, equal, greater}), integers: func(a, b int64) int64 {
		return int64([...]int8{less, equal, greater}[1+cmp.Compare(a, b)])
	}}
}

// Where a is 0, neither 0·a⁻¹ nor y·log a may give NaN: the third derivative of a² is 0 there too.
func derivePower(a, b, y, d term) pair {
	isZero := Equal.With(a, 0)
	lower := Add.Of(Sub.With(b, 1), Mul.Of(isZero, Equal.With(b, 0)))
	return pair{Mul.Of(d, Mul.Of(b, Pow.Of(a, lower))), Mul.Of(d, Mul.Of(y, Log.Of(Add.Of(a, isZero))))}
}

// Equal operands share the gradient, as in PyTorch.
func deriveChoice(a, b, y, d term) pair {
	share := Sub.Of(Equal.Of(a, y), Mul.With(Equal.Of(a, b), 0.5))
	return pair{Mul.Of(d, share), Mul.Of(d, oneMinus(share))}
}
