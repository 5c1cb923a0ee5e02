package ref

import (
	"iter"
	"math"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/element"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// An index picks a pixel by its x, y and z.
type index = [3]int

// pixels yields every index below size, x fastest.
func pixels(size index) iter.Seq[index] {
	return func(yield func(index) bool) {
		for i := range size[0] * size[1] * size[2] {
			if !yield(index{i % size[0], i / size[0] % size[1], i / size[0] / size[1]}) {
				return
			}
		}
	}
}

// An array reads and writes a view in float64. Its axes of length 1 repeat.
type array[T kernels.Element] struct {
	data    []T
	rank    int
	strides [6]int
}

func describe[T any](name string, v kernels.View[T]) check.Array {
	return check.Of(name, v.Data, v.Shape, v.Strides)
}

func open[T kernels.Element](v kernels.View[T]) *array[T] {
	a := &array[T]{data: v.Data, rank: len(v.Shape)}
	for axis := range v.Shape {
		a.strides[axis] = describe("", v).Stride(axis)
	}
	return a
}

func (a *array[T]) offset(indices ...int) (offset int) {
	for axis, i := range indices {
		offset += i * a.strides[axis]
	}
	return offset
}

// element returns the offset of the one that is number i in row-major order.
func (a *array[T]) element(i int, shape []int) (offset int) {
	for axis := len(shape) - 1; axis >= 0; axis-- {
		offset += i % shape[axis] * a.strides[axis]
		i /= shape[axis]
	}
	return offset
}

// pixel returns the offset of a pixel in (N,C,H,W) or (N,C,D,H,W).
func (a *array[T]) pixel(n, c int, p index) int {
	if a.rank == 4 {
		return a.offset(n, c, p[1], p[0])
	}
	return a.offset(n, c, p[2], p[1], p[0])
}

// coordinate returns the offset of a coordinate in (N,H,W,2) or (N,D,H,W,3).
func (a *array[T]) coordinate(n int, p index, axis int) int {
	if a.rank == 4 {
		return a.offset(n, p[1], p[0], axis)
	}
	return a.offset(n, p[2], p[1], p[0], axis)
}

func (a *array[T]) get(offset int) float64 { return element.Widen[float64](a.data[offset]) }

func (a *array[T]) set(offset int, value float64) {
	switch low, high := element.Range[T](); {
	case element.IsHalf[T]():
		a.data[offset] = T(kernels.Float16Of(float32(toElevenBits(value))))
	case !element.IsInteger[T]():
		a.data[offset] = T(value)
	case math.IsNaN(value):
		a.data[offset] = 0
	default:
		a.data[offset] = T(math.RoundToEven(min(max(value, low), high)))
	}
}

// toElevenBits rounds to a half's precision, so that float32 has nothing to round on the way.
func toElevenBits(value float64) float64 {
	const leastNormal = -13
	_, exponent := math.Frexp(value)
	last := max(exponent, leastNormal) - 11
	return math.Ldexp(math.RoundToEven(math.Ldexp(value, -last)), last)
}

// newSum returns zeros in which to add up a gradient of the given shape.
func newSum(shape []int) *array[float64] {
	count := 1
	for _, n := range shape {
		count *= n
	}
	return open(kernels.ViewOf(make([]float64, count), shape...))
}

// store rounds a finished sum into its view.
func store[T kernels.Float](dst kernels.View[T], sum *array[float64]) {
	out := open(dst)
	for i, value := range sum.data {
		out.set(out.element(i, dst.Shape), value)
	}
}

func wanted[T any](gradient kernels.View[T]) bool { return !describe("", gradient).Absent() }
