package loop

import (
	"math"

	"github.com/gorgonia-spatial/spatial/internal/simd/lane"
)

// ramp fills height rows of any width with a plane. It may write up to Lanes-1
// values past the last.
func ramp[T Float](dst []T, height, width int, origin, dx, dy T) {
	for y := range height {
		line, start := dst[y*width:][:width], origin+T(y)*dy
		var x T
		for i := range line {
			line[i] = start + x*dx
			x++
		}
	}
}

// scale shifts, multiplies and shifts again.
//
//simd:translate
func scale[T Float](x []T, before, factor, after T) {
	for i := range x {
		x[i] = (x[i]+before)*factor + after
	}
}

// add adds x to dst.
//
//simd:translate
func add[T Float](dst, x []T) {
	for i := range dst {
		dst[i] += x[i]
	}
}

// divide divides dst by x.
//
//simd:translate
func divide[T Float](dst, x []T) {
	for i := range dst {
		dst[i] /= x[i]
	}
}

// multiply weighs x into dst.
//
//simd:translate
func multiply[T Float](dst, weight, x []T) {
	for i := range dst {
		dst[i] = lane.Times(weight[i], x[i])
	}
}

// addProduct weighs x and adds it to dst.
//
//simd:translate
func addProduct[T Float](dst, weight, x []T) {
	for i := range dst {
		dst[i] += lane.Times(weight[i], x[i])
	}
}

// bounds returns the least and the greatest of x, or NaN twice if x holds one.
func bounds[T Float](x []T) (low, high T) {
	low, high = x[0], x[0]
	for _, v := range x {
		if v >= low && v <= high {
			continue
		}
		if low, high = min(low, v), max(high, v); lane.IsNaN(v) {
			break
		}
	}
	return low, high
}

// moments returns the sums of x, x*u and x*v.
//
//simd:translate
func moments[T Float](x, u, v []T) (sum, sumU, sumV T) {
	for i := range x {
		sum += x[i]
		sumU += x[i] * u[i]
		sumV += x[i] * v[i]
	}
	return sum, sumU, sumV
}

func notANumber[T Float]() T { return T(math.NaN()) }
