// Package guard gives tests slices that touch protected pages, so that assembly
// which strays outside them faults instead of passing.
package guard

import "unsafe"

// A Side is the end of a slice that touches a protected page.
type Side bool

// The two ends.
const (
	Start Side = false
	End   Side = true
)

// A Test is the part of testing.TB that this package needs.
type Test interface {
	Cleanup(func())
	Fatalf(format string, args ...any)
}

// Zeros returns n zeros with a protected page against one side. They last until
// the test ends, and take memory only where touched. T must hold no pointers.
func Zeros[T any](t Test, n int, side Side) []T {
	if n == 0 {
		return nil
	}
	var element T
	size := n * int(unsafe.Sizeof(element))
	memory := fenced(t, size)
	if side == End {
		memory = memory[len(memory)-size:]
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&memory[0])), n)
}

// Copy is Zeros filled with data.
func Copy[T any](t Test, data []T, side Side) []T {
	if len(data) == 0 {
		return data
	}
	guarded := Zeros[T](t, len(data), side)
	copy(guarded, data)
	return guarded
}
