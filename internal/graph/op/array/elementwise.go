// Package array holds the kernels of plain array arithmetic: elementwise functions,
// matrix products, reductions and rearranging. Gorgonia's ops, our layers and the rules
// for gradients are written in them.
package array

import (
	"fmt"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
)

// A Unary is a function of each element. It is the name of a row in functions.go.
type Unary string

// A Binary is like a Unary, for pairs of elements of one type. A comparison gives 1 or 0.
type Binary string

// Of returns the function of each element of x.
func (k Unary) Of(x *op.Term) *op.Term { return function(k).of(x.Form, x) }

// Of returns the function of each pair, with NumPy's broadcasting.
func (k Binary) Of(a, b *op.Term) *op.Term {
	out, err := Broadcast(a.Form, b.Form)
	if err != nil {
		return op.Call(string(k), op.Refusal{Err: err}, a.Form, a, b)
	}
	in := []*op.Term{a, b}
	for i, x := range in {
		if x.Size() > 1 {
			in[i] = Spread(x, out.Shape)
		}
	}
	return function(k).of(out, in...)
}

// With is [Binary.Of] with a number for b.
func (k Binary) With(a *op.Term, b float64) *op.Term { return k.Of(a, number(b, a)) }

// number is [op.Number] for any type.
func number(value float64, like *op.Term) *op.Term {
	if like.IsFloat() {
		return op.Number(value, like)
	}
	return Convert(op.Call("Number", op.Scalar{Value: value}, op.Form{Dtype: G.Float64}, like), like.Dtype)
}

// Broadcast returns the form that two take together, by NumPy's rule.
func Broadcast(a, b op.Form) (op.Form, error) {
	if a.Dtype != b.Dtype {
		return a, fmt.Errorf("%w: the operands are %v and %v, want one type", op.ErrType, a.Dtype, b.Dtype)
	}
	long, short := a.Shape, b.Shape
	if len(long) < len(short) {
		long, short = short, long
	}
	out := op.Form{Dtype: a.Dtype, Shape: slices.Clone(long)}
	for i, n := range short {
		if length := &out.Shape[len(long)-len(short)+i]; *length == 1 {
			*length = n
		} else if n != 1 && n != *length {
			return a, fmt.Errorf("%w: the operands are %v and %v, want lengths that are equal or 1, from the last axis back", op.ErrShape, a.Shape, b.Shape)
		}
	}
	return out, nil
}

// A function is the kernel of a row. An operand with one element serves every place.
// A plan runs none by itself: see [FuseChains].
type function string

func (k function) of(out op.Form, in ...*op.Term) *op.Term {
	r := rows[k]
	switch {
	case r.is == nil:
		return op.Call(string(k), k, out, in...)
	case r.derive == nil:
		return r.is(in[0], in[len(in)-1]).As(out)
	}
	return op.Call(string(k), ruled{k}, out, append([]*op.Term{r.is(in[0], in[len(in)-1]).As(out)}, in...)...)
}

func (k function) Run(c op.Args) error {
	if c.Out[0].IsFloat() {
		return chainOf(k, c).Run(c)
	}
	integers := rows[k].integers
	if integers == nil {
		return fmt.Errorf("%w: %s of %v, want float32 or float64", op.ErrType, k, c.Out[0].Dtype)
	}
	return inIntegers(c, func(out []int64, in [][]int64) {
		a, b := in[0], in[len(in)-1]
		for i := range out {
			out[i] = integers(a[min(i, len(a)-1)], b[min(i, len(b)-1)])
		}
	})
}

func (k function) Derive(y *op.Term, i int, d *op.Term) *op.Term { return k.derive(y.In, y, i, d) }

func (k function) derive(in []*op.Term, y *op.Term, i int, d *op.Term) *op.Term {
	derive := rows[k].derive
	if derive == nil {
		return nil
	}
	each := derive(in[0], in[len(in)-1], y, d)[i]
	if each != nil && in[i].Size() < each.Size() {
		return Sum.Of(each)
	}
	return each
}

// ruled takes a value that is written in other functions, and then the operands, to which
// the gradient goes by the row's own rule.
type ruled struct{ of function }

func (ruled) Run(c op.Args) error { return op.Copy{}.Run(c) }

// Copies implements [op.Copier].
func (ruled) Copies() {}

func (k ruled) Derive(y *op.Term, i int, d *op.Term) *op.Term {
	if i == 0 {
		return nil
	}
	return k.of.derive(y.In[1:], y, i-1, d)
}

// Where has a's elements where condition, of any type, is not 0, and b's elsewhere. All three are broadcast.
func Where(condition, a, b *op.Term) *op.Term {
	if condition.Dtype != a.Dtype {
		condition = Convert(Convert(condition, G.Bool), a.Dtype)
	}
	return Add.Of(Keep.Of(condition, a), Keep.Of(Equal.With(condition, 0), b))
}

// Clamp raises x to low and then lowers it to high. Where x is at a bound, x gets the gradient.
func Clamp(x, low, high *op.Term) *op.Term { return AtMost.Of(AtLeast.Of(x, low), high) }

// HardSigmoid is slope·x + offset, within 0 and 1.
func HardSigmoid(x *op.Term, slope, offset float64) *op.Term {
	return AtMost.With(AtLeast.With(Add.With(Mul.With(x, slope), offset), 0), 1)
}
