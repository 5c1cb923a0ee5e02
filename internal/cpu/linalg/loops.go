package linalg

import (
	"unsafe"

	"github.com/gorgonia-spatial/spatial/internal/simd/lane"
)

// The inner loops. Each is the portable path, and may have a twin in assembly. They
// check nothing, and no length that they take is 0.

const (
	lanes    = 16 // values in the widest vector
	fewLanes = 8  // in the loops that wait for memory anyway
	// TileRows is the most rows whose sums stay in registers.
	TileRows = 8
)

type float interface{ float32 | float64 }

// Tile returns the loop of all products, convolutions included. It multiplies a row of a for each
// of rowAt by a matrix that is never built, whose row k is n elements of b from taps[k] on.
//
// It stores each row of sums in c, from its rowAt on: with its bias, if there are any, and times
// slope where negative. Or else it adds them, with no bias and a slope of 1; rows may then overlap.
// A sum has the same bits wherever it lies in the tile.
func Tile[T float32 | float64]() func(c, a, b, bias []T, rowAt, taps []int, n, aRow, aStep int, slope T, add bool) {
	return loopsOf[T]().Tile
}

// tile is documented at [Tile].
func tile[T float](c, a, b, bias []T, rowAt, taps []int, n, aRow, aStep int, slope T, add bool) {
	for r, row := range rowAt {
		var start T
		if len(bias) > 0 {
			start = bias[r]
		}
		for j := 0; j < n; {
			sums := eightSums(start, a[r*aRow:], b[j:], taps, aStep, n-j)
			for _, sum := range sums[:min(8, n-j)] {
				if add {
					sum += c[row+j]
				} else if sum < 0 {
					sum = lane.Times(slope, sum)
				}
				c[row+j] = sum
				j++
			}
		}
	}
}

// eightSums returns the first 8 of a row of n.
func eightSums[T float](start T, a, b []T, taps []int, aStep, n int) (sums [8]T) {
	if n < 8 {
		for j := range n {
			sum := start
			for k, tap := range taps {
				sum += a[k*aStep] * b[tap+j]
			}
			sums[j] = sum
		}
		return sums
	}
	s0, s1, s2, s3, s4, s5, s6, s7 := start, start, start, start, start, start, start, start
	for k, tap := range taps {
		f, x := a[k*aStep], b[tap:tap+8:tap+8]
		s0, s1, s2, s3 = s0+f*x[0], s1+f*x[1], s2+f*x[2], s3+f*x[3]
		s4, s5, s6, s7 = s4+f*x[4], s5+f*x[5], s6+f*x[6], s7+f*x[7]
	}
	return [8]T{s0, s1, s2, s3, s4, s5, s6, s7}
}

// copyRows copies a rectangle.
//
//simd:translate
func copyRows[T float](dst, src []T, rows, width, dstRow, srcRow int) {
	for r := range rows {
		copy(dst[r*dstRow:][:width], src[r*srcRow:][:width])
	}
}

// Transpose copies a rectangle of src, turned.
func Transpose[T float32 | float64](dst, src []T, rows, width, dstRow, srcRow int) {
	const narrowest, widest = 32, 64 // bytes in a vector
	l := loopsOf[T]()
	if side := min(rows, width) * int(unsafe.Sizeof(T(0))); side < widest {
		sets, ok := any(&singles).(*[]*loops[T])
		if !ok {
			sets = any(&doubles).(*[]*loops[T])
		}
		l = (*sets)[min(side/narrowest, len(*sets)-1)]
	}
	l.Transpose(dst, src, rows, width, dstRow, srcRow)
}

// A twin of transpose takes at least a vector of rows, and of columns.
func transpose[T float](dst, src []T, rows, width, dstRow, srcRow int) {
	for r := range rows {
		for i, v := range src[r*srcRow:][:width] {
			dst[i*dstRow+r] = v
		}
	}
}

// addRows adds each row of m, times its element of x, to sums, whose length is a multiple of fewLanes.
func addRows[T float](sums, x, m []T, stride int) {
	for k, factor := range x {
		for j, v := range m[k*stride:][:len(sums)] {
			sums[j] += factor * v
		}
	}
}

// addDots adds to each sum the product of x, whose length is a multiple of fewLanes, and a contiguous column of m.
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
