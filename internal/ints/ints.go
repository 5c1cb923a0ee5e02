// Package ints cuts lengths into pieces.
package ints

// CeilDiv returns how many pieces of a size cover n.
func CeilDiv(n, size int) int { return (n + size - 1) / size }

// RoundUp returns the length of those pieces.
func RoundUp(n, size int) int { return CeilDiv(n, size) * size }
