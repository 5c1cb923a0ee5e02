package array

// Number is the types that convert to one another.
type Number interface {
	Float | int | int8 | int16 | int32 | int64 | uint | uint8 | uint16 | uint32 | uint64
}

// Convert converts each element as Go does, so a float is rounded toward 0.
func Convert[D, S Number](dst []D, src []S) {
	for i, v := range src[:len(dst)] {
		dst[i] = D(v)
	}
}

// NonZero converts numbers to booleans.
func NonZero[S Number](dst []bool, src []S) {
	for i, v := range src[:len(dst)] {
		dst[i] = v != 0
	}
}
