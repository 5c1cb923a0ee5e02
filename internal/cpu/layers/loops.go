package layers

import (
	"math"

	"github.com/gorgonia-spatial/spatial/internal/simd/lane"
)

// The inner loops. Each is the portable path, and has a twin in assembly. No length or
// count that they take is 0.

const (
	lanes    = 8 // values in a vector, in either type
	tileRows = 4 // the most whose sums stay in registers
)

// tile multiplies up to tileRows rows of weights by a matrix that is never built: its row k
// is the vectors of b at bAt, moved by taps[k]. It stores each vector of sums in c, or adds it.
func tile[T float](c, w, b []T, rowAt, cAt, bAt, taps []int, wRow, wStep int, add bool) {
	for v, first := range bAt {
		for r, row := range rowAt {
			var s0, s1, s2, s3, s4, s5, s6, s7 T
			from, at := b[first:], r*wRow
			for _, tap := range taps {
				f, x := w[at], from[tap:tap+lanes:tap+lanes]
				s0, s1, s2, s3 = s0+f*x[0], s1+f*x[1], s2+f*x[2], s3+f*x[3]
				s4, s5, s6, s7 = s4+f*x[4], s5+f*x[5], s6+f*x[6], s7+f*x[7]
				at += wStep
			}
			to := (*[lanes]T)(c[row+cAt[v]:])
			if add {
				s0, s1, s2, s3 = s0+to[0], s1+to[1], s2+to[2], s3+to[3]
				s4, s5, s6, s7 = s4+to[4], s5+to[5], s6+to[6], s7+to[7]
			}
			*to = [lanes]T{s0, s1, s2, s3, s4, s5, s6, s7}
		}
	}
}

// dots adds to sums the product of each of up to tileRows rows of a, and each row of tile's matrix.
func dots[T float](sums, a, b []T, taps, bAt []int, rows, sumsRow, aRow int) {
	for k, tap := range taps {
		for r := range rows {
			var s0, s1, s2, s3 T
			row, from := a[r*aRow:], b[tap:]
			for v, at := range bAt {
				x, y := (*[lanes]T)(row[v*lanes:]), from[at:at+lanes:at+lanes]
				s0, s1 = s0+(x[0]*y[0]+x[4]*y[4]), s1+(x[1]*y[1]+x[5]*y[5])
				s2, s3 = s2+(x[2]*y[2]+x[6]*y[6]), s3+(x[3]*y[3]+x[7]*y[7])
			}
			sums[r*sumsRow+k] += (s0 + s1) + (s2 + s3)
		}
	}
}

// maxima sets c to the greatest of each column of tile's matrix, or NaN.
func maxima[T float](c, b []T, bAt, taps []int) {
	for v, at := range bAt {
		top := (*[lanes]T)(c[v*lanes:])
		*top = [lanes]T(b[at+taps[0]:])
		for _, tap := range taps[1:] {
			for i, x := range (*[lanes]T)(b[at+tap:]) {
				top[i] = max(top[i], x)
			}
		}
	}
}

// copyRows copies a rectangle.
//
//simd:translate
func copyRows[T float](dst, src []T, rows, width, dstRow, srcRow int) {
	for r := range rows {
		copy(dst[r*dstRow:][:width], src[r*srcRow:][:width])
	}
}

// copyEvens copies every second column.
func copyEvens[T float](dst, src []T, rows, width, dstRow, srcRow int) {
	for r := range rows {
		to, from := dst[r*dstRow:][:width], src[r*srcRow:]
		for i := range to {
			to[i] = from[2*i]
		}
	}
}

// addRows adds a rectangle to another, row after row.
//
//simd:translate
func addRows[T float](dst, src []T, rows, width, dstRow, srcRow int) {
	for r := range rows {
		to := dst[r*dstRow:][:width]
		for i, v := range src[r*srcRow:][:width] {
			to[i] += v
		}
	}
}

// activateRows adds a bias, and multiplies what is then negative by slope. dst may be src.
//
//simd:translate
func activateRows[T float](dst, src []T, rows, width, dstRow, srcRow int, bias, slope T) {
	for r := range rows {
		to := dst[r*dstRow:][:width]
		for i, v := range src[r*srcRow:][:width] {
			v += bias
			to[i] = lane.Choose(v < 0, lane.Times(slope, v), v)
		}
	}
}

// gate is the gradient of an activation.
//
//simd:translate
func gate[T float](dX, x, dY []T, slope T) {
	for i, v := range x {
		dX[i] = gated(v, dY[i], slope)
	}
}

// gated is gate of one element. As in PyTorch, a NaN counts as positive in a ReLU, and as
// negative in a leaky one.
func gated[T float](x, dY, slope T) T {
	if slope == 0 {
		return lane.Choose(x <= 0, 0, dY)
	}
	return dY * lane.Choose(x > 0, 1, slope)
}

// total adds the elements. Its four sums are long, so they are kept in float64.
func total[T float](x []T) T {
	var s0, s1, s2, s3 float64
	for ; len(x) >= 4; x = x[4:] {
		s0, s1, s2, s3 = s0+float64(x[0]), s1+float64(x[1]), s2+float64(x[2]), s3+float64(x[3])
	}
	for _, v := range x {
		s0 += float64(v)
	}
	return T((s0 + s1) + (s2 + s3))
}

// halve sets a rectangle of dst to the greatest of each 2×2 elements of src, or NaN.
func halve[T float](dst, src []T, rows, width, dstRow, srcRow int) {
	for r := range rows {
		to, upper, lower := dst[r*dstRow:][:width], src[2*r*srcRow:], src[(2*r+1)*srcRow:]
		for i := range to {
			to[i] = max(upper[2*i], upper[2*i+1], lower[2*i], lower[2*i+1])
		}
	}
}

// halveGrad gives each element of dY to the winner among its 2×2 of x, through the gate of an
// activation, and 0 to the others.
func halveGrad[T float](dX, x, dY []T, rows, width, xRow int, slope T) {
	for r := range rows {
		for i, d := range dY[r*width:][:width] {
			corner := 2 * (r*xRow + i)
			winner := corner
			for _, at := range [4]int{corner, corner + 1, corner + xRow, corner + xRow + 1} {
				if dX[at] = 0; beats(x[at], x[winner]) {
					winner = at
				}
			}
			dX[winner] = gated(x[winner], d, slope)
		}
	}
}

// beats reports whether v takes a pool's window from an earlier element.
func beats[T float](v, best T) bool { return v > best || math.IsNaN(float64(v)) }
