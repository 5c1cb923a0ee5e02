package resize

import "image/color"

// lanes is the number of pixels that a twin takes at a time.
const lanes = 8

// loops are the inner loops. Each is defined by the Go function of its name, and may be
// replaced by a twin in assembly that equals it up to rounding.
type loops struct {
	ConvertYCbCr func(dst, luma, blue, red []uint8, shift int)
	ResampleRow  func(dst []float32, src []uint8, first []int, weights []float32, taps int)
	MixRows      func(dst, a, b []float32, aWeight, bWeight, offset float32)
}

// single holds the loops in use.
var single = portableLoops()

func portableLoops() *loops { return &loops{convertYCbCr, resampleRow, mixRows} }

// convertYCbCr writes 4 bytes for each of luma, which are whole vectors. 1<<shift pixels
// share their chroma, and shift is at most 2.
func convertYCbCr(dst, luma, blue, red []uint8, shift int) {
	for x, y := range luma {
		p := (*[4]uint8)(dst[4*x:])
		p[0], p[1], p[2] = color.YCbCrToRGB(y, blue[x>>shift], red[x>>shift])
		p[3] = p[2]
	}
}

// resampleRow writes three planes as long as first, which is whole vectors. Each value is a
// weighted sum of taps neighbouring pixels of 4 bytes. weights has a vector for each tap of
// the first vector of dst, then of the second, and so on.
func resampleRow(dst []float32, src []uint8, first []int, weights []float32, taps int) {
	n := len(first)
	for x, start := range first {
		var r, g, b float32
		at := x/lanes*lanes*taps + x%lanes
		for t := range taps {
			w, p := weights[at+t*lanes], (*[4]uint8)(src[4*(start+t):])
			r, g, b = r+w*float32(p[0]), g+w*float32(p[1]), b+w*float32(p[2])
		}
		dst[x], dst[n+x], dst[2*n+x] = r, g, b
	}
}

// mixRows takes at least a vector. dst may be a or b if it is whole vectors.
func mixRows(dst, a, b []float32, aWeight, bWeight, offset float32) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := range dst {
		dst[i] = offset + aWeight*a[i] + bWeight*b[i]
	}
}
