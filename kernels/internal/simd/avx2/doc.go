// Package avx2 holds the generated AVX2 and FMA routines. Each equals a Go
// function elsewhere, up to rounding, and is documented by it. They check
// nothing, not even [Supported].
package avx2

//go:generate go run -C ../gen . -out ../avx2/avx2_amd64.s -stubs ../avx2/avx2_amd64.go -pkg avx2
