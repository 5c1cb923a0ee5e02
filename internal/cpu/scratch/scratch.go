// Package scratch lends the CPU's kernels memory to work in.
package scratch

import (
	"math/bits"
	"sync"
	"unsafe"
)

// idle holds memory that was given back, by the power of two that its length reaches.
var idle [bits.UintSize]sync.Pool

// Borrow returns n elements of garbage, and the function that gives them back. T holds
// no pointers. A kernel that runs again then allocates nothing.
func Borrow[T any](n int) (memory []T, giveBack func()) {
	length := (n*int(unsafe.Sizeof(*new(T))) + 7) / 8
	pool := &idle[bits.Len(uint(length))]
	words, _ := pool.Get().(*[]uint64)
	if words == nil || len(*words) < length {
		words = new(make([]uint64, length))
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(*words))), n), func() { pool.Put(words) }
}

// Resized returns n elements of garbage, in the memory of s if they fit.
func Resized[E any](s []E, n int) []E {
	if n <= cap(s) {
		return s[:n]
	}
	return make([]E, n, n+n/8) // so that slowly growing sizes seldom allocate
}
