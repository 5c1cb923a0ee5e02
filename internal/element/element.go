// Package element declares the types that pixels are stored in, and converts their values.
// All else about a type, such as its range, follows from its declaration.
package element

import (
	"math"
	"unsafe"

	"github.com/x448/float16"
)

// Type is a type that pixels are stored in.
type Type interface {
	uint8 | uint16 | int16 | Float16 | float32 | float64
}

// Float16 holds the bits of an IEEE 754 half, so Go's own conversions do not give its value.
type Float16 = float16.Float16

// Float is a type to compute in.
type Float interface{ float32 | float64 }

// IsHalf reports whether E is Float16.
func IsHalf[E Type]() bool {
	if unsafe.Sizeof(E(0)) != 2 { // which the compiler decides
		return false
	}
	_, is := any(E(0)).(Float16)
	return is
}

// IsInteger reports whether E holds whole numbers alone.
func IsInteger[E Type]() bool { return E(1)/2 == 0 && !IsHalf[E]() }

// IsDeep reports whether E is an integer of more than 8 bits.
func IsDeep[E Type]() bool { return IsInteger[E]() && unsafe.Sizeof(E(0)) > 1 }

// Range returns the least and the greatest value of an integer type.
func Range[E Type]() (low, high float64) {
	var zero E
	count := float64(uint64(1) << (8 * unsafe.Sizeof(zero) % 64))
	if zero-1 < 0 {
		low = -count / 2
	}
	return low, low + count - 1
}

// Widen returns the value of an element.
func Widen[T Float, E Type](e E) T {
	if IsHalf[E]() {
		return T(Float16(e).Float32())
	}
	return T(e)
}

// Narrow returns the element that is nearest to v, and at a tie even. An integer saturates, and is 0 for NaN.
func Narrow[E Type, T Float](v T) E {
	switch {
	case IsHalf[E]():
		return E(float16.Fromfloat32(float32(v)))
	case IsInteger[E]():
		low, high := Range[E]()
		return E(Whole(float64(v), low, high))
	}
	return E(v)
}

// Whole is Narrow for the integers from low to high.
func Whole(v, low, high float64) int {
	switch {
	case v > high:
		return int(high)
	case v >= low:
		return int(math.RoundToEven(v))
	case v < low:
		return int(low)
	}
	return 0
}

// HalfBits returns, as a number, the bits of the half that is nearest to v.
func HalfBits(v float64) float64 { return float64(Narrow[Float16](v).Bits()) }

// Words returns integers of 16 bits as unsigned ones, and says whether they had a sign. For other types it returns nil.
func Words[E Type](data []E) (words []uint16, signed bool) {
	if !IsInteger[E]() || unsafe.Sizeof(E(0)) != 2 {
		return nil, false
	}
	low, _ := Range[E]()
	return As[uint16](data), low < 0
}

// As returns the same memory as elements of another type, for which it must be aligned.
func As[To, From Type](data []From) []To {
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(data))), uintptr(len(data))*unsafe.Sizeof(From(0))/unsafe.Sizeof(To(0)))
}
