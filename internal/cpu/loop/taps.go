package loop

import (
	"github.com/gorgonia-spatial/spatial/internal/element"
	"github.com/gorgonia-spatial/spatial/internal/simd/lane"
)

// The loops of the general path, where each tap has its own offset and weight.
// A slope is the derivative of a weight with respect to the position.

// weighNearest finds the one tap of each position along an axis.
//
//simd:translate
func weighNearest[T Float](x []T, pixel, weight, slope []Row[T]) {
	for i, v := range x {
		pixel[0][i], weight[0][i], slope[0][i] = lane.Round(v), 1, 0
	}
}

// weighLinear finds the two taps of each position along an axis.
//
//simd:translate
func weighLinear[T Float](x []T, pixel, weight, slope []Row[T]) {
	for i, v := range x {
		left := lane.Floor(v)
		pixel[0][i], weight[0][i], slope[0][i] = left, 1-(v-left), -1
		pixel[1][i], weight[1][i], slope[1][i] = left+1, v-left, 1
	}
}

// weighCubic finds the four taps of each position along an axis.
//
//simd:translate
func weighCubic[T Float](x []T, pixel, weight, slope []Row[T]) {
	const a = -0.75
	for i, v := range x {
		left := lane.Floor(v)
		f := v - left
		g := 1 - f
		pixel[0][i], weight[0][i], slope[0][i] = left-1, a*f*(g*g), g*(a-3*a*f)
		pixel[1][i], weight[1][i], slope[1][i] = left, 1+(f*(a+2)-(a+3))*(f*f), f*(3*(a+2)*f-2*(a+3))
		pixel[2][i], weight[2][i], slope[2][i] = left+1, 1+(g*(a+2)-(a+3))*(g*g), g*(2*(a+3)-3*(a+2)*g)
		pixel[3][i], weight[3][i], slope[3][i] = left+2, a*g*(f*f), f*(3*a*g-a)
	}
}

// admit turns pixels into offsets. One outside [first, last] gets offset 0,
// which is safe to read, and loses its weight and slope.
func admit[T Float](offset []int, pixel, weight, slope []T, first, last T, stride int) {
	for i := range offset {
		if p := pixel[i]; first <= p && p <= last {
			offset[i] = int(p) * stride
		} else {
			offset[i], weight[i], slope[i] = 0, 0, 0
		}
	}
}

// addOffsets joins the offsets of two axes.
func addOffsets(dst, a, b []int) {
	for i := range dst {
		dst[i] = a[i] + b[i]
	}
}

// gather adds one tap of each position to dst.
func gather[T Float](dst, src []T, offset []int, weight []T, ahead int) {
	for i := range dst {
		dst[i] += lane.Times(weight[i], src[offset[i]])
	}
}

// gatherBytes is gather from bytes.
func gatherBytes[T Float](dst []T, src []uint8, offset []int, weight []T, ahead int) {
	for i := range dst {
		dst[i] += weight[i] * T(src[offset[i]])
	}
}

// scatter adds each position's gradient g to one of its taps. Taps of weight 0
// are not even read, since they may belong to another goroutine.
func scatter[T Float](g, dst []T, offset []int, weight []T, ahead int) {
	ScatterAny(g, dst, offset, weight)
}

// GatherAny is gather from any type. It has no twin.
func GatherAny[E Element, T Float](dst []T, src []E, offset []int, weight []T) {
	for i := range dst {
		dst[i] += lane.Times(weight[i], element.Widen[T](src[offset[i]]))
	}
}

// ScatterAny is scatter to any type. It has no twin.
func ScatterAny[E, T Float](g []T, dst []E, offset []int, weight []T) {
	for i, w := range weight[:len(g)] {
		if w != 0 {
			dst[offset[i]] += E(w * g[i])
		}
	}
}
