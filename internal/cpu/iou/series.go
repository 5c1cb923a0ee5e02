// Package iou is the arithmetic on pairs of boxes that is longer than a line: the IoU of
// rotated boxes, the weight of soft NMS, and the losses.
//
// The first two decide which boxes are kept, so they must give the same bits on every
// processor and in kernels/ptx/rotated.cuh, which follows them step by step. They use only
// the four operations, and float64(x) round a product stops the compiler from fusing it
// with an addition. Package math would not do: its results vary with the processor.
package iou

import "math"

// inverseFactorials are the coefficients of Taylor's series.
var inverseFactorials = func() (table [19]float64) {
	factorial := 1.0
	for n := range table {
		table[n] = 1 / factorial
		factorial *= float64(n + 1)
	}
	return table
}()

// series returns 1/first! + x/(first+step)! + x²/(first+2*step)! and so on, up to last.
func series(x float64, first, last, step int) float64 {
	sum := inverseFactorials[last]
	for n := last - step; n >= first; n -= step {
		sum = float64(sum*x) + inverseFactorials[n]
	}
	return sum
}

// sincos takes degrees from -45 to 45.
func sincos(degrees float64) (sin, cos float64) {
	x := float64(degrees * (math.Pi / 180))
	return float64(x * series(-x*x, 1, 17, 2)), series(-x*x, 0, 18, 2)
}

// Gaussian returns exp(-iou²/sigma), or 0 where that is below 10⁻³⁰⁷.
func Gaussian(iou, sigma float64) float64 {
	const ln2High, ln2Low = 0x1.62e42fp-1, math.Ln2 - 0x1.62e42fp-1 // the first times k is exact
	x := -iou * iou / sigma
	if x < -708 {
		return 0
	}
	k := math.Floor(float64(x*math.Log2E) + 0.5)
	rest := x - float64(k*ln2High) - float64(k*ln2Low)
	return series(rest, 0, 13, 1) * math.Float64frombits(uint64(k+1023)<<52)
}
