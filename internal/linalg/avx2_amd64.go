//go:build !purego

package linalg

import (
	"golang.org/x/sys/cpu"

	"github.com/gorgonia-spatial/spatial/internal/linalg/avx2"
)

func init() {
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		single = &set[float32]{avx2.Tile32, avx2.PackRows32, avx2.PackColumns32, avx2.AddRows32, avx2.AddDots32, avx2.Adam32}
		double = &set[float64]{avx2.Tile64, avx2.PackRows64, avx2.PackColumns64, avx2.AddRows64, avx2.AddDots64, avx2.Adam64}
	}
}
