package array

import (
	"fmt"
	"slices"

	cpu "github.com/gorgonia-spatial/spatial/internal/cpu/array"
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// A Statistic is what a reduction gives.
type Statistic int

// The statistics. A NaN among the terms makes each of them NaN.
const (
	Sum Statistic = iota
	Mean
	Max
)

// Reduce is the kernel that folds some axes of its input away.
type Reduce struct {
	statistic Statistic
	split     device.Reduction
	results   []device.Axis // the input's axes, the fastest first, with the strides of the results
}

// NewReduce returns the reduction of an array over some axes, with its result's shape.
// Negative axes count from the end, and none at all means every one.
func NewReduce(s Statistic, shape, axes []int) (k Reduce, result []int, err error) {
	folded := slices.Repeat([]bool{len(axes) == 0}, len(shape))
	for _, axis := range axes {
		if axis < -len(shape) || axis >= len(shape) || folded[(axis+len(shape))%len(shape)] {
			return k, nil, fmt.Errorf("%w: axes is %v, want different axes of %v, from %d to %d",
				kernels.ErrShape, axes, shape, -len(shape), len(shape)-1)
		}
		folded[(axis+len(shape))%len(shape)] = true
	}
	k.statistic = s
	stride := 1
	for axis, n := range slices.Backward(shape) {
		list, resultStride := &k.split.Folded, 0
		if !folded[axis] {
			list, resultStride, result = &k.split.Kept, device.Count(k.split.Kept), slices.Insert(result, 0, n)
		}
		*list, k.results = extend(*list, n, stride), extend(k.results, n, resultStride)
		stride *= n
	}
	if max(len(k.split.Kept), len(k.split.Folded)) > device.MostAxes {
		return k, nil, fmt.Errorf("%w: axes is %v of %v, want at most %d runs of neighbours that are kept, and of those that are not",
			kernels.ErrSize, axes, shape, device.MostAxes)
	}
	return k, result, nil
}

// extend adds a slower axis to a list, or lengthens the last if that comes to the same.
func extend(axes []device.Axis, n, stride int) []device.Axis {
	last := len(axes) - 1
	switch {
	case n == 1:
	case last >= 0 && stride == axes[last].Length*axes[last].Stride:
		axes[last].Length *= n
	default:
		axes = append(axes, device.Axis{Length: n, Stride: stride})
	}
	return axes
}

// folds returns the fold on the CPU and on a device.
func (k Reduce) folds() (cpu.Fold, device.Fold) {
	if k.statistic == Max {
		return cpu.Max, device.Max
	}
	return cpu.Sum, device.Sum
}

func (k Reduce) divisor() float64 {
	if k.statistic == Mean {
		return float64(device.Count(k.split.Folded))
	}
	return 1
}

// Run implements [op.Kernel].
func (k Reduce) Run(c op.Args) error {
	if fold, _ := k.folds(); !c.Out[0].IsFloat() {
		return inIntegers(c, func(out []int64, in [][]int64) { cpu.ReduceIntegers(fold, cpu.Reduction(k.split), out, in[0]) })
	}
	op.ByType(c.Out[0], reduce[float32], reduce[float64])(k, c)
	return nil
}

func reduce[T kernels.Float](k Reduce, c op.Args) {
	fold, _ := k.folds()
	cpu.Reduce(fold, cpu.Reduction(k.split), op.Flat[T](c.Out[0]), op.Flat[T](c.In[0]), k.divisor())
}

// Needs implements [op.Demander].
func (k Reduce) Needs(in []op.Form) op.Needs {
	return op.Needs{Scratch: k.split.ScratchBytes(), OnHost: !in[0].IsFloat()}
}

// Launch implements [op.DeviceKernel].
func (k Reduce) Launch(c op.Args) error {
	_, fold := k.folds()
	return c.Queue.Fold(fold, k.split, c.Out[0].Rows(1), c.In[0].Rows(1), 0, k.divisor(), c.Scratch.Ptr)
}

// Derive implements [op.Kernel].
func (k Reduce) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	return t.Backward(i, reduceGrad{k}, d)
}

// reduceGrad takes x and the result's gradient. Equal maxima share theirs evenly.
type reduceGrad struct{ of Reduce }

func (k reduceGrad) Run(c op.Args) error {
	op.ByType(c.Out[0], spread[float32], spread[float64])(k.of, c)
	return nil
}

func spread[T kernels.Float](k Reduce, c op.Args) {
	fold, _ := k.folds()
	cpu.ReduceGrad(fold, cpu.Reduction(k.split), k.results, op.Flat[T](c.Out[0]), op.Flat[T](c.In[0]), op.Flat[T](c.In[1]), k.divisor())
}

// The scratch memory of a maximum's gradient holds the maxima, their ties and partial results.
func (k reduceGrad) Needs([]op.Form) op.Needs {
	if k.of.statistic != Max {
		return op.Needs{}
	}
	return op.Needs{Scratch: 2*k.resultBytes() + k.of.split.ScratchBytes()}
}

func (k reduceGrad) resultBytes() int { return device.Count(k.of.split.Kept) * device.Float64.Size() }

func (k reduceGrad) Launch(c op.Args) error {
	q, dX, x, dOut := c.Queue, c.Out[0].Rows(1), c.In[0].Rows(1), c.In[1].Ptr
	if k.of.statistic != Max {
		return q.Spread(dX, dOut, x.Ptr, 0, 0, k.of.results, k.of.divisor())
	}
	tops := device.Array{Ptr: c.Scratch.Ptr, Elem: x.Elem}
	ties := device.Array{Ptr: tops.Ptr + device.Ptr(k.resultBytes()), Elem: device.Float64}
	partial := ties.Ptr + device.Ptr(k.resultBytes())
	if err := q.Fold(device.Max, k.of.split, tops, x, 0, 1, partial); err != nil {
		return err
	}
	if err := q.Fold(device.Ties, k.of.split, ties, x, tops.Ptr, 1, partial); err != nil {
		return err
	}
	return q.Spread(dX, dOut, x.Ptr, tops.Ptr, ties.Ptr, k.of.results, 1)
}

// The gradient is linear in that of the result, and x only chooses the maxima.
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
