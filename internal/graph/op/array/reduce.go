package array

import (
	"fmt"
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/cpu/scratch"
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

func (k Reduce) fold() device.Fold {
	if k.statistic == Max {
		return device.Max
	}
	return device.Sum
}

func (k Reduce) divisor() float64 {
	if k.statistic == Mean {
		return float64(device.Count(k.split.Folded))
	}
	return 1
}

// Run implements [op.Kernel].
func (k Reduce) Run(out op.Tensor, in []op.Tensor) error {
	op.ByType(out, reduce[float32], reduce[float64])(k, out, in[0])
	return nil
}

func reduce[T kernels.Float](k Reduce, out, x op.Tensor) {
	fold(k.fold(), k.split, op.Flat[T](out), op.Flat[T](x), nil, k.divisor())
}

// ScratchBytes implements [op.ScratchUser].
func (k Reduce) ScratchBytes([]op.Form) (int, error) { return k.split.ScratchBytes(), nil }

// Launch implements [op.DeviceKernel].
func (k Reduce) Launch(q device.Queue, out op.Tensor, in []op.Tensor) error {
	return q.Fold(k.fold(), k.split, out.Rows(1), in[0].Rows(1), 0, k.divisor(), in[1].Ptr)
}

// Backward implements [op.Differentiable].
func (k Reduce) Backward(int) op.Kernel { return reduceGrad{k} }

// reduceGrad takes x and the result's gradient. Equal maxima share theirs evenly.
type reduceGrad struct{ of Reduce }

func (k reduceGrad) Run(out op.Tensor, in []op.Tensor) error {
	op.ByType(out, spread[float32], spread[float64])(k.of, out, in)
	return nil
}

func spread[T kernels.Float](k Reduce, out op.Tensor, in []op.Tensor) {
	dX, x, dOut := op.Flat[T](out), op.Flat[T](in[0]), op.Flat[T](in[1])
	memory, giveBack := scratch.Borrow[T](2 * len(dOut))
	defer giveBack()
	shares, tops := memory[:len(dOut)], memory[len(dOut):]
	if k.statistic == Max {
		fold(device.Max, k.split, tops, x, nil, 1)
		fold(device.Ties, k.split, shares, x, tops, 1)
	}
	for i, d := range dOut {
		if k.statistic != Max {
			shares[i] = T(k.divisor())
		}
		shares[i] = d / shares[i]
	}
	run, outer := fastest(k.results)
	inPieces(len(dX), cheap, func(from, to int) {
		for from < to {
			first, n := from%run.Length, min(run.Length-from%run.Length, to-from)
			at := offset(outer, from/run.Length) + first*run.Stride
			moveRun(dX[from:], shares[at:], n, 1, run.Stride)
			for i := 0; k.statistic == Max && i < n; i++ {
				if !isTie(x[from+i], tops[at+i*run.Stride]) {
					dX[from+i] = 0
				}
			}
			from += n
		}
	})
}

// The scratch memory of a maximum's gradient holds the maxima, their ties and partial results.
func (k reduceGrad) ScratchBytes([]op.Form) (int, error) {
	if k.of.statistic != Max {
		return 0, nil
	}
	return 2*k.resultBytes() + k.of.split.ScratchBytes(), nil
}

func (k reduceGrad) resultBytes() int { return device.Count(k.of.split.Kept) * device.Float64.Size() }

func (k reduceGrad) Launch(q device.Queue, out op.Tensor, in []op.Tensor) error {
	x, dOut := in[0].Rows(1), in[1].Ptr
	if k.of.statistic != Max {
		return q.Spread(out.Rows(1), dOut, x.Ptr, 0, 0, k.of.results, k.of.divisor())
	}
	tops := device.Array{Ptr: in[2].Ptr, Elem: x.Elem}
	ties := device.Array{Ptr: tops.Ptr + device.Ptr(k.resultBytes()), Elem: device.Float64}
	partial := ties.Ptr + device.Ptr(k.resultBytes())
	if err := q.Fold(device.Max, k.of.split, tops, x, 0, 1, partial); err != nil {
		return err
	}
	if err := q.Fold(device.Ties, k.of.split, ties, x, tops.Ptr, 1, partial); err != nil {
		return err
	}
	return q.Spread(out.Rows(1), dOut, x.Ptr, tops.Ptr, ties.Ptr, k.of.results, 1)
}
