package second

import (
	"github.com/gorgonia-spatial/spatial/internal/simd/lane"
)

// A loop takes as many values as its first slice has, which are whole vectors of this many.
const lanes = 8

// split gives the offset of the pixel that lies so many before each position's. Far from the
// source, that is garbage.
//
//simd:translate
func split[T float](offset []int32, fraction, x []T, before, stride int) {
	fraction, x = fraction[:len(offset)], x[:len(offset)]
	for i, v := range x {
		left := lane.Floor(v)
		offset[i], fraction[i] = (int32(left)-int32(before))*int32(stride), v-left
	}
}

//simd:translate
func polynomial[T float](dst, x, factor []T, c0, c1, c2, c3 T) {
	x, factor = x[:len(dst)], factor[:len(dst)]
	for i, v := range x {
		dst[i] = factor[i] * (c0 + v*(c1+v*(c2+v*c3)))
	}
}

//simd:translate
func addOffsets(dst, a, b []int32, more int) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := range dst {
		dst[i] = a[i] + b[i] + int32(more)
	}
}

//simd:translate
func multiply[T float](dst, a, b []T) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := range dst {
		dst[i] = a[i] * b[i]
	}
}

//simd:translate
func mix[T float](dst, a, b, c, d []T) {
	a, b, c, d = a[:len(dst)], b[:len(dst)], c[:len(dst)], d[:len(dst)]
	for i := range dst {
		dst[i] = a[i]*b[i] + c[i]*d[i]
	}
}

//simd:translate
func addWeighed[T float](sum, aWeight, a, bWeight, b []T) {
	aWeight, a, bWeight, b = aWeight[:len(sum)], a[:len(sum)], bWeight[:len(sum)], b[:len(sum)]
	for i := range sum {
		sum[i] += lane.Times(aWeight[i], a[i]) + lane.Times(bWeight[i], b[i])
	}
}

// readTap needs every offset to lie in the plane, even where the tap reads fill.
//
//simd:translate
func readTap[T float](slope, moment, plane []T, offset []int32, inside, change, incoming []T, fill T) {
	n := len(slope)
	moment, offset, inside, change, incoming = moment[:n], offset[:n], inside[:n], change[:n], incoming[:n]
	for i := range slope {
		value := fill
		if inside[i] != 0 {
			value = plane[offset[i]]
		}
		slope[i] += lane.Times(change[i], value)
		moment[i] += incoming[i] * value
	}
}
