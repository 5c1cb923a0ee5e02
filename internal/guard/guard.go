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

// A Test is the part of testing.TB that Copy needs.
type Test interface {
	Cleanup(func())
	Fatalf(format string, args ...any)
}

// Copy returns a copy of data with a protected page against one side. It lasts
// until the test ends. T must hold no pointers.
func Copy[T any](t Test, data []T, side Side) []T {
	if len(data) == 0 {
		return data
	}
	size := len(data) * int(unsafe.Sizeof(data[0]))
	memory := fenced(t, size)
	if side == End {
		memory = memory[len(memory)-size:]
	}
	guarded := unsafe.Slice((*T)(unsafe.Pointer(&memory[0])), len(data))
	copy(guarded, data)
	return guarded
}
