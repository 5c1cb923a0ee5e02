// Package array holds the kernels of plain array arithmetic: elementwise functions,
// matrix products, reductions and rearranging. Gorgonia's ops, our layers and the rules
// for gradients are written in them.
package array

import (
	"hash/fnv"

	cpu "github.com/gorgonia-spatial/spatial/internal/cpu/array"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// A Unary is the kernel of a function of each element. It is the name of a row in
// functions.go, and of one in kernels/ptx/formulas.cuh.
type Unary string

// A Binary is like a Unary, for pairs of elements of one type. An operand with one element
// serves every pair. A comparison gives 1 or 0.
type Binary string

// Of returns the function of each element of x.
func (k Unary) Of(x *op.Term) *op.Term { return op.Call(string(k), k, x.Form, x) }

// Of returns the function of each pair, in the form of the larger operand, or else of a.
func (k Binary) Of(a, b *op.Term) *op.Term {
	out := a.Form
	if b.Size() > a.Size() {
		out = b.Form
	}
	return op.Call(string(k), k, out, a, b)
}

// With is [Binary.Of] with a number for b.
func (k Binary) With(a *op.Term, b float64) *op.Term { return k.Of(a, op.Number(b, a)) }

// Run implements [op.Kernel].
func (k Unary) Run(c op.Args) error {
	op.ByType(c.Out[0], apply[float32], apply[float64])(unaries[k].function, c)
	return nil
}

// Run implements [op.Kernel].
func (k Binary) Run(c op.Args) error {
	row := binaries[k]
	if c.Out[0].IsFloat() {
		op.ByType(c.Out[0], apply[float32], apply[float64])(row.function, c)
		return nil
	}
	return inIntegers(c, func(out []int64, in [][]int64) {
		for i := range out {
			out[i] = row.integers(in[0][i%len(in[0])], in[1][i%len(in[1])])
		}
	})
}

func apply[T kernels.Float](f cpu.Function, c op.Args) {
	cpu.Apply(f, op.Flat[T](c.Out[0]), op.Flat[T](c.In[0]), op.Flat[T](c.Last()))
}

// Needs implements [op.Demander].
func (Binary) Needs(in []op.Form) op.Needs { return op.Needs{OnHost: !in[0].IsFloat()} }

// formulaOf returns the number by which formulas.cuh knows a name.
func formulaOf(name string) int {
	h := fnv.New32a()
	_, _ = h.Write([]byte(name)) // a hash takes any write
	return int(h.Sum32() >> 1)
}

// Launch implements [op.DeviceKernel].
func (k Unary) Launch(c op.Args) error {
	out := c.Out[0]
	return c.Queue.Each(out.Elem().Kernel("unary"), out.Size(), out.Size(), formulaOf(string(k)), out.Ptr, c.In[0].Ptr)
}

// Launch implements [op.DeviceKernel].
func (k Binary) Launch(c op.Args) error {
	out, a, b := c.Out[0], c.In[0], c.In[1]
	return c.Queue.Each(out.Elem().Kernel("binary"), out.Size(), out.Size(), formulaOf(string(k)), out.Ptr, a.Ptr, a.Size() > 1, b.Ptr, b.Size() > 1)
}

// Derive implements [op.Kernel].
func (k Unary) Derive(y *op.Term, _ int, d *op.Term) *op.Term {
	if derive := unaries[k].derive; derive != nil {
		return derive(y.In[0], y, d)
	}
	return nil
}

// Derive implements [op.Kernel].
func (k Binary) Derive(y *op.Term, i int, d *op.Term) *op.Term {
	derive := binaries[k].derive
	if derive == nil {
		return nil
	}
	each := derive(y.In[0], y.In[1], y, d)[i]
	if y.In[i].Size() < y.Size() {
		return Sum.Of(each)
	}
	return each
}
