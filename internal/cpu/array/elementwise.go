package array

import "math"

// A Function fills y from the elements of a, and of b if it takes two operands.
type Function struct {
	single func(y, a, b []float32)
	double func(y, a, b []float64)
	cost   float64
}

// Loop returns the function that has a loop of its own for each type.
func Loop(single func(y, a, b []float32), double func(y, a, b []float64)) Function {
	return Function{single, double, cheap}
}

// Each returns the function that calls f for each element.
func Each(f func(float64) float64) Function {
	return Function{each[float32](f), each[float64](f), costly}
}

func each[T Float](f func(float64) float64) func(y, x, _ []T) {
	return func(y, x, _ []T) {
		for i := range y {
			y[i] = T(f(float64(x[i])))
		}
	}
}

// EachPair returns the function that calls f for each pair.
func EachPair(f func(a, b float64) float64) Function {
	return Function{eachPair[float32](f), eachPair[float64](f), costly}
}

func eachPair[T Float](f func(a, b float64) float64) func(y, a, b []T) {
	return func(y, a, b []T) {
		for i := range y {
			y[i] = T(f(float64(a[i]), float64(b[i])))
		}
	}
}

// Comparison returns the function with these answers for operands that are unordered, less, equal and greater.
func Comparison(answers [4]int8) Function {
	return Loop(compare[float32](answers), compare[float64](answers))
}

func compare[T Float](answers [4]int8) func(y, a, b []T) {
	return func(y, a, b []T) {
		for i := range y {
			y[i] = T(answers[(one(a[i] <= b[i])+one(a[i] == b[i])+3*one(a[i] > b[i]))&3])
		}
	}
}

// Apply fills y. An operand with one element serves every place.
func Apply[T Float](f Function, y, a, b []T) {
	loop, ok := any(f.single).(func(y, a, b []T))
	if !ok {
		loop = any(f.double).(func(y, a, b []T))
	}
	inPieces(len(y), f.cost, func(from, to int) {
		if len(a) == len(b) {
			loop(y[from:to], a[from:to], b[from:to])
			return
		}
		// A scalar is repeated along a short row, so that one loop serves all forms.
		row, scalar := make([]T, min(256, to-from)), b[0]
		if len(a) < len(b) {
			scalar = a[0]
		}
		for i := range row {
			row[i] = scalar
		}
		for ; from < to; from += len(row) {
			if y := y[from:min(to, from+len(row))]; len(a) < len(b) {
				loop(y, row, b[from:])
			} else {
				loop(y, a[from:], row)
			}
		}
	})
}

// The functions that are worth a loop of their own.
var (
	Abs      = Loop(abs[float32], abs[float64])
	Sign     = Loop(sign[float32], sign[float64])
	Neg      = Loop(neg[float32], neg[float64])
	Sqrt     = Loop(sqrt[float32], sqrt[float64])
	Inverse  = Loop(inverse[float32], inverse[float64])
	Cube     = Loop(cube[float32], cube[float64])
	Add      = Loop(add[float32], add[float64])
	Sub      = Loop(sub[float32], sub[float64])
	Mul      = Loop(mul[float32], mul[float64])
	Div      = Loop(div[float32], div[float64])
	Least    = Loop(least[float32], least[float64])
	Greatest = Loop(greater[float32], greater[float64])
)

func abs[T Float](y, x, _ []T) {
	for i := range x[:len(y)] {
		y[i] = max(x[i], -x[i])
	}
}

func sign[T Float](y, x, _ []T) {
	for i := range x[:len(y)] {
		y[i] = [...]T{x[i], 1, -1}[one(x[i] > 0)+2*one(x[i] < 0)]
	}
}

func neg[T Float](y, x, _ []T) {
	for i := range x[:len(y)] {
		y[i] = -x[i]
	}
}

func sqrt[T Float](y, x, _ []T) {
	for i := range x[:len(y)] {
		y[i] = T(math.Sqrt(float64(x[i])))
	}
}

func inverse[T Float](y, x, _ []T) {
	for i := range x[:len(y)] {
		y[i] = 1 / x[i]
	}
}

func cube[T Float](y, x, _ []T) {
	for i := range x[:len(y)] {
		y[i] = x[i] * x[i] * x[i]
	}
}

func add[T Float](y, a, b []T) {
	a, b = a[:len(y)], b[:len(y)]
	for i := range y {
		y[i] = a[i] + b[i]
	}
}

func sub[T Float](y, a, b []T) {
	a, b = a[:len(y)], b[:len(y)]
	for i := range y {
		y[i] = a[i] - b[i]
	}
}

func mul[T Float](y, a, b []T) {
	a, b = a[:len(y)], b[:len(y)]
	for i := range y {
		y[i] = a[i] * b[i]
	}
}

func div[T Float](y, a, b []T) {
	a, b = a[:len(y)], b[:len(y)]
	for i := range y {
		y[i] = a[i] / b[i]
	}
}

func least[T Float](y, a, b []T) {
	a, b = a[:len(y)], b[:len(y)]
	for i := range y {
		y[i] = min(a[i], b[i])
	}
}

func greater[T Float](y, a, b []T) {
	a, b = a[:len(y)], b[:len(y)]
	for i := range y {
		y[i] = max(a[i], b[i])
	}
}
