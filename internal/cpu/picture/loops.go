package picture

import "image/color"

// lanes is the number of pixels that a twin takes at a time.
const lanes = 8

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
