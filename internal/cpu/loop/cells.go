package loop

import "github.com/gorgonia-spatial/spatial/internal/simd/lane"

// The loops of the fast path. A cell is a square of 2×2 pixels, or a cube of
// 2×2×2, that lies wholly in the source. One offset finds it, and its left and
// right pixels load together. The strides from a pixel to its neighbours are
// called right, down and back.
//
// weight and slope have two rows an axis, x first. Near or beyond an edge, a
// pixel of the cell that is no tap has weight 0.

// locateCells adds one axis to the offsets of cells within [first, last].
func locateCells[T Float](x []T, offset []int32, weight []Row[T], first, last T, stride int) {
	offset, w0, w1 := offset[:len(x)], weight[0][:len(x)], weight[1][:len(x)]
	for i, v := range x {
		if first <= v && v < last {
			left := int32(v)
			offset[i] += left * int32(stride)
			w0[i], w1[i] = 1-(v-T(left)), v-T(left)
			continue
		}
		left := lane.Within(v, first, last-1)
		offset[i] += int32(left) * int32(stride)
		w0[i], w1[i] = 0, 0
		if t := v - left; t < 0 {
			w0[i] = lane.Within(1+t, 0, 1)
		} else {
			w1[i] = lane.Within(2-t, 0, 1)
		}
	}
}

// locateInnerSquares finds, in one pass, cells that need no bounds handling.
//
//simd:translate
func locateInnerSquares[T Float](offset []int32, position, weight []Row[T], right, down, back int) {
	p, w := (*[2]Row[T])(position), (*[4]Row[T])(weight)
	for i := range offset {
		x, y := int32(p[0][i]), int32(p[1][i])
		fx, fy := p[0][i]-T(x), p[1][i]-T(y)
		w[0][i], w[1][i], w[2][i], w[3][i] = 1-fx, fx, 1-fy, fy
		offset[i] = x*int32(right) + y*int32(down)
	}
}

// locateInnerCubes is locateInnerSquares for a volume.
//
//simd:translate
func locateInnerCubes[T Float](offset []int32, position, weight []Row[T], right, down, back int) {
	p, w := (*[3]Row[T])(position), (*[6]Row[T])(weight)
	for i := range offset {
		x, y, z := int32(p[0][i]), int32(p[1][i]), int32(p[2][i])
		fx, fy, fz := p[0][i]-T(x), p[1][i]-T(y), p[2][i]-T(z)
		w[0][i], w[1][i], w[2][i], w[3][i], w[4][i], w[5][i] = 1-fx, fx, 1-fy, fy, 1-fz, fz
		offset[i] = x*int32(right) + y*int32(down) + z*int32(back)
	}
}

// cellSlopes finds the slopes of one axis's weights for cells within [0, last].
//
//simd:translate
func cellSlopes[T Float](x []T, slope []Row[T], last T) {
	for i, v := range x {
		moved := lane.Floor(v) - lane.Within(lane.Floor(v), 0, last-1)
		slope[0][i] = lane.One[T](moved == -1) - lane.One[T](moved == 0)
		slope[1][i] = lane.One[T](moved == 0) - lane.One[T](moved == 1)
	}
}

// pairTaps is locateCells for two taps that are at most one pixel apart. It
// moves their weights, or slopes, from in to the pixels of their cell in out.
//
//simd:translate
func pairTaps[T Float](offset []int32, pixel, in, out []Row[T], first, last T, stride int) {
	for i := range offset {
		a, b := pixel[0][i], pixel[1][i]
		left := lane.Within(lane.AtMost(a, b), first, last-1)
		offset[i] += int32(left) * int32(stride)
		out[0][i] = lane.Choose(a == left, in[0][i], 0) + lane.Choose(b == left, in[1][i], 0)
		out[1][i] = lane.Choose(a == left+1, in[0][i], 0) + lane.Choose(b == left+1, in[1][i], 0)
	}
}

// blendSquares interpolates one channel of an image. A NaN in the result may
// come from a pixel that is no tap, so it is reported.
func blendSquares[T Float](dst, src []T, offset []int32, weight []Row[T], down, back, ahead, line int) (nan bool) {
	return blendSquaresOf(dst, src, offset, weight, down)
}

func blendSquaresOf[E Element, T Float](dst []T, src []E, offset []int32, weight []Row[T], down int) (nan bool) {
	w, below := (*[4]Row[T])(weight), src[down:]
	for i, o := range offset[:len(dst)] {
		upper := w[0][i]*T(src[o]) + w[1][i]*T(src[o+1])
		lower := w[0][i]*T(below[o]) + w[1][i]*T(below[o+1])
		v := w[2][i]*upper + w[3][i]*lower
		dst[i], nan = v, nan || lane.IsNaN(v)
	}
	return nan
}

// blendCubes is blendSquares for a volume.
func blendCubes[T Float](dst, src []T, offset []int32, weight []Row[T], down, back, ahead, line int) (nan bool) {
	return blendCubesOf(dst, src, offset, weight, down, back)
}

func blendCubesOf[E Element, T Float](dst []T, src []E, offset []int32, weight []Row[T], down, back int) (nan bool) {
	w := (*[6]Row[T])(weight)
	for i, o := range offset[:len(dst)] {
		var v T
		for z := range 2 {
			p := src[int(o)+z*back:]
			upper := w[0][i]*T(p[0]) + w[1][i]*T(p[1])
			lower := w[0][i]*T(p[down]) + w[1][i]*T(p[down+1])
			v += w[4+z][i] * (w[2][i]*upper + w[3][i]*lower)
		}
		dst[i], nan = v, nan || lane.IsNaN(v)
	}
	return nan
}

