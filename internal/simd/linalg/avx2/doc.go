// Package avx2 holds the twins of package linalg's loops, which internal/simd/gen
// writes. They need AVX2, FMA, BMI1, BMI2 and POPCNT, and check nothing, not even that.
package avx2
