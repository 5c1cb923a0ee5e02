package array

import (
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
)

// This file tells an op.Fuser, and the plan, what the kernels of this package do.

// Made reports whether t is a result of the function.
func (k Binary) Made(t *op.Term) bool { return t.Kernel == op.Kernel(function(k)) }

// SummedRun returns n if each element of t is the sum of n adjacent ones of its input, and else 0.
func SummedRun(t *op.Term) int {
	if k, ok := t.Kernel.(Reduce); ok && k.statistic == Sum && len(k.split.Folded) == 1 && k.split.Folded[0].Stride == 1 {
		return k.split.Folded[0].Length
	}
	return 0
}

// JoinsRuns reports whether t, taken as rows of a length, is its inputs side by side.
func JoinsRuns(t *op.Term, length int) bool {
	k, ok := t.Kernel.(Rearrange)
	rows, first := t.Size()/length, 0
	for i, m := range k {
		shape := []int{rows, t.In[i].Size() / rows}
		to, from := m.axes()
		wantTo, wantFrom := Move{shape, Window{Strides: []int{length, 1}}, Whole(shape)}.axes()
		ok = ok && device.Count(from) == t.In[i].Size() && m.To.Offset == first && m.From.Offset == 0 && slices.Equal(to, wantTo) && slices.Equal(from, wantFrom)
		first += shape[1]
	}
	return ok && first == length
}

// Origin returns t, in some shape, as a window on the earliest term that it is only reshaped, sliced, transposed or spread from.
func Origin(t *op.Term, shape ...int) (*op.Term, Window) {
	w := Whole(shape)
	for {
		moves, _ := t.Kernel.(Rearrange)
		if from, ok := moves.Behind(t.Size(), shape, w); ok {
			w = from
		} else if !t.IsCopy() {
			return t, w
		}
		t = t.In[0]
	}
}

// Behind turns a window on the result, which has a size, into one on the input, if there is such a window.
func (k Rearrange) Behind(size int, shape []int, w Window) (from Window, ok bool) {
	if len(k) != 1 || slices.Min(append([]int{0}, k[0].From.Strides...)) < 0 || (op.Form{Shape: k[0].Shape}).Size() != size || !slices.Equal(k[0].To.Strides, op.RowMajor(k[0].Shape)) {
		return from, false
	}
	move := k[0]
	from = Window{Offset: move.From.Offset, Strides: make([]int, len(shape))}
	last := make([]int, len(move.Shape)) // the greatest index that is read along each axis of the move
	for axis, unit := range move.To.Strides {
		last[axis] = w.Offset / unit % move.Shape[axis]
		from.Offset += last[axis] * move.From.Strides[axis]
	}
	for i, stride := range w.Strides {
		if shape[i] == 1 || stride == 0 {
			continue
		}
		axis := slices.IndexFunc(move.To.Strides, func(unit int) bool { return unit <= stride })
		steps := stride / move.To.Strides[axis]
		last[axis] += steps * (shape[i] - 1)
		if stride%move.To.Strides[axis] != 0 || last[axis] >= move.Shape[axis] {
			return from, false
		}
		from.Strides[i] = steps * move.From.Strides[axis]
	}
	return from, true
}