// blendInterleaved is blendSquares for two adjacent channels.
func blendInterleaved[T Float](offset []int32, dst []Row[T], src []T, weight []Row[T], right, down, ahead, line int) (nan bool) {
	return blendInterleavedOf(offset, dst, src, weight, right, down)
}

func blendInterleavedOf[E Element, T Float](offset []int32, dst []Row[T], src []E, weight []Row[T], right, down int) (nan bool) {
	w := (*[4]Row[T])(weight)
	for i, o := range offset {
		for c := range 2 {
			p := src[int(o)+c:]
			upper := w[0][i]*T(p[0]) + w[1][i]*T(p[right])
			lower := w[0][i]*T(p[down]) + w[1][i]*T(p[down+right])
			v := w[2][i]*upper + w[3][i]*lower
			dst[c][i], nan = v, nan || lane.IsNaN(v)
		}
	}
	return nan
}

// blendBytes is blendSquares for len(dst) adjacent channels of bytes. It needs
// right <= 4 and down >= 8.
func blendBytes[T Float](offset []int32, dst []Row[T], src []uint8, weight []Row[T], right, down, ahead, line int) {
	w := (*[4]Row[T])(weight)
	for c := range dst {
		out := dst[c][:len(offset)]
		for i, o := range offset {
			p := src[int(o)+c:]
			upper := w[0][i]*T(p[0]) + w[1][i]*T(p[right])
			lower := w[0][i]*T(p[down]) + w[1][i]*T(p[down+right])
			out[i] = w[2][i]*upper + w[3][i]*lower
		}
	}
}

// slopeSquares adds one channel's share to d, the gradient of the positions.
// g is the gradient of that channel's result.
func slopeSquares[T Float](g, src []T, offset []int32, weight, slope, d []Row[T], down, back, ahead, line int) {
	w, s := (*[4]Row[T])(weight), (*[4]Row[T])(slope)
	for i, o := range offset[:len(g)] {
		p := src[o:]
		upper, upperX := w[0][i]*p[0]+w[1][i]*p[1], s[0][i]*p[0]+s[1][i]*p[1]
		lower, lowerX := w[0][i]*p[down]+w[1][i]*p[down+1], s[0][i]*p[down]+s[1][i]*p[down+1]
		d[0][i] += g[i] * (w[2][i]*upperX + w[3][i]*lowerX)
		d[1][i] += g[i] * (s[2][i]*upper + s[3][i]*lower)
	}
}

// slopeInterleaved is slopeSquares for two adjacent channels.
func slopeInterleaved[T Float](offset []int32, g []Row[T], src []T, weight, slope, d []Row[T], right, down, ahead int) {
	w, s, gradient := (*[4]Row[T])(weight), (*[4]Row[T])(slope), (*[2]Row[T])(g)
	for i, o := range offset {
		corner := func(at int) T { return gradient[0][i]*src[int(o)+at] + gradient[1][i]*src[int(o)+at+1] }
		p := [4]T{corner(0), corner(right), corner(down), corner(down + right)}
		d[0][i] += w[2][i]*(s[0][i]*p[0]+s[1][i]*p[1]) + w[3][i]*(s[0][i]*p[2]+s[1][i]*p[3])
		d[1][i] += s[2][i]*(w[0][i]*p[0]+w[1][i]*p[1]) + s[3][i]*(w[0][i]*p[2]+w[1][i]*p[3])
	}
}

// slopeCubes is slopeSquares for a volume.
func slopeCubes[T Float](g, src []T, offset []int32, weight, slope, d []Row[T], down, back, ahead, line int) {
	w, s := (*[6]Row[T])(weight), (*[6]Row[T])(slope)
	for i, o := range offset[:len(g)] {
		var dx, dy, dz T
		for line := range 4 {
			y, z := line%2, line/2
			p := src[int(o)+y*down+z*back:]
			v := w[0][i]*p[0] + w[1][i]*p[1]
			dx += w[4+z][i] * w[2+y][i] * (s[0][i]*p[0] + s[1][i]*p[1])
			dy += w[4+z][i] * s[2+y][i] * v
			dz += s[4+z][i] * w[2+y][i] * v
		}
		d[0][i] += g[i] * dx
		d[1][i] += g[i] * dy
		d[2][i] += g[i] * dz
	}
}

// scatterSquares adds the finite gradients g to their cells. shares holds the
// 4 weights of each cell. Positions go in strides of Lanes, because neighbours
// overlap and would wait for each other's stores.
func scatterSquares[T Float](g, dst []T, offset []int32, shares []T, down, back, ahead int) {
	for start := range Lanes {
		for i := start; i < len(g); i += Lanes {
			addSquare(dst[offset[i]:], down, (*[4]T)(shares[4*i:]), g[i])
		}
	}
}

// scatterCubes is scatterSquares for a volume. The shares of the far squares
// begin at 4*Pitch.
func scatterCubes[T Float](g, dst []T, offset []int32, shares []T, down, back, ahead int) {
	for start := range Lanes {
		for i := start; i < len(g); i += Lanes {
			addSquare(dst[offset[i]:], down, (*[4]T)(shares[4*i:]), g[i])
			addSquare(dst[int(offset[i])+back:], down, (*[4]T)(shares[4*(Pitch+i):]), g[i])
		}
	}
}

func addSquare[T Float](p []T, down int, shares *[4]T, g T) {
	p[0] += T(shares[0] * g)
	p[1] += T(shares[1] * g)
	p[down] += T(shares[2] * g)
	p[down+1] += T(shares[3] * g)
}
