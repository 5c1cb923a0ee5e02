// Package avx2 holds the generated twins of package linalg's loops, for AVX2 with FMA.
package avx2

//go:generate go run -C ../../../kernels/internal/simd/gen . -out ../../../../internal/linalg/avx2/avx2_amd64.s -stubs ../../../../internal/linalg/avx2/avx2_amd64.go -pkg avx2
