package array

import (
	cpu "github.com/gorgonia-spatial/spatial/internal/cpu/array"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// Softmax returns that of x along an axis.
func Softmax(x *op.Term, axis int) *op.Term { return op.Call("Softmax", softmax{axis}, x.Form, x) }

// LogSoftmax returns that of x along an axis.
func LogSoftmax(x *op.Term, axis int) *op.Term {
	top := Max.Of(x, axis)
	shifted := Sub.Of(x, op.Call("Detach", op.Detach{}, top.Form, top)) // which the result does not depend on
	return Sub.Of(shifted, Log.Of(Sum.Of(Exp.Of(shifted), axis)))
}

// SoftmaxGrad returns the gradient of a softmax's input, given its result y and that's gradient.
func SoftmaxGrad(y, d *op.Term, axis int) *op.Term {
	return Mul.Of(y, Sub.Of(d, Sum.Of(Mul.Of(y, d), axis)))
}

// SoftmaxAxis returns the axis of a kernel from [Softmax]. ok is false for any other.
func SoftmaxAxis(k op.Kernel) (axis int, ok bool) {
	s, ok := k.(softmax)
	return s.axis, ok
}

type softmax struct{ axis int }

func (k softmax) lengths(x op.Tensor) (length, inner int) {
	return x.Shape[k.axis], op.Form{Shape: x.Shape[k.axis+1:]}.Size()
}

func (k softmax) Run(c op.Args) error {
	op.ByType(c.Out[0], normalise[float32], normalise[float64])(k, c)
	return nil
}

func normalise[T kernels.Float](k softmax, c op.Args) {
	length, inner := k.lengths(c.In[0])
	cpu.Softmax(op.Flat[T](c.Out[0]), op.Flat[T](c.In[0]), length, inner)
}

func (k softmax) Launch(c op.Args) error {
	length, inner := k.lengths(c.In[0])
	return c.Queue.Softmax(c.Out[0].Elem(), c.Out[0].Ptr, c.In[0].Ptr, c.In[0].Size()/length, length, inner)
}

func (k softmax) Derive(y *op.Term, _ int, d *op.Term) *op.Term { return SoftmaxGrad(y, d, k.axis) }
