package array

import "github.com/gorgonia-spatial/spatial/internal/simd/lane"

// A loop that takes y and then its operands is the [Function] of its name. y may be one of them.

//simd:translate
func abs[T Float](y, x []T) {
	for i := range y {
		y[i] = lane.Abs(x[i])
	}
}

//simd:translate
func sign[T Float](y, x []T) {
	for i := range y {
		y[i] = signed(1, x[i])
	}
}

// signed gives size the sign of x. A zero or NaN stays as it is.
func signed[T Float](size, x T) T { return lane.Choose(x > 0, size, lane.Choose(x < 0, -size, x)) }

//simd:translate
func neg[T Float](y, x []T) {
	for i := range y {
		y[i] = -x[i]
	}
}

//simd:translate
func floor[T Float](y, x []T) {
	for i := range y {
		y[i] = lane.Floor(x[i])
	}
}

//simd:translate
func sqrt[T Float](y, x []T) {
	for i := range y {
		y[i] = lane.Sqrt(x[i])
	}
}

//simd:translate
func add[T Float](y, a, b []T) {
	for i := range y {
		y[i] = a[i] + b[i]
	}
}

//simd:translate
func sub[T Float](y, a, b []T) {
	for i := range y {
		y[i] = a[i] - b[i]
	}
}

//simd:translate
func mul[T Float](y, a, b []T) {
	for i := range y {
		y[i] = a[i] * b[i]
	}
}

//simd:translate
func div[T Float](y, a, b []T) {
	for i := range y {
		y[i] = a[i] / b[i]
	}
}

//simd:translate
func least[T Float](y, a, b []T) {
	for i := range y {
		y[i] = min(a[i], b[i])
	}
}

//simd:translate
func greatest[T Float](y, a, b []T) {
	for i := range y {
		y[i] = max(a[i], b[i])
	}
}

//simd:translate
func lt[T Float](y, a, b []T) {
	for i := range y {
		y[i] = lane.One[T](a[i] < b[i])
	}
}

//simd:translate
func lte[T Float](y, a, b []T) {
	for i := range y {
		y[i] = lane.One[T](a[i] <= b[i])
	}
}

//simd:translate
func eq[T Float](y, a, b []T) {
	for i := range y {
		y[i] = lane.One[T](a[i] == b[i])
	}
}

// keep gives 0 where a is 0, even for a b that is not finite, and b elsewhere.
//
//simd:translate
func keep[T Float](y, a, b []T) {
	for i := range y {
		y[i] = lane.Choose(a[i] == 0, 0, b[i])
	}
}

//simd:translate
func prelu[T Float](y, a, b []T) {
	for i := range y {
		y[i] = lane.Choose(a[i] < 0, a[i]*b[i], a[i])
	}
}

// The other loops serve reductions and moves.

//simd:translate
func fill[T Float](y []T, value T) {
	for i := range y {
		y[i] = value
	}
}

//simd:translate
func mulNumber[T Float](y, x []T, factor T) {
	for i := range y {
		y[i] = x[i] * factor
	}
}

//simd:translate
func addNumber[T Float](y, x []T, term T) {
	for i := range y {
		y[i] = x[i] + term
	}
}

//simd:translate
func subNumber[T Float](y, x []T, by T) {
	for i := range y {
		y[i] = x[i] - by
	}
}

//simd:translate
func top[T Float](x []T, start T) T {
	for _, v := range x {
		start = max(start, v)
	}
	return start
}

//simd:translate
func total[T Float](x []T) (sum T) {
	for _, v := range x {
		sum += v
	}
	return sum
}

//simd:translate
func totalOfSingles[T Float](x []float32) (sum T) {
	for _, v := range x {
		sum += T(v)
	}
	return sum
}

//simd:translate
func widen[T Float](y []T, x []float32) {
	for i := range y {
		y[i] = T(x[i])
	}
}
