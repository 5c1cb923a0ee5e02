package loop

import "github.com/gorgonia-spatial/spatial/internal/simd/lane"

// The loops of Nearest where 32 bits address the source. A point is the one
// pixel that a position reads. Its weight is 1, or 0 if it lies outside.

// locatePoints adds one axis to the offsets of points within [first, last].
//
//simd:translate
func locatePoints[T Float](x []T, offset []int32, weight []T, first, last T, stride int) {
	for i, v := range x {
		pixel := lane.Within(lane.Round(v), first, last)
		offset[i] += int32(pixel) * int32(stride)
		weight[i] *= lane.One[T](pixel == lane.Round(v))
	}
}

// pick reads the points of one channel.
func pick[T Float](dst, src []T, offset []int32, weight []T, ahead int) {
	for i := range dst {
		dst[i] = lane.Times(weight[i], src[offset[i]])
	}
}

// pickBytes is pick from bytes.
func pickBytes[T Float](dst []T, src []uint8, offset []int32, weight []T, ahead int) {
	for i := range dst {
		dst[i] = weight[i] * T(src[offset[i]])
	}
}

// scatterPoints is scatter to points.
func scatterPoints[T Float](g, dst []T, offset []int32, weight []T, ahead int) {
	for i, w := range weight[:len(g)] {
		if w != 0 {
			dst[offset[i]] += w * g[i]
		}
	}
}

// roundHalfUp rounds to whole numbers, and halves upwards.
//
//simd:translate
func roundHalfUp[T Float](x []T) {
	for i, v := range x {
		x[i] = roundedHalfUp(v)
	}
}

func roundedHalfUp[T Float](x T) T { return lane.Floor(x) + lane.One[T](x-lane.Floor(x) >= 0.5) }
