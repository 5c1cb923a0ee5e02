package op

import "unsafe"

// Allocate returns zeroed memory that is aligned for any element.
func Allocate(bytes int) []byte { return bytesOf(make([]uint64, (bytes+7)/8))[:bytes] }

func bytesOf[T any](data []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(data))), len(data)*int(unsafe.Sizeof(*new(T))))
}
