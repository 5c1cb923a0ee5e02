// Package lane has the functions of one number that a translated loop may call. Each is what
// the portable path runs, and says what every lane of a twin does.
package lane

import (
	"math"
	"unsafe"
)

// Float is a type to compute in.
type Float interface{ float32 | float64 }

// Floor rounds down.
func Floor[T Float](x T) T { return T(math.Floor(float64(x))) }

// Round rounds halves to even.
func Round[T Float](x T) T { return T(math.RoundToEven(float64(x))) }

// Abs drops the sign.
func Abs[T Float](x T) T { return T(math.Abs(float64(x))) }

// Sqrt is rounded correctly in both types.
func Sqrt[T Float](x T) T { return T(math.Sqrt(float64(x))) }

// AtLeast is a cheaper max, for a limit that is not NaN. An x that is NaN stays.
func AtLeast[T Float](x, limit T) T {
	if x < limit {
		return limit
	}
	return x
}

// AtMost is a cheaper min, like AtLeast.
func AtMost[T Float](x, limit T) T {
	if x > limit {
		return limit
	}
	return x
}

// Within is AtLeast and AtMost, for a low that is not above high.
func Within[T Float](x, low, high T) T {
	if x < low {
		return low
	}
	if x > high {
		return high
	}
	return x
}

// Choose is faster in Go than a branch that goes either way.
func Choose[T Float](condition bool, yes, no T) T {
	index := 0
	if condition {
		index = 1
	}
	return [2]T{no, yes}[index]
}

// One returns 1 for true and 0 for false.
func One[T Float](condition bool) T {
	if condition {
		return 1
	}
	return 0
}

// Times multiplies, except that a weight of 0 hides even NaN and infinity.
func Times[T Float](weight, x T) T {
	if weight == 0 {
		return 0
	}
	return weight * x
}

// IsNaN does not widen x, as math.IsNaN would.
func IsNaN[T Float](x T) bool { return x != x } //nolint:gocritic // that is the test

// Top returns the highest bits of x as a number from 0 on. bits is a constant below 32.
func Top(x int32, bits int) int32 { return int32(uint32(x) >> (32 - bits)) }

// IsDouble tells the types apart. A twin has only the way of an if that it takes.
func IsDouble[T Float]() bool { return unsafe.Sizeof(T(0)) == 8 }

// Infinity is the positive one.
func Infinity[T Float]() T { return T(math.Inf(1)) }

// TwoTo returns 2ᵏ, for a whole k that makes it a normal number.
func TwoTo[T Float](k T) T {
	return T(math.Float64frombits(math.Float64bits(float64(k)+(0x1p52+1023)) << 52))
}

// NearestPower is a cheaper way to a whole k nearest to x, and to TwoTo(k+raise). raise is a whole constant.
func NearestPower[T Float](x, raise T) (k, power T) { return Round(x), TwoTo(Round(x) + raise) }

// Split returns the m from 1 up to 2, and the whole e, for which a positive, normal x is m·2ᵉ.
func Split[T Float](x T) (m, e T) {
	bits := math.Float64bits(float64(x))
	return T(math.Float64frombits(bits&(1<<52-1) | 1023<<52)), T(int(bits>>52) - 1023)
}
