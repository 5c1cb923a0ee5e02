// Package avx2 holds the generated twins of the loops of packages loop and nms.
// They need AVX2, FMA, BMI1, BMI2 and POPCNT, and check nothing, not even that.
package avx2
