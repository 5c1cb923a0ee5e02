package layers

import (
	"os"
	"syscall"
	"unsafe"
)

// wantHugePages asks for them under memory that is not yet written. Packed filters are read
// straight from main memory, and each small page would interrupt the prefetching.
func wantHugePages[T float](memory []T) {
	const hugePage = 2 << 20
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(&memory[0])), len(memory)*int(unsafe.Sizeof(memory[0])))
	if len(bytes) >= 2*hugePage {
		skip := -uintptr(unsafe.Pointer(&bytes[0])) % uintptr(os.Getpagesize())
		_ = syscall.Madvise(bytes[skip:], syscall.MADV_HUGEPAGE) // it is only advice
	}
}
