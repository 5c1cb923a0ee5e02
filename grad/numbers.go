package grad

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
)

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

func squared(x float64) float64 { return x * x }

func randomSign(rng *rand.Rand) float64 { return float64(2*rng.IntN(2) - 1) }

// powerOfTwo rounds down to one.
func powerOfTwo(x float64) float64 { return math.Ldexp(1, math.Ilogb(x)) }

// rootMeanSquare leaves out what is not finite, such as a mask's -Inf.
func rootMeanSquare(values []float64) float64 {
	norm := floats.Norm(values, 2)
	if !finite(norm) {
		norm = floats.Norm(slices.DeleteFunc(slices.Clone(values), func(x float64) bool { return !finite(x) }), 2)
	}
	return norm / math.Sqrt(float64(len(values)))
}

// medianSize goes by a sample of the values that are not 0. It is infinite if that is empty.
func medianSize(values []float64) float64 {
	sizes := []float64{math.Inf(1)}
	for at := 0; at < len(values); at += 1 + len(values)/1009 {
		if values[at] != 0 {
			sizes = append(sizes, math.Abs(values[at]))
		}
	}
	slices.Sort(sizes)
	return sizes[(len(sizes)-1)/2]
}

// unravel turns a place in row-major order into an index.
func unravel(at int, shape []int) []int {
	index := make([]int, len(shape))
	for axis, n := range slices.Backward(shape) {
		index[axis], at = at%n, at/n
	}
	return index
}
