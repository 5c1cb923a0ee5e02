package linalg

// The inner loops. Each is the portable path, and may have a twin in assembly. They
// check nothing, and no length that they take is 0.

const (
	lanes = 8 // values that the twins take at once, in either type
	// A tile is the part of a product whose sums fit in registers.
	tileRows    = 6
	tileColumns = 16
)

type float interface{ float32 | float64 }

func isSingle[T float]() bool {
	_, ok := any(T(0)).(float32)
	return ok
}

// tile multiplies up to tileRows rows of a by a panel, and stores that in c or adds it.
func tile[T float](c, a, panel []T, rows, cRow, aRow, aColumn int, add bool) {
	for i := range rows {
		for j := 0; j < tileColumns; j += 8 {
			var s0, s1, s2, s3, s4, s5, s6, s7 T
			for from, at := j, i*aRow; from < len(panel); from, at = from+tileColumns, at+aColumn {
				x, b := a[at], panel[from:from+8:from+8]
				s0, s1, s2, s3 = s0+x*b[0], s1+x*b[1], s2+x*b[2], s3+x*b[3]
				s4, s5, s6, s7 = s4+x*b[4], s5+x*b[5], s6+x*b[6], s7+x*b[7]
			}
			to, sums := (*[8]T)(c[i*cRow+j:]), [8]T{s0, s1, s2, s3, s4, s5, s6, s7}
			if add {
				addTo(to[:], sums[:])
			} else {
				*to = sums
			}
		}
	}
}

// packRows copies depth rows of b into panels. width is a multiple of tileColumns.
//
//simd:translate
func packRows[T float](panels, b []T, depth, width, stride int) {
	for k := range depth {
		to, from := panels[k*tileColumns:], b[k*stride:]
		for p := range width / tileColumns {
			copy(to[p*depth*tileColumns:][:tileColumns], from[p*tileColumns:])
		}
	}
}

// packColumns copies lanes columns of b, each contiguous, into a panel. depth is at least lanes.
func packColumns[T float](panel, b []T, depth, stride int) {
	for j := range lanes {
		for k, v := range b[j*stride:][:depth] {
			panel[k*tileColumns+j] = v
		}
	}
}

// addRows adds each row of m, times its element of x, to sums, whose length is a multiple of lanes.
func addRows[T float](sums, x, m []T, stride int) {
	for k, factor := range x {
		for j, v := range m[k*stride:][:len(sums)] {
			sums[j] += factor * v
		}
	}
}

// addDots adds to each sum the product of x, whose length is a multiple of lanes, and a contiguous column of m.
func addDots[T float](sums, x, m []T, stride int) {
	for j := range sums {
		var s0, s1, s2, s3 T
		for k, column := 0, m[j*stride:]; k < len(x); k += 4 {
			a, b := x[k:k+4:k+4], column[k:k+4:k+4]
			s0, s1, s2, s3 = s0+a[0]*b[0], s1+a[1]*b[1], s2+a[2]*b[2], s3+a[3]*b[3]
		}
		sums[j] += (s0 + s1) + (s2 + s3)
	}
}
