package ref

import (
	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// SmoothnessPenalty is the reference for [kernels.SmoothnessPenalty].
func SmoothnessPenalty[T kernels.Float](field kernels.View[T]) (T, error) {
	sizes, err := check.SmoothnessPenalty(check.Array{}, describe("field", field))
	if err != nil {
		return 0, check.Named("SmoothnessPenalty", err)
	}
	var penalty float64
	eachStep(field, sizes.Length, func(_, _ int, _, _ index, step, steps float64) { penalty += step * step / steps })
	return T(penalty), nil
}

// SmoothnessPenaltyGrad is the reference for [kernels.SmoothnessPenaltyGrad].
func SmoothnessPenaltyGrad[T kernels.Float](dField kernels.View[T], dPenalty T, field kernels.View[T]) error {
	sizes, err := check.SmoothnessPenalty(describe("dField", dField), describe("field", field))
	if err != nil || !wanted(dField) {
		return check.Named("SmoothnessPenaltyGrad", err)
	}
	sum := newSum(field.Shape)
	eachStep(field, sizes.Length, func(n, c int, from, to index, step, steps float64) {
		sum.data[sum.pixel(n, c, to)] += float64(dPenalty) * 2 * step / steps
		sum.data[sum.pixel(n, c, from)] -= float64(dPenalty) * 2 * step / steps
	})
	store(dField, sum)
	return nil
}

// eachStep visits each pair of neighbours, with their difference and the number of pairs along their axis.
func eachStep[T kernels.Float](field kernels.View[T], size index, visit func(n, c int, from, to index, step, steps float64)) {
	f, planes := open(field), field.Shape[0]*field.Shape[1]
	for axis := range size {
		starts := size
		starts[axis] = max(size[axis]-1, 0)
		for plane := range planes {
			n, c := plane/field.Shape[1], plane%field.Shape[1]
			for from := range pixels(starts) {
				to := from
				to[axis]++
				visit(n, c, from, to, f.get(f.pixel(n, c, to))-f.get(f.pixel(n, c, from)), float64(planes*starts[0]*starts[1]*starts[2]))
			}
		}
	}
}
