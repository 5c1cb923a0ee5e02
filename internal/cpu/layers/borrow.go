package layers

import (
	"unsafe"

	"github.com/gorgonia-spatial/spatial/internal/cpu/scratch"
)

const (
	cacheLine = 64
	slack     = cacheLine / 4 // elements
)

// aligned drops the slack from memory, so that it starts at a cache line.
func aligned[T float](memory []T) []T {
	skip := int(-uintptr(unsafe.Pointer(&memory[0])) % cacheLine / unsafe.Sizeof(memory[0]))
	return memory[skip:][:len(memory)-slack]
}

// borrow is scratch.Borrow, for aligned memory.
func borrow[T float](n int) (memory []T, giveBack func()) {
	memory, giveBack = scratch.Borrow[T](n + slack)
	return aligned(memory), giveBack
}

func newSlab[T float](l *layout, channels int) *slab[T] {
	s := &slab[T]{layout: l}
	s.data, s.giveBack = borrow[T](channels * l.pitch)
	return s
}
