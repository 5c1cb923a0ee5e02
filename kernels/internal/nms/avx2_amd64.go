//go:build !purego

package nms

import (
	"golang.org/x/sys/cpu"

	"github.com/gorgonia-spatial/spatial/kernels/internal/simd"
)

func init() {
	if !simd.Supported() || !cpu.X86.HasBMI2 {
		return
	}
	single = loops[float32]{
		simd.SelectScores32, simd.CountDigits, simd.MoveItems,
		simd.PackBoxes32, simd.SpanBoxes32, simd.LocateBoxes32,
		simd.EncloseNodes32, simd.FirstLive, simd.CompareNodes32, simd.ExpandVisits,
	}
	double.countDigits, double.moveItems, double.firstLive = simd.CountDigits, simd.MoveItems, simd.FirstLive
	double.encloseNodes, double.compareNodes, double.expandVisits = simd.EncloseNodes64, simd.CompareNodes64, simd.ExpandVisits
}
