package device

import "math/bits"

// Divisor returns the parameters DIVISOR of divisor.cuh, for a length from 1 on.
func Divisor(length int) []any {
	factor, shift := inverse(uint64(max(length, 1)))
	return []any{length, uint64(shift)<<32 | factor}
}

// inverse returns a factor of 32 bits for which n/length is n·factor >> (31+shift), for any n
// under 2³¹. Rounding the factor up adds less than 2^-shift to the quotient, and so less than 1/length.
func inverse(length uint64) (factor uint64, shift int) {
	if shift = bits.Len64(length - 1); shift > 31 {
		return 0, 0
	}
	return 1<<(31+shift)/length + 1, shift
}

// Lengths returns the parameters LENGTHS of window.cuh.
func Lengths(zyx [3]int) []any { return []any{Divisor(zyx[0]), Divisor(zyx[1]), Divisor(zyx[2])} }
