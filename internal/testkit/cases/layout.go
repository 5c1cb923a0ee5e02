package cases

import (
	"iter"
	"math"
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/element"
	"github.com/gorgonia-spatial/spatial/internal/testkit/guard"
	"github.com/gorgonia-spatial/spatial/kernels"
)

func zeros(shape ...int) kernels.View[float64] {
	count := 1
	for _, n := range shape {
		count *= n
	}
	return kernels.ViewOf(make([]float64, count), shape...)
}

// indicesOf yields every index of a shape in row-major order, in one reused slice.
func indicesOf(shape []int) iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		index := make([]int, len(shape))
		for axis := 0; axis >= 0 && yield(index); {
			for axis = len(shape) - 1; axis >= 0; axis-- {
				if index[axis]++; index[axis] < shape[axis] {
					break
				}
				index[axis] = 0
			}
		}
	}
}

func at[E any](v kernels.View[E], index []int) *E {
	layout, offset := check.Array{Shape: v.Shape, Strides: v.Strides}, 0
	for axis, i := range index {
		offset += i * layout.Stride(axis)
	}
	return &v.Data[offset]
}

// dense returns a row-major copy in float64.
func dense[E kernels.Element](v kernels.View[E]) kernels.View[float64] {
	out := zeros(v.Shape...)
	for index := range indicesOf(v.Shape) {
		*at(out, index) = element.Widen[float64](*at(v, index))
	}
	return out
}

// strides returns a layout: row-major, interleaved or any order of axes, with or
// without gaps, and perhaps with an axis that repeats.
func (c *call) strides(shape []int, mayRepeat bool) []int {
	if c.pictures && len(shape) == 4 {
		return c.pictureStrides(shape)
	}
	order := make([]int, len(shape)) // slowest axis first
	for axis := range order {
		order[axis] = axis
	}
	switch c.IntN(8) {
	case 0, 1:
		return nil
	case 2, 3, 4:
		order = append(slices.Delete(order, 1, 2), 1)
	case 5:
		c.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
	}
	strides, step, gaps := make([]int, len(shape)), pick(c, 1, 1, 1, 1, 1, 2), c.IntN(2)
	for _, axis := range slices.Backward(order) {
		strides[axis] = step
		step = step*shape[axis] + gaps*pick(c, 0, 0, 1, 3)
	}
	if mayRepeat && c.IntN(10) == 0 {
		strides[c.IntN(2)*c.IntN(len(shape))] = 0
	}
	return strides
}

// guarded copies values into guarded memory, with garbage between the elements.
func guarded[E kernels.Element](c *call, values kernels.View[float64], strides []int) kernels.View[E] {
	v, extent := kernels.View[E]{Shape: values.Shape, Strides: strides}, len(values.Data)
	if strides != nil {
		extent = 1
		for axis, n := range v.Shape {
			extent += (n - 1) * strides[axis]
		}
	}
	garbage := math.NaN()
	if element.IsInteger[E]() {
		garbage = 171
	}
	v.Data = guard.Copy(c.t, slices.Repeat([]E{element.Narrow[E](garbage)}, extent), pick(c, guard.Start, guard.End))
	i := 0
	for index := range indicesOf(v.Shape) {
		*at(v, index) = element.Narrow[E](values.Data[i])
		i++
	}
	return v
}

func input[E kernels.Element](c *call, values kernels.View[float64]) kernels.View[E] {
	// Repeating an axis of theta or keypoints would make positions of any size.
	return guarded[E](c, values, c.strides(values.Shape, len(values.Shape) > 3))
}

// output returns two destinations with one layout and the same stale contents.
func output[E kernels.Element](c *call, shape []int) (got, want kernels.View[E]) {
	got = guarded[E](c, c.noise(shape, 1), c.strides(shape, false))
	want = got
	want.Data = slices.Clone(got.Data)
	return got, want
}
