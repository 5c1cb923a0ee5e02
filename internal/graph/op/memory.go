package op

import (
	"cmp"
	"slices"
	"unsafe"
)

// Allocate returns zeroed memory that is aligned for any element.
func Allocate(bytes int) []byte { return bytesOf(make([]uint64, (bytes+7)/8))[:bytes] }

func bytesOf[T any](data []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(data))), len(data)*int(unsafe.Sizeof(*new(T))))
}

func addressOf[T any](pointer *T) uintptr { return uintptr(unsafe.Pointer(pointer)) }

// Address is where t's memory on the host starts.
func (t Tensor) Address() uintptr { return addressOf(unsafe.SliceData(t.Raw)) }

// Overlapping reports, for each tensor, whether its range of memory shares a byte with another's.
func Overlapping(tensors []Tensor) []bool {
	order, shares := make([]int, len(tensors)), make([]bool, len(tensors))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(tensors[a].Address(), tensors[b].Address()) })
	var end uintptr
	furthest := 0 // the tensor that reaches it
	for _, i := range order {
		start := tensors[i].Address()
		if start < end {
			shares[i], shares[furthest] = true, true
		}
		if next := start + uintptr(len(tensors[i].Raw)); next > end {
			end, furthest = next, i
		}
	}
	return shares
}
