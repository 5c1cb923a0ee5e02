package loop

import "github.com/gorgonia-spatial/spatial/internal/element"

// The loops on words, which are integers of 16 bits. If signed is set, they are int16.

// blendWordSquares is blendSquares from words.
func blendWordSquares[T Float](dst []T, src []uint16, offset []int32, weight []Row[T], down, back, ahead, line int, signed bool) (nan bool) {
	if signed {
		return blendSquaresOf(dst, element.As[int16](src), offset, weight, down)
	}
	return blendSquaresOf(dst, src, offset, weight, down)
}

// blendWordCubes is blendCubes from words.
func blendWordCubes[T Float](dst []T, src []uint16, offset []int32, weight []Row[T], down, back, ahead, line int, signed bool) (nan bool) {
	if signed {
		return blendCubesOf(dst, element.As[int16](src), offset, weight, down, back)
	}
	return blendCubesOf(dst, src, offset, weight, down, back)
}

// blendInterleavedWords is blendInterleaved from words.
func blendInterleavedWords[T Float](offset []int32, dst []Row[T], src []uint16, weight []Row[T], right, down, ahead, line int, signed bool) (nan bool) {
	if signed {
		return blendInterleavedOf(offset, dst, element.As[int16](src), weight, right, down)
	}
	return blendInterleavedOf(offset, dst, src, weight, right, down)
}

// pickWords is pick from words.
func pickWords[T Float](dst []T, src []uint16, offset []int32, weight []T, ahead int, signed bool) {
	for i := range dst {
		if word := src[offset[i]]; signed {
			dst[i] = weight[i] * T(int16(word))
		} else {
			dst[i] = weight[i] * T(word)
		}
	}
}

// storeWords is store to words.
func storeWords[T Float](dst []uint16, src []Row[T], height, width, down, ahead int, signed bool) {
	if at := (Layout{height, width, 1, len(src), down}); signed {
		StoreAny(element.As[int16](dst), src, at)
	} else {
		StoreAny(dst, src, at)
	}
}
