package ref

import (
	"math"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// IoULoss is the definition of [kernels.IoULoss].
func IoULoss[T kernels.Float](dst, a, b []T, kind kernels.IoUKind, f kernels.BoxFormat) error {
	err := check.Named("IoULoss", check.LossSlices(dst, a, b, kind, f))
	for i := 0; i < len(dst) && err == nil; i++ {
		dst[i] = T(lossOf(a[4*i:][:4], b[4*i:][:4], kind, f).value)
	}
	return err
}

// IoULossGrad is the definition of [kernels.IoULossGrad].
func IoULossGrad[T kernels.Float](dA, dB, dDst, a, b []T, kind kernels.IoUKind, f kernels.BoxFormat) error {
	err := check.Named("IoULossGrad", check.LossGradSlices(dA, dB, dDst, a, b, kind, f))
	for i := 0; i < len(dDst) && err == nil; i++ {
		for n, slope := range lossOf(a[4*i:][:4], b[4*i:][:4], kind, f).slopes {
			if d := [][]T{dA, dB}[n/4]; d != nil {
				d[4*i+n%4] = T(slope * float64(dDst[i]))
			}
		}
	}
	return err
}

// A dual is a number with its slopes by the eight numbers of a pair of boxes.
type dual struct {
	value  float64
	slopes [8]float64
}

// chain returns a function of a and b, given its value and its slopes by them.
func chain(value float64, a dual, byA float64, b dual, byB float64) dual {
	d := dual{value: value}
	for i := range d.slopes {
		d.slopes[i] = byA*a.slopes[i] + byB*b.slopes[i]
	}
	return d
}

func (a dual) plus(b dual) dual      { return chain(a.value+b.value, a, 1, b, 1) }
func (a dual) minus(b dual) dual     { return chain(a.value-b.value, a, 1, b, -1) }
func (a dual) times(b dual) dual     { return chain(a.value*b.value, a, b.value, b, a.value) }
func (a dual) scaled(c float64) dual { return a.times(dual{value: c}) }
func (a dual) squared() dual         { return a.times(a) }

func (a dual) over(b dual) dual {
	if b.value == 0 {
		return dual{}
	}
	return chain(a.value/b.value, a, 1/b.value, b, -a.value/b.value/b.value)
}

// sorted returns the lesser first. Equals share their slopes.
func sorted(a, b dual) (lesser, greater dual) {
	switch {
	case a.value < b.value:
		return a, b
	case a.value > b.value:
		return b, a
	}
	mean := chain(a.value, a, 0.5, b, 0.5)
	return mean, mean
}

// slant is atan(w/h), and 0 for a point.
func slant(w, h dual) dual {
	square := w.value*w.value + h.value*h.value
	if square == 0 {
		return dual{}
	}
	return chain(math.Atan2(w.value, h.value), w, h.value/square, h, -w.value/square)
}

// endsOf returns the lower and upper end along an axis of a box, whose slopes start at first.
func endsOf[T kernels.Float](box []T, first, axis int, f kernels.BoxFormat) (low, high dual) {
	low, high = dual{value: float64(box[axis])}, dual{value: float64(box[axis+2])}
	low.slopes[first+axis], high.slopes[first+axis+2] = 1, 1
	if f == kernels.XYWH {
		high = low.plus(high)
	}
	if half := high.scaled(0.5); f == kernels.CXCYWH {
		low, high = low.minus(half), low.plus(half)
	}
	if low.value > high.value {
		return high, low
	}
	return low, high
}

func lossOf[T kernels.Float](a, b []T, kind kernels.IoUKind, f kernels.BoxFormat) dual {
	if nan := math.NaN(); !allFinite(a) || !allFinite(b) {
		return chain(nan, dual{}, nan, dual{}, nan)
	}
	var sideA, sideB, shared, hull, gap [2]dual
	for axis := range 2 {
		lowA, highA := endsOf(a, 0, axis, f)
		lowB, highB := endsOf(b, 4, axis, f)
		outerLow, innerLow := sorted(lowA, lowB)
		innerHigh, outerHigh := sorted(highA, highB)
		if innerHigh.value > innerLow.value {
			shared[axis] = innerHigh.minus(innerLow)
		}
		sideA[axis], sideB[axis], hull[axis] = highA.minus(lowA), highB.minus(lowB), outerHigh.minus(outerLow)
		gap[axis] = lowA.plus(highA).minus(lowB.plus(highB)).scaled(0.5)
	}
	area := func(sides [2]dual) dual { return sides[0].times(sides[1]) }
	squaredLength := func(v [2]dual) dual { return v[0].squared().plus(v[1].squared()) }

	union := area(sideA).plus(area(sideB)).minus(area(shared))
	plain := dual{value: 1}.minus(area(shared).over(union))
	distance := plain.plus(squaredLength(gap).over(squaredLength(hull)))
	v := slant(sideA[0], sideA[1]).minus(slant(sideB[0], sideB[1])).squared().scaled(4 / (math.Pi * math.Pi))
	return [...]dual{
		kernels.PlainIoU: plain,
		kernels.GIoU:     plain.plus(area(hull).minus(union).over(area(hull))),
		kernels.DIoU:     distance,
		kernels.CIoU:     distance.plus(v.squared().over(plain.plus(v))),
	}[kind]
}
