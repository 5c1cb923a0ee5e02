package nms

import "unsafe"

// A twin of an inner loop gives the same results as its Go function. In those, a conversion T(x) round
// a product stops the compiler from fusing it with an addition, which would change an IoU on some processors.

func isSingle[T Float]() bool { return unsafe.Sizeof(T(0)) == 4 }

func byType[T Float, E any](for32, for64 E) E {
	if isSingle[T]() {
		return for32
	}
	return for64
}
