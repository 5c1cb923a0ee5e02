//go:build !purego

package nms

import (
	"golang.org/x/sys/cpu"

	"github.com/gorgonia-spatial/spatial/kernels/internal/simd/avx2"
)

func init() {
	if !avx2.Supported() || !cpu.X86.HasBMI2 {
		return
	}
	single = loops[float32]{
		avx2.SelectScores32, avx2.CountDigits, avx2.MoveItems,
		avx2.PackBoxes32, avx2.SpanBoxes32, avx2.LocateBoxes32,
		avx2.EncloseNodes32, avx2.FirstLive, avx2.CompareNodes32, avx2.ExpandVisits,
	}
	double.countDigits, double.moveItems, double.firstLive = avx2.CountDigits, avx2.MoveItems, avx2.FirstLive
	double.encloseNodes, double.compareNodes, double.expandVisits = avx2.EncloseNodes64, avx2.CompareNodes64, avx2.ExpandVisits
}
