//go:build !purego

package avx2

import "golang.org/x/sys/cpu"

// Supported reports whether this CPU runs the routines.
func Supported() bool { return cpu.X86.HasAVX2 && cpu.X86.HasFMA }
