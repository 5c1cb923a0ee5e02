package loop

import "github.com/gorgonia-spatial/spatial/internal/simd/lane"

// clamp moves x into [0, last]. The slope is 0 on and beyond the ends.
//
//simd:translate
func clamp[T Float](x, slope []T, last T) {
	for i, v := range x {
		x[i], slope[i] = lane.Within(v, 0, last), lane.One[T](0 < v && v < last)
	}
}

// reflect folds x between mirror and mirror+period/2, then clamps it.
//
//simd:translate
func reflect[T Float](x, slope []T, last, mirror, period T) {
	for i, v := range x {
		v = centred(v, mirror, period)
		direction := T(1)
		if v < mirror {
			v, direction = 2*mirror-v, -1
		}
		x[i], slope[i] = lane.Within(v, 0, last), direction*lane.One[T](0 < v && v < last)
	}
}

// wrap moves x into [0, period], give or take a rounding if x is not whole.
//
//simd:translate
func wrap[T Float](x []T, period T) {
	for i, v := range x {
		x[i] = wrapped(v, period)
	}
}

// wrapped moves x by whole periods to between 0 and one of them.
func wrapped[T Float](x, period T) T { return x - period*lane.Floor(x/period) }

// centred moves x by whole periods to within half of one from the mirror.
func centred[T Float](x, mirror, period T) T { return x - period*lane.Round((x-mirror)*(1/period)) }
