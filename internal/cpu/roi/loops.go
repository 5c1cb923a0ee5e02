package roi

// Float is the type of the elements.
type Float interface{ float32 | float64 }

const (
	// vectorBytes is the size of the vectors that a block's width is a multiple of.
	vectorBytes = 32
	// mostVectors is the greatest width of a block, in vectors.
	mostVectors = 4
)

// In the inner loops a pixel or a bin is width values, which are 1 to mostVectors whole vectors.
// A twin may start to fetch ahead, which a later call will use, and never reads it.

// pool overwrites the bins of a stencil.
func pool[T Float](bins, pixels []T, rowEnds, rowOffsets []int, rowWeights []T, columnEnds, columnOffsets []int, columnWeights []T, width int, ahead []T) {
	rowStart := 0
	for _, rowEnd := range rowEnds {
		columnStart := 0
		for _, columnEnd := range columnEnds {
			clear(bins[:width])
			for c := 0; c < width; c += 4 {
				bin := (*[4]T)(bins[c:])
				for j := columnStart; j < columnEnd; j++ {
					var s0, s1, s2, s3 T
					for i := rowStart; i < rowEnd; i++ {
						w, p := rowWeights[i], (*[4]T)(pixels[rowOffsets[i]+columnOffsets[j]+c:])
						s0, s1, s2, s3 = s0+w*p[0], s1+w*p[1], s2+w*p[2], s3+w*p[3]
					}
					w := columnWeights[j]
					bin[0], bin[1], bin[2], bin[3] = bin[0]+w*s0, bin[1]+w*s1, bin[2]+w*s2, bin[3]+w*s3
				}
			}
			bins, columnStart = bins[width:], columnEnd
		}
		rowStart = rowEnd
	}
}

// spread is the transpose of pool: it adds to the pixels.
func spread[T Float](bins, pixels []T, rowEnds, rowOffsets []int, rowWeights []T, columnEnds, columnOffsets []int, columnWeights []T, width int, ahead []T) {
	rowStart := 0
	for _, rowEnd := range rowEnds {
		columnStart := 0
		for _, columnEnd := range columnEnds {
			for c := 0; c < width; c += 4 {
				bin := (*[4]T)(bins[c:])
				for j := columnStart; j < columnEnd; j++ {
					w := columnWeights[j]
					g0, g1, g2, g3 := w*bin[0], w*bin[1], w*bin[2], w*bin[3]
					for i := rowStart; i < rowEnd; i++ {
						w, p := rowWeights[i], (*[4]T)(pixels[rowOffsets[i]+columnOffsets[j]+c:])
						p[0], p[1], p[2], p[3] = p[0]+w*g0, p[1]+w*g1, p[2]+w*g2, p[3]+w*g3
					}
				}
			}
			bins, columnStart = bins[width:], columnEnd
		}
		rowStart = rowEnd
	}
}

//simd:translate
func dot[T Float](a, b []T) T {
	var sum T
	for i, v := range a {
		sum += v * b[i]
	}
	return sum
}
