package layers

// The inner loops of Winograd's method. Like those of loops.go, each has a twin.

const panel = 16 // channels that lie together

// The transforms take polynomials to their values at 0, ±near, ±far and infinity, and back.
// These round far less than ±1 and ±2, and their products are exact.
const (
	near = 0.625
	far  = 1.5
)

// inputTerms makes 6 terms of 6 inputs, a step apart, for each channel of so many panels.
//
//simd:translate
func inputTerms[T float](dst, src []T, panels, dstPanel, srcPanel, dstStep, srcStep int) {
	for p := range panels {
		to, d := dst[p*dstPanel:], src[p*srcPanel:]
		for i := range panel {
			d0, d1, d2, d3, d4, d5 := d[i], d[srcStep+i], d[2*srcStep+i], d[3*srcStep+i], d[4*srcStep+i], d[5*srcStep+i]
			to[i] = d4 - (near*near+far*far)*d2 + near*near*far*far*d0
			even, odd := d4-far*far*d2, d3-far*far*d1
			to[dstStep+i], to[2*dstStep+i] = even+near*odd, even-near*odd
			even, odd = d4-near*near*d2, d3-near*near*d1
			to[3*dstStep+i], to[4*dstStep+i] = even+far*odd, even-far*odd
			to[5*dstStep+i] = d5 - (near*near+far*far)*d3 + near*near*far*far*d1
		}
	}
}

// filterTerms is like inputTerms, but of 3 weights.
//
//simd:translate
func filterTerms[T float](dst, src []T, panels, dstPanel, srcPanel, dstStep, srcStep int) {
	const atZero, atNear, atFar = 1 / (near * near * far * far), 1 / (2 * near * near * (near*near - far*far)), 1 / (2 * far * far * (far*far - near*near))
	for p := range panels {
		to, w := dst[p*dstPanel:], src[p*srcPanel:]
		for i := range panel {
			w0, w1, w2 := w[i], w[srcStep+i], w[2*srcStep+i]
			to[i], to[5*dstStep+i] = atZero*w0, w2
			even := w0 + near*near*w2
			to[dstStep+i], to[2*dstStep+i] = atNear*(even+near*w1), atNear*(even-near*w1)
			even = w0 + far*far*w2
			to[3*dstStep+i], to[4*dstStep+i] = atFar*(even+far*w1), atFar*(even-far*w1)
		}
	}
}

// fromTerms is like inputTerms, but makes 4 outputs of 6 terms, and adds a panel of biases.
//
//simd:translate
func fromTerms[T float](dst, src, bias []T, panels, dstPanel, srcPanel, dstStep, srcStep int) {
	for p := range panels {
		to, m := dst[p*dstPanel:], src[p*srcPanel:]
		for i := range panel {
			nearEven, nearOdd := m[srcStep+i]+m[2*srcStep+i], m[srcStep+i]-m[2*srcStep+i]
			farEven, farOdd := m[3*srcStep+i]+m[4*srcStep+i], m[3*srcStep+i]-m[4*srcStep+i]
			b := bias[i]
			to[i] = b + m[i] + nearEven + farEven
			to[dstStep+i] = b + near*nearOdd + far*farOdd
			to[2*dstStep+i] = b + near*near*nearEven + far*far*farEven
			to[3*dstStep+i] = b + m[5*srcStep+i] + near*near*near*nearOdd + far*far*far*farOdd
		}
	}
}
