package cpu

import (
	"unsafe"

	"github.com/gorgonia-spatial/spatial/internal/op"
)

// borrow is op.Borrow, for memory that starts at a cache line.
func borrow[T float](n int) (memory []T, giveBack func()) {
	const line = 64
	size := int(unsafe.Sizeof(T(0)))
	memory, giveBack = op.Borrow[T](n + line/size)
	skip := int(-uintptr(unsafe.Pointer(&memory[0]))%line) / size
	return memory[skip : skip+n], giveBack
}

func newSlab[T float](l *layout, channels int) *slab[T] {
	s := &slab[T]{layout: l}
	s.data, s.giveBack = borrow[T](channels * l.pitch)
	return s
}
