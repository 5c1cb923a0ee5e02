package picture

import "image/color"

// lanes is the number of pixels that a twin takes at a time.
const lanes = 8

// loops are the inner loops. Each is defined by the Go function of its name, and may be
// replaced by a twin in assembly that equals it.
type loops struct {
	ConvertYCbCr func(dst, luma, blue, red, alpha []uint8, shift int)
}

// single holds the loops in use.
var single = portableLoops()

func portableLoops() *loops { return &loops{convertYCbCr} }

// convertYCbCr writes 4 bytes for each of luma, which are whole vectors. 1<<shift pixels
// share their chroma, and shift is at most 2. alpha may be empty.
func convertYCbCr(dst, luma, blue, red, alpha []uint8, shift int) {
	for x, y := range luma {
		p := (*[4]uint8)(dst[4*x:])
		p[0], p[1], p[2] = color.YCbCrToRGB(y, blue[x>>shift], red[x>>shift])
		if p[3] = p[2]; len(alpha) > 0 {
			p[3] = alpha[x]
		}
	}
}
