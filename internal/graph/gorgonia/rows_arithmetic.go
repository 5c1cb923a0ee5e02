package gorgonia

import (
	"errors"
	"fmt"
	"math"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
)

func (c call) constant() (*op.Term, error) { return c.bound(true) }

// floats refuses a call whose first input is not floating-point.
func (c call) floats() error {
	if !c.in(0).IsFloat() {
		return fmt.Errorf("%w: the input is %v, want float32 or float64", op.ErrType, c.in(0).Dtype)
	}
	return nil
}

func (c call) unary() (*op.Term, error) { return array.Unary(c.function()).Of(c.in(0)), c.floats() }

func (c call) binary() (*op.Term, error) {
	switch inputs := Inputs(c.node); {
	case c.function() == "add" && addsMaximumTooEarly(inputs):
		return nil, errors.New("G.LogSumExp adds the maximum before it takes the logarithm; write it out with ops.Max and ops.Sum")
	case c.function() == "pow" && !rewriting && mayBeOddNorm(inputs):
		return nil, errors.New("after G.UseNonStable, G.Norm leaves out the absolute values; give it G.Abs of its input")
	}
	return c.pairs(array.Binary(c.function()))
}

func (c call) pairs(f array.Binary) (*op.Term, error) {
	a, b := c.in(0), c.in(1)
	switch {
	case a.Dtype != b.Dtype:
		return nil, fmt.Errorf("%w: the operands are %v and %v, want one type; Gorgonia takes constants that print alike for one", op.ErrType, a.Form, b.Form)
	case a.Size() != b.Size() && min(a.Size(), b.Size()) > 1:
		return nil, fmt.Errorf("%w: the operands are %v and %v, want as many elements, or one", op.ErrShape, a.Shape, b.Shape)
	}
	if a.Size() == b.Size() { // Gorgonia pairs a column with a vector
		b = b.As(a.Form)
	}
	return array.Convert(f.Of(a, b), c.out.Dtype), nil
}

// through follows first inputs through ops of these functions, and returns the last one's inputs, or nil.
func through(inputs G.Nodes, functions ...string) G.Nodes {
	for _, function := range functions {
		if functionOf(inputs[0]) != function {
			return nil
		}
		inputs = Inputs(inputs[0])
	}
	return inputs
}

// addsMaximumTooEarly reports whether the terms are Σ exp(x - max x) and max x.
func addsMaximumTooEarly(terms G.Nodes) bool {
	in := through(terms, "sumOp", "exp", "sub")
	return in != nil && in[1] == terms[1] && KindOf(in[1]) == "maxOp" && Inputs(in[1])[0] == in[0]
}

// mayBeOddNorm reports whether the operands are Σ xᵖ and 1/p, for an odd p and an x that may be negative.
func mayBeOddNorm(operands G.Nodes) bool {
	in := through(operands, "sumOp", "pow")
	return in != nil && functionOf(in[0]) != "abs" && math.Abs(math.Mod(numberOf(in[1]), 2)) == 1 && math.Abs(numberOf(in[1])*numberOf(operands[1])-1) < 1e-6
}

// numberOf returns the value of a floating-point scalar constant, and NaN for any other node.
func numberOf(n *G.Node) float64 {
	if KindOf(n) == "constantScalar" {
		if value, err := ValueOf(n); err == nil && value.IsFloat() {
			return value.Floats()[0]
		}
	}
	return math.NaN()
}

func (c call) reduce(s array.Statistic) (*op.Term, error) {
	x := c.in(0)
	k, shape, err := array.NewReduce(s, x.Shape, c.ints("along"))
	return op.Call(c.String(), k, op.Form{Dtype: x.Dtype, Shape: shape}, x), err
}

func (c call) product() (*op.Term, error) {
	left, right := c.in(0), c.in(1)
	// Each operand is a batch of matrices, as it lies in memory.
	a, b := left.Shape, right.Shape
	switch c.function() {
	case "vector":
		b = []int{right.Size(), 1}
	case "inner":
		a, b = []int{1, left.Size()}, []int{right.Size(), 1}
	case "outer":
		a, b = []int{left.Size(), 1}, []int{1, right.Size()}
	}
	misfit := fmt.Errorf("%w: the factors are %v and %v, want one type, equal batches and inner lengths that agree", op.ErrShape, left.Form, right.Form)
	if left.Dtype != right.Dtype || len(a) < 2 || len(a) != len(b) || !slices.Equal(a[:len(a)-2], b[:len(b)-2]) {
		return nil, misfit
	}
	sides := func(shape []int, transposed bool) (rows, columns int) {
		if rows, columns = shape[len(shape)-2], shape[len(shape)-1]; transposed {
			return columns, rows
		}
		return rows, columns
	}
	k := array.Product{Batch: sizeOf(a[:len(a)-2]), TransposeA: c.flag("transA"), TransposeB: c.flag("transB")}
	var inner int
	k.Rows, k.Inner = sides(a, k.TransposeA)
	if inner, k.Columns = sides(b, k.TransposeB); inner != k.Inner {
		return nil, misfit
	}
	t := k.Of(left, right)
	if t.Size() == c.out.Size() {
		t.Form = c.out
	}
	return t, c.floats()
}

func sizeOf(shape []int) int { return op.Form{Shape: shape}.Size() }

// tensordot moves the axes that are summed to the front of each factor.
func (c call) tensordot() (*op.Term, error) {
	var factors [2]*op.Term
	inner := 0
	for i, name := range []string{"aAxes", "bAxes"} {
		order := c.ints(name)
		summed := len(order)
		for axis := range c.in(i).Shape {
			if !slices.Contains(order, axis) {
				order = append(order, axis)
			}
		}
		factors[i] = array.Transpose(c.in(i), order...)
		inner = sizeOf(factors[i].Shape[:summed])
	}
	k := array.Product{Batch: 1, Rows: factors[0].Size() / inner, Inner: inner, Columns: factors[1].Size() / inner, TransposeA: true}
	return k.Of(factors[0], factors[1]), c.floats()
}
