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

	// Only [Statistic.Of] takes these.
	Min
	Prod
)

// Reduce is the kernel that folds some axes of its input away.
type Reduce struct {
	statistic Statistic
	split     device.Reduction
	kept      []int // the input's shape, with 1 for each axis that is folded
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
	k.statistic, k.kept = s, slices.Clone(shape)
	stride := 1
	for axis, n := range slices.Backward(shape) {
		if folded[axis] {
			k.split.Folded, k.kept[axis] = extend(k.split.Folded, n, stride), 1
		} else {
			k.split.Kept, result = extend(k.split.Kept, n, stride), slices.Insert(result, 0, n)
		}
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
	return c.Queue.Fold(fold, k.split, c.Out[0].Rows(1), c.In[0].Rows(1), k.divisor(), c.Scratch.Ptr)
}

// Derive implements [op.Kernel]. Equal maxima share the gradient evenly, and if any term is NaN, those do.
func (k Reduce) Derive(t *op.Term, _ int, d *op.Term) *op.Term {
	x := t.In[0]
	switch d = d.Shaped(k.kept...); k.statistic {
	case Mean:
		d = Div.With(d, k.divisor())
	case Max:
		ties := Add.Of(Equal.Of(x, t.Shaped(k.kept...)), NotEqual.Of(x, x))
		k.statistic = Sum
		return Keep.Of(ties, Div.Of(d, op.Call("Sum", k, d.Form, ties)))
	}
	return Spread(d, x.Shape)
}
