package layers

import (
	"unsafe"

	"github.com/gorgonia-spatial/spatial/internal/cpu/scratch"
)

// An arena is memory for one worker, in parts that start at cache lines.
type arena struct {
	free     []byte
	giveBack func()
}

const cacheLine = 64

// newArena has room for so many Ts and ints, in a few parts.
func newArena[T float](values, ints int) arena {
	const parts = 16
	free, giveBack := scratch.Borrow[byte](values*sizeOf[T]() + ints*sizeOf[int]() + parts*cacheLine)
	return arena{free, giveBack}
}

func sizeOf[E any]() int { return int(unsafe.Sizeof(*new(E))) }

// take returns n elements of garbage. E holds no pointers.
func take[E any](a *arena, n int) []E {
	part := a.free[-uintptr(unsafe.Pointer(&a.free[0]))%cacheLine:]
	a.free = part[n*sizeOf[E]():]
	return unsafe.Slice((*E)(unsafe.Pointer(&part[0])), n)
}

// multiples returns the first n multiples of step.
func (a *arena) multiples(n, step int) []int {
	list := take[int](a, n)
	for i := range list {
		list[i] = i * step
	}
	return list
}
