package gorgonia_test

import (
	"slices"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// A recording is one case of testdata/record.py, which explains it.
type recording struct {
	Op     string
	Inputs []struct {
		Int    bool
		Shape  []int
		Values []float64
	}
	Y             []float64
	First, Second [][]float64

	Axis, Count int
	Flag        bool
	Lists       [][]int
	Reals       []float64
	Evaluates   bool
	Draws       bool // the values are means of random numbers
}

type (
	unary      = func(x *G.Node) (*G.Node, error)
	comparison = func(a, b *G.Node, sameType bool) (*G.Node, error)
)

var must = G.Must

func number(like *G.Node, v float64) *G.Node {
	if like.Dtype() == G.Float32 {
		return G.NewConstant(float32(v))
	}
	return G.NewConstant(v)
}

func floats(like *G.Node, values []float64) *tensor.Dense {
	if like.Dtype() == G.Float32 {
		return tensor.New(tensor.WithBacking(converted[float32](values)))
	}
	return tensor.New(tensor.WithBacking(slices.Clone(values)))
}

func converted[T, S int | byte | float32 | float64](values []S) (list []T) {
	for _, v := range values {
		list = append(list, T(v))
	}
	return list
}

func oneMinus(x *G.Node) *G.Node { return must(G.Sub(number(x, 1), x)) }

var unaries = map[string]unary{
	"Abs": G.Abs, "Sign": G.Sign, "Ceil": G.Ceil, "Floor": G.Floor, "Sin": G.Sin, "Cos": G.Cos, "Exp": G.Exp, "Expm1": G.Expm1,
	"Neg": G.Neg, "Square": G.Square, "Cube": G.Cube, "Tanh": G.Tanh, "Inverse": G.Inverse, "Sigmoid": G.Sigmoid, "Softplus": G.Softplus,
	"Rectify": G.Rectify, "Mish": G.Mish, "Log": G.Log, "Log2": G.Log2, "Log1p": G.Log1p, "Sqrt": G.Sqrt, "InverseSqrt": G.InverseSqrt,
	"DiagFlat": G.DiagFlat, "GlobalAveragePool2D": G.GlobalAveragePool2D,

	"LeakyRelu":      func(x *G.Node) (*G.Node, error) { return G.LeakyRelu(x, 0.25) },
	"Iop":            func(x *G.Node) (*G.Node, error) { return G.ApplyOp(G.Iop{}, x) },
	"Log(Sigmoid)":   func(x *G.Node) (*G.Node, error) { return G.Log(must(G.Sigmoid(x))) },
	"Log(1-Sigmoid)": func(x *G.Node) (*G.Node, error) { return G.Log(oneMinus(must(G.Sigmoid(x)))) },
	"Log1p(Exp)":     func(x *G.Node) (*G.Node, error) { return G.Log1p(must(G.Exp(x))) },
	"Log(1-x)":       func(x *G.Node) (*G.Node, error) { return G.Log(oneMinus(x)) },
	"Log(x+1)":       func(x *G.Node) (*G.Node, error) { return G.Log(must(G.Add(x, number(x, 1)))) },
	"ConvType":       through(G.Float32),
	"ConvType(Int)":  through(G.Int),
	"NewConstant": func(x *G.Node) (*G.Node, error) {
		return G.Mul(must(G.Add(x, G.NewConstant(floats(x, tensor.Range(G.Float64, 0, 12).([]float64))))), number(x, 3))
	},
}

// through converts to a type, and back.
func through(dtype tensor.Dtype) unary {
	return func(x *G.Node) (*G.Node, error) {
		return G.ConvType(must(G.ConvType(x, x.Dtype(), dtype)), dtype, x.Dtype())
	}
}

var binaries = map[string]func(a, b *G.Node) (*G.Node, error){
	"Add": G.Add, "Sub": G.Sub, "HadamardProd": G.HadamardProd, "HadamardDiv": G.HadamardDiv, "Pow": G.Pow, "BinaryXent": G.BinaryXent,
	"MinBetween": G.MinBetween, "MaxBetween": G.MaxBetween, "Mul": G.Mul, "OuterProd": G.OuterProd,
}

var (
	comparisons = map[string]comparison{"Lt": G.Lt, "Gt": G.Gt, "Lte": G.Lte, "Gte": G.Gte, "Eq": G.Eq, "Ne": G.Ne}
	byList      = map[string]func(*G.Node, ...int) (*G.Node, error){"Sum": G.Sum, "Mean": G.Mean, "Max": G.Max, "At": G.At, "Transpose": G.Transpose}
	byAxis      = map[string]func(*G.Node, ...int) (*G.Node, error){"SoftMax": G.SoftMax, "LogSoftMax": G.LogSoftMax, "Sparsemax": G.Sparsemax}
	broadcasts  = map[string]func(a, b *G.Node, left, right []byte) (*G.Node, error){"BroadcastSub": G.BroadcastSub, "BroadcastHadamardProd": G.BroadcastHadamardProd}
	randoms     = map[string]func(*G.ExprGraph, tensor.Dtype, float64, float64, ...int) *G.Node{
		"UniformRandomNode": G.UniformRandomNode, "GaussianRandomNode": G.GaussianRandomNode, "BinomialRandomNode": G.BinomialRandomNode,
	}
)

// A mean of so many draws has a standard error under 0.01.
const draws = 1 << 14

func (r recording) call(in G.Nodes) (*G.Node, error) {
	x := in[0]
	list := func(i int) []int { return slices.Clone(r.Lists[i]) }
	switch op := r.Op; {
	case unaries[op] != nil:
		return unaries[op](x)
	case binaries[op] != nil:
		return binaries[op](x, in[1])
	case comparisons[op] != nil:
		return comparisons[op](x, in[1], r.Flag)
	case byList[op] != nil:
		return byList[op](x, list(0)...)
	case byAxis[op] != nil:
		return byAxis[op](x, r.Axis)
	case broadcasts[op] != nil:
		return broadcasts[op](x, in[1], converted[byte](list(0)), converted[byte](list(1)))
	case randoms[op] != nil:
		return moments(must(G.Mul(x, randoms[op](x.Graph(), x.Dtype(), r.Reals[0], r.Reals[1], draws))))
	}
	switch r.Op {
	case "Log(SoftMax)":
		return G.Log(must(G.SoftMax(x, r.Axis)))
	case "Norm":
		return G.Norm(x, r.Axis, r.Count)
	case "SizeOf":
		return G.Mul(x, must(G.SizeOf(r.Axis, x)))
	case "ByIndices":
		return G.ByIndices(x, in[1], r.Axis)
	case "Slice":
		bounds := make([]tensor.Slice, r.Axis)
		for _, s := range r.Lists {
			bounds = append(bounds, G.S(s[0], s[1], s[2]))
		}
		return G.Slice(x, bounds...)
	case "Concat":
		return G.Concat(r.Axis, x, in[1], x)
	case "Unconcat":
		parts, err := G.Unconcat(x, r.Axis, r.Count)
		return parts[1], err
	case "Reshape":
		return G.Reshape(x, list(0))
	case "KeepDims":
		sums := must(G.KeepDims(x, r.Axis == 0, func(x *G.Node) (*G.Node, error) { return G.Sum(x, r.Axis) }))
		return G.Auto(G.BroadcastSub, x, sums)
	case "BatchedMatMul":
		return G.BatchedMatMul(x, in[1], list(0)[0] == 1, list(0)[1] == 1)
	case "Tensordot":
		return G.Tensordot(list(0), list(1), x, in[1])
	case "Conv2d":
		return G.Conv2d(x, in[1], list(0), list(1), list(2), list(3))
	case "Conv1d":
		return G.Conv1d(x, in[1], list(0)[0], list(0)[1], list(0)[2], list(0)[3])
	case "Im2Col":
		return G.Im2Col(x, list(0), list(1), list(2), list(3))
	case "MaxPool2D":
		return G.MaxPool2D(x, list(0), list(1), list(2))
	case "MaxPool1D":
		return G.MaxPool1D(x, list(0)[0], list(0)[1], list(0)[2])
	case "Upsample2D":
		return G.Upsample2D(x, r.Count)
	case "BatchNorm":
		y, _, _, norm, err := G.BatchNorm(x, in[1], in[2], 0.5, 0.125)
		if err != nil {
			return nil, err
		}
		return y, norm.SetStats(floats(x, r.Reals[:4]), floats(x, r.Reals[4:]))
	case "GroupNorm":
		return G.GroupNorm(x, in[1], in[2], r.Count, x.Shape()[1], 0.125)
	case "CTCLoss":
		return G.CTCLoss(must(G.LogSoftMax(x, 2)), in[1], in[2], in[3], map[bool]G.Reduction{true: G.ReductionMean, false: G.ReductionSum}[r.Flag])
	case "YOLOv3":
		return G.YOLOv3(x, converted[float32](r.Reals), []int{0, 1}[:len(r.Reals)/2], r.Count, 1, 0.5)
	case "Dropout":
		ones := G.NewConstant(floats(x, slices.Repeat([]float64{1}, map[bool]int{true: draws, false: 2}[r.Draws])))
		return moments(must(G.Dropout(must(G.Mul(x, ones)), r.Reals[0])))
	}
	panic("no call for " + r.Op)
}

func moments(x *G.Node) (*G.Node, error) {
	mean := func(x *G.Node) *G.Node { return must(G.Reshape(must(G.Mean(x)), tensor.Shape{1})) }
	return G.Concat(0, mean(x), mean(must(G.Square(x))))
}
