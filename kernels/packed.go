package kernels

import "github.com/gorgonia-spatial/spatial/internal/check"

// This file serves the engines that take row-major arrays alone.

func (v View[T]) absent() bool { return v.array("").Absent() }

func (v View[T]) count() int {
	count := 1
	for _, n := range v.Shape {
		count *= n
	}
	return count
}

func (v View[T]) isRowMajor() bool {
	for axis := range v.Shape {
		if v.array("").Stride(axis) != check.Shape("", v.Shape...).Stride(axis) {
			return false
		}
	}
	return true
}

// packed returns all elements in row-major order: in v's own memory if they lie so. It is nil if v is absent.
func (v View[T]) packed() []T {
	switch {
	case v.absent():
		return nil
	case v.isRowMajor():
		return v.Data[:v.count()]
	}
	values := make([]T, v.count())
	for i, at := range v.offsets {
		values[i] = v.Data[at]
	}
	return values
}

// unpack stores all elements, which may be those that packed returned.
func (v View[T]) unpack(values []T) {
	switch {
	case len(values) == 0 || &values[0] == &v.Data[0]:
	case v.isRowMajor():
		copy(v.Data, values)
	default:
		for i, at := range v.offsets {
			v.Data[at] = values[i]
		}
	}
}

// offsets yields the number and the offset of all elements of a view that has strides.
func (v View[T]) offsets(yield func(i, at int) bool) {
	index, count := make([]int, len(v.Shape)), v.count()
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
