package kernels

import (
	"iter"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/cpu/smooth"
)

// SmoothnessPenalty measures how much a field, such as the flow of [Displace], changes from
// pixel to pixel. For each axis it takes the mean squared step between neighbours, over all
// items and channels, and it adds those means:
//
//	mean((field[n,c,y,x+1] - field[n,c,y,x])²) + mean((field[n,c,y+1,x] - field[n,c,y,x])²)
//
// field is (N,C,H,W), or (N,C,D,H,W) with a third term. An axis of length 1 adds nothing. If an
// element is NaN or infinite, the result is not finite either. A view that is not row-major is
// copied first.
func SmoothnessPenalty[T Float](field View[T]) (T, error) {
	sizes, err := check.SmoothnessPenalty(check.Array{}, field.array("field"))
	if err != nil {
		return 0, check.Named("SmoothnessPenalty", err)
	}
	return T(smooth.Penalty(field.packed(sizes.Count), sizes)), nil
}

// SmoothnessPenaltyGrad writes the gradient of [SmoothnessPenalty], given that of its result
// in dPenalty. dField has the shape of field, or is a zero View.
func SmoothnessPenaltyGrad[T Float](dField View[T], dPenalty T, field View[T]) error {
	out := dField.array("dField")
	sizes, err := check.SmoothnessPenalty(out, field.array("field"))
	if err != nil || out.Absent() {
		return check.Named("SmoothnessPenaltyGrad", err)
	}
	gradient := dField.packed(sizes.Count)
	smooth.Gradient(gradient, field.packed(sizes.Count), sizes, float64(dPenalty))
	if !dField.isRowMajor() {
		for i, at := range dField.offsets(sizes.Count) {
			dField.Data[at] = gradient[i]
		}
	}
	return nil
}

func (v View[T]) isRowMajor() bool {
	for axis := range v.Shape {
		if v.array("").Stride(axis) != check.Shape("", v.Shape...).Stride(axis) {
			return false
		}
	}
	return true
}

// packed returns all count elements in row-major order: in v's own memory if they lie so.
func (v View[T]) packed(count int) []T {
	if v.isRowMajor() {
		return v.Data[:count]
	}
	values := make([]T, count)
	for i, at := range v.offsets(count) {
		values[i] = v.Data[at]
	}
	return values
}

// offsets yields the number and the offset of all count elements of a view that has strides.
func (v View[T]) offsets(count int) iter.Seq2[int, int] {
	return func(yield func(i, at int) bool) {
		index := make([]int, len(v.Shape))
		for i, at := 0, 0; i < count && yield(i, at); i++ {
			for axis := len(index) - 1; axis >= 0; axis-- {
				if index[axis]++; index[axis] < v.Shape[axis] {
					at += v.Strides[axis]
					break
				}
				at, index[axis] = at-(v.Shape[axis]-1)*v.Strides[axis], 0
			}
		}
	}
}
