package second

import "math"

// A loop takes as many values as its first slice has, which are whole vectors of this many.
const lanes = 8

// A set is one implementation of the loops.
type set[T float] struct {
	Split      func(offset []int32, fraction, x []T, before, stride int)
	Polynomial func(dst, x, factor []T, c0, c1, c2, c3 T)
	AddOffsets func(dst, a, b []int32, more int)
	Multiply   func(dst, a, b []T)
	Mix        func(dst, a, b, c, d []T)
	AddWeighed func(sum, aWeight, a, bWeight, b []T)
	ReadTap    func(slope, moment, plane []T, offset []int32, inside, change, incoming []T, fill T)
}

func portable[T float]() *set[T] {
	return &set[T]{split[T], polynomial[T], addOffsets, multiply[T], mix[T], addWeighed[T], readTap[T]}
}

// The loops in use. A generated table replaces those that have a twin for this CPU.
var single, double = portable[float32](), portable[float64]()

func loopsOf[T float]() *set[T] {
	if s, ok := any(single).(*set[T]); ok {
		return s
	}
	return any(double).(*set[T])
}

// split gives the offset of the pixel that lies so many before each position's. Far from the
// source, that is garbage.
func split[T float](offset []int32, fraction, x []T, before, stride int) {
	fraction, x = fraction[:len(offset)], x[:len(offset)]
	for i, v := range x {
		left := T(math.Floor(float64(v)))
		offset[i], fraction[i] = (int32(left)-int32(before))*int32(stride), v-left
	}
}

func polynomial[T float](dst, x, factor []T, c0, c1, c2, c3 T) {
	x, factor = x[:len(dst)], factor[:len(dst)]
	for i, v := range x {
		dst[i] = factor[i] * (c0 + v*(c1+v*(c2+v*c3)))
	}
}

func addOffsets(dst, a, b []int32, more int) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := range dst {
		dst[i] = a[i] + b[i] + int32(more)
	}
}

func multiply[T float](dst, a, b []T) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := range dst {
		dst[i] = a[i] * b[i]
	}
}

func mix[T float](dst, a, b, c, d []T) {
	a, b, c, d = a[:len(dst)], b[:len(dst)], c[:len(dst)], d[:len(dst)]
	for i := range dst {
		dst[i] = a[i]*b[i] + c[i]*d[i]
	}
}

// times multiplies, except that a weight of 0 hides even NaN and infinity.
func times[T float](weight, x T) T {
	if weight == 0 {
		return 0
	}
	return weight * x
}

func addWeighed[T float](sum, aWeight, a, bWeight, b []T) {
	aWeight, a, bWeight, b = aWeight[:len(sum)], a[:len(sum)], bWeight[:len(sum)], b[:len(sum)]
	for i := range sum {
		sum[i] += times(aWeight[i], a[i]) + times(bWeight[i], b[i])
	}
}

// readTap needs every offset to lie in the plane, even where the tap reads fill.
func readTap[T float](slope, moment, plane []T, offset []int32, inside, change, incoming []T, fill T) {
	n := len(slope)
	moment, offset, inside, change, incoming = moment[:n], offset[:n], inside[:n], change[:n], incoming[:n]
	for i := range slope {
		value := fill
		if inside[i] != 0 {
			value = plane[offset[i]]
		}
		slope[i] += times(change[i], value)
		moment[i] += incoming[i] * value
	}
}
