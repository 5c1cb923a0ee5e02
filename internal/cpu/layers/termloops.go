package layers

// The inner loops of Winograd's method. Like those of loops.go, each has a twin.

const panel = 16 // channels that lie together

// The transforms take polynomials to their values at 0, ±near, ±far and infinity, and back.
// These round far less than ±1 and ±2, and their products are exact.
const (
	near = 0.625
	far  = 1.5
)

// transpose copies a rectangle of src, turned. It has at least lanes rows and columns.
func transpose[T float](dst, src []T, rows, width, dstRow, srcRow int) {
	for r := range rows {
		for i, v := range src[r*srcRow:][:width] {
			dst[i*dstRow+r] = v
		}
	}
}

// multiply sets c to rows of a times b. c and b are a panel wide.
func multiply[T float](c, a, b []T, rows, aRow int) {
	for r := range rows {
		for j := 0; j < panel; j += lanes {
			var s0, s1, s2, s3, s4, s5, s6, s7 T
			for k, f := range a[r*aRow:][:len(b)/panel] {
				x := (*[lanes]T)(b[k*panel+j:])
				s0, s1, s2, s3 = s0+f*x[0], s1+f*x[1], s2+f*x[2], s3+f*x[3]
				s4, s5, s6, s7 = s4+f*x[4], s5+f*x[5], s6+f*x[6], s7+f*x[7]
			}
			*(*[lanes]T)(c[r*panel+j:]) = [lanes]T{s0, s1, s2, s3, s4, s5, s6, s7}
		}
	}
}

// inputTerms makes 6 terms of 6 inputs, a step apart, for each channel of so many panels.
func inputTerms[T float](dst, src []T, panels, dstPanel, srcPanel, dstStep, srcStep int) {
	for i := range panels * panel {
		to, d := dst[i/panel*dstPanel+i%panel:], src[i/panel*srcPanel+i%panel:]
		d0, d1, d2, d3, d4, d5 := d[0], d[srcStep], d[2*srcStep], d[3*srcStep], d[4*srcStep], d[5*srcStep]
		to[0] = d4 - (near*near+far*far)*d2 + near*near*far*far*d0
		even, odd := d4-far*far*d2, d3-far*far*d1
		to[dstStep], to[2*dstStep] = even+near*odd, even-near*odd
		even, odd = d4-near*near*d2, d3-near*near*d1
		to[3*dstStep], to[4*dstStep] = even+far*odd, even-far*odd
		to[5*dstStep] = d5 - (near*near+far*far)*d3 + near*near*far*far*d1
	}
}

// filterTerms is like inputTerms, but of 3 weights.
func filterTerms[T float](dst, src []T, panels, dstPanel, srcPanel, dstStep, srcStep int) {
	const atZero, atNear, atFar = 1 / (near * near * far * far), 1 / (2 * near * near * (near*near - far*far)), 1 / (2 * far * far * (far*far - near*near))
	for i := range panels * panel {
		to, w := dst[i/panel*dstPanel+i%panel:], src[i/panel*srcPanel+i%panel:]
		w0, w1, w2 := w[0], w[srcStep], w[2*srcStep]
		to[0], to[5*dstStep] = atZero*w0, w2
		even := w0 + near*near*w2
		to[dstStep], to[2*dstStep] = atNear*(even+near*w1), atNear*(even-near*w1)
		even = w0 + far*far*w2
		to[3*dstStep], to[4*dstStep] = atFar*(even+far*w1), atFar*(even-far*w1)
	}
}

// fromTerms is like inputTerms, but makes 4 outputs of 6 terms.
func fromTerms[T float](dst, src []T, panels, dstPanel, srcPanel, dstStep, srcStep int) {
	for i := range panels * panel {
		to, m := dst[i/panel*dstPanel+i%panel:], src[i/panel*srcPanel+i%panel:]
		nearEven, nearOdd := m[srcStep]+m[2*srcStep], m[srcStep]-m[2*srcStep]
		farEven, farOdd := m[3*srcStep]+m[4*srcStep], m[3*srcStep]-m[4*srcStep]
		to[0] = m[0] + nearEven + farEven
		to[dstStep] = near*nearOdd + far*farOdd
		to[2*dstStep] = near*near*nearEven + far*far*farEven
		to[3*dstStep] = m[5*srcStep] + near*near*near*nearOdd + far*far*far*farOdd
	}
}

// spin makes 12 independent chains of multiply-adds, a vector wide and so many long. It
// touches no memory, so its twin shows the most that a core can do.
func spin[T float](steps int, factor T) T {
	var sums [12 * lanes]T
	for range steps {
		for i := range sums {
			sums[i] += factor * factor
		}
	}
	return sums[0]
}
