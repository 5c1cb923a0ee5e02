// Package neon holds the float32 twins, for arm64, of package cpu's loops, which
// internal/simd/gen writes. They check nothing.
package neon
