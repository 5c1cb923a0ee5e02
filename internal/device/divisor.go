package device

// Divisor returns the parameters DIVISOR of divisor.cuh, for a length from 1 on.
func Divisor(length int) []any { return []any{length, 1<<63/uint64(max(length, 1)) + 1} }

// Lengths returns the parameters LENGTHS of window.cuh.
func Lengths(zyx [3]int) []any { return []any{Divisor(zyx[0]), Divisor(zyx[1]), Divisor(zyx[2])} }
