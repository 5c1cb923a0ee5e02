package loop

// clamp moves x into [0, last]. The slope is 0 on and beyond the ends.
func clamp[T Float](x, slope []T, last T) {
	for i, v := range x {
		x[i], slope[i] = within(v, 0, last), one[T](0 < v && v < last)
	}
}

// reflect folds x between mirror and mirror+period/2, then clamps it.
func reflect[T Float](x, slope []T, last, mirror, period T) {
	for i, v := range x {
		v -= period * round((v-mirror)/period)
		direction := T(1)
		if v < mirror {
			v, direction = 2*mirror-v, -1
		}
		x[i], slope[i] = within(v, 0, last), direction*one[T](0 < v && v < last)
	}
}

// wrap moves x into [0, period], give or take a rounding if x is not whole.
func wrap[T Float](x []T, period T) {
	for i, v := range x {
		x[i] = v - period*floor(v/period)
	}
}
