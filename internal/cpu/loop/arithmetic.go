package loop

import "math"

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
func scale[T Float](x []T, before, factor, after T) {
	for i := range x {
		x[i] = (x[i]+before)*factor + after
	}
}

// add adds x to dst.
func add[T Float](dst, x []T) {
	for i := range dst {
		dst[i] += x[i]
	}
}

// divide divides dst by x.
func divide[T Float](dst, x []T) {
	for i := range dst {
		dst[i] /= x[i]
	}
}

// multiply weighs x into dst.
func multiply[T Float](dst, weight, x []T) {
	for i := range dst {
		dst[i] = Times(weight[i], x[i])
	}
}

// addProduct weighs x and adds it to dst.
func addProduct[T Float](dst, weight, x []T) {
	for i := range dst {
		dst[i] += Times(weight[i], x[i])
	}
}

// bounds returns the least and the greatest of x, or NaN twice if x holds one.
func bounds[T Float](x []T) (low, high T) {
	low, high = x[0], x[0]
	for _, v := range x {
		if v >= low && v <= high {
			continue
		}
		if low, high = min(low, v), max(high, v); isNaN(v) {
			break
		}
	}
	return low, high
}

// moments returns the sums of x, x*u and x*v.
func moments[T Float](x, u, v []T) (sum, sumU, sumV T) {
	for i := range x {
		sum += x[i]
		sumU += x[i] * u[i]
		sumV += x[i] * v[i]
	}
	return sum, sumU, sumV
}

// Times multiplies, except that a weight of 0 hides even NaN and infinity.
func Times[T Float](weight, x T) T {
	if weight == 0 {
		return 0
	}
	return weight * x
}

func isNaN[T Float](x T) bool { return x != x } //nolint:gocritic // math.IsNaN would widen it first

func floor[T Float](x T) T { return T(math.Floor(float64(x))) }

func round[T Float](x T) T { return T(math.RoundToEven(float64(x))) }

// within is min and max without their cost of handling NaN.
func within[T Float](x, low, high T) T {
	if x < low {
		return low
	}
	if x > high {
		return high
	}
	return x
}

// one returns 1 for true and 0 for false.
func one[T Float](condition bool) T {
	if condition {
		return 1
	}
	return 0
}

func notANumber[T Float]() T { return T(math.NaN()) }
