//go:build !purego

package train

import "golang.org/x/sys/cpu"

func init() {
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		tile, adamVectors = tileAVX2, adamAVX2
	}
}
