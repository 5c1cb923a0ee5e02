package layers

import (
	"math"

	"github.com/gorgonia-spatial/spatial/internal/simd/lane"
)

// The inner loops. Each is the portable path, and has a twin in assembly. No length or
// count that they take is 0.

const (
	lanes   = 16 // values in the widest vector, and in a cache line
	dotRows = 4

	stencilRows   = 8 // of the output, whose sums stay in registers
	stencilHeight = 5 // the most weights that stay there too
)

// stencil filters a rectangle of each plane of b by weights of its own, which [columns] lists, with
// an epilogue like that of linalg's tile. Its twins take rows that are narrower than lanes to be that wide.
func stencil[T float](c, w, b, bias []T, columns []int, planes, rows, width, cPlane, cRow, bPlane, bRow, wPlane, wStep int, slope T) {
	for p := range planes {
		for r := range rows {
			sums := c[p*cPlane+r*cRow:][:width]
			if clear(sums); len(bias) > 0 {
				fill(sums, bias[p])
			}
			for column := columns; len(column) > 0; column = column[3:] {
				for k := range column[2] {
					factor := w[p*wPlane+column[1]+k*wStep]
					for i, v := range b[p*bPlane+column[0]+(r+k)*bRow:][:width] {
						sums[i] += factor * v
					}
				}
			}
			activateRows(sums, sums, 1, width, 0, 0, 0, slope)
		}
	}
}

// dots adds to sums the product of each of up to dotRows rows of a, and the vectors of b at bAt, moved by each tap.
func dots[T float](sums, a, b []T, taps, bAt []int, rows, sumsRow, aRow int) {
	for k, tap := range taps {
		for r := range rows {
			var s0, s1, s2, s3 T
			row, from := a[r*aRow:], b[tap:]
			for v, at := range bAt {
				for half := 0; half < lanes; half += 8 {
					x, y := (*[8]T)(row[v*lanes+half:]), (*[8]T)(from[at+half:])
					s0, s1 = s0+(x[0]*y[0]+x[4]*y[4]), s1+(x[1]*y[1]+x[5]*y[5])
					s2, s3 = s2+(x[2]*y[2]+x[6]*y[6]), s3+(x[3]*y[3]+x[7]*y[7])
				}
			}
			sums[r*sumsRow+k] += (s0 + s1) + (s2 + s3)
		}
	}
}

// maxima sets n elements in each row of c to the greatest of those in that row of b, moved by each tap, or NaN.
// A row of c may be that of b's first tap.
func maxima[T float](c, b []T, taps []int, rows, n, cRow, bRow int) {
	for r := range rows {
		top := c[r*cRow:][:n]
		copy(top, b[r*bRow+taps[0]:])
		for _, tap := range taps[1:] {
			for i, v := range b[r*bRow+tap:][:n] {
				top[i] = max(top[i], v)
			}
		}
	}
}

// copyBoxes copies a rectangle of each plane.
func copyBoxes[T float](dst, src []T, planes, rows, width, dstPlane, dstRow, srcPlane, srcRow int) {
	for p := range planes {
		for r := range rows {
			copy(dst[p*dstPlane+r*dstRow:][:width], src[p*srcPlane+r*srcRow:])
		}
	}
}

// copyEvens copies every second column.
func copyEvens[T float](dst, src []T, planes, rows, width, dstPlane, dstRow, srcPlane, srcRow int) {
	copyEvery(2, dst, src, planes, rows, width, dstPlane, dstRow, srcPlane, srcRow)
}

// splitPairs copies the even columns to dst, and the odd ones to odd.
func splitPairs[T float](dst, odd, src []T, planes, rows, width, dstPlane, dstRow, srcPlane, srcRow int) {
	copyEvery(2, dst, src, planes, rows, width, dstPlane, dstRow, srcPlane, srcRow)
	copyEvery(2, odd, src[1:], planes, rows, width, dstPlane, dstRow, srcPlane, srcRow)
}

func copyEvery[T float](step int, dst, src []T, planes, rows, width, dstPlane, dstRow, srcPlane, srcRow int) {
	for row := range planes * rows {
		to, from := dst[row/rows*dstPlane+row%rows*dstRow:][:width], src[row/rows*srcPlane+row%rows*srcRow:]
		for i := range to {
			to[i] = from[step*i]
		}
	}
}

// addBoxes adds a rectangle of each plane to another, row after row.
func addBoxes[T float](dst, src []T, planes, rows, width, dstPlane, dstRow, srcPlane, srcRow int) {
	addToEvery(1, dst, src, planes, rows, width, dstPlane, dstRow, srcPlane, srcRow)
}

// addToEvens adds to every second column.
func addToEvens[T float](dst, src []T, planes, rows, width, dstPlane, dstRow, srcPlane, srcRow int) {
	addToEvery(2, dst, src, planes, rows, width, dstPlane, dstRow, srcPlane, srcRow)
}

func addToEvery[T float](step int, dst, src []T, planes, rows, width, dstPlane, dstRow, srcPlane, srcRow int) {
	for row := range planes * rows {
		to := dst[row/rows*dstPlane+row%rows*dstRow:]
		for i, v := range src[row/rows*srcPlane+row%rows*srcRow:][:width] {
			to[step*i] += v
		}
	}
}

// repeatTwice copies each element to two.
func repeatTwice[T float](dst, src []T) { repeat(dst, src, 2) }

func repeat[T float](dst, src []T, times int) {
	for phase := range times {
		for i, v := range src {
			dst[i*times+phase] = v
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
			if v += bias; slope == 0 { // where 0 times -Inf must be 0
				to[i] = max(v, 0)
			} else {
				to[i] = v * lane.Choose(v < 0, slope, 1)
			}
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
