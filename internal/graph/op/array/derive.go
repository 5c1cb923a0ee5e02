package array

import (
	"math"
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
)

// The gradients of these kernels are made of the same kernels, so they have every order.

// Derive implements [op.Deriver].
func (k Unary) Derive(y *op.Term, _ int, d *op.Term) *op.Term {
	x := y.In[0]
	oneMinus := func(t *op.Term) *op.Term { return Sub.Of(op.Number(1, t), t) }
	switch k {
	case Sign, Ceil, Floor:
		return nil
	case Abs:
		return Mul.Of(d, Sign.Of(x))
	case Sin:
		return Mul.Of(d, Cos.Of(x))
	case Cos:
		return Neg.Of(Mul.Of(d, Sin.Of(x)))
	case Exp:
		return Mul.Of(d, y)
	case Log:
		return Div.Of(d, x)
	case Log2:
		return Div.Of(d, Mul.With(x, math.Ln2))
	case Neg:
		return Neg.Of(d)
	case Square:
		return Mul.Of(d, Add.Of(x, x))
	case Sqrt:
		return Div.Of(d, Add.Of(y, y))
	case Inverse:
		return Neg.Of(Mul.Of(d, Square.Of(y)))
	case InverseSqrt:
		return Mul.Of(d, Mul.With(Cube.Of(y), -0.5))
	case Cube:
		return Mul.Of(d, Mul.With(Square.Of(x), 3))
	case Tanh:
		return Mul.Of(d, oneMinus(Square.Of(y)))
	case Sigmoid:
		return Mul.Of(d, Mul.Of(y, oneMinus(y)))
	case Log1p:
		return Div.Of(d, Add.With(x, 1))
	case Expm1:
		return Mul.Of(d, Exp.Of(x))
	case Softplus:
		return Mul.Of(d, Sigmoid.Of(x))
	}
	return y.Refuse(x.Form, op.ErrNoDerivative)
}

// Derive implements [op.Deriver].
func (k Binary) Derive(y *op.Term, i int, d *op.Term) *op.Term {
	each := k.partial(y, i, d)
	if each != nil && y.In[i].Size() < y.Size() {
		return Sum.Of(each)
	}
	return each
}

// partial returns what each element of y adds to the gradient of operand i.
func (k Binary) partial(y *op.Term, i int, d *op.Term) *op.Term {
	a, b := y.In[0], y.In[1]
	switch k {
	case Less, Greater, LessOrEqual, GreaterOrEqual, Equal, NotEqual:
		return nil
	case Add:
		return d
	case Sub:
		return [...]*op.Term{d, Neg.Of(d)}[i]
	case Mul:
		return Mul.Of(d, y.In[1-i])
	case Div:
		return [...]*op.Term{Div.Of(d, b), Neg.Of(Mul.Of(Div.Of(d, b), y))}[i]
	case Pow:
		// Where a is 0, neither 0·a⁻¹ nor y·log a may give NaN: the third derivative of a² is 0 there too.
		isZero := Equal.With(a, 0)
		lower := Add.Of(Sub.With(b, 1), Mul.Of(isZero, Equal.With(b, 0)))
		return Mul.Of(d, [...]*op.Term{Mul.Of(b, Pow.Of(a, lower)), Mul.Of(y, Log.Of(Add.Of(a, isZero)))}[i])
	}
	return y.Refuse(y.Form, op.ErrNoDerivative)
}

// Derive implements [op.Deriver].
func (k Product) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	a, b := t.In[0], t.In[1]
	product := func(rows, inner, columns int, left *op.Term, transposeLeft bool, right *op.Term, transposeRight bool) *op.Term {
		return op.Call("Product", Product{k.Batch, rows, inner, columns, transposeLeft, transposeRight}, t.In[i].Form, left, right)
	}
	switch {
	case i == 0 && k.TransposeA:
		return product(k.Inner, k.Columns, k.Rows, b, k.TransposeB, d, true)
	case i == 0:
		return product(k.Rows, k.Columns, k.Inner, d, false, b, !k.TransposeB)
	case k.TransposeB:
		return product(k.Columns, k.Rows, k.Inner, d, true, a, k.TransposeA)
	}
	return product(k.Inner, k.Rows, k.Columns, a, !k.TransposeA, d, false)
}

// Derive implements [op.Deriver]. It takes the way back, and first adds up the copies of what was repeated.
func (k Rearrange) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	m := k[i]
	var repeated []int
	for axis, n := range m.Shape {
		if n > 1 && m.From.Strides[axis] == 0 {
			repeated = append(repeated, axis)
		}
	}
	if repeated != nil {
		d = Sum.Of(moved(d, op.Form{Dtype: d.Dtype, Shape: m.Shape}, Move{m.Shape, Whole(m.Shape), m.To}), repeated...)
		m.Shape, m.To = d.Shape, Whole(d.Shape)
	}
	return moved(d, t.In[i].Form, Move{m.Shape, m.From, m.To})
}

// moved returns the term of one move, which may be a mere change of shape.
func moved(x *op.Term, out op.Form, m Move) *op.Term {
	to, from := m.axes()
	if all := out.Size(); x.Size() == all && slices.Equal(to, from) && to[0].Length == all {
		return x.As(out)
	}
	return op.Call("Rearrange", Rearrange{m}, out, x)
}

// Derive implements [op.Deriver]. The gradient is linear in that of the result, and x only chooses the maxima.
func (k reduceGrad) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	if i == 0 {
		return nil
	}
	x, result, back := t.In[0], t.In[1].Form, k.of
	if back.statistic == Max {
		shares := op.Call(t.Name, k, x.Form, x, Spread(op.Number(1, x), result.Shape))
		back.statistic, d = Sum, Mul.Of(d, shares)
	}
	return op.Call("Reduce", back, result, d)
}
