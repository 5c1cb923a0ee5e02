package weighted

import "github.com/gorgonia-spatial/spatial/internal/simd/lane"

// The inner loops. They check nothing, and no length that they take is 0.

type float interface{ float32 | float64 }

// corners is how many taps a sample has.
const corners = 4

// split finds the pixel before each position along an axis, and how far past it that lies. The whole
// numbers origin and further are added last, and so cost the fraction no digit.
//
//simd:translate
func split[T float](whole, fraction, coordinate, origin []T, scale, shift, further T) {
	const far = 1 << 30
	for i := range whole {
		x := lane.Within(coordinate[i]*scale+shift, -far, far)
		left := lane.Floor(x)
		whole[i], fraction[i] = left+(origin[i]+further), x-left
	}
}

// side finds the near tap along an axis if far is 0, and the far one if it is 1. Its place is -1 if
// it is outside, or if its part of the sample is not above least.
//
//simd:translate
func side[T float](places, parts, whole, fraction []T, far, length, least T) {
	for i := range places {
		x, part, place := whole[i]+far, lane.Abs(1-far-fraction[i]), T(-1)
		if part > least && x >= 0 && x < length {
			place = x
		}
		places[i], parts[i] = place, part
	}
}

// corner joins a side along x and one along y. Pixels count from 1, and 0 is none. It returns the sum of the shares.
//
//simd:translate
func corner[T float](pixels []int32, shares, column, row, across, down, weight []T, width T) (total T) {
	for i := range pixels {
		x, y := column[i], row[i]
		var left, top T
		if x >= 0 && y >= 0 {
			left, top = x+1, y
		}
		share := T(across[i] * down[i] * weight[i])
		pixels[i], shares[i], total = int32(top)*int32(width)+int32(left), share, total+share
	}
	return total
}

// slope gives the gradient of a coordinate from the corners' dots. From a to b is along its axis, and so is from c to d.
//
//simd:translate
func slope[T float](dst, a, b, c, d, along, other, weight []T, scale T) {
	for i := range dst {
		dst[i] = mix(b[i]-a[i], d[i]-c[i], other[i]) * (weight[i] + along[i]*0) * scale // so that a NaN reaches both axes
	}
}

// blend gives the gradient of a weight from the corners' dots.
//
//simd:translate
func blend[T float](dst, a, b, c, d, across, down []T) {
	for i := range dst {
		dst[i] = mix(mix(a[i], b[i], across[i]), mix(c[i], d[i], across[i]), down[i])
	}
}

func mix[T float](a, b, t T) T { return lane.Times(1-t, a) + lane.Times(t, b) }

// In the next three loops, each of count rows has so many samples, one after another. Their corners are
// pitch apart in pixels. A row and a pixel of the source are width values, and lie a step from the next.

// gather adds to each row the pixels of its taps, times their shares. It first clears the row, unless add is set.
func gather[T float](rows, source []T, pixels []int32, shares []T, count, samples, pitch, width, rowStep, pixelStep int, add bool) {
	for r := 0; r < count && !add; r++ {
		clear(rows[r*rowStep:][:width])
	}
	for tap, row := range eachTap(pixels, count, samples, pitch) {
		addScaled(rows[row*rowStep:][:width], source[int(pixels[tap]-1)*pixelStep:], shares[tap])
	}
}

// scatter is the transpose of gather: it adds to the source.
func scatter[T float](rows, source []T, pixels []int32, shares []T, count, samples, pitch, width, rowStep, pixelStep int) {
	for tap, row := range eachTap(pixels, count, samples, pitch) {
		addScaled(source[int(pixels[tap]-1)*pixelStep:][:width], rows[row*rowStep:], shares[tap])
	}
}

// addDots adds to each tap's dot the product of its pixel and its row.
func addDots[T float](rows, source []T, pixels []int32, dots []T, count, samples, pitch, width, rowStep, pixelStep int) {
	for tap, row := range eachTap(pixels, count, samples, pitch) {
		pixel, sum := source[int(pixels[tap]-1)*pixelStep:][:width], dots[tap]
		for c, v := range rows[row*rowStep:][:width] {
			sum += v * pixel[c]
		}
		dots[tap] = sum
	}
}

// eachTap yields the taps that have a pixel, and their rows.
func eachTap(pixels []int32, count, samples, pitch int) func(yield func(tap, row int) bool) {
	return func(yield func(tap, row int) bool) {
		for row := range count {
			for i := row * samples; i < (row+1)*samples; i++ {
				for tap := i; tap < corners*pitch; tap += pitch {
					if pixels[tap] != 0 && !yield(tap, row) {
						return
					}
				}
			}
		}
	}
}

// addScaled adds x times a factor to dst.
//
//simd:translate
func addScaled[T float](dst, x []T, factor T) {
	for i := range dst {
		dst[i] += factor * x[i]
	}
}

// shifted is x plus a number.
//
//simd:translate
func shifted[T float](dst, x []T, by T) {
	for i := range dst {
		dst[i] = x[i] + by
	}
}
