//go:build linux || darwin

package guard

import (
	"os"
	"syscall"
)

// fenced returns at least size bytes between two protected pages.
func fenced(t Test, size int) []byte {
	page := os.Getpagesize()
	size = (size + page - 1) / page * page
	all, err := syscall.Mmap(-1, 0, size+2*page, syscall.PROT_NONE, syscall.MAP_ANON|syscall.MAP_PRIVATE|syscall.MAP_NORESERVE)
	if err != nil {
		t.Fatalf("guard: mapping %d bytes: %v", size, err)
	}
	t.Cleanup(func() {
		if err := syscall.Munmap(all); err != nil {
			t.Fatalf("guard: unmapping: %v", err)
		}
	})
	inner := all[page : page+size]
	if err := syscall.Mprotect(inner, syscall.PROT_READ|syscall.PROT_WRITE); err != nil {
		t.Fatalf("guard: unprotecting: %v", err)
	}
	return inner
}
